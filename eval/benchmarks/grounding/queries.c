/* Reads and writes queries in QVHighlights' JSON lines, which the other datasets of grounding are shipped in too. */
#include "eval/benchmarks/grounding/queries.h"

#include "base/files.h"
#include "eval/coverage.h"

#include <math.h>
#include <string.h>

/* A row may list a few clips of very many, so its size does not bound its curve's. */
enum { MOST_LISTED_MARKS = 3 << 16 };

void kino_reserve_queries(kino_annotations *annotations, size_t videos, size_t queries)
{
    annotations->videos.items = KINO_NEW(annotations->arena, kino_video, videos);
    annotations->videos.capacity = videos;
    annotations->queries.items = KINO_NEW(annotations->arena, kino_query, queries);
    annotations->queries.capacity = queries;
}

kino_query_index *kino_index_of(kino_annotations *annotations)
{
    if (!annotations->detail)
        annotations->detail = KINO_NEW(annotations->arena, kino_query_index, 1);
    return annotations->detail;
}

const kino_query *kino_find_query(const kino_annotations *annotations, const char *id)
{
    const kino_query_index *index = annotations->detail;
    const int number = index ? kino_names_find(&index->keys, id) : -1;
    return number < 0 ? NULL : &annotations->queries.items[number];
}

static const char *key_with_video(const char *id, const char *video, kino_arena *arena)
{
    return kino_format(arena, "%s\n%s", id, video);
}

/* NULL unless there is one of that id on that video. */
static const kino_query *find_query_on(const kino_annotations *annotations, const char *id, const char *video)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_query *first = kino_find_query(annotations, id);
    if (!first || strcmp(annotations->videos.items[first->video].id, video) == 0)
        return first;
    return kino_find_query(annotations, key_with_video(id, video, &scratch));
}

static bool is_shared(const kino_annotations *annotations, const char *id)
{
    const kino_query_index *index = annotations->detail;
    return index && kino_names_find(&index->shared, id) >= 0;
}

const char *kino_name_query(const kino_annotations *annotations, const kino_query *query, kino_arena *arena)
{
    if (is_shared(annotations, query->id))
        return kino_format(arena, "%s@%s", query->id, annotations->videos.items[query->video].id);
    return kino_copy_text(arena, query->id, strlen(query->id));
}

bool kino_keep_query(kino_annotations *annotations, const kino_video *video, const kino_query *query, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_arena *arena = annotations->arena;
    kino_query_index *index = kino_index_of(annotations);
    const size_t first = (size_t)kino_names_add(arena, &index->keys, query->id);
    if (first < annotations->queries.count) {
        const bool repeats = find_query_on(annotations, query->id, video->id);
        if (repeats || (size_t)kino_names_add(arena, &index->keys, key_with_video(query->id, video->id, &scratch)) <
                           annotations->queries.count)
            return kino_fail(err, "qid %s comes twice", query->id);
        kino_names_add(arena, &index->shared, query->id);
    }
    kino_query *kept = kino_add_query(annotations, video->id, NULL, query->text);
    kept->id = index->keys.list.items[first];
    kept->annotated = query->annotated;
    kept->numeric_id = query->numeric_id;

    const kino_segments *windows = &query->labels.segments;
    const kino_curve *curve = &query->labels.curve;
    kept->labels.segments = (kino_segments){kino_copy(arena, windows->items, windows->count, sizeof *windows->items),
                                            windows->count, windows->count};
    if (curve->annotators)
        kept->labels.curve =
            (kino_curve){kino_copy(arena, curve->values, curve->steps, curve->annotators * sizeof(double)),
                         curve->steps, curve->annotators};

    kino_video *about = &annotations->videos.items[kept->video];
    if (about->duration == 0)
        about->duration = video->duration;
    if (!about->group && video->group)
        about->group = kino_format(arena, "%s", video->group);
    return true;
}

bool kino_fail_at_row(const kino_json *row, kino_error *err)
{
    const kino_error cause = *err;
    return kino_json_fail(row, row->root, err, "%s", cause.message);
}

bool kino_read_windows(const kino_json *row, const char *key, int width, kino_arena *arena, kino_segments *windows,
                       kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(row, row->root, key, &list, err))
        return false;
    const size_t count = cJSON_GetArraySize(list);
    *windows = (kino_segments){KINO_NEW(arena, kino_segment, count), .capacity = count};
    for (const cJSON *item = list->child; item; item = item->next) {
        double values[3] = {0};
        if (!kino_json_tuple(row, item, NULL, width, values, err))
            return false;
        windows->items[windows->count++] = (kino_segment){values[0], values[1], .score = values[2]};
    }
    return true;
}

bool kino_read_marks(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_curve *marks,
                     kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, item, key, &list, err))
        return false;
    const int annotators = cJSON_IsArray(list->child) ? cJSON_GetArraySize(list->child) : 1;
    if (!list->child || !annotators)
        return kino_json_fail(json, list, err, "has no marks");
    /* Before any memory is taken, since the first clip may promise more than the others have. */
    for (const cJSON *clip = list->child; clip && annotators > 1; clip = clip->next)
        if (cJSON_GetArraySize(clip) != annotators)
            return kino_json_fail(json, clip, err, "expected a list of %d marks, as the first clip has", annotators);

    const int clips = cJSON_GetArraySize(list);
    double *next = kino_alloc(arena, clips, annotators * sizeof *next);
    *marks = (kino_curve){next, clips, annotators};
    for (const cJSON *clip = list->child; clip; clip = clip->next, next += annotators)
        if (cJSON_IsArray(clip) ? !kino_json_tuple(json, clip, NULL, annotators, next, err)
                                : !kino_json_number(json, clip, NULL, next, err))
            return false;
    return true;
}

/* QVHighlights and the CLIP teacher give saliency_scores for the relevant_clip_ids. The curve ends with the last. */
static bool read_listed_marks(const kino_json *row, kino_arena *arena, kino_curve *curve, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *ids;
    kino_curve listed;
    if (!kino_json_list(row, row->root, "relevant_clip_ids", &ids, err) ||
        !kino_read_marks(row, row->root, "saliency_scores", &scratch, &listed, err))
        return false;
    if (cJSON_GetArraySize(ids) != listed.steps)
        return kino_json_fail(row, row->root, err, "saliency_scores: has %d rows for %d relevant_clip_ids",
                              listed.steps, cJSON_GetArraySize(ids));
    const size_t annotators = listed.annotators;
    const int most = MOST_LISTED_MARKS / listed.annotators;
    int *clips = KINO_NEW(&scratch, int, listed.steps), *clip = clips, steps = 0;
    for (const cJSON *id = ids->child; id; id = id->next, clip++) {
        if (!kino_json_int(row, id, NULL, clip, err))
            return false;
        if (*clip < 0 || *clip >= most)
            return kino_json_fail(row, id, err, "clip %d is not among the %d that the video can have", *clip, most);
        steps = KINO_MAX(steps, *clip + 1);
    }

    double *marks = kino_alloc(arena, steps * annotators, sizeof *marks);
    for (size_t i = 0; i < steps * annotators; i++)
        marks[i] = NAN;
    for (int i = 0; i < listed.steps; i++)
        memcpy(marks + clips[i] * annotators, listed.values + i * annotators, annotators * sizeof *marks);
    *curve = (kino_curve){marks, steps, listed.annotators};
    return true;
}

static bool has_items(const kino_json *row, const char *key)
{
    const cJSON *list = kino_json_find(row->root, key);
    return list && (list->child || !cJSON_IsArray(list));
}

static bool read_labels(const kino_json *row, kino_arena *arena, kino_labels *labels, kino_error *err)
{
    const bool has_listed_marks = has_items(row, "saliency_scores");
    if (has_items(row, "relevant_windows"))
        return kino_read_windows(row, "relevant_windows", 2, arena, &labels->segments, err) &&
               (!has_listed_marks || read_listed_marks(row, arena, &labels->curve, err));
    if (has_listed_marks)
        return kino_json_fail(row, row->root, err, "saliency_scores need relevant_windows; a curve alone is a label");
    return !has_items(row, "label") || kino_read_marks(row, row->root, "label", arena, &labels->curve, err);
}

bool kino_read_query_row(const kino_json *row, kino_arena *arena, kino_video *video, kino_query *query, kino_error *err)
{
    const cJSON *root = row->root;
    *video = (kino_video){.group = cJSON_GetStringValue(kino_json_find(root, "domain"))};
    *query = (kino_query){.text = cJSON_GetStringValue(kino_json_find(root, "query")),
                          .numeric_id = cJSON_IsNumber(kino_json_find(root, "qid"))};
    if (!kino_json_id(row, root, "vid", arena, &video->id, err) ||
        !kino_json_id(row, root, "qid", arena, &query->id, err))
        return false;
    if (kino_json_find(root, "duration") && !kino_json_number(row, root, "duration", &video->duration, err))
        return false;
    if (video->duration < 0)
        return kino_json_fail(row, root, err, "the duration is %g, but must be above 0", video->duration);
    if (!read_labels(row, arena, &query->labels, err))
        return false;
    query->annotated = query->labels.segments.count || query->labels.curve.steps;
    return true;
}

bool kino_walk_query_rows(const char *path, kino_json_visitor *visit, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json_rows rows;
    if (!kino_is_ego4d_file(path))
        return kino_json_walk_lines(path, visit, context, err);
    if (!kino_read_ego4d_rows(path, &scratch, &rows, err))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        if (!visit(&rows.items[i], context, err))
            return false;
    return true;
}

bool kino_walk_predictions(const kino_scoring *job, kino_json_visitor *visit, void *context, kino_error *err)
{
    kino_strings files = {0};
    if (!kino_gather_files(job->pred, ".jsonl .json", job->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!kino_walk_query_rows(files.items[i], visit, context, err))
            return false;
    return true;
}

const kino_query **kino_match_queries(const kino_annotations *truth, const kino_annotations *predictions,
                                      kino_result *result, kino_arena *arena)
{
    const kino_query **found = KINO_NEW(arena, const kino_query *, truth->queries.count);
    for (size_t p = 0; p < predictions->queries.count; p++) {
        const kino_query *predicted = &predictions->queries.items[p];
        const kino_query *asked = find_query_on(truth, predicted->id, predictions->videos.items[predicted->video].id);
        if (!asked && !is_shared(truth, predicted->id) && !is_shared(predictions, predicted->id))
            asked = kino_find_query(truth, predicted->id); /* the id alone is enough */
        if (asked)
            found[asked - truth->queries.items] = predicted;
        else
            kino_tally_add(result, &result->coverage.unknown, predicted->id);
    }
    return found;
}

void kino_put_query_ids(const kino_video *video, const kino_query *query, cJSON *row)
{
    (query->numeric_id ? cJSON_AddRawToObject : cJSON_AddStringToObject)(row, "qid", query->id);
    cJSON_AddStringToObject(row, "query", query->text ? query->text : "");
    cJSON_AddStringToObject(row, "vid", video->id);
}

void kino_put_windows(const kino_segments *windows, const char *key, int width, cJSON *row)
{
    cJSON *list = cJSON_AddArrayToObject(row, key);
    for (const kino_segment *window = windows->items; window < windows->items + windows->count; window++)
        cJSON_AddItemToArray(list,
                             cJSON_CreateDoubleArray((double[]){window->start, window->end, window->score}, width));
}

/* The inverse of kino_read_query_row. */
static void put_truth(const kino_scoring *job __attribute__((unused)), const kino_video *video, const kino_query *query,
                      cJSON *row)
{
    const kino_curve *curve = &query->labels.curve;
    const bool has_windows = query->labels.segments.count;
    kino_put_query_ids(video, query, row);
    if (video->duration > 0)
        cJSON_AddNumberToObject(row, "duration", video->duration);
    if (video->group)
        cJSON_AddStringToObject(row, "domain", video->group);
    if (has_windows)
        kino_put_windows(&query->labels.segments, "relevant_windows", 2, row);
    if (!curve->steps)
        return;
    cJSON *clips = has_windows ? cJSON_AddArrayToObject(row, "relevant_clip_ids") : NULL;
    cJSON *marks = cJSON_AddArrayToObject(row, has_windows ? "saliency_scores" : "label");
    for (int clip = 0; clip < curve->steps; clip++) {
        const double *own = curve->values + (size_t)clip * curve->annotators;
        if (isnan(*own))
            continue;
        if (clips)
            cJSON_AddItemToArray(clips, cJSON_CreateNumber(clip));
        cJSON_AddItemToArray(marks, cJSON_CreateDoubleArray(own, curve->annotators));
    }
}

typedef struct {
    const kino_scoring *job;
    const kino_annotations *annotations;
    kino_row_writer *put;
} rows;

static void put_rows(FILE *file, const void *content)
{
    const rows *all = content;
    for (size_t q = 0; q < all->annotations->queries.count; q++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_query *query = &all->annotations->queries.items[q];
        cJSON *row = kino_json_new(&scratch);
        all->put(all->job, &all->annotations->videos.items[query->video], query, row);
        fprintf(file, "%s\n", kino_json_text(row, false, &scratch));
    }
}

bool kino_write_queries(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                        kino_row_writer *put_prediction, const char *folder, kino_error *err)
{
    const char *path = kino_join_path(job->arena, folder, "predictions.jsonl");
    if (!kino_write_file(path, put_rows, &(rows){job, predictions, put_prediction}, err))
        return false;
    path = kino_join_path(job->arena, folder, "truth.jsonl");
    return !truth || !truth->queries.count || kino_write_file(path, put_rows, &(rows){job, truth, put_truth}, err);
}
