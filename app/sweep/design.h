/* A table file, read: its rows with their grids spelt out, and the settings that hold for each. docs/sweeps.md has the
 * format. A setting is an option of a run or one of the table's own keys, such as `from`; both are config entries. */
#pragma once /* private to app/sweep */

#include "app/sweep/table.h"
#include "train/entries.h"

enum { KINO_MAX_ROWS = 1024, KINO_MAX_COLUMNS = 256 };

/* A benchmark or a stage. */
typedef struct {
    const char *name;
    kino_config_entries entries;
} kino_scope;
typedef KINO_LIST(kino_scope) kino_scopes;

/* As in kino_sweep_table, which has the row's name and its published figures. */
typedef struct {
    const char *origin;              /* "table.yaml: line 3" */
    const char *family;              /* its name before any grid */
    const char *point, *table_point; /* its values in all grids, and in the table's own */
    kino_config_entries entries;
    bool quoted;
} kino_row_design;

typedef struct {
    const char *path;
    kino_arena *arena;
    kino_config_entries top, typed; /* the second from the command line */
    kino_scopes benchmarks;         /* a table without any has one named "" */
    kino_scopes stages;
    KINO_LIST(kino_row_design) rows;
    kino_sweep_table table; /* with no values yet */
} kino_design;

bool kino_read_design(const char *path, kino_strings overrides, kino_arena *arena, kino_design *design,
                      kino_error *err);

/* Parts of that. */
bool kino_read_design_rows(kino_design *design, const kino_yaml *rows, const kino_yaml *grid, kino_error *err);
/* A map's member, in any letter case; or an empty node. */
const kino_yaml *kino_member(const kino_yaml *map, const char *key);
/* Appends a map's members as entries, but for those in `except` ("name|grid"). */
bool kino_add_members(const kino_design *design, const kino_yaml *map, const char *except, kino_config_entries *entries,
                      kino_error *err);
#define kino_fail_node(design, node, err, ...)             \
    (kino_set_error(err, KINO_STATUS_FAILED, __VA_ARGS__), \
     kino_fail_at(err, "%s: line %d", (design)->path, (node)->line))
