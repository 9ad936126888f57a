/* Text that came from a file, made fit to be shown. U+FFFD stands in for what is not. */
#pragma once

#include "kino/base/arena.h"

bool kino_is_utf8(const char *text);

/* Replaces the bytes that are no UTF-8. */
const char *kino_as_utf8(const char *text, kino_arena *arena);

/* Also replaces control characters, which a terminal would obey, and the non-characters that XML forbids. */
const char *kino_printable(const char *text, kino_arena *arena);

/* The same, but line ends and tabs stay. */
const char *kino_printable_lines(const char *text, kino_arena *arena);
