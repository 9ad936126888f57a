/* A row's windows and curve. */
#include "data/grounding/steps.h"

#include <math.h>

enum { MOST_CLIPS = 1 << 20 };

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
    const cJSON *list;
    if (!kino_json_list(row, row->root, "relevant_windows", &list, err))
        return false;
    kino_time_window *windows = KINO_NEW(arena, kino_time_window, cJSON_GetArraySize(list));
    truth->windows = windows;
    for (const cJSON *item = list->child; item; item = item->next) {
        double ends[2];
        if (!kino_json_tuple(row, item, NULL, 2, ends, err))
            return false;
        windows[truth->window_count++] = (kino_time_window){ends[0], ends[1]};
    }
    return true;
}

/* A clip has a list of marks, one for each annotator, or a bare one. */
static bool mean_mark(const kino_json *row, const cJSON *marks, double *mean, kino_error *err)
{
    if (!cJSON_IsArray(marks))
        return kino_json_number(row, marks, NULL, mean, err);
    double sum = 0, mark;
    for (const cJSON *item = marks->child; item; item = item->next) {
        if (!kino_json_number(row, item, NULL, &mark, err))
            return false;
        sum += mark;
    }
    *mean = sum / cJSON_GetArraySize(marks);
    return marks->child || kino_json_fail(row, marks, err, "has no marks");
}

/* QVHighlights' and the CLIP teacher's: marks for the clips that are listed. */
static bool read_listed_curve(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    const cJSON *ids, *scores;
    int clip;
    if (!kino_json_list(row, row->root, "relevant_clip_ids", &ids, err) ||
        !kino_json_list(row, row->root, "saliency_scores", &scores, err))
        return false;
    if (cJSON_GetArraySize(ids) != cJSON_GetArraySize(scores))
        return kino_json_fail(row, scores, err, "has %d rows for %d relevant_clip_ids", cJSON_GetArraySize(scores),
                              cJSON_GetArraySize(ids));
    for (const cJSON *id = ids->child; id; id = id->next) {
        if (!kino_json_int(row, id, NULL, &clip, err))
            return false;
        if (clip < 0 || clip >= MOST_CLIPS)
            return kino_json_fail(row, id, err, "clips count from 0 to at most %d", MOST_CLIPS - 1);
        truth->curve_clips = KINO_MAX(truth->curve_clips, clip + 1);
    }
    float *curve = KINO_NEW(arena, float, truth->curve_clips);
    truth->curve = curve;
    for (clip = 0; clip < truth->curve_clips; clip++)
        curve[clip] = NAN;
    for (const cJSON *id = ids->child, *marks = scores->child; id; id = id->next, marks = marks->next) {
        double mean;
        if (!kino_json_int(row, id, NULL, &clip, err) || !mean_mark(row, marks, &mean, err))
            return false;
        curve[clip] = (float)mean;
    }
    return true;
}

/* Marks for every clip. Several annotators' count against the video's mean (TVSum); a single one's says whether the
 * clip is a highlight (YouTube). */
static bool read_whole_curve(const kino_json *row, kino_arena *arena, kino_query_truth *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *list;
    if (!kino_json_list(row, row->root, "label", &list, err))
        return false;
    const int clips = cJSON_GetArraySize(list);
    double *means = KINO_NEW(&scratch, double, clips), sum = 0, *mean = means;
    for (const cJSON *marks = list->child; marks; marks = marks->next, sum += *mean++)
        if (!mean_mark(row, marks, mean, err))
            return false;
    float *curve = KINO_NEW(arena, float, clips);
    for (int clip = 0; clip < clips; clip++)
        curve[clip] = (float)(cJSON_GetArraySize(list->child) > 1 ? means[clip] - sum / clips : means[clip] > 0);
    truth->curve = curve;
    truth->curve_clips = clips;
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
