/* Splits and joins text, and replaces what is no UTF-8 or cannot be printed. */
#include "base/text.h"

#include <string.h>
#include <unicode/utf8.h>

bool kino_starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

const char *kino_after(const char *text, const char *start)
{
    return text && kino_starts_with(text, start) ? text + strlen(start) : NULL;
}

bool kino_is_one_of(const char *word, const char *words)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings each = kino_split_text(words, "|", &scratch);
    for (size_t i = 0; i < each.count; i++)
        if (strcasecmp(word, each.items[i]) == 0)
            return true;
    return false;
}

const char *kino_join(kino_strings texts, const char *separator, kino_arena *arena)
{
    kino_text joined;
    FILE *out = kino_text_open(&joined);
    for (size_t i = 0; i < texts.count; i++)
        fprintf(out, "%s%s", i ? separator : "", texts.items[i]);
    return kino_text_close(&joined, arena);
}

static kino_strings split(const char *text, const char *separators, bool keeps_empty, kino_arena *arena)
{
    kino_strings pieces = {0};
    char *rest = kino_copy_text(arena, text, strlen(text));
    while (rest) {
        const char *piece = strsep(&rest, separators);
        if (*piece || keeps_empty)
            KINO_PUSH(arena, &pieces, piece);
    }
    return pieces;
}

kino_strings kino_split_text(const char *text, const char *separators, kino_arena *arena)
{
    return split(text, separators, true, arena);
}

kino_strings kino_split_words(const char *text, const char *separators, kino_arena *arena)
{
    return split(text, separators, false, arena);
}

/* Each is given a negative letter for bytes that are no UTF-8. */
typedef bool letter_test(UChar32 letter);

static bool is_valid(UChar32 letter) { return letter >= 0; }

static bool is_printable(UChar32 letter)
{
    return letter >= ' ' && (letter < 0x7F || letter > 0x9F) && !U_IS_UNICODE_NONCHAR(letter);
}

static bool is_printable_or_blank(UChar32 letter) { return letter == '\n' || letter == '\t' || is_printable(letter); }

static UChar32 take_letter(const char **text)
{
    int length = 0;
    UChar32 letter;
    U8_NEXT(*text, length, -1, letter);
    *text += length;
    return letter;
}

static bool all_pass(const char *text, letter_test *passes)
{
    while (*text)
        if (!passes(take_letter(&text)))
            return false;
    return true;
}

static const char *replace_failing(const char *text, letter_test *passes, kino_arena *arena)
{
    if (all_pass(text, passes))
        return text;
    kino_text mended;
    FILE *out = kino_text_open(&mended);
    for (const char *start = text; *text; start = text)
        if (passes(take_letter(&text)))
            fwrite(start, 1, text - start, out);
        else
            fputs("\uFFFD", out);
    return kino_text_close(&mended, arena);
}

bool kino_is_utf8(const char *text)
{
    while ((signed char)*text > 0) /* most text is ASCII */
        text++;
    return all_pass(text, is_valid);
}

const char *kino_as_utf8(const char *text, kino_arena *arena) { return replace_failing(text, is_valid, arena); }

const char *kino_printable(const char *text, kino_arena *arena) { return replace_failing(text, is_printable, arena); }

const char *kino_printable_lines(const char *text, kino_arena *arena)
{
    return replace_failing(text, is_printable_or_blank, arena);
}
