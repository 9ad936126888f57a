/* A row's windows and curve. */
#include "data/grounding/steps.h"

#include "data/query_rows.h"

#include <math.h>

enum { MOST_CLIPS = 1 << 16 };

static bool has_items(const kino_json *row, const char *key)
{
    const cJSON *list = kino_json_find(row->root, key);
    return list && (list->child || !cJSON_IsArray(list));
}

bool kino_row_has_truth(const kino_json *row)
{
    return has_items(row, "relevant_windows") || has_items(row, "saliency_scores") || has_items(row, "label");
}

static bool read_windows(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers ends;
    if (!kino_read_windows(row, "relevant_windows", 2, &scratch, &ends, err))
        return false;
    truth->window_count = (int)(ends.count / 2);
    truth->windows = kino_copy(arena, ends.items, ends.count / 2, sizeof *truth->windows);
    return true;
}

static double mean_mark(const kino_marked_clip *marked)
{
    double sum = 0;
    for (size_t i = 0; i < marked->marks.count; i++)
        sum += marked->marks.items[i];
    return sum / (double)marked->marks.count;
}

static bool read_listed_curve(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_marked_clips listed;
    if (!kino_read_listed_marks(row, MOST_CLIPS, 0, &scratch, &listed, err))
        return false;
    for (size_t i = 0; i < listed.count; i++)
        truth->curve_clips = KINO_MAX(truth->curve_clips, listed.items[i].clip + 1);
    float *curve = KINO_NEW(arena, float, truth->curve_clips);
    truth->curve = curve;
    for (int clip = 0; clip < truth->curve_clips; clip++)
        curve[clip] = NAN;
    for (size_t i = 0; i < listed.count; i++)
        curve[listed.items[i].clip] = (float)mean_mark(&listed.items[i]);
    return true;
}

/* Several annotators' marks count against the video's mean (TVSum); a single one's says whether the clip is a
 * highlight (YouTube). */
static bool read_whole_curve(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_marked_clips clips;
    if (!kino_read_all_marks(row, row->root, "label", 0, &scratch, &clips, err))
        return false;
    double sum = 0;
    for (size_t i = 0; i < clips.count; i++)
        sum += mean_mark(&clips.items[i]);
    float *curve = KINO_NEW(arena, float, clips.count);
    for (size_t i = 0; i < clips.count; i++) {
        const double mean = mean_mark(&clips.items[i]);
        curve[i] = (float)(clips.items->marks.count > 1 ? mean - sum / (double)clips.count : mean > 0);
    }
    truth->curve = curve;
    truth->curve_clips = (int)clips.count;
    return true;
}

bool kino_read_query_truth(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    *truth = (kino_query_truth){0};
    if (has_items(row, "relevant_windows"))
        return read_windows(row, arena, truth, err) &&
               (!has_items(row, "saliency_scores") || read_listed_curve(row, arena, truth, err));
    if (has_items(row, "saliency_scores"))
        return kino_json_fail(row, row->root, err, "saliency_scores need relevant_windows; a curve alone is a label");
    return !has_items(row, "label") || read_whole_curve(row, arena, truth, err);
}
