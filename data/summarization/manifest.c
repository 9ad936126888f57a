/* A user's own videos, with the seconds that each annotator keeps: a row for each annotator, or one for each part. */
#include "data/formats/records.h"
#include "data/summarization/listing.h"
#include "data/unported_manifest.h"

#include <math.h>

enum { VIDEO, KEEP, START, END, ANNOTATOR, SPLIT };

/* The pairs of a video and an annotator that have been met, and the place of each among its video's summaries. */
typedef struct {
    kino_arena *arena;
    kino_names names;
    kino_ints places;
} annotators;

static bool read_kept(const kino_table *table, size_t row, kino_arena *arena, kino_numbers *kept, kino_error *err)
{
    if (kino_table_has(table, KEEP))
        return kino_table_numbers(table, row, KEEP, arena, kept, err) &&
               (kept->count % 2 == 0 ||
                kino_table_fail(table, row, err, "keep has %zu numbers, but each part has a start and an end",
                                kept->count));
    *kept = (kino_numbers){0};
    if (kino_table_is_blank(table, row, START) && kino_table_is_blank(table, row, END))
        return true;
    *kept = (kino_numbers){KINO_NEW(arena, double, 2), 2, 2};
    return kino_table_number(table, row, START, &kept->items[0], err) &&
           kino_table_number(table, row, END, &kept->items[1], err);
}

/* The one that this row adds to. A row with `keep` is a whole summary. */
static kino_numbers *summary_of_row(kino_listing *list, annotators *met, const kino_table *table, size_t row,
                                    kino_summaries_video *video)
{
    const char *name = kino_table_has(table, KEEP) ? kino_format(met->arena, "%zu", row)
                                                   : kino_format(met->arena, "%td %s", video - list->set->videos.items,
                                                                 kino_table_text(table, row, ANNOTATOR));
    const size_t number = (size_t)kino_names_add(met->arena, &met->names, name);
    if (number == met->places.count) {
        KINO_PUSH(met->arena, &met->places, (int)video->kept.count);
        KINO_PUSH(list->arena, &video->kept, (kino_numbers){0});
    }
    return &video->kept.items[met->places.items[number]];
}

static bool add_parts(const kino_table *table, size_t row, kino_numbers parts, kino_arena *arena, kino_numbers *summary,
                      kino_error *err)
{
    for (size_t i = 0; i < parts.count; i += 2) {
        const double start = parts.items[i], end = parts.items[i + 1];
        if (start < (summary->count ? summary->items[summary->count - 1] : 0) || end <= start)
            return kino_table_fail(
                table, row, err,
                "%s has a part from %g to %g, but an annotator's parts run forward from 0, one after another",
                kino_table_has(table, KEEP) ? "keep" : "the video", start, end);
        KINO_PUSH(arena, summary, start);
        KINO_PUSH(arena, summary, end);
    }
    return true;
}

static bool read_row(kino_listing *list, annotators *met, const kino_table *table, size_t row, kino_error *err)
{
    const char *id;
    kino_numbers kept;
    kino_role listed = KINO_UNLABELLED;
    if (!kino_table_name(table, row, VIDEO, &id, err) || !read_kept(table, row, met->arena, &kept, err) ||
        (list->has_roles && !kino_manifest_split(table, row, SPLIT, &listed, err)))
        return false;
    kino_summaries_video *video = kino_list_video(list, 0, id);
    if (kept.count && !add_parts(table, row, kept, list->arena, summary_of_row(list, met, table, row, video), err))
        return false;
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
    kino_column columns[] = {[VIDEO] = KINO_VIDEO_COLUMN,
                             [KEEP] = {"keep", true},
                             [START] = {"start", true},
                             [END] = {"end", true},
                             [ANNOTATOR] = {"annotator", true},
                             [SPLIT] = KINO_SPLIT_COLUMN,
                             {0}};
    columns[SPLIT].optional = true;
    kino_table table;
    if (!kino_records_read(list->set->path, columns, &scratch, &table, err))
        return false;
    if (!kino_table_has(&table, KEEP) && !(kino_table_has(&table, START) && kino_table_has(&table, END)))
        return kino_fail(err, "%s: needs the columns 'start' and 'end', or 'keep'", table.path);
    list->has_roles = kino_table_has(&table, SPLIT);
    annotators met = {.arena = &scratch};
    for (size_t row = 0; row < table.rows; row++)
        if (!read_row(list, &met, &table, row, err))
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
