/* Tells the forms of a manifest's files apart, and finds the manifest's columns under the headings that each has. */
#include "data/manifest_files.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/exports.h"
#include "data/formats/records.h"
#include "data/formats/table_cells.h"

#include <stdlib.h>

#define MANIFEST_EXTENSIONS ".csv .tsv .txt " KINO_JSON_EXTENSIONS
#define UNREAD "(not read)" /* a heading that no file has */

enum {
    ACTIONS = 1 << KINO_ACTION_MANIFEST,
    SUMMARIES = 1 << KINO_SUMMARY_MANIFEST,
    QUERIES = 1 << KINO_QUERY_MANIFEST,
    GROUPS = 1 << KINO_GROUP_MANIFEST,
    TIMED = ACTIONS | SUMMARIES | QUERIES,
    ALL = TIMED | GROUPS,
};

/* Each column's spellings, the kinds that read it, and those whose labels need it. */
static const struct {
    const char *names;
    int read_by, needed_by;
} COLUMN[KINO_MANIFEST_COLUMNS] = {
    [KINO_COLUMN_VIDEO] = {KINO_VIDEO_COLUMN_NAMES, ALL, 0},
    [KINO_COLUMN_SPLIT] = {"split|subset", ALL, 0},
    [KINO_COLUMN_START] = {"start|t-start|t-init|start-time|start-timestamp", TIMED, ACTIONS | QUERIES},
    [KINO_COLUMN_END] = {"end|t-end|stop|end-time|stop-time|end-timestamp|stop-timestamp", TIMED, ACTIONS | QUERIES},
    [KINO_COLUMN_LABEL] = {"label|class|type", ACTIONS, 0},
    [KINO_COLUMN_FPS] = {"fps|frame-rate", ACTIONS, 0},
    [KINO_COLUMN_DURATION] = {"duration", TIMED, 0},
    [KINO_COLUMN_KEEP] = {"keep", SUMMARIES, 0},
    [KINO_COLUMN_ANNOTATOR] = {"annotator", SUMMARIES, 0},
    [KINO_COLUMN_QUERY_ID] = {"query_id|qid", QUERIES, QUERIES},
    [KINO_COLUMN_QUERY] = {"query|sentence", QUERIES | GROUPS, 0},
    [KINO_COLUMN_GROUP] = {"group", ALL, GROUPS},
};

/* The tables that annotation tools export, each known by two pieces of its header. */
typedef struct {
    const char *signs[2];
    const char *columns; /* as data.columns would name them */
    kino_manifest_file traits;
} tool;

#define ELAN(unit) "video:File|File Path,duration:,start:Begin Time - " unit ",end:End Time - " unit
static const tool tools[] = {
    /* BORIS's aggregated events. Its FPS is the video's, and not that of the features. */
    {{"Start (s)", "Behavior"},
     "video:Media file name|Media file|" KINO_VIDEO_COLUMN_NAMES ",start:Start (s),end:Stop (s),label:Behavior,fps:,"
     "duration:Media duration (s)|Total length",
     {.has_points = true}},
    {{"Begin Time - ss.msec", "End Time - "}, ELAN("ss.msec"), {.has_tiers = true}},
    {{"Begin Time - hh:mm:ss.ms", "End Time - "}, ELAN("hh:mm:ss.ms"), {.has_tiers = true}},
    {{"Begin Time - msec", "End Time - "}, ELAN("msec"), {.rate = 1000, .has_tiers = true}},
    {{"temporal_segment_start", "file_list"},
     "video:file_list,start:temporal_segment_start,end:temporal_segment_end,label:metadata",
     {.wraps_cells = true}},
};

static const tool *tool_of(const char *text)
{
    enum { HEADER_BYTES = 1 << 14 };
    KINO_SCOPED_ARENA(scratch);
    const char *top = kino_copy_text(&scratch, text, strnlen(text, HEADER_BYTES));
    for (size_t i = 0; i < KINO_COUNT(tools); i++)
        if (strcasestr(top, tools[i].signs[0]) && strcasestr(top, tools[i].signs[1]))
            return &tools[i];
    return NULL;
}

/* The columns that a file is asked for. All are optional until the file is known to need them. */
typedef struct {
    kino_column at[KINO_MANIFEST_COLUMNS + 1];
    bool named[KINO_MANIFEST_COLUMNS];  /* by the user */
    int numbers[KINO_MANIFEST_COLUMNS]; /* from 1, in a file without a header */
    bool numbered;
} column_list;

static column_list usual_columns(kino_manifest_kind kind)
{
    column_list list = {0};
    for (int c = 0; c < KINO_MANIFEST_COLUMNS; c++)
        list.at[c] = (kino_column){COLUMN[c].read_by & 1 << kind ? COLUMN[c].names : UNREAD, .optional = true};
    return list;
}

/* The column that an item such as "label:verb" is about, or -1. */
static int column_called(const char *item, kino_manifest_kind kind)
{
    KINO_SCOPED_ARENA(scratch);
    const char *name = kino_copy_text(&scratch, item, strcspn(item, ":="));
    for (int c = 0; item[strlen(name)] && c < KINO_MANIFEST_COLUMNS; c++)
        if (COLUMN[c].read_by & 1 << kind && kino_is_called(name, COLUMN[c].names))
            return c;
    return -1;
}

static const char *heading_in(const char *item)
{
    const char *heading = item + strcspn(item, ":=") + 1;
    heading += strspn(heading, " ");
    return *heading ? heading : UNREAD;
}

static void name_as_tool(const tool *source, kino_manifest_kind kind, column_list *list, kino_arena *arena)
{
    const kino_strings items = kino_split_text(source->columns, ",", arena);
    for (size_t i = 0; i < items.count; i++)
        if (column_called(items.items[i], kind) >= 0)
            list->at[column_called(items.items[i], kind)].names = heading_in(items.items[i]);
}

static bool refuse_item(const char *item, kino_manifest_kind kind, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings known = {0};
    for (int c = 0; c < KINO_MANIFEST_COLUMNS; c++)
        if (COLUMN[c].read_by & 1 << kind)
            KINO_PUSH(&scratch, &known, kino_split_text(COLUMN[c].names, "|", &scratch).items[0]);
    return kino_fail_usage(err, "data.columns: '%s' must be NAME:HEADING, with one of the names %s", item,
                           kino_join(known, ", ", &scratch));
}

static bool name_as_user(kino_strings items, kino_manifest_kind kind, column_list *list, kino_error *err)
{
    size_t numbers = 0;
    for (size_t i = 0; i < items.count; i++) {
        const int c = column_called(items.items[i], kind);
        if (c < 0)
            return refuse_item(items.items[i], kind, err);
        const char *heading = heading_in(items.items[i]);
        const bool is_number = *heading != '0' && strlen(heading) < 5 && !heading[strspn(heading, "0123456789")];
        list->at[c].names = is_number ? COLUMN[c].names : heading;
        list->numbers[c] = is_number ? (int)strtol(heading, NULL, 10) : 0;
        list->named[c] = strcmp(heading, UNREAD) != 0;
        numbers += is_number;
    }
    if (numbers && numbers < items.count)
        return kino_fail_usage(err, "data.columns: give either headings or, for a table without a header, numbers");
    list->numbered = numbers > 0;
    return true;
}

/* A table with a header is found by the columns that it needs, of which a summary's have two forms. */
static bool read_labels_table(const char *path, kino_manifest_kind kind, column_list list, bool needs_video,
                              const kino_export *export, kino_arena *arena, kino_table *table, kino_error *err)
{
    for (int c = 0; !(export && export->names_files) && c < KINO_MANIFEST_COLUMNS; c++)
        list.at[c].optional = !list.named[c] && !(COLUMN[c].needed_by & 1 << kind);
    list.at[KINO_COLUMN_VIDEO].optional = !needs_video;
    if (!needs_video && kind == KINO_SUMMARY_MANIFEST && !list.named[KINO_COLUMN_KEEP])
        list.at[KINO_COLUMN_START].optional = false;
    for (int c = 0; list.numbered && c < KINO_MANIFEST_COLUMNS; c++)
        if (!list.at[c].optional && !list.named[c])
            return kino_fail_usage(err, "data.columns: gives no number for the column %s", COLUMN[c].names);
    bool is_read;
    if (export)
        is_read = kino_records_of(path, export->rows, list.at, arena, table, err);
    else if (list.numbered)
        is_read = kino_table_read_numbered(path, list.numbers, KINO_MANIFEST_COLUMNS, arena, table, err);
    else
        is_read = kino_table_read(path, list.at, KINO_HEADER_REQUIRED, arena, table, err);
    if (!is_read)
        return false;
    const bool has_parts = kino_table_has(table, KINO_COLUMN_KEEP) ||
                           (kino_table_has(table, KINO_COLUMN_START) && kino_table_has(table, KINO_COLUMN_END));
    return kind != KINO_SUMMARY_MANIFEST || has_parts ||
           kino_fail(err, "%s: needs the columns 'start' and 'end', or 'keep'", path);
}

/* In a folder, a table that has splits or durations and no times adds to the files that have the labels. */
static bool read_facts_table(const char *path, kino_manifest_kind kind, kino_arena *arena, kino_table *table)
{
    column_list list = usual_columns(kind);
    list.at[KINO_COLUMN_VIDEO].optional = false;
    if (!kino_records_read(path, list.at, arena, table, &(kino_error){0}))
        return false;
    for (int c = 0; c < KINO_MANIFEST_COLUMNS; c++)
        if (kino_table_has(table, c) &&
            (COLUMN[c].needed_by & 1 << kind || c == KINO_COLUMN_START || c == KINO_COLUMN_KEEP))
            return false;
    return kino_table_has(table, KINO_COLUMN_SPLIT) || kino_table_has(table, KINO_COLUMN_DURATION);
}

/* ELAN heads the column of each tier with the tier's name. */
static bool choose_tier(const kino_table *table, column_list *list, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings others = kino_table_other_headings(table, &scratch);
    kino_strings tiers = {0};
    for (size_t i = 0; i < others.count; i++)
        if (!strstr(others.items[i], "Time - ") && !kino_starts_with(others.items[i], "Duration - ") &&
            !kino_is_called(others.items[i], "File Path"))
            KINO_PUSH(&scratch, &tiers, others.items[i]);
    if (tiers.count > 1)
        return kino_fail(err, "%s: has the tiers %s; choose one, as in data.columns=label:%s", table->path,
                         kino_join(tiers, ", ", &scratch), tiers.items[0]);
    if (tiers.count)
        list->at[KINO_COLUMN_LABEL].names = tiers.items[0];
    return true;
}

static bool read_tool_table(const char *path, const tool *source, kino_manifest_kind kind, kino_strings named,
                            kino_arena *arena, kino_manifest_file *out, kino_error *err)
{
    const double rate = source->traits.rate > 0 ? source->traits.rate : 1;
    *out = source->traits;
    out->rate = rate;
    out->has_labels = out->names_files = true;
    column_list list = usual_columns(kind);
    name_as_tool(source, kind, &list, arena);
    if (!name_as_user(named, kind, &list, err) ||
        !read_labels_table(path, kind, list, false, NULL, arena, &out->table, err))
        return false;
    if (!out->has_tiers || kind != KINO_ACTION_MANIFEST || kino_table_has(&out->table, KINO_COLUMN_LABEL))
        return true;
    return choose_tier(&out->table, &list, err) &&
           read_labels_table(path, kind, list, false, NULL, arena, &out->table, err);
}

/* A .json file is one value, or else JSON lines. Its first line tells which of the two a broken one was to be. */
static bool read_json_rows(const char *path, const char *text, kino_export *export, kino_error *err)
{
    kino_json json;
    if (kino_has_extension(path, ".json") && kino_json_parse(path, text, export->arena, &json, err))
        return kino_flatten_json(&json, export, err);
    text += strspn(text, " \t\r\n");
    const char *first_line = kino_copy_text(export->arena, text, strcspn(text, "\r\n"));
    if (kino_has_extension(path, ".json") && !kino_json_parse(path, first_line, export->arena, &json, &(kino_error){0}))
        return false;
    return kino_json_read_lines(path, export->arena, &export->rows, err);
}

static bool read_labels(const char *path, kino_manifest_kind kind, const kino_manifest_layout *layout, bool alone,
                        kino_arena *arena, kino_manifest_file *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    column_list list = usual_columns(kind);
    if (!name_as_user(layout->columns, kind, &list, err) || !kino_read_text(path, &scratch, &file, err))
        return false;
    *out = (kino_manifest_file){.rate = layout->label_rate > 0 ? layout->label_rate : 1, .has_labels = true};

    const bool is_json = kino_has_any_extension(path, KINO_JSON_EXTENSIONS);
    if (is_json || (kino_has_extension(path, ".txt") && !layout->columns.count && kino_has_frame_labels(file.data))) {
        kino_export export = {layout->label_rate, .arena = &scratch};
        if (is_json ? !read_json_rows(path, file.data, &export, err)
                    : !kino_flatten_frame_labels(path, file.data, &export, err))
            return false;
        export.names_files |= !is_json;
        out->names_files = export.names_files;
        out->rate = export.names_files ? 1 : out->rate;
        return read_labels_table(path, kind, list, true, &export, arena, &out->table, err);
    }

    /* Whoever has added a manifest's own columns to an export means those. */
    const tool *source = tool_of(file.data);
    if (source &&
        !read_labels_table(path, kind, usual_columns(kind), true, NULL, &scratch, &out->table, &(kino_error){0}))
        return read_tool_table(path, source, kind, layout->columns, arena, out, err);
    if (!list.numbered && read_labels_table(path, kind, list, true, NULL, arena, &out->table, err))
        return true;
    out->names_files = true;
    return (!alone || list.numbered) && read_labels_table(path, kind, list, false, NULL, arena, &out->table, err);
}

bool kino_read_manifest_file(const char *path, kino_manifest_kind kind, const kino_manifest_layout *layout, bool alone,
                             kino_arena *arena, kino_manifest_file *out, kino_error *err)
{
    if (!read_labels(path, kind, layout, alone, arena, out, err)) {
        *out = (kino_manifest_file){.rate = 1};
        if (!alone && err->status != KINO_STATUS_USAGE && read_facts_table(path, kind, arena, &out->table))
            return true;
        const kino_error cause = *err;
        const bool lacks_column = strstr(cause.message, " column '") || strstr(cause.message, "has a field '");
        if (lacks_column && !layout->columns.count)
            kino_set_error(err, cause.status,
                           "%s; if it has another heading, add 'data.columns=video:ITS HEADING' or the like",
                           cause.message);
        return false;
    }
    if (!kino_table_has(&out->table, KINO_COLUMN_VIDEO))
        out->video = kino_file_stem(path, arena);
    return true;
}

bool kino_list_manifest_files(const char *path, kino_arena *arena, kino_strings *files, kino_error *err)
{
    kino_strings names = {0};
    *files = (kino_strings){0};
    if (!kino_is_folder(path))
        KINO_PUSH(arena, files, path);
    else if (!kino_list_folder(path, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (kino_has_any_extension(names.items[i], MANIFEST_EXTENSIONS))
            KINO_PUSH(arena, files, kino_join_path(arena, path, names.items[i]));
    return files->count || kino_fail(err, "%s: the folder has no file that ends in " MANIFEST_EXTENSIONS, path);
}

static bool file_looks_like_manifest(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_has_any_extension(path, MANIFEST_EXTENSIONS) || !kino_read_text(path, &scratch, &file, &(kino_error){0}))
        return false;
    if (kino_has_extension(path, ".json"))
        return file.data[strspn(file.data, " \t\r\n")] == '[' ||
               !(strstr(file.data, "\"annotations\"") || strstr(file.data, "\"database\"") ||
                 strstr(file.data, "\"results\""));
    if (kino_has_any_extension(path, KINO_JSON_EXTENSIONS) || tool_of(file.data) ||
        (kino_has_extension(path, ".txt") && kino_has_frame_labels(file.data)))
        return true;
    enum { TIMES, SPLIT, SCORE };
    const kino_column columns[] = {
        [TIMES] = {.names = kino_format(&scratch, "keep|%s", COLUMN[KINO_COLUMN_START].names)},
        [SPLIT] = {"split", .optional = true},
        [SCORE] = {"score", .optional = true},
        {0}};
    kino_table table;
    return kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, &(kino_error){0}) &&
           (kino_table_has(&table, SPLIT) || !kino_table_has(&table, SCORE));
}

bool kino_looks_like_manifest(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings files;
    if (!kino_list_manifest_files(path, &scratch, &files, &(kino_error){0}))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (file_looks_like_manifest(files.items[i]))
            return true;
    return false;
}
