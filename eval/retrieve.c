/* The queries stay in memory, and the database passes by in blocks: once, or with query expansion twice. */
#include "eval/retrieve.h"

#include "base/blas.h"
#include "base/finite.h"
#include "base/progress.h"
#include "data/features/features.h"
#include "data/features/scale.h"
#include "eval/metrics/similarity.h"

#include <string.h>

enum { VIDEOS_IN_A_BLOCK = 64 };

static int regions_of(const kino_retriever *retriever) { return KINO_MAX(retriever->regions, 1); }

bool kino_embed_video(const kino_retriever *retriever, const kino_features *features, int video, const char *name,
                      kino_arena *arena, kino_embedding *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_rows rows;
    if (!kino_measured_rows(features, video, &rows, err) || !kino_apply_scale(retriever->scale, &rows, &scratch, err) ||
        !retriever->embed(retriever->model, &rows, arena, out, err))
        return strstr(err->message, name) ? false : kino_fail_at(err, "%s", name);
    const int regions = regions_of(retriever);
    if (!retriever->compare)
        kino_unit_vectors((float *)out->vectors, (size_t)out->parts * regions, retriever->width / regions);
    return kino_all_finite(out->vectors, (size_t)out->parts * retriever->width) ||
           kino_fail(err, "%s: the embedding is not finite; the weights or these features are too large", name);
}

bool kino_compare_videos(const kino_retriever *retriever, kino_embeddings queries, kino_embeddings videos,
                         float *scores, size_t stride, kino_error *err)
{
    if (retriever->compare)
        return retriever->compare(retriever->model, &queries, &videos, scores, stride, err);
    queries.regions = videos.regions = regions_of(retriever);
    queries.width = videos.width = retriever->width / videos.regions;
    return kino_chamfer(&queries, &videos, retriever->symmetric, scores, stride, err);
}

bool kino_check_table_size(size_t queries, size_t videos, const char *remedy, kino_error *err)
{
    return queries * videos <= KINO_MAX_ARRAY_VALUES ||
           kino_fail(err, "%zu queries of %zu videos are more than the limit of %zu scores; %s", queries, videos,
                     KINO_MAX_ARRAY_VALUES, remedy);
}

static bool visit_rows(const kino_annotations *self, kino_query_visitor *visit, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_score_table *table = self->detail;
    const size_t videos = table->videos.count;
    kino_query query = {.labels.segments = {KINO_NEW(&scratch, kino_segment, videos), videos, videos}};
    for (size_t q = 0; q < table->queries.count; q++) {
        query.id = table->queries.items[q];
        for (size_t v = 0; v < videos; v++)
            query.labels.segments.items[v] = (kino_segment){.score = table->scores[q * videos + v], .video = (int)v};
        if (!visit(context, &query, table->videos.items, err))
            return false;
    }
    return true;
}

void kino_stream_table(kino_score_table *table, kino_annotations *predictions)
{
    predictions->detail = table;
    predictions->stream = visit_rows;
}

typedef struct {
    const kino_retriever *retriever;
    const kino_embedding_source *source;
    const kino_score_table *table;
} search;

/* Packs the embeddings from number `first` on, until there are `most` of them or `most_parts` parts. */
static bool gather(const search *s, bool of_queries, size_t first, size_t most, int most_parts, kino_arena *arena,
                   kino_embeddings *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(const float *) each = {0};
    kino_ints offsets = {0};
    int parts = 0;
    KINO_PUSH(arena, &offsets, 0);
    while (each.count < most && (!most_parts || parts < most_parts)) {
        kino_embedding one;
        if (!s->source->embed(s->source->self, of_queries, (int)(first + each.count), &scratch, &one, err))
            return false;
        parts += one.parts;
        KINO_PUSH(&scratch, &each, one.vectors);
        KINO_PUSH(arena, &offsets, parts);
    }
    const size_t width = s->retriever->width;
    float *vectors = kino_alloc(arena, parts, width * sizeof *vectors);
    for (size_t i = 0; i < each.count; i++)
        memcpy(vectors + offsets.items[i] * width, each.items[i],
               (offsets.items[i + 1] - offsets.items[i]) * width * sizeof *vectors);
    *out = (kino_embeddings){(int)each.count, 1, (int)width, offsets.items, vectors};
    return true;
}

static bool compare_with_block(const search *s, kino_embeddings queries, kino_embeddings block, size_t first,
                               kino_error *err)
{
    return kino_compare_videos(s->retriever, queries, block, s->table->scores + first, s->table->videos.count, err);
}

/* Chamfer alone may run on several threads at once. It cannot fail once BLAS is loaded. */
static bool compare_in_parallel(const search *s, kino_embeddings queries, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_embedding_blocks *blocks = &s->source->blocks;
    if (!kino_blas_load(err))
        return false;
    size_t *firsts = KINO_NEW(&scratch, size_t, blocks->count + 1);
    for (size_t block = 0; block < blocks->count; block++)
        firsts[block + 1] = firsts[block] + blocks->items[block].videos;
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t block = 0; block < blocks->count; block++)
        compare_with_block(s, queries, blocks->items[block], firsts[block], err);
    return true;
}

static bool compare_with_all(const search *s, kino_embeddings queries, kino_error *err)
{
    const kino_embedding_source *source = s->source;
    if (source->blocks.count > 1 && !s->retriever->compare)
        return compare_in_parallel(s, queries, err);
    const size_t count = s->table->videos.count;
    kino_progress_bar progress = kino_progress_start("search", 0, (long)count);
    for (size_t first = 0, number = 0; first < count; number++) {
        KINO_SCOPED_ARENA(passing);
        kino_embeddings block;
        const size_t most = source->parts_in_block ? count - first : KINO_MIN(count - first, VIDEOS_IN_A_BLOCK);
        kino_progress_show(&progress, (long)first, "");
        if (source->blocks.count)
            block = source->blocks.items[number];
        else if (!gather(s, false, first, most, source->parts_in_block, &passing, &block, err))
            return false;
        if (!compare_with_block(s, queries, block, first, err))
            return false;
        first += block.videos;
    }
    kino_progress_clear();
    return true;
}

static bool is_one_vector(const search *s, const char *id, int parts, kino_error *err)
{
    return parts * regions_of(s->retriever) == 1 ||
           kino_fail(err, "%s: query expansion needs one vector for each video", id);
}

/* The query's vector becomes the direction of the mean of itself and its nearest other videos. */
static bool expand_query(const search *s, size_t query, float *vector, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_score_table *table = s->table;
    const int most = s->retriever->expansion, videos = (int)table->videos.count;
    int *nearest = KINO_NEW(&scratch, int, most + 1);
    const int found = kino_nearest_videos(table->scores + query * videos, videos, most + 1, nearest);
    for (int i = 0, taken = 0; i < found && taken < most; i++) {
        const char *id = table->videos.items[nearest[i]];
        kino_embedding neighbour;
        if (strcmp(id, table->queries.items[query]) == 0)
            continue;
        if (!s->source->embed(s->source->self, false, nearest[i], &scratch, &neighbour, err) ||
            !is_one_vector(s, id, neighbour.parts, err))
            return false;
        for (int d = 0; d < s->retriever->width; d++)
            vector[d] += neighbour.vectors[d];
        taken++;
    }
    kino_unit_vectors(vector, 1, s->retriever->width);
    return true;
}

bool kino_retrieve(const kino_retriever *retriever, const kino_embedding_source *source, kino_score_table *table,
                   kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const search s = {retriever, source, table};
    const size_t videos = table->videos.count, count = table->queries.count * videos;
    table->scores = KINO_NEW(arena, float, count);
    kino_embeddings queries;
    if (!gather(&s, true, 0, table->queries.count, 0, &scratch, &queries, err) || !compare_with_all(&s, queries, err))
        return false;
    for (size_t q = 0; retriever->expansion && q < table->queries.count; q++)
        if (!is_one_vector(&s, table->queries.items[q], queries.offsets[q + 1] - queries.offsets[q], err) ||
            !expand_query(&s, q, (float *)queries.vectors + q * retriever->width, err))
            return false;
    if (retriever->expansion && !compare_with_all(&s, queries, err))
        return false;
    const size_t bad = kino_first_not_finite(table->scores, count);
    return bad == count || kino_fail(err, "the score of %s for the query %s is not finite",
                                     table->videos.items[bad % videos], table->queries.items[bad / videos]);
}
