/* Matches a config's `sources` against the names in its options, and prints the tree that they make. */
#include "train/sources.h"

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char map_key[] = "sources", pattern_key[] = "sources.";

bool kino_is_source(const kino_config_entry *entry)
{
    return entry->values.count == 1 && (strcmp(entry->key, map_key) == 0 || kino_starts_with(entry->key, pattern_key));
}

kino_file_sources kino_sources_in(const kino_config_entries *entries, kino_arena *arena)
{
    kino_file_sources sources = {0};
    for (const kino_config_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (!kino_is_source(entry))
            continue;
        const bool is_whole = strcmp(entry->key, map_key) == 0;
        if (is_whole)
            sources.count = 0;
        KINO_PUSH(arena, &sources,
                  (kino_file_source){is_whole ? "." : entry->key + strlen(pattern_key), entry->values.items[0]});
    }
    return sources;
}

/* A name with "{stream}" stands for one folder of each of data.streams, which are written as name:width. */
static void add_names(const kino_setup *setup, const char *name, kino_arena *arena, kino_strings *names)
{
    static const char gap[] = "{stream}";
    const kino_bound_option *bound = kino_find_option(setup, "data.streams");
    const char *at = strstr(name, gap);
    if (!at || !bound) {
        KINO_PUSH(arena, names, name);
        return;
    }
    const kino_strings streams =
        kino_is_unsettled(bound) ? kino_split_text("features", "", arena) : kino_option_values(bound, arena);
    for (const char **stream = streams.items; stream < streams.items + streams.count; stream++)
        KINO_PUSH(arena, names,
                  kino_format(arena, "%.*s%.*s%s", (int)(at - name), name, (int)strcspn(*stream, ":"), *stream,
                              at + strlen(gap)));
}

/* What an option may name under data.root. */
static kino_strings names_in(const kino_setup *setup, const kino_bound_option *bound, kino_arena *arena)
{
    kino_strings names = {0};
    if (!kino_takes_text(bound->option) || bound->option->is_path)
        return names;
    const kino_strings values = kino_option_values(bound, arena);
    for (size_t i = 0; i < values.count; i++)
        if (*values.items[i])
            add_names(setup, values.items[i], arena, &names);
    return names;
}

/* Of several patterns that match, the last counts, so a config's own come before those of its base. */
static const char *source_of(const kino_setup *setup, const char *name)
{
    for (size_t i = setup->sources.count; i-- > 0;)
        if (fnmatch(setup->sources.items[i].path, name, 0) == 0)
            return setup->sources.items[i].text;
    return NULL;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const kino_file_source *)left)->path, ((const kino_file_source *)right)->path);
}

kino_file_sources kino_expected_files(const kino_setup *setup, kino_arena *arena)
{
    kino_file_sources files = {0};
    kino_names met = {0};
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_strings names = names_in(setup, &setup->options.items[i], arena);
        for (size_t n = 0; n < names.count; n++) {
            const char *source = source_of(setup, names.items[n]);
            if (source && (size_t)kino_names_add(arena, &met, names.items[n]) == files.count)
                KINO_PUSH(arena, &files, (kino_file_source){names.items[n], source});
        }
    }
    if (files.count)
        qsort(files.items, files.count, sizeof *files.items, by_path);
    return files;
}

/* Prints the parts of a path that the one before it lacks, each indented by its depth. */
static void print_branch(const char *path, const char *before, int source, FILE *out)
{
    enum { MARK_COLUMN = 48 };
    int depth = 1;
    const char *part = path;
    for (const char *slash; (slash = strchr(part, '/')) && slash[1]; part = slash + 1, depth++)
        if (strncmp(path, before, (size_t)(slash - path) + 1) != 0)
            fprintf(out, "%*s%.*s\n", 2 * depth, "", (int)(slash - part) + 1, part);
    fprintf(out, "%*s%-*s [%d]\n", 2 * depth, "", KINO_MAX(MARK_COLUMN - 2 * depth, 0), part, source);
}

static bool print_tree(const kino_setup *setup)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_file_sources files = kino_expected_files(setup, &scratch);
    const char *about_root = source_of(setup, ".");
    if (!files.count && !about_root)
        return false;
    kino_text text;
    FILE *out = kino_text_open(&text);
    kino_names sources = {0};
    if (about_root)
        fprintf(out, "data.root: %s\n", kino_printable(about_root, &scratch));
    if (files.count)
        fputs("This config expects these files under data.root:\n", out);
    for (size_t i = 0; i < files.count; i++)
        print_branch(kino_printable(files.items[i].path, &scratch), i ? files.items[i - 1].path : "",
                     kino_names_add(&scratch, &sources, files.items[i].text) + 1, out);
    for (size_t i = 0; i < sources.list.count; i++)
        fprintf(out, "[%zu] %s\n", i + 1, kino_printable(sources.list.items[i], &scratch));
    kino_note("%s", kino_text_close(&text, &scratch));
    return true;
}

/* The key of the option that names a missing file which the message starts with; or NULL. */
static const char *key_of_missing_file(const kino_setup *setup, const char *message)
{
    KINO_SCOPED_ARENA(scratch);
    for (size_t i = 0; i < setup->options.count; i++) {
        const kino_strings names = names_in(setup, &setup->options.items[i], &scratch);
        for (size_t n = 0; n < names.count; n++) {
            const char *path = kino_join_path(&scratch, setup->data->root, names.items[n]);
            if (kino_starts_with(message, kino_format(&scratch, "%s: ", path)) && !kino_exists(path))
                return setup->options.items[i].key;
        }
    }
    return NULL;
}

bool kino_print_expected_files(const kino_setup *setup, const kino_error *failure)
{
    KINO_SCOPED_ARENA(scratch);
    if (!setup->data)
        return false;
    const char *inside = kino_join_path(&scratch, setup->data->root, ""), *end = strstr(failure->message, ": ");
    const char *subject = kino_copy_text(&scratch, failure->message, end ? (size_t)(end - failure->message) : 0);
    const bool is_missing =
        kino_starts_with(subject, inside) && !strstr(subject, " has the shape ") && !kino_exists(subject);
    return (is_missing || !kino_is_folder(setup->data->root)) && print_tree(setup);
}

bool kino_blame_missing_file(const kino_setup *setup, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *key = setup->data ? key_of_missing_file(setup, err->message) : NULL;
    return key ? kino_fail(err, "%s; %s names it", kino_format(&scratch, "%s", err->message), key) : false;
}
