/* What an index holds for a video, and how two are compared. With the scorer that is u, so a pair costs only the
 * scorer's second half. Without it, it is a unit vector whose products are the mean of the scales' cosines. */
#include "multi_embed.h"

#include <string.h>

enum { VIDEOS_AT_ONCE = 256 };

typedef struct {
    const multi_task *task;
    const multi_embedder *embedder;
    kino_function project, compare;
} retriever;

static bool embed_for_cosines(void *model, const kino_features *features, int video, kino_arena *arena,
                              kino_embedding *out, kino_error *err)
{
    const retriever *r = model;
    const multi_task *task = r->task;
    float *vector = KINO_NEW(arena, float, kino_multi_width(task)), *part = vector;
    if (!kino_multi_embed(r->embedder, features, video, vector, err))
        return false;
    for (int s = 0; s < task->scale_count; part += kino_embedding_width(&task->scales[s++].net))
        kino_unit_vectors(part, 1, kino_embedding_width(&task->scales[s].net));
    kino_unit_vectors(vector, 1, kino_multi_width(task));
    *out = (kino_embedding){1, .vectors = vector};
    return true;
}

static bool compare_by_cosines(void *model __attribute__((unused)), const kino_embeddings *queries,
                               const kino_embeddings *videos, float *scores, size_t stride, kino_error *err)
{
    return kino_chamfer(queries, videos, false, scores, stride, err);
}

static bool embed_for_scorer(void *model, const kino_features *features, int video, kino_arena *arena,
                             kino_embedding *out, kino_error *err)
{
    const retriever *r = model;
    if (!kino_multi_embed(r->embedder, features, video, kino_batch_floats(r->project.batch, "embeddings"), err))
        return false;
    *out = (kino_embedding){
        1, .vectors = kino_copy(arena, kino_call_function(&r->project), kino_width(r->project.result), sizeof(float))};
    return true;
}

/* The score is the logit: its sigmoid would saturate into ties. */
static bool compare_by_scorer(void *model, const kino_embeddings *queries, const kino_embeddings *videos, float *scores,
                              size_t stride, kino_error *err __attribute__((unused)))
{
    const kino_function *compare = &((const retriever *)model)->compare;
    const size_t width = videos->width;
    for (int first = 0; first < videos->videos; first += VIDEOS_AT_ONCE) {
        const int count = KINO_MIN(VIDEOS_AT_ONCE, videos->videos - first);
        *kino_batch_integers(compare->batch, "count") = count;
        memcpy(kino_batch_floats(compare->batch, "videos"), videos->vectors + videos->offsets[first] * width,
               count * width * sizeof(float));
        for (int query = 0; query < queries->videos; query++) {
            memcpy(kino_batch_floats(compare->batch, "query"), queries->vectors + queries->offsets[query] * width,
                   width * sizeof(float));
            memcpy(scores + query * stride + first, kino_call_function(compare), count * sizeof *scores);
        }
    }
    return true;
}

static bool compile_scorer(retriever *r, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    const kino_multi_embed_config *cfg = &r->task->model;
    const int width = kino_multi_width(r->task), high = kino_embedding_width(&r->task->scales[MULTI_HIGH].net);
    kino_tensor *both = kino_input(kino_graph_new(arena, weights, KINO_INFERENCE), "embeddings", kino_matrix(1, width));
    kino_tensor *u = kino_project_embeddings(cfg, kino_columns(both, 0, high), kino_columns(both, high, width - high));

    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_shape block = kino_counted(graph, "count", kino_matrix(VIDEOS_AT_ONCE, kino_width(u)));
    kino_tensor *videos = kino_input(graph, "videos", block), *query = kino_input(graph, "query", kino_shape_of(u));
    return kino_compile_function(u, &r->project, err) &&
           kino_compile_function(kino_pair_logits(cfg, videos, query), &r->compare, err);
}

static const char *settings_of(const multi_task *task, kino_arena *arena)
{
    const char *text = multi_has_scorer(task) ? "the scorer" : "cosines";
    for (int s = 0; s < task->scale_count; s++)
        text = kino_format(arena, "%s, %s scale of %s frames", text, task->scales[s].name,
                           task->scales[s].view.first_and_last ? "first and last" : "middle");
    return text;
}

bool kino_multi_retriever(void *self, kino_weights *weights, kino_arena *arena, kino_retriever *out, kino_error *err)
{
    const multi_task *task = self;
    const bool scorer = multi_has_scorer(task);
    retriever *r = KINO_NEW(arena, retriever, 1);
    *r = (retriever){task, .embedder = kino_multi_embedder(task, weights, arena, err)};
    if (!r->embedder || (scorer && !compile_scorer(r, weights, arena, err)))
        return false;
    *out = (kino_retriever){
        .model = r,
        .width = scorer ? kino_width(r->project.result) : kino_multi_width(task),
        .settings = settings_of(task, arena),
        .embed = scorer ? embed_for_scorer : embed_for_cosines,
        .compare = scorer ? compare_by_scorer : compare_by_cosines,
    };
    return true;
}
