/* A user's own videos: a row for each annotator of each, with the seconds that the annotator keeps. */
#include "kino/data/manifest.h"
#include "data/summarization/listing.h"

#include <math.h>

enum { VIDEO, KEEP, SPLIT };

static bool read_kept(const kino_table *table, size_t row, kino_arena *arena, kino_numbers *kept, kino_error *err)
{
    if (!kino_manifest_numbers(table, row, KEEP, arena, kept, err))
        return false;
    if (kept->count % 2)
        return kino_table_fail(table, row, err, "keep has %zu numbers, but each part has a start and an end",
                               kept->count);
    for (size_t i = 0; i < kept->count; i += 2) {
        const double start = kept->items[i], end = kept->items[i + 1];
        if (start < (i ? kept->items[i - 1] : 0) || end <= start)
            return kino_table_fail(table, row, err,
                                   "keep has a part from %g to %g, but parts run forward from 0, one after another",
                                   start, end);
    }
    return true;
}

static bool read_row(kino_listing *list, const kino_table *table, size_t row, kino_error *err)
{
    const char *id;
    kino_numbers kept;
    kino_video_role listed = KINO_UNLABELLED;
    if (!kino_table_name(table, row, VIDEO, &id, err) || !read_kept(table, row, list->arena, &kept, err) ||
        (list->has_roles && !kino_manifest_split(table, row, SPLIT, &listed, err)))
        return false;
    kino_summaries_video *video = kino_list_video(list, 0, id);
    if (kept.count)
        KINO_PUSH(list->arena, &video->kept, kept);
    if (!list->has_roles && kept.count) /* the folds give it its role */
        return true;
    if (!kept.count && listed != KINO_UNLABELLED)
        return kino_table_fail(table, row, err, "%s keeps nothing; a video without labels has the split unlabelled",
                               id);
    return kino_cast_video(list, video, listed, true, err) ||
           kino_fail_at(err, "%s: line %d", table->path, kino_table_line(table, row));
}

bool kino_list_manifest(kino_listing *list, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_column columns[] = {[VIDEO] = KINO_VIDEO_COLUMN, [KEEP] = {.names = "keep"}, [SPLIT] = KINO_SPLIT_COLUMN, {0}};
    columns[SPLIT].optional = true;
    kino_table table;
    if (!kino_manifest_read(list->set->path, columns, &scratch, &table, err))
        return false;
    list->has_roles = kino_table_has(&table, SPLIT);
    for (size_t row = 0; row < table.rows; row++)
        if (!read_row(list, &table, row, err))
            return false;
    return true;
}

void kino_mark_kept(kino_numbers kept, double parts_per_second, int parts, double *marks)
{
    for (size_t i = 0; i < kept.count; i += 2) {
        const double start = fmin(kept.items[i] * parts_per_second, parts);
        const double end = fmin(kept.items[i + 1] * parts_per_second, parts);
        for (int part = (int)start; part < end; part++)
            marks[part] += fmin(end, part + 1) - fmax(start, part);
    }
}
