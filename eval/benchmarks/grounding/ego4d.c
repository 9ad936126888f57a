/* Ego4D's own JSON for natural language queries: its annotations, and the results that its server takes. */
#include "base/files.h"
#include "eval/benchmarks/grounding/moments.h"

#include <stdlib.h>
#include <string.h>

bool kino_is_ego4d_file(const char *path)
{
    enum { HEAD_BYTES = 1 << 16 };
    KINO_SCOPED_ARENA(scratch);
    kino_error ignored; /* whoever reads the file next will tell */
    kino_stream *stream = kino_has_extension(path, ".json") ? kino_stream_open(path, &scratch, &ignored) : NULL;
    char *head = KINO_NEW(&scratch, char, HEAD_BYTES + 1);
    size_t size;
    return stream && kino_stream_read(stream, head, HEAD_BYTES, &size, &ignored) &&
           (strstr(head, "\"language_queries\"") || strstr(head, "\"predicted_times\""));
}

typedef struct {
    kino_json json;
    kino_arena *arena;
    kino_json_rows *rows;
} reader;

static cJSON *add_row(const reader *in, const char *clip, const char *annotation, int index)
{
    cJSON *row = kino_json_new(in->arena);
    const char *id = kino_format(in->arena, "%s_%d", annotation, index);
    cJSON_AddStringToObject(row, "qid", id);
    cJSON_AddStringToObject(row, "vid", clip);
    KINO_PUSH(in->arena, in->rows, (kino_json){in->json.path, row, .place = id});
    return row;
}

/* A few queries have no text, and so cannot be asked. Those of the test set have no times. */
static bool read_annotation(const reader *in, const char *clip, double duration, const cJSON *annotation,
                            kino_error *err)
{
    const char *id;
    const cJSON *queries;
    if (!kino_json_string(&in->json, annotation, "annotation_uid", &id, err) ||
        !kino_json_list(&in->json, annotation, "language_queries", &queries, err))
        return false;
    int index = 0;
    for (const cJSON *query = queries->child; query; query = query->next, index++) {
        if (!*kino_json_text_at(query, "query"))
            continue;
        cJSON *row = add_row(in, clip, id, index);
        cJSON_AddStringToObject(row, "query", kino_json_text_at(query, "query"));
        if (duration > 0)
            cJSON_AddNumberToObject(row, "duration", duration);
        kino_segment window = {0};
        if (!kino_json_find(query, "clip_start_sec"))
            continue;
        if (!kino_json_number(&in->json, query, "clip_start_sec", &window.start, err) ||
            !kino_json_number(&in->json, query, "clip_end_sec", &window.end, err))
            return false;
        kino_put_windows(&(kino_segments){&window, 1, 1}, "relevant_windows", 2, row);
    }
    return true;
}

/* A query is about a clip, which is a part of a video. */
static bool read_video(const reader *in, const cJSON *video, kino_error *err)
{
    const cJSON *clips, *annotations;
    if (!kino_json_list(&in->json, video, "clips", &clips, err))
        return false;
    for (const cJSON *clip = clips->child; clip; clip = clip->next) {
        const char *id;
        const double duration =
            kino_json_number_at(clip, "video_end_sec") - kino_json_number_at(clip, "video_start_sec");
        if (!kino_json_string(&in->json, clip, "clip_uid", &id, err) ||
            !kino_json_list(&in->json, clip, "annotations", &annotations, err))
            return false;
        for (const cJSON *annotation = annotations->child; annotation; annotation = annotation->next)
            if (!read_annotation(in, id, duration, annotation, err))
                return false;
    }
    return true;
}

/* The windows have no scores, so they get some that keep their order. */
static bool read_result(const reader *in, const cJSON *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *clip, *annotation;
    int index;
    const cJSON *times;
    if (!kino_json_string(&in->json, result, "clip_uid", &clip, err) ||
        !kino_json_string(&in->json, result, "annotation_uid", &annotation, err) ||
        !kino_json_int(&in->json, result, "query_idx", &index, err) ||
        !kino_json_list(&in->json, result, "predicted_times", &times, err))
        return false;
    kino_segments windows = {0};
    for (const cJSON *window = times->child; window; window = window->next) {
        double values[3];
        if (!kino_json_tuple(&in->json, window, NULL, cJSON_GetArraySize(window) == 3 ? 3 : 2, values, err))
            return false;
        KINO_PUSH(&scratch, &windows, (kino_segment){values[0], values[1], .score = -(double)windows.count});
    }
    kino_put_windows(&windows, "pred_relevant_windows", 3, add_row(in, clip, annotation, index));
    return true;
}

bool kino_read_ego4d_rows(const char *path, kino_arena *arena, kino_json_rows *rows, kino_error *err)
{
    reader in = {.arena = arena, .rows = rows};
    const cJSON *list;
    *rows = (kino_json_rows){0};
    if (!kino_json_read(path, arena, &in.json, err))
        return false;
    const bool has_results = kino_json_find(in.json.root, "results");
    if (!kino_json_list(&in.json, in.json.root, has_results ? "results" : "videos", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next)
        if (!(has_results ? read_result : read_video)(&in, item, err))
            return false;
    return true;
}

bool kino_write_ego4d_results(const kino_annotations *predictions, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *all = kino_json_new(&scratch);
    cJSON_AddStringToObject(all, "version", "1.0");
    cJSON_AddStringToObject(all, "challenge", "ego4d_nlq_challenge");
    cJSON *results = cJSON_AddArrayToObject(all, "results");
    for (size_t q = 0; q < predictions->queries.count; q++) {
        const kino_query *query = &predictions->queries.items[q];
        const char *bar = strrchr(query->id, '_');
        if (!bar || !bar[1] || bar[1 + strspn(bar + 1, "0123456789")])
            return true;
        cJSON *result = kino_json_append(results);
        cJSON_AddStringToObject(result, "clip_uid", predictions->videos.items[query->video].id);
        cJSON_AddStringToObject(result, "annotation_uid",
                                kino_copy_text(&scratch, query->id, (size_t)(bar - query->id)));
        cJSON_AddNumberToObject(result, "query_idx", strtod(bar + 1, NULL));
        kino_put_windows(&query->labels.segments, "predicted_times", 2, result);
    }
    return kino_json_write(kino_join_path(&scratch, folder, "predictions.ego4d.json"), all, err);
}
