/* The `kino` program, with the built-in tasks. */
#include "base/text.h"
#include "kino/kino.h"
#include "kino/task.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* A plug-in is a Python file, so Python's package runs the same command. */
static int hand_over_to_python(int argc, char **argv)
{
    KINO_SCOPED_ARENA(arena);
    const char **words = KINO_NEW(&arena, const char *, argc + 3);
    words[0] = "python3";
    words[1] = "-m";
    words[2] = "kino";
    for (int i = 1; i < argc; i++)
        words[i + 2] = argv[i];
    execvp(words[0], (char *const *)words);
    fprintf(stderr, "kino: --plugin: needs python3 with the package kino-video: %s\n", strerror(errno));
    return KINO_STATUS_FAILED;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--plugin") == 0 || kino_starts_with(argv[i], "--plugin="))
            return hand_over_to_python(argc, argv);
    return kino_main(argc, argv, kino_tasks);
}
