#include "eval/benchmarks/proposals/joined.h"
#include "eval/coverage.h"

#include <math.h>

enum { UNKNOWN = -1, DROPPED = -2 };

static bool is_skipped(const kino_scoring *job, const char *video)
{
    return (job->available && kino_find_id(job->available, video) < 0) ||
           (job->skip && kino_find_id(job->skip, video) >= 0);
}

/* Adds the truth's videos to the result, and numbers the predicted ones. Returns the instances of each unit. */
static kino_segments *cover_truth(const kino_scoring *job, const kino_segment_set *truth,
                                  const kino_segment_set *predictions, const int *row_counts, int *unit_of,
                                  kino_result *result, kino_arena *arena)
{
    const kino_segment_task *task = job->benchmark->variant;
    const int videos = (int)truth->videos.list.count;
    kino_segments *instances = kino_segments_by_video(&truth->rows, videos, arena);
    for (int v = 0; v < videos; v++) {
        if (!instances[v].count)
            continue;
        kino_unit unit = {.name = kino_format(job->arena, "%s", truth->videos.list.items[v])};
        if (!task->detection && truth->labels.list.count && *truth->labels.list.items[instances[v].items->label])
            unit.group = kino_format(job->arena, "%s", truth->labels.list.items[instances[v].items->label]);
        const int p = kino_find_id(&predictions->videos, unit.name);
        /* THUMOS'14's tool knows a video only by its rows, and leaves out the others. */
        const bool predicted = p >= 0 && (row_counts[p] || !kino_counts_frames(task));
        const bool leave_out = kino_counts_frames(task) && job->published;
        const int u = kino_cover(result, unit, kino_presence_of(is_skipped(job, unit.name), predicted, leave_out));
        if (u >= 0)
            instances[u] = instances[v];
        if (p >= 0)
            unit_of[p] = u >= 0 ? u : DROPPED;
    }
    return instances;
}

static bool join_rows(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                      const int *unit_of, kino_result *result, kino_arena *arena, kino_segments *rows, kino_error *err)
{
    const bool detection = ((const kino_segment_task *)job->benchmark->variant)->detection;
    const char *source = job->pred ? job->pred : "the predictions";
    const kino_strings *labels = &predictions->labels.list;
    int *label_of = KINO_NEW(arena, int, labels->count);
    for (size_t i = 0; i < labels->count; i++)
        label_of[i] = kino_names_find(&truth->labels, labels->items[i]);
    *rows = (kino_segments){KINO_NEW(arena, kino_segment, predictions->rows.count), 0, predictions->rows.count};
    long reversed = 0;
    for (size_t i = 0; i < predictions->rows.count; i++) {
        kino_segment row = predictions->rows.items[i];
        const char *video = predictions->videos.list.items[row.video];
        if (!isfinite(row.start) || !isfinite(row.end) || !isfinite(row.score))
            return kino_fail(err, "%s: %s: a time or a score is not finite", source, video);
        if (detection && row.label >= (int)labels->count)
            return kino_fail(err, "%s: %s: a row has no label", source, video);
        if (detection && label_of[row.label] < 0)
            return kino_fail(err, "%s: %s: the label \"%s\" is no class of the truth, which has names such as \"%s\"",
                             source, video, labels->items[row.label], truth->labels.list.items[0]);
        reversed += row.end < row.start;
        row.video = unit_of[row.video];
        row.label = detection ? label_of[row.label] : 0;
        if (row.video != DROPPED)
            rows->items[rows->count++] = row;
    }
    if (reversed)
        kino_add_note(result, "Rows that end before they start: %ld. A segment is [start, end].", reversed);
    return true;
}

bool kino_join_segments(const kino_scoring *job, const kino_segment_set *truth, const kino_segment_set *predictions,
                        kino_result *result, kino_arena *arena, kino_joined_segments *out, kino_error *err)
{
    const kino_strings *videos = &predictions->videos.list;
    int *row_counts = KINO_NEW(arena, int, videos->count), *unit_of = KINO_NEW(arena, int, videos->count);
    for (size_t i = 0; i < predictions->rows.count; i++)
        row_counts[predictions->rows.items[i].video]++;
    for (size_t p = 0; p < videos->count; p++)
        unit_of[p] = UNKNOWN;
    *out = (kino_joined_segments){.truth = cover_truth(job, truth, predictions, row_counts, unit_of, result, arena)};
    out->axis = kino_counts_frames(job->benchmark->variant) ? "frames" : "seconds";
    out->videos = (int)result->units.count;
    for (size_t p = 0; p < videos->count; p++) {
        if (unit_of[p] == UNKNOWN) {
            kino_tally_add(result, &result->coverage.unknown, videos->items[p]);
            unit_of[p] = is_skipped(job, videos->items[p]) ? DROPPED : UNKNOWN;
        }
        out->lists += unit_of[p] != DROPPED && row_counts[p];
    }
    if (!kino_check_result(job, result, err) ||
        !join_rows(job, truth, predictions, unit_of, result, arena, &out->rows, err))
        return false;
    long strays = 0;
    for (size_t i = 0; i < out->rows.count; i++)
        strays += out->rows.items[i].video == UNKNOWN;
    if (strays)
        kino_add_note(result, "The %ld rows of unknown videos count %s, as in the official tool.", strays,
                      ((const kino_segment_task *)job->benchmark->variant)->detection
                          ? "as false positives"
                          : "towards the number of proposals");
    return true;
}

const double *kino_instance_counts(const kino_joined_segments *both, kino_result *result)
{
    double *counts = kino_unit_values(result);
    for (int v = 0; v < both->videos; v++)
        counts[v] = (double)both->truth[v].count;
    return counts;
}
