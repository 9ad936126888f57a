/* An option is one row of a table. The row gives the YAML key, the `key=value` override, the range check, the help
 * and the saved config. The key is the field's name, and the default goes through the same parser as the user's text.
 *
 *     #define OPTION(field, ...) KINO_OPTION(my_config, field, __VA_ARGS__)
 *     const kino_option my_options[] = {
 *         OPTION(dropout, .preset = "0.5", .range = "[0, 1)", .help = "The share of units dropped in training."),
 *         {0},
 *     };
 */
#pragma once

#include "kino/base.h"

#include <stdio.h>

typedef enum {
    KINO_OPTION_BOOL,
    KINO_OPTION_INT,
    KINO_OPTION_REAL,
    KINO_OPTION_TEXT,
    KINO_OPTION_CHOICE, /* an enum whose values follow `choices` */
    KINO_OPTION_TEXTS,
    KINO_OPTION_REALS,
} kino_option_type;

typedef struct {
    const char *name;
    size_t offset;
    const char *preset;    /* the default, as a user would type it; NULL if the user must give a value */
    const char *published; /* the default under protocol=published, where it differs */
    const char *range;     /* an interval such as "[0, 1)" or "(0, inf)" */
    const char *choices;   /* "adam|adamw" */
    const char *help;
    kino_option_type type;
    bool is_path;        /* made absolute, so that a saved config works from any folder */
    bool may_change;     /* a resumed run may set it anew */
    bool fixes_weights;  /* trained weights fit this value alone, so `kino eval` cannot change it */
    bool binds_init;     /* nor can a run that starts from them, although their shapes would not show it */
    bool learned;        /* weights learn around it, so whatever takes them takes their value, unless it is given */
    bool of_trunk;       /* only a model's trunk reads it, so it is gone when a user's network takes that place */
    bool names_code;     /* its default is a fingerprint of the model's code, and no other value may run */
    bool may_be_auto;    /* its value may be `auto`, for the training data to settle; see kino_settle */
    bool reproduces_bug; /* it is there only to repeat a fault of the authors' code, and is listed apart */
} kino_option;

/* clang-format off */
#define KINO_OPTION(config, field, ...)                                                                 \
    {.name = #field, .offset = offsetof(config, field),                                                 \
     .type = _Generic(((config *)0)->field, bool: KINO_OPTION_BOOL, int: KINO_OPTION_INT,               \
                      double: KINO_OPTION_REAL, const char *: KINO_OPTION_TEXT,                         \
                      unsigned: KINO_OPTION_CHOICE, kino_strings: KINO_OPTION_TEXTS,                    \
                      kino_numbers: KINO_OPTION_REALS),                                                 \
     __VA_ARGS__}
/* clang-format on */

/* A table under a prefix ("model", or "" for the top level), and where its struct lies in a larger one.
 * Several sections may share a prefix. A list of sections ends with {0}. */
typedef struct {
    const char *prefix;
    const kino_option *options;
    size_t offset;
} kino_section;

/* Parses one value, or a list's values, into the option's field of `config`. The message gives the cause alone. */
bool kino_option_parse(const kino_option *option, const kino_strings *values, void *config, kino_arena *arena,
                       kino_error *err);
/* The same from one text, as typed after `key=`. A list is "[a, b]" or "a,b". */
bool kino_option_set(const kino_option *option, const char *text, void *config, kino_arena *arena, kino_error *err);
/* The field's value, or a list's values, as text that parses back to the same bits. */
kino_strings kino_option_show(const kino_option *option, const void *config, kino_arena *arena);
bool kino_option_is_list(const kino_option *option);
const char *kino_option_key(const kino_section *section, const kino_option *option, kino_arena *arena);

/* Gives every option of a table its default. */
void kino_options_preset(const kino_option *options, bool published, void *config, kino_arena *arena);
void kino_options_help(const kino_section *sections, FILE *out);
