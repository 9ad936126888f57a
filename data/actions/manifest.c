/* A user's own videos: a row for each action, and a row without times for a video that has none. */
#include "data/formats/records.h"

#include "data/actions/annotations.h"
#include "data/unported_manifest.h"

#include <math.h>

enum { VIDEO, SPLIT, START, END, LABEL, FPS, DURATION };

typedef struct {
    kino_table table;
    kino_action_file *file;
    kino_arena *arena, *scratch;
    kino_names actions; /* each one's video, times and label, to find repeats */
} reader;

/* Any of a video's rows may give it. */
static bool read_fact(const kino_table *table, size_t row, int column, double *fact, kino_error *err)
{
    const double before = *fact;
    if (!kino_table_positive(table, row, column, fact, err))
        return false;
    return before == 0 || before == *fact ||
           kino_table_fail(table, row, err, "%s is %g, but an earlier row of this video says %g",
                           kino_table_heading(table, column), *fact, before);
}

static bool read_action(reader *in, size_t row, kino_annotated_video *entry, kino_error *err)
{
    const kino_table *table = &in->table;
    const char *label = kino_table_text(table, row, LABEL);
    kino_action action = {*label ? label : "action", .start_frame = NAN, .end_frame = NAN};
    if (!kino_table_number(table, row, START, &action.start, err) ||
        !kino_table_number(table, row, END, &action.end, err))
        return false;
    if (action.start < 0 || action.end <= action.start)
        return kino_table_fail(table, row, err, "the action from %g to %g s must start at 0 or later, and end after it",
                               action.start, action.end);
    if (entry->video.duration > 0 && action.start >= entry->video.duration)
        return kino_table_fail(table, row, err, "the action starts at %g s, but the video lasts %g s", action.start,
                               entry->video.duration);
    const size_t known = in->actions.list.count;
    const char *key = kino_format(in->scratch, "%a %a %s\n%s", action.start, action.end, entry->video.name, label);
    if ((size_t)kino_names_add(in->scratch, &in->actions, key) < known)
        return kino_table_fail(table, row, err, "an earlier row has the same action");
    entry->annotated = true;
    kino_add_action(in->file, entry, action, 0, in->arena);
    return true;
}

static bool read_row(reader *in, size_t row, kino_error *err)
{
    const kino_table *table = &in->table;
    const char *name;
    kino_role role;
    if (!kino_table_name(table, row, VIDEO, &name, err) || !kino_manifest_split(table, row, SPLIT, &role, err))
        return false;
    kino_annotated_video *entry = kino_annotated_video_called(in->file, name, in->arena);
    if (entry->subset && entry->video.role != role)
        return kino_table_fail(table, row, err, "%s is in both the splits %s and %s", name, entry->subset,
                               kino_table_text(table, row, SPLIT));
    entry->subset = kino_table_text(table, row, SPLIT);
    entry->video.role = role;
    if (!read_fact(table, row, FPS, &entry->video.fps, err) ||
        !read_fact(table, row, DURATION, &entry->video.duration, err))
        return false;
    const bool timed = !kino_table_is_blank(table, row, START) || !kino_table_is_blank(table, row, END);
    return !timed || role == KINO_UNLABELLED || read_action(in, row, entry, err);
}

bool kino_read_action_manifest(const char *path, kino_arena *arena, kino_action_file *out, kino_error *err)
{
    const kino_column columns[] = {
        [VIDEO] = KINO_VIDEO_COLUMN,          [SPLIT] = KINO_SPLIT_COLUMN,
        [START] = {"start", false},           [END] = {"end", false},
        [LABEL] = {"label|class|type", true}, [FPS] = {"fps|frame-rate", true},
        [DURATION] = {"duration", true},      {0},
    };
    KINO_SCOPED_ARENA(scratch);
    *out = (kino_action_file){.path = path, .official = true};
    reader in = {.file = out, .arena = arena, .scratch = &scratch};
    if (!kino_records_read(path, columns, arena, &in.table, err))
        return false;
    for (size_t row = 0; row < in.table.rows; row++)
        if (!read_row(&in, row, err))
            return false;
    for (size_t i = 0; i < out->videos.count; i++)
        if (out->videos.items[i].video.role == KINO_LABELLED && !out->videos.items[i].annotated)
            out->videos.items[i].video.role = KINO_UNLABELLED;
    return true;
}
