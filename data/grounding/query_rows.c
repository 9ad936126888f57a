#include "data/query_rows.h"

bool kino_read_windows(const kino_json *row, const char *key, int width, kino_arena *arena, kino_numbers *out,
                       kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(row, row->root, key, &list, err))
        return false;
    const size_t count = (size_t)cJSON_GetArraySize(list) * width;
    double *next = KINO_NEW(arena, double, count);
    *out = (kino_numbers){next, count, count};
    for (const cJSON *item = list->child; item; item = item->next, next += width)
        if (!kino_json_tuple(row, item, NULL, width, next, err))
            return false;
    return true;
}

static bool read_marks(const kino_json *json, const cJSON *item, int annotators, kino_arena *arena, kino_numbers *marks,
                       kino_error *err)
{
    const bool bare = annotators <= 1 && !cJSON_IsArray(item);
    const int count = bare ? 1 : annotators ? annotators : cJSON_GetArraySize(item);
    *marks = (kino_numbers){KINO_NEW(arena, double, count), count, count};
    if (!count)
        return kino_json_fail(json, item, err, "has no marks");
    return bare ? kino_json_number(json, item, NULL, marks->items, err)
                : kino_json_tuple(json, item, NULL, count, marks->items, err);
}

bool kino_read_all_marks(const kino_json *json, const cJSON *item, const char *key, int annotators, kino_arena *arena,
                         kino_marked_clips *out, kino_error *err)
{
    const cJSON *list;
    *out = (kino_marked_clips){0};
    if (!kino_json_list(json, item, key, &list, err))
        return false;
    for (const cJSON *marks = list->child; marks; marks = marks->next) {
        kino_marked_clip marked = {.clip = (int)out->count};
        if (!read_marks(json, marks, annotators, arena, &marked.marks, err))
            return false;
        KINO_PUSH(arena, out, marked);
    }
    return true;
}

bool kino_read_listed_marks(const kino_json *row, int clips, int annotators, kino_arena *arena, kino_marked_clips *out,
                            kino_error *err)
{
    const cJSON *ids;
    if (!kino_json_list(row, row->root, "relevant_clip_ids", &ids, err) ||
        !kino_read_all_marks(row, row->root, "saliency_scores", annotators, arena, out, err))
        return false;
    if ((size_t)cJSON_GetArraySize(ids) != out->count)
        return kino_json_fail(row, row->root, err, "saliency_scores: has %zu rows for %d relevant_clip_ids", out->count,
                              cJSON_GetArraySize(ids));
    const cJSON *id = ids->child;
    for (size_t i = 0; i < out->count; i++, id = id->next) {
        int *clip = &out->items[i].clip;
        if (!kino_json_int(row, id, NULL, clip, err))
            return false;
        if (*clip < 0 || *clip >= clips)
            return kino_json_fail(row, id, err, "clip %d is not among the %d that the video can have", *clip, clips);
    }
    return true;
}
