/* The subcommands. Each gets the arguments from its own name on, and prints its help for --help. */
#pragma once /* private to app/cli */

#include "data/formats/json.h"
#include "kino/options.h"

typedef struct {
    int argc;
    char **argv;
    const struct kino_task *const *tasks;
    kino_arena *arena;
} kino_invocation;

/* `kino COMMAND --json WORDS`, without tasks. */
kino_invocation kino_invocation_of(const char *command, kino_strings words, kino_arena *arena);

/* One of `on`, `value` and `values` says where the flag goes. A list of flags ends with {0}. */
typedef struct {
    const char *name; /* after "--" */
    char letter;      /* after "-", or 0 */
    bool *on;
    const char **value;
    kino_strings *values; /* of a flag that may be repeated */
} kino_flag;

/* What every command takes beside its own flags. */
typedef struct {
    kino_strings words; /* those that are no flags */
    bool json, help;
} kino_arguments;

bool kino_read_arguments(const kino_invocation *call, const kino_flag *own, kino_arguments *given, kino_error *err);
/* Of one word or more. */
kino_strings kino_all_but_first(kino_strings words);
/* Takes out each key=value that is no file's name. */
kino_strings kino_take_overrides(kino_strings *words, kino_arena *arena);
/* A flag's number within a range such as "(0, inf)". If `text` is NULL, `*value` stays. */
bool kino_flag_number(const char *name, const char *text, const char *range, double *value, kino_error *err);

/* A table of options, perhaps NULL, and the struct that it fills. */
typedef struct {
    const kino_option *options;
    void *config;
} kino_settable;

/* Parses each "key=value" into whichever table has the key. `command` is the one whose help lists them. */
bool kino_apply_settings(kino_strings settings, const kino_settable *tables, size_t count, const char *command,
                         kino_arena *arena, kino_error *err);

/* Under kino_call_command, the caller gets the text instead. */
void kino_print_json(const cJSON *report, kino_arena *arena);

/* Until the arena is freed, a signal that finds nothing to save ends the process at once, with the status and the words
 * of one that does. */
void kino_stop_at_interrupts(const char *folder, kino_arena *arena);

bool kino_configs_command(const kino_invocation *call, kino_error *err);
bool kino_index_command(const kino_invocation *call, kino_error *err);
bool kino_search_command(const kino_invocation *call, kino_error *err);
bool kino_score_command(const kino_invocation *call, kino_error *err);
bool kino_label_command(const kino_invocation *call, kino_error *err);
bool kino_train_command(const kino_invocation *call, kino_error *err);
bool kino_eval_command(const kino_invocation *call, kino_error *err);
bool kino_sweep_command(const kino_invocation *call, kino_error *err);
bool kino_report_command(const kino_invocation *call, kino_error *err);
bool kino_predict_command(const kino_invocation *call, kino_error *err);
bool kino_tensors_command(const kino_invocation *call, kino_error *err);
bool kino_shots_command(const kino_invocation *call, kino_error *err);
bool kino_inspect_command(const kino_invocation *call, kino_error *err);
bool kino_extract_command(const kino_invocation *call, kino_error *err);
bool kino_pack_command(const kino_invocation *call, kino_error *err);
bool kino_import_command(const kino_invocation *call, kino_error *err);
bool kino_export_command(const kino_invocation *call, kino_error *err);
