/* Predictions as an HDF5 file with a dataset for each video: [width], [parts, width] or [parts, regions, width].
 * The queries stay in memory, and the database passes by in batches. */
#include "base/files.h"
#include "base/finite.h"
#include "base/progress.h"
#include "data/formats/h5.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/metrics/similarity.h"

#include <string.h>

enum { VECTORS_IN_A_BATCH = 1024 };

typedef struct {
    kino_h5 *file;
    const kino_retrieval_truth *truth;
    kino_retrieval_scorer *scorer;
    kino_strings query_keys, database_keys;
    kino_ints queries, database; /* their videos */
    const char *model;           /* the first dataset read, which has the two sizes below */
    size_t regions, width;
    kino_arena *arena;
} search;

static void add_dataset(search *s, const char *key)
{
    const int video = kino_admit_video(s->scorer, key);
    if (video < 0 || !kino_is_available(s->scorer, video))
        return;
    if (s->truth->videos.items[video].query >= 0) {
        KINO_PUSH(s->arena, &s->query_keys, key);
        KINO_PUSH(s->arena, &s->queries, video);
    }
    if (s->truth->open || s->truth->videos.items[video].in_database) {
        KINO_PUSH(s->arena, &s->database_keys, key);
        KINO_PUSH(s->arena, &s->database, video);
    }
}

/* An id with a slash is a dataset in a group. */
static bool list_datasets(search *s, const char *group, kino_error *err)
{
    kino_strings names;
    if (!kino_h5_list(s->file, *group ? group : "/", s->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *key = kino_join_path(s->arena, group, names.items[i]);
        if (*group || !s->truth->bare_keys || kino_h5_kind_of(s->file, key) != KINO_H5_GROUP)
            add_dataset(s, key);
        else if (!list_datasets(s, key, err))
            return false;
    }
    return true;
}

static bool check_distinct(const search *s, kino_error *err)
{
    bool *seen = KINO_NEW(s->arena, bool, s->truth->videos.count);
    for (size_t i = 0; i < s->database.count; i++) {
        if (seen[s->database.items[i]])
            return kino_fail(err, "%s: %s: this video has an embedding already", kino_h5_path(s->file),
                             s->database_keys.items[i]);
        seen[s->database.items[i]] = true;
    }
    return true;
}

static bool read_video(search *s, const char *key, kino_arena *arena, kino_array *video, kino_error *err)
{
    const char *path = kino_h5_path(s->file);
    if (!kino_h5_read(s->file, key, KINO_AS_FLOAT, arena, video, err))
        return false;
    const size_t size = kino_array_size(video);
    if (video->rank < 1 || video->rank > 3 || !size)
        return kino_fail(err, "%s: %s: the shape is %s, not [width], [parts, width] or [parts, regions, width]", path,
                         key, kino_array_shape_text(video, arena));
    const size_t regions = video->rank == 3 ? video->shape[1] : 1, width = video->shape[video->rank - 1];
    if (!s->model) {
        s->model = key;
        s->regions = regions;
        s->width = width;
    }
    if (regions != s->regions || width != s->width)
        return kino_fail(err, "%s: %s: a part has %zu x %zu values, but %zu x %zu in %s", path, key, regions, width,
                         s->regions, s->width, s->model);
    const size_t bad = kino_first_not_finite(video->floats, size);
    if (bad < size)
        return kino_fail(err, "%s: %s: value %zu is not finite", path, key, bad);
    kino_unit_vectors(video->floats, size / width, (int)width);
    return true;
}

/* Reads videos until there are none left or `enough` vectors are there. */
static bool read_videos(search *s, const char *const *keys, size_t count, size_t enough, kino_arena *arena,
                        kino_embeddings *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(kino_array) videos = {0};
    kino_ints offsets = {0};
    size_t parts = 0;
    KINO_PUSH(arena, &offsets, 0);
    while (videos.count < count && parts * s->regions < enough) {
        kino_array video;
        if (!read_video(s, keys[videos.count], &scratch, &video, err))
            return false;
        parts += kino_array_size(&video) / (s->regions * s->width);
        KINO_PUSH(&scratch, &videos, video);
        KINO_PUSH(arena, &offsets, (int)parts);
    }
    float *vectors = KINO_NEW(arena, float, parts * s->regions * s->width);
    for (size_t i = 0; i < videos.count; i++)
        memcpy(vectors + offsets.items[i] * s->regions * s->width, videos.items[i].floats,
               kino_array_size(&videos.items[i]) * sizeof *vectors);
    *out = (kino_embeddings){(int)videos.count, (int)s->regions, (int)s->width, offsets.items, vectors};
    return true;
}

/* scores [queries, database] */
static bool search_database(search *s, const kino_embeddings *queries, bool symmetric, float *scores, kino_error *err)
{
    const size_t count = s->database.count;
    kino_progress_bar progress = kino_progress_start("searching", 0, (long)count);
    bool read = true;
    for (size_t done = 0; read && done < count;) {
        KINO_SCOPED_ARENA(scratch);
        kino_embeddings batch;
        read = read_videos(s, s->database_keys.items + done, count - done, VECTORS_IN_A_BATCH, &scratch, &batch, err) &&
               kino_chamfer(queries, &batch, symmetric, scores + done, count, err);
        if (read)
            kino_progress_show(&progress, (long)(done += batch.videos), "");
    }
    kino_progress_clear();
    return read;
}

static bool are_single_vectors(const search *s, const kino_embeddings *videos, kino_error *err)
{
    return videos->offsets[videos->videos] * videos->regions == videos->videos ||
           kino_fail(err, "%s: query expansion needs one vector for each video", kino_h5_path(s->file));
}

/* A query that is in the database is not its own neighbour. */
static bool expand_query(search *s, int query, int most, const float *scores, float *vector, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    int *nearest = KINO_NEW(&scratch, int, most + 1);
    const int found = kino_nearest_videos(scores, (int)s->database.count, most + 1, nearest);
    kino_strings keys = {0};
    for (int i = 0; i < found && keys.count < (size_t)most; i++)
        if (s->database.items[nearest[i]] != s->queries.items[query])
            KINO_PUSH(&scratch, &keys, s->database_keys.items[nearest[i]]);
    kino_embeddings neighbours;
    if (!read_videos(s, keys.items, keys.count, SIZE_MAX, &scratch, &neighbours, err) ||
        !are_single_vectors(s, &neighbours, err))
        return false;
    kino_expand_query(vector, neighbours.vectors, neighbours.videos, neighbours.width);
    return true;
}

static bool search_again(search *s, kino_embeddings queries, const kino_search_settings *settings, float *scores,
                         kino_error *err)
{
    float *vectors = kino_copy(s->arena, queries.vectors, queries.videos * s->width, sizeof *vectors);
    for (int q = 0; q < queries.videos; q++)
        if (!expand_query(s, q, settings->expansion, scores + q * s->database.count, vectors + q * s->width, err))
            return false;
    queries.vectors = vectors;
    return search_database(s, &queries, settings->symmetric, scores, err);
}

static bool hand_in(const search *s, const float *scores, kino_error *err)
{
    double *wide = KINO_NEW(s->arena, double, s->database.count);
    const kino_matches matches = {(int)s->database.count, s->database.items, wide};
    for (size_t q = 0; q < s->queries.count; q++) {
        for (size_t i = 0; i < s->database.count; i++)
            wide[i] = scores[q * s->database.count + i];
        if (!kino_add_matches(s->scorer, s->truth->videos.items[s->queries.items[q]].query, &matches))
            return kino_fail(err, "%s: %s: this query has results already", kino_h5_path(s->file),
                             s->query_keys.items[q]);
    }
    return true;
}

bool kino_score_embeddings(const char *path, const kino_search_settings *settings, const kino_retrieval_truth *truth,
                           kino_retrieval_scorer *scorer, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    search s = {kino_h5_open(path, &scratch, err), truth, scorer, .arena = &scratch};
    kino_embeddings queries;
    if (!s.file || !list_datasets(&s, "", err) || !check_distinct(&s, err) ||
        !read_videos(&s, s.query_keys.items, s.queries.count, SIZE_MAX, &scratch, &queries, err))
        return false;
    if (!queries.videos)
        return true;
    float *scores = KINO_NEW(&scratch, float, s.queries.count *s.database.count);
    return (!settings->expansion || are_single_vectors(&s, &queries, err)) &&
           search_database(&s, &queries, settings->symmetric, scores, err) &&
           (!settings->expansion || search_again(&s, queries, settings, scores, err)) && hand_in(&s, scores, err);
}
