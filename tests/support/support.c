#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static kino_arena test_arena;
kino_arena *arena = &test_arena;
kino_error err;
static const char *scratch;

int test_setup(void **state __attribute__((unused)))
{
    err = (kino_error){0};
    return kino_temporary_folder(arena, &scratch, &err) ? 0 : -1;
}

int test_teardown(void **state __attribute__((unused)))
{
    kino_arena_free(arena);
    return 0;
}

const char *scratch_path(const char *name) { return kino_join_path(arena, scratch, name); }

static void put_bytes(FILE *file, const void *content)
{
    const kino_bytes *bytes = content;
    fwrite(bytes->data, 1, bytes->size, file);
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size)
{
    const char *path = scratch_path(name);
    assert_ok(kino_make_folder(kino_folder_of(arena, path), &err));
    assert_ok(kino_write_file(path, put_bytes, &(kino_bytes){(char *)bytes, size}, &err));
    return path;
}

const char *scratch_file(const char *name, const char *text) { return scratch_bytes(name, text, strlen(text)); }

const char *shared_path(const char *name)
{
    const char *folder = getenv("KINO_SHARED") ? getenv("KINO_SHARED") : "../shared";
    if (!kino_is_folder(folder))
        skip();
    return kino_join_path(arena, folder, name);
}

const char *file_text(const char *path)
{
    kino_bytes file;
    assert_ok(kino_read_file(path, arena, &file, &err));
    return file.data;
}

outcome run(const char *format, ...)
{
    char *command;
    va_list args;
    va_start(args, format);
    assert_true(vasprintf(&command, format, args) >= 0);
    va_end(args);
    kino_defer(arena, free, command);
    const char *out = scratch_path(".stdout"), *errors = scratch_path(".stderr");
    const int status = system(
        kino_format(arena, "PATH='%s':$PATH; { %s\n} </dev/null >'%s' 2>'%s'", BUILD_FOLDER, command, out, errors));
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), file_text(out),
                     file_text(errors)};
}

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vprint_error(format, args);
    va_end(args);
    print_error("\n");
    _fail(file, line);
    abort();
}

void check_near(double got, double expected, double tolerance, const char *what, const char *file, int line)
{
    if (!(fabs(got - expected) <= tolerance))
        fail_at(file, line, "%s is %.17g, not %.17g within %g", what, got, expected, tolerance);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!strstr(text, part))
        fail_at(file, line, "\"%s\" is not in:\n%s", part, text);
}
