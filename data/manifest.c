/* The one reader of a user's manifest. A row names a video, says what it knows of that, and may add a label to it or to
 * one of its queries. The kinds of manifest differ in the columns that they read, which manifest_files.c finds. */
#include "base/files.h"
#include "base/progress.h"
#include "data/features/stream.h"
#include "data/formats/exports.h"
#include "data/formats/records.h"
#include "data/formats/table_cells.h"
#include "data/manifest_files.h"
#include "data/spelling.h"

#include <math.h>
#include <strings.h>

/* A set of keys, each with a number of the reader's choice. */
typedef struct {
    kino_names keys;
    kino_ints values;
} key_map;

typedef struct {
    kino_manifest_file file;
    size_t row;
    int serial; /* of the row, through all files */
    bool in_folder;
    bool has_lengths; /* the file's column `duration` is about its segments, and not about their videos */
    kino_annotations *out;
    kino_arena *scratch;
    key_map met;   /* the actions, annotators, queries or groups of earlier rows */
    key_map paths; /* for each video that was named with its folder, a number in `full_names` */
    kino_names full_names;
    long points; /* events without length, which were left out */
} reader;

#define fail_at_row(in, err, ...) kino_table_fail(&(in)->file.table, (in)->row, err, __VA_ARGS__)

/* The number that the key was first met with, which is `value` if it is new. */
static int first_in(key_map *map, const char *key, int value, kino_arena *arena)
{
    const size_t place = (size_t)kino_names_add(arena, &map->keys, key);
    if (place == map->values.count)
        KINO_PUSH(arena, &map->values, value);
    return map->values.items[place];
}

static int first_met(reader *in, const char *key, int value) { return first_in(&in->met, key, value, in->scratch); }
static bool is_new(reader *in, const char *key) { return first_met(in, key, in->serial) == in->serial; }

static bool has(const reader *in, int column) { return kino_table_has(&in->file.table, column); }
static const char *cell(const reader *in, int column) { return kino_table_text(&in->file.table, in->row, column); }
static bool is_blank(const reader *in, int column) { return kino_table_is_blank(&in->file.table, in->row, column); }
static bool has_times(const reader *in) { return !is_blank(in, KINO_COLUMN_START) || !is_blank(in, KINO_COLUMN_END); }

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
    if (!kino_table_positive(&in->file.table, in->row, column, fact, err))
        return false;
    if (before != 0 && before != *fact)
        return fail_at_row(in, err, "%s is %g, but an earlier row of this video says %g",
                           kino_table_heading(&in->file.table, column), *fact, before);
    return true;
}

static bool read_video_split(const reader *in, kino_video *video, kino_error *err)
{
    kino_role split;
    if (!has(in, KINO_COLUMN_SPLIT))
        return true;
    if (!kino_split_called(cell(in, KINO_COLUMN_SPLIT), &split, err))
        return kino_table_fail_at(&in->file.table, in->row, err);
    if (video->subset && video->split != split)
        return fail_at_row(in, err, "%s is in both the splits %s and %s", video->id, video->subset,
                           cell(in, KINO_COLUMN_SPLIT));
    if (!video->subset)
        video->subset = kino_format(in->out->arena, "%s", cell(in, KINO_COLUMN_SPLIT));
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

/* A clock's time is never in frames. */
static bool read_time(const reader *in, int column, double *seconds, kino_error *err)
{
    if (!kino_table_seconds(&in->file.table, in->row, column, seconds, err))
        return false;
    if (!strchr(cell(in, column), ':'))
        *seconds /= in->file.rate;
    return true;
}

static bool read_segment(const reader *in, const kino_video *video, kino_segment *segment, kino_error *err)
{
    *segment = (kino_segment){0};
    return read_time(in, KINO_COLUMN_START, &segment->start, err) &&
           read_time(in, KINO_COLUMN_END, &segment->end, err) && check_segment(in, video, *segment, err);
}

typedef struct {
    double start, length, duration;
    double rounding; /* of those, if they are written to hundredths or in whole seconds */
} timed_row;

static bool read_timed_row(const reader *in, timed_row *row)
{
    double end;
    kino_error unread;
    if (is_blank(in, KINO_COLUMN_DURATION) || !read_time(in, KINO_COLUMN_START, &row->start, &unread) ||
        !read_time(in, KINO_COLUMN_END, &end, &unread) || !read_time(in, KINO_COLUMN_DURATION, &row->duration, &unread))
        return false;
    row->length = end - row->start;
    row->rounding = row->duration == round(row->duration) ? 0.999 : 0.02;
    return true;
}

/* Whether most rows' durations are their ends minus their starts. A row that starts at 0 cannot tell. */
static bool durations_are_lengths(reader in)
{
    long lead = 0;
    timed_row row;
    for (in.row = 0; in.row < in.file.table.rows; in.row++)
        if (read_timed_row(&in, &row) && row.start > row.rounding)
            lead += fabs(row.length - row.duration) <= row.rounding ? 1 : -1;
    return lead > 0;
}

static bool check_length(const reader *in, kino_error *err)
{
    timed_row row;
    return !read_timed_row(in, &row) || fabs(row.length - row.duration) <= row.rounding ||
           fail_at_row(in, err, "%s is %g, but the end minus the start is %g; in most rows the two agree",
                       kino_table_heading(&in->file.table, KINO_COLUMN_DURATION), row.duration, row.length);
}

/* A row for each action, and a row without times for a video that has none. */
static bool read_action(reader *in, kino_video *video, kino_error *err)
{
    kino_segment action;
    if (video->split == KINO_UNLABELLED)
        return true;
    video->annotated = true;
    const char *label = is_blank(in, KINO_COLUMN_LABEL) && in->file.has_tiers ? "" : cell(in, KINO_COLUMN_LABEL);
    if (in->file.wraps_cells)
        label = kino_unwrap_via_cell(label, in->scratch);
    if (!has_times(in) || (in->file.has_tiers && has(in, KINO_COLUMN_LABEL) && !*label))
        return true;
    if (!read_segment(in, video, &action, err))
        return false;
    if (action.end == action.start) {
        in->points++;
        return in->file.has_points || fail_at_row(in, err, "the action at %g s has no length", action.start);
    }
    if (!is_new(in, kino_format(in->scratch, "%a %a %s\n%s", action.start, action.end, video->id, label)))
        return fail_at_row(in, err, "an earlier row has the same action");
    kino_add_segment(in->out, &video->labels, action, *label ? label : KINO_UNNAMED_CLASS);
    return true;
}

/* The starts and ends of a row's kept parts. */
static bool read_kept(const reader *in, const kino_video *video, kino_numbers *times, kino_error *err)
{
    *times = (kino_numbers){0};
    if (has(in, KINO_COLUMN_KEEP)) {
        if (!kino_table_numbers(&in->file.table, in->row, KINO_COLUMN_KEEP, in->scratch, times, err))
            return false;
        for (size_t i = 0; i < times->count && !strchr(cell(in, KINO_COLUMN_KEEP), ':'); i++)
            times->items[i] /= in->file.rate;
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
    const char *key = has(in, KINO_COLUMN_KEEP)
                          ? kino_format(in->scratch, "%d", in->serial)
                          : kino_format(in->scratch, "%s\n%s", video->id, cell(in, KINO_COLUMN_ANNOTATOR));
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

/* Queries of one id have one sentence, since they get the same features. Any of their rows may give it. */
static bool read_sentence(reader *in, kino_query *query, kino_error *err)
{
    const char *sentence = cell(in, KINO_COLUMN_QUERY);
    if (!*sentence)
        return true;
    if (!*query->text)
        query->text = kino_format(in->out->arena, "%s", sentence);
    const kino_query *queries = in->out->queries.items;
    const int first = first_met(in, kino_format(in->scratch, "sentence %s", query->id), (int)(query - queries));
    return strcmp(queries[first].text, sentence) == 0 ||
           fail_at_row(in, err, "the query %s is '%.80s' here, but '%.80s' in an earlier row; give each its own id",
                       query->id, sentence, queries[first].text);
}

/* A row for each window of each query. A query is its id and its video. */
static bool read_query(reader *in, kino_video *video, kino_error *err)
{
    kino_annotations *out = in->out;
    const char *id;
    if (!kino_table_name(&in->file.table, in->row, KINO_COLUMN_QUERY_ID, &id, err))
        return false;
    const char *key = kino_format(in->scratch, "query %d %s", (int)(video - out->videos.items), id);
    const size_t number = (size_t)first_met(in, key, (int)out->queries.count);
    kino_query *query =
        number < out->queries.count ? &out->queries.items[number] : kino_add_query(out, video->id, id, "");
    kino_segment window;
    if (!read_sentence(in, query, err))
        return false;
    if (!has_times(in))
        return true;
    if (!read_segment(in, video, &window, err))
        return false;
    if (!is_new(in, kino_format(in->scratch, "window %zu %a %a", number, window.start, window.end)))
        return fail_at_row(in, err, "an earlier row has the same window of the query %s", id);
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
    return fail_at_row(in, err, "%s: '%.40s' is neither yes nor no", kino_table_heading(&in->file.table, column),
                       cell(in, column));
}

/* A row for each video. Those that share a group are copies of each other, and one without is a distractor. */
static bool read_group(reader *in, kino_video *video, kino_error *err)
{
    bool is_query;
    if (!read_yes_or_no(in, KINO_COLUMN_QUERY, &is_query, err))
        return false;
    if (!is_new(in, kino_format(in->scratch, "\n%s", video->id))) /* no group starts so */
        return fail_at_row(in, err, "the video %s comes twice", video->id);
    if (is_blank(in, KINO_COLUMN_GROUP) || video->split == KINO_UNLABELLED)
        return !is_query || fail_at_row(in, err, "the query %s has no group to find", video->id);
    video->group = kino_format(in->out->arena, "%s", cell(in, KINO_COLUMN_GROUP));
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

/* A tool names a video by its file. Two files of one name must not become one video. */
static bool name_after_file(reader *in, const char **id, kino_error *err)
{
    const char *path = in->file.wraps_cells ? kino_unwrap_via_cell(*id, in->scratch) : *id, *name = path;
    for (const char *at = path; in->file.names_files && *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    const bool has_extension = kino_names_video_file(name) || kino_has_any_extension(name, ".eaf .wav");
    *id = has_extension ? kino_copy_text(in->scratch, name, (size_t)(strrchr(name, '.') - name)) : name;
    if (name == path)
        return true;
    const int number = kino_names_add(in->scratch, &in->full_names, path);
    const int first = first_in(&in->paths, *id, number, in->scratch);
    return first == number ||
           fail_at_row(in, err, "%s and %s would both be the video %s", in->full_names.list.items[first], path, *id);
}

/* Without a column of splits they are drawn, and the videos of a group stay together. */
static bool read_video_group(const reader *in, kino_video *video, kino_error *err)
{
    if (has(in, KINO_COLUMN_SPLIT) || is_blank(in, KINO_COLUMN_GROUP))
        return true;
    const char *group = cell(in, KINO_COLUMN_GROUP);
    if (!video->group)
        video->group = kino_format(in->out->arena, "%s", group);
    return strcmp(video->group, group) == 0 ||
           fail_at_row(in, err, "%s is in both the groups %s and %s", video->id, video->group, group);
}

static bool read_row(reader *in, kino_manifest_kind kind, kino_error *err)
{
    static bool (*const read_labels[])(reader *, kino_video *, kino_error *) = {
        [KINO_ACTION_MANIFEST] = read_action,
        [KINO_SUMMARY_MANIFEST] = read_summary,
        [KINO_QUERY_MANIFEST] = read_query,
        [KINO_GROUP_MANIFEST] = read_group,
    };
    const char *id = in->file.video;
    if (!id && !kino_table_name(&in->file.table, in->row, KINO_COLUMN_VIDEO, &id, err))
        return false;
    if ((in->file.names_files || in->in_folder) && !name_after_file(in, &id, err))
        return false;
    kino_video *video = kino_add_video(in->out, id);
    if (!read_video_split(in, video, err) || !read_fact(in, KINO_COLUMN_FPS, &video->fps, err))
        return false;
    if (in->has_lengths ? !check_length(in, err) : !read_fact(in, KINO_COLUMN_DURATION, &video->duration, err))
        return false;
    if (kind != KINO_GROUP_MANIFEST && !read_video_group(in, video, err))
        return false;
    return !in->file.has_labels || read_labels[kind](in, video, err);
}

/* Either every video has a split or none has. */
static bool check_splits(const kino_annotations *all, kino_error *err)
{
    const kino_video *with = NULL, *without = NULL;
    for (const kino_video *video = all->videos.items; video < all->videos.items + all->videos.count; video++)
        *(video->subset ? &with : &without) = video;
    return !with || !without ||
           kino_fail(err, "%s: %s is in the split %s, but %s is in none", all->path, with->id, with->subset,
                     without->id);
}

bool kino_read_manifest(const char *path, kino_manifest_kind kind, const kino_manifest_layout *layout,
                        kino_arena *arena, kino_annotations *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_manifest_layout usual = {0};
    *out = (kino_annotations){arena, .path = kino_format(arena, "%s", path)};
    reader in = {.in_folder = kino_is_folder(path), .out = out, .scratch = &scratch};
    kino_strings paths;
    if (!kino_list_manifest_files(path, &scratch, &paths, err))
        return false;
    kino_manifest_file *files = KINO_NEW(&scratch, kino_manifest_file, paths.count);
    for (size_t f = 0; f < paths.count; f++)
        if (!kino_read_manifest_file(paths.items[f], kind, layout ? layout : &usual, !in.in_folder, &scratch, &files[f],
                                     err))
            return false;

    /* The splits come first, since they decide whose labels are read. */
    bool names_queries = false;
    for (int labels = 0; labels <= 1; labels++)
        for (size_t f = 0; f < paths.count; f++) {
            in.file = files[f];
            if (in.file.has_labels != labels)
                continue;
            in.has_lengths = durations_are_lengths(in);
            names_queries |= has(&in, KINO_COLUMN_QUERY);
            if (in.file.video && kind == KINO_ACTION_MANIFEST && !in.file.table.rows)
                kino_add_video(out, in.file.video)->annotated = true;
            for (in.row = 0; in.row < in.file.table.rows; in.row++, in.serial++)
                if (!read_row(&in, kind, err))
                    return false;
        }
    if (!out->videos.count)
        return kino_fail(err, "%s: there are no rows", path);
    if (in.points)
        kino_warn("%s: %ld point events are left out, since they have no length", path, in.points);
    if (kind == KINO_GROUP_MANIFEST && !names_queries)
        query_every_copy(&in);
    return check_splits(out, err) && kino_check_annotations(out, err);
}
