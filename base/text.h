/* Small jobs on text. */
#pragma once

#include "kino/base.h"

bool kino_starts_with(const char *text, const char *start);
/* What follows `start`; NULL if the text starts otherwise, or is NULL itself. */
const char *kino_after(const char *text, const char *start);

/* `words` is "a|b". Letter case does not count. */
bool kino_is_one_of(const char *word, const char *words);

const char *kino_join(kino_strings texts, const char *separator, kino_arena *arena);

/* Cuts a copy of the text at each of the `separators`: "a,,b" gives "a", "" and "b". */
kino_strings kino_split_text(const char *text, const char *separators, kino_arena *arena);
/* The same without the empty pieces. */
kino_strings kino_split_words(const char *text, const char *separators, kino_arena *arena);

bool kino_is_utf8(const char *text);

/* Puts U+FFFD in place of the bytes that are no UTF-8. */
const char *kino_as_utf8(const char *text, kino_arena *arena);

/* Also replaces control characters, which a terminal would obey, and the non-characters that XML forbids. */
const char *kino_printable(const char *text, kino_arena *arena);

/* The same, but line ends and tabs stay. */
const char *kino_printable_lines(const char *text, kino_arena *arena);
