/* Parses, checks and shows the value of one option. */
#include "kino/options.h"

#include "base/files.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The place of `word` among words joined by '|', or -1. */
static int place_among(const char *words, const char *word)
{
    for (int place = 0;; place++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(word) && strncasecmp(words, word, length) == 0)
            return place;
        if (!words[length])
            return -1;
        words += length + 1;
    }
}

static const char *word_at(const char *words, unsigned place, kino_arena *arena)
{
    for (; place; place--)
        words += strcspn(words, "|") + 1;
    return kino_copy_text(arena, words, strcspn(words, "|"));
}

static bool within(const char *range, double value)
{
    char *comma, *close;
    const double low = strtod(range + 1, &comma), high = strtod(comma + 1, &close);
    return (range[0] == '[' ? value >= low : value > low) && (*close == ']' ? value <= high : value < high);
}

static bool parse_number(const kino_option *option, const char *text, double *value, kino_error *err)
{
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return kino_fail(err, "\"%s\" is not a number", text);
    if (option->type == KINO_OPTION_INT && (*value != trunc(*value) || fabs(*value) > INT_MAX))
        return kino_fail(err, "%s is not a whole number up to %d", text, INT_MAX);
    if (option->range && !within(option->range, *value))
        return kino_fail(err, "%s is outside %s", text, option->range);
    return true;
}

static const char *kept_text(const kino_option *option, const char *text, kino_arena *arena)
{
    return option->is_path && text[0] ? kino_absolute_path(arena, text) : kino_format(arena, "%s", text);
}

static bool parse_value(const kino_option *option, const char *text, void *field, kino_arena *arena, kino_error *err)
{
    double number = 0;
    int place;
    switch (option->type) {
    case KINO_OPTION_BOOL:
        place = place_among("false|true|no|yes|off|on|0|1", text);
        *(bool *)field = place % 2;
        return place >= 0 || kino_fail(err, "\"%s\" is neither true nor false", text);
    case KINO_OPTION_CHOICE:
        place = place_among(option->choices, text);
        *(unsigned *)field = (unsigned)KINO_MAX(place, 0);
        return place >= 0 || kino_fail(err, "\"%s\" is not one of %s", text, option->choices);
    case KINO_OPTION_TEXT:
        *(const char **)field = kept_text(option, text, arena);
        return true;
    case KINO_OPTION_TEXTS:
        KINO_PUSH(arena, (kino_strings *)field, kept_text(option, text, arena));
        return true;
    case KINO_OPTION_REAL:
        return parse_number(option, text, field, err);
    case KINO_OPTION_INT:
    case KINO_OPTION_REALS:
        if (!parse_number(option, text, &number, err))
            return false;
        if (option->type == KINO_OPTION_INT)
            *(int *)field = (int)number;
        else
            KINO_PUSH(arena, (kino_numbers *)field, number);
    }
    return true;
}

bool kino_option_is_list(const kino_option *option)
{
    return option->type == KINO_OPTION_TEXTS || option->type == KINO_OPTION_REALS;
}

bool kino_option_parse(const kino_option *option, const kino_strings *values, void *config, kino_arena *arena,
                       kino_error *err)
{
    void *field = (char *)config + option->offset;
    if (option->type == KINO_OPTION_TEXTS)
        *(kino_strings *)field = (kino_strings){0};
    else if (option->type == KINO_OPTION_REALS)
        *(kino_numbers *)field = (kino_numbers){0};
    else if (values->count != 1)
        return kino_fail(err, "takes one value, not a list of %zu", values->count);
    for (size_t i = 0; i < values->count; i++)
        if (!parse_value(option, values->items[i], field, arena, err))
            return false;
    return true;
}

static const char *trimmed(kino_arena *arena, const char *text, size_t length)
{
    for (; length && text[0] == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    return kino_copy_text(arena, text, length);
}

bool kino_option_set(const kino_option *option, const char *text, void *config, kino_arena *arena, kino_error *err)
{
    kino_strings values = {0};
    if (!kino_option_is_list(option)) {
        KINO_PUSH(arena, &values, text);
        return kino_option_parse(option, &values, config, arena, err);
    }
    if (text[0] == '[' && text[strlen(text) - 1] == ']')
        text = trimmed(arena, text + 1, strlen(text) - 2);
    for (size_t length; *text; text += length + (text[length] == ',')) {
        length = strcspn(text, ",");
        KINO_PUSH(arena, &values, trimmed(arena, text, length));
    }
    return kino_option_parse(option, &values, config, arena, err);
}

/* The shorter of the two forms that reads back exactly. */
static const char *show_number(double value, kino_arena *arena)
{
    const char *text = kino_format(arena, "%.15g", value);
    return strtod(text, NULL) == value ? text : kino_format(arena, "%.17g", value);
}

kino_strings kino_option_show(const kino_option *option, const void *config, kino_arena *arena)
{
    const void *field = (const char *)config + option->offset;
    const kino_numbers *numbers = field;
    kino_strings values = {0};
    switch (option->type) {
    case KINO_OPTION_BOOL:
        KINO_PUSH(arena, &values, *(const bool *)field ? "true" : "false");
        break;
    case KINO_OPTION_INT:
        KINO_PUSH(arena, &values, show_number(*(const int *)field, arena));
        break;
    case KINO_OPTION_REAL:
        KINO_PUSH(arena, &values, show_number(*(const double *)field, arena));
        break;
    case KINO_OPTION_TEXT:
        KINO_PUSH(arena, &values, *(const char *const *)field);
        break;
    case KINO_OPTION_CHOICE:
        KINO_PUSH(arena, &values, word_at(option->choices, *(const unsigned *)field, arena));
        break;
    case KINO_OPTION_TEXTS:
        return *(const kino_strings *)field;
    case KINO_OPTION_REALS:
        for (size_t i = 0; i < numbers->count; i++)
            KINO_PUSH(arena, &values, show_number(numbers->items[i], arena));
    }
    return values;
}

const char *kino_option_key(const kino_section *section, const kino_option *option, kino_arena *arena)
{
    return kino_format(arena, "%s%s%s", section->prefix, section->prefix[0] ? "." : "", option->name);
}

void kino_options_preset(const kino_option *options, bool published, void *config, kino_arena *arena)
{
    for (const kino_option *option = options; option->name; option++) {
        const char *preset = published && option->published ? option->published : option->preset;
        kino_error err;
        if (preset && !kino_option_set(option, preset, config, arena, &err))
            assert(!"an option's default breaks its own rules");
    }
}

void kino_options_help(const kino_section *sections, FILE *out)
{
    KINO_SCOPED_ARENA(arena);
    for (const kino_section *section = sections; section->options; section++)
        for (const kino_option *option = section->options; option->name; option++) {
            const char *key = kino_option_key(section, option, &arena);
            const char *allowed = option->choices ? option->choices : option->range;
            fprintf(out, "  %-35s  %s",
                    kino_format(&arena, "%s=%s", key, option->preset ? option->preset : "(required)"), option->help);
            if (allowed)
                fprintf(out, " %s %s%s.", option->choices ? "One of" : "In", allowed,
                        option->may_be_auto ? ", or auto" : "");
            else if (option->may_be_auto)
                fputs(" It may be auto.", out);
            if (option->published)
                fprintf(out, " Published: %s.", option->published);
            fputc('\n', out);
        }
}
