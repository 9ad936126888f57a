/* Lines of text, which may end in LF, CRLF or CR. */
#pragma once

#include <string.h>

/* The length of the first line of `*text`, without its ending. Moves `*text` to the next line, or to the final NUL. */
static inline size_t kino_pass_line(const char **text)
{
    const size_t length = strcspn(*text, "\r\n");
    *text += length;
    *text += **text == '\r';
    *text += **text == '\n';
    return length;
}

/* The same, but returns the line itself, ended in place. NULL after the last. */
static inline char *kino_cut_line(char **text)
{
    char *line = *text;
    const char *next = line;
    if (!*line)
        return NULL;
    line[kino_pass_line(&next)] = '\0';
    *text += next - line;
    return line;
}
