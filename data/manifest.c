/* The one reader of a user's manifest. A row names a video, says what it knows of that, and may add a label to it or to
 * one of its queries. The kinds of manifest differ in the columns that they read. */
#include "data/formats/records.h"
#include "data/formats/table_cells.h"
#include "kino/annotations.h"

#include <strings.h>

enum { VIDEO, SPLIT, START, END, LABEL, FPS, DURATION, KEEP, ANNOTATOR, QUERY_ID, QUERY, GROUP, COLUMNS };

enum {
    ACTIONS = 1 << KINO_ACTION_MANIFEST,
    SUMMARIES = 1 << KINO_SUMMARY_MANIFEST,
    QUERIES = 1 << KINO_QUERY_MANIFEST,
    GROUPS = 1 << KINO_GROUP_MANIFEST,
    ALL = ACTIONS | SUMMARIES | QUERIES | GROUPS,
};

/* Each column's spellings, the kinds that read it, and those that cannot do without it. */
static const struct {
    const char *names;
    int read_by, needed_by;
} COLUMN[COLUMNS] = {
    [VIDEO] = {KINO_VIDEO_COLUMN_NAMES, ALL, ALL},
    [SPLIT] = {"split|subset", ALL, ACTIONS | QUERIES | GROUPS},
    [START] = {"start", ACTIONS | SUMMARIES | QUERIES, ACTIONS | QUERIES},
    [END] = {"end", ACTIONS | SUMMARIES | QUERIES, ACTIONS | QUERIES},
    [LABEL] = {"label|class|type", ACTIONS, 0},
    [FPS] = {"fps|frame-rate", ACTIONS, 0},
    [DURATION] = {"duration", ACTIONS | QUERIES, 0},
    [KEEP] = {"keep", SUMMARIES, 0},
    [ANNOTATOR] = {"annotator", SUMMARIES, 0},
    [QUERY_ID] = {"query-id|qid", QUERIES, QUERIES},
    [QUERY] = {"query|sentence", QUERIES | GROUPS, 0},
    [GROUP] = {"group", GROUPS, GROUPS},
};

/* A set of keys, each with a number of the reader's choice. */
typedef struct {
    kino_names keys;
    kino_ints values;
} key_map;

typedef struct {
    kino_table table;
    size_t row;
    kino_annotations *out;
    kino_arena *scratch;
    key_map met; /* the actions, annotators, queries or groups of earlier rows */
} reader;

#define fail_at_row(in, err, ...) kino_table_fail(&(in)->table, (in)->row, err, __VA_ARGS__)

/* The number that the key was first met with, which is `value` if it is new. */
static int first_met(reader *in, const char *key, int value)
{
    const size_t place = (size_t)kino_names_add(in->scratch, &in->met.keys, key);
    if (place == in->met.values.count)
        KINO_PUSH(in->scratch, &in->met.values, value);
    return in->met.values.items[place];
}

static const char *cell(const reader *in, int column) { return kino_table_text(&in->table, in->row, column); }
static bool is_blank(const reader *in, int column) { return kino_table_is_blank(&in->table, in->row, column); }
static bool has_times(const reader *in) { return !is_blank(in, START) || !is_blank(in, END); }

bool kino_split_called(const char *name, kino_role *split, kino_error *err)
{
    static const struct {
        const char *name;
        kino_role role;
    } splits[] = {
        {"train", KINO_LABELLED},       {"training", KINO_LABELLED}, {"unlabelled", KINO_UNLABELLED},
        {"unlabeled", KINO_UNLABELLED}, {"val", KINO_HELD_OUT},      {"valid", KINO_HELD_OUT},
        {"validation", KINO_HELD_OUT},  {"held-out", KINO_HELD_OUT}, {"test", KINO_TEST},
        {"testing", KINO_TEST},
    };
    for (size_t i = 0; i < KINO_COUNT(splits); i++)
        if (kino_is_called(name, splits[i].name)) {
            *split = splits[i].role;
            return true;
        }
    return kino_fail(err, "the split '%.60s' is not train, unlabelled, val or test", name);
}

/* Any of a video's rows may give it. */
static bool read_fact(const reader *in, int column, double *fact, kino_error *err)
{
    const double before = *fact;
    if (!kino_table_positive(&in->table, in->row, column, fact, err))
        return false;
    if (before != 0 && before != *fact)
        return fail_at_row(in, err, "%s is %g, but an earlier row of this video says %g",
                           kino_table_heading(&in->table, column), *fact, before);
    return true;
}

static bool read_video_split(const reader *in, kino_video *video, kino_error *err)
{
    kino_role split;
    if (!kino_table_has(&in->table, SPLIT))
        return true;
    if (!kino_split_called(cell(in, SPLIT), &split, err))
        return kino_fail_at(err, "%s: line %d", in->table.path, kino_table_line(&in->table, in->row));
    if (video->subset && video->split != split)
        return fail_at_row(in, err, "%s is in both the splits %s and %s", video->id, video->subset, cell(in, SPLIT));
    if (!video->subset)
        video->subset = kino_format(in->out->arena, "%s", cell(in, SPLIT));
    video->split = split;
    return true;
}

static bool check_segment(const reader *in, const kino_video *video, kino_segment segment, kino_error *err)
{
    if (segment.start < 0 || segment.end < segment.start)
        return fail_at_row(in, err, "the segment from %g to %g s must start at 0 or later, and end after it starts",
                           segment.start, segment.end);
    if (video->duration > 0 && segment.start >= video->duration)
        return fail_at_row(in, err, "the segment starts at %g s, but the video lasts %g s", segment.start,
                           video->duration);
    return true;
}

static bool read_segment(const reader *in, const kino_video *video, kino_segment *segment, kino_error *err)
{
    *segment = (kino_segment){0};
    return kino_table_seconds(&in->table, in->row, START, &segment->start, err) &&
           kino_table_seconds(&in->table, in->row, END, &segment->end, err) && check_segment(in, video, *segment, err);
}

/* A row for each action, and a row without times for a video that has none. */
static bool read_action(reader *in, kino_video *video, kino_error *err)
{
    kino_segment action;
    if (!has_times(in) || video->split == KINO_UNLABELLED)
        return true;
    if (!read_segment(in, video, &action, err))
        return false;
    if (action.end == action.start)
        return fail_at_row(in, err, "the action at %g s has no length", action.start);
    const char *label = cell(in, LABEL);
    const char *key = kino_format(in->scratch, "%a %a %s\n%s", action.start, action.end, video->id, label);
    if (first_met(in, key, (int)in->row) != (int)in->row)
        return fail_at_row(in, err, "an earlier row has the same action");
    video->annotated = true;
    kino_add_segment(in->out, &video->labels, action, *label ? label : "action");
    return true;
}

/* The starts and ends of a row's kept parts. */
static bool read_kept(const reader *in, const kino_video *video, kino_numbers *times, kino_error *err)
{
    *times = (kino_numbers){0};
    if (kino_table_has(&in->table, KEEP)) {
        if (!kino_table_numbers(&in->table, in->row, KEEP, in->scratch, times, err))
            return false;
        return times->count % 2 == 0 ||
               fail_at_row(in, err, "keep has %zu numbers, but each part has a start and an end", times->count);
    }
    kino_segment part;
    if (!has_times(in))
        return true;
    if (!read_segment(in, video, &part, err))
        return false;
    KINO_PUSH(in->scratch, times, part.start);
    KINO_PUSH(in->scratch, times, part.end);
    return true;
}

/* A row for each part that an annotator keeps, or with `keep` one for each annotator. A segment's label is its
 * annotator's number within the video. */
static bool read_summary(reader *in, kino_video *video, kino_error *err)
{
    kino_numbers times;
    if (!read_kept(in, video, &times, err))
        return false;
    if (!times.count && video->subset && video->split != KINO_UNLABELLED)
        return fail_at_row(in, err, "%s keeps nothing; a video without labels has the split unlabelled", video->id);
    if (!times.count)
        return true;

    const kino_segments *parts = &video->labels.segments;
    const char *key = kino_table_has(&in->table, KEEP)
                          ? kino_format(in->scratch, "%zu", in->row)
                          : kino_format(in->scratch, "%s\n%s", video->id, cell(in, ANNOTATOR));
    const int annotator = first_met(in, key, video->labels.curve.annotators);
    video->labels.curve.annotators = KINO_MAX(video->labels.curve.annotators, annotator + 1);
    size_t last = parts->count;
    while (last > 0 && parts->items[last - 1].label != annotator)
        last--;
    double earliest = last ? parts->items[last - 1].end : 0;
    for (size_t i = 0; i < times.count; i += 2) {
        const kino_segment part = {times.items[i], times.items[i + 1], .label = annotator};
        if (part.start < earliest || part.end <= part.start)
            return fail_at_row(in, err,
                               "there is a part from %g to %g, but an annotator's parts run forward from 0, one after "
                               "another",
                               part.start, part.end);
        kino_add_segment(in->out, &video->labels, part, NULL);
        earliest = part.end;
    }
    video->annotated = true;
    return true;
}

/* A row for each window of each query. */
static bool read_query(reader *in, kino_video *video, kino_error *err)
{
    kino_annotations *out = in->out;
    const char *id;
    if (!kino_table_name(&in->table, in->row, QUERY_ID, &id, err))
        return false;
    const size_t number = (size_t)first_met(in, id, (int)out->queries.count);
    kino_query *query =
        number < out->queries.count ? &out->queries.items[number] : kino_add_query(out, video->id, id, cell(in, QUERY));
    if (&out->videos.items[query->video] != video)
        return fail_at_row(in, err, "the query %s is about %s in an earlier row", id,
                           out->videos.items[query->video].id);
    kino_segment window;
    if (!has_times(in))
        return true;
    if (!read_segment(in, video, &window, err))
        return false;
    video->annotated = query->annotated = true;
    kino_add_segment(out, &query->labels, window, NULL);
    return true;
}

static bool read_yes_or_no(const reader *in, int column, bool *yes, kino_error *err)
{
    static const char *const no_words[] = {"0", "0.0", "no", "false"}, *const yes_words[] = {"1", "1.0", "yes", "true"};
    *yes = false;
    if (is_blank(in, column))
        return true;
    for (size_t i = 0; i < KINO_COUNT(yes_words); i++) {
        *yes = strcasecmp(cell(in, column), yes_words[i]) == 0;
        if (*yes || strcasecmp(cell(in, column), no_words[i]) == 0)
            return true;
    }
    return fail_at_row(in, err, "%s: '%.40s' is neither yes nor no", kino_table_heading(&in->table, column),
                       cell(in, column));
}

/* A row for each video. Those that share a group are copies of each other, and one without is a distractor. */
static bool read_group(reader *in, kino_video *video, kino_error *err)
{
    bool is_query;
    if (!read_yes_or_no(in, QUERY, &is_query, err))
        return false;
    if (in->out->videos.count <= in->row)
        return fail_at_row(in, err, "the video %s comes twice", video->id);
    if (is_blank(in, GROUP) || video->split == KINO_UNLABELLED)
        return !is_query || fail_at_row(in, err, "the query %s has no group to find", video->id);
    video->group = kino_format(in->out->arena, "%s", cell(in, GROUP));
    video->annotated = true;
    if (first_met(in, video->group, video->split) != video->split)
        return fail_at_row(in, err, "the group %s has videos in two splits", video->group);
    if (is_query)
        kino_add_query(in->out, video->id, video->id, NULL);
    return true;
}

/* Without a column `query`, every video that has a copy is one. */
static void query_every_copy(reader *in)
{
    const kino_video *videos = in->out->videos.items;
    int *members = KINO_NEW(in->scratch, int, in->met.values.count);
    for (size_t v = 0; v < in->out->videos.count; v++)
        if (videos[v].group)
            members[kino_names_find(&in->met.keys, videos[v].group)]++;
    for (size_t v = 0; v < in->out->videos.count; v++)
        if (videos[v].group && members[kino_names_find(&in->met.keys, videos[v].group)] > 1)
            kino_add_query(in->out, videos[v].id, videos[v].id, NULL);
}

static bool read_row(reader *in, kino_manifest_kind kind, kino_error *err)
{
    static bool (*const read_labels[])(reader *, kino_video *, kino_error *) = {
        [KINO_ACTION_MANIFEST] = read_action,
        [KINO_SUMMARY_MANIFEST] = read_summary,
        [KINO_QUERY_MANIFEST] = read_query,
        [KINO_GROUP_MANIFEST] = read_group,
    };
    const char *id;
    if (!kino_table_name(&in->table, in->row, VIDEO, &id, err))
        return false;
    kino_video *video = kino_add_video(in->out, id);
    return read_video_split(in, video, err) && read_fact(in, FPS, &video->fps, err) &&
           read_fact(in, DURATION, &video->duration, err) && read_labels[kind](in, video, err);
}

static bool read_table(const char *path, kino_manifest_kind kind, kino_arena *arena, kino_table *table, kino_error *err)
{
    kino_column columns[COLUMNS + 1] = {{0}};
    for (int c = 0; c < COLUMNS; c++) {
        const char *names = COLUMN[c].read_by & 1 << kind ? COLUMN[c].names : "(not read)";
        columns[c] = (kino_column){names, .optional = !(COLUMN[c].needed_by & 1 << kind)};
    }
    if (!kino_records_read(path, columns, arena, table, err))
        return false;
    const bool has_parts = kino_table_has(table, KEEP) || (kino_table_has(table, START) && kino_table_has(table, END));
    return kind != KINO_SUMMARY_MANIFEST || has_parts ||
           kino_fail(err, "%s: needs the columns 'start' and 'end', or 'keep'", path);
}

bool kino_read_manifest(const char *path, kino_manifest_kind kind,
                        const kino_manifest_layout *layout __attribute__((unused)), kino_arena *arena,
                        kino_annotations *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    *out = (kino_annotations){arena, .path = kino_format(arena, "%s", path)};
    reader in = {.out = out, .scratch = &scratch};
    if (!read_table(path, kind, &scratch, &in.table, err))
        return false;
    for (; in.row < in.table.rows; in.row++)
        if (!read_row(&in, kind, err))
            return false;
    if (kind == KINO_GROUP_MANIFEST && !kino_table_has(&in.table, QUERY))
        query_every_copy(&in);
    return kino_check_annotations(out, err);
}
