/* Embeds a video with all its keyframes. They pass in pieces, each from the state that the one before left, so the
 * memory does not grow with the length.
 *
 * With the scorer, a retriever keeps u for a video, so a pair costs only the scorer's second half. Without it, it keeps
 * each scale's embedding at length 1, so that the cosine of two videos is the mean of the scales' cosines. */
#include "models/multi_embed/model.h"

#include "eval/metrics/similarity.h"

#include <string.h>

enum { PIECE = 4, VIDEOS_AT_ONCE = 256 };

typedef struct {
    kino_function embedding;
    kino_tensor *h, *c;
} encoder;

struct multi_embedder {
    const multi_model *multi;
    encoder opening[KINO_MULTI_EMBED_SCALES], continuing[KINO_MULTI_EMBED_SCALES];
    kino_function project, compare; /* the scorer's halves, in a retriever */
};

static bool compile_encoder(const kino_autoencoder *net, kino_graph *graph, bool continues, encoder *out,
                            kino_error *err)
{
    const kino_lstm_state first = continues ? kino_state_inputs(net, graph, 1) : (kino_lstm_state){0};
    const kino_keyframe_batch frames = kino_keyframe_inputs(net, graph, 1, PIECE);
    const kino_encoded encoded = kino_encode(net, &frames, first);
    out->h = kino_output(encoded.last.h, "h");
    out->c = kino_output(encoded.last.c, "c");
    return kino_compile_function(encoded.embeddings, &out->embedding, err);
}

multi_embedder *kino_multi_embedder(const multi_model *multi, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    multi_embedder *e = KINO_NEW(arena, multi_embedder, 1);
    e->multi = multi;
    for (int s = 0; s < multi->scale_count; s++) {
        const kino_autoencoder *net = &multi->scales[s].net;
        if (!compile_encoder(net, kino_graph_new(arena, weights, KINO_INFERENCE), false, &e->opening[s], err) ||
            !compile_encoder(net, kino_graph_new(arena, weights, KINO_INFERENCE), true, &e->continuing[s], err))
            return NULL;
    }
    return e;
}

static void carry_state(const encoder *from, kino_batch *to)
{
    const size_t bytes = sizeof(float) * kino_shape_of(from->h).rows * kino_width(from->h);
    memcpy(kino_batch_floats(to, "first_h"), kino_read(from->embedding.plan, from->h, NULL), bytes);
    memcpy(kino_batch_floats(to, "first_c"), kino_read(from->embedding.plan, from->c, NULL), bytes);
}

static bool embed_scale(const multi_embedder *e, int s, const kino_rows *video, float *out, kino_error *err)
{
    const multi_scale *scale = &e->multi->scales[s];
    const int keyframes = kino_count_keyframes(video, scale);
    const encoder *before = NULL;
    for (int first = 0; first < keyframes; first += PIECE) {
        const encoder *now = before ? &e->continuing[s] : &e->opening[s];
        kino_batch *batch = now->embedding.batch;
        const int count = KINO_MIN(PIECE, keyframes - first);
        if (before)
            carry_state(before, batch);
        if (!kino_read_keyframes(video, scale, first, count, kino_batch_floats(batch, "frames"), err))
            return false;
        kino_feed_keyframes(&count, 1, PIECE, batch);
        const float *piece = kino_call_function(&now->embedding);
        const bool averages = before && e->multi->net.embedding == KINO_MEAN_STATE;
        for (int i = 0; i < e->multi->widths[s]; i++)
            out[i] = averages ? out[i] + (piece[i] - out[i]) * (float)count / (float)(first + count) : piece[i];
        before = now;
    }
    return true;
}

bool kino_multi_embed(const multi_embedder *embedder, const kino_rows *video, float *out, kino_error *err)
{
    const multi_model *multi = embedder->multi;
    if (!kino_check_shots(kino_features_step_shape(video->store), multi->scales, multi->scale_count, err))
        return false;
    for (int s = 0; s < multi->scale_count; out += multi->widths[s++])
        if (!embed_scale(embedder, s, video, out, err))
            return false;
    return true;
}

static bool embed_for_cosines(void *model, const kino_rows *video, kino_arena *arena, kino_embedding *out,
                              kino_error *err)
{
    const multi_embedder *e = model;
    float *vector = KINO_NEW(arena, float, e->multi->width);
    *out = (kino_embedding){1, .vectors = vector};
    if (!kino_multi_embed(e, video, vector, err))
        return false;
    for (int s = 0; s < e->multi->scale_count; vector += e->multi->widths[s++])
        kino_unit_vectors(vector, 1, e->multi->widths[s]);
    return true;
}

static bool embed_for_scorer(void *model, const kino_rows *video, kino_arena *arena, kino_embedding *out,
                             kino_error *err)
{
    const multi_embedder *e = model;
    if (!kino_multi_embed(e, video, kino_batch_floats(e->project.batch, "embeddings"), err))
        return false;
    kino_call_function(&e->project);
    *out = (kino_embedding){1, .vectors = kino_copy_output(&e->project, e->project.result, arena)};
    return true;
}

/* The score is the logit: its sigmoid would saturate into ties. */
static bool compare_by_scorer(void *model, const kino_embeddings *queries, const kino_embeddings *videos, float *scores,
                              size_t stride, kino_error *err __attribute__((unused)))
{
    const kino_function *compare = &((const multi_embedder *)model)->compare;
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

static bool compile_scorer(multi_embedder *e, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    const kino_multi_embed_config *cfg = &e->multi->net;
    const int high = e->multi->widths[MULTI_HIGH], low = e->multi->widths[MULTI_LOW];
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_tensor *both = kino_input(graph, "embeddings", kino_matrix(1, high + low));
    kino_tensor *u = kino_project_embeddings(cfg, kino_columns(both, 0, high), kino_columns(both, high, low));

    graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_shape block = kino_counted(graph, "count", kino_matrix(VIDEOS_AT_ONCE, kino_width(u)));
    kino_tensor *videos = kino_input(graph, "videos", block), *query = kino_input(graph, "query", kino_shape_of(u));
    return kino_compile_function(u, &e->project, err) &&
           kino_compile_function(kino_pair_logits(cfg, videos, query), &e->compare, err);
}

bool kino_multi_retriever(kino_model_context *model, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                          kino_error *err)
{
    const multi_model *multi = model->self;
    const bool scorer = multi_has_scorer(multi);
    multi_embedder *e = kino_multi_embedder(multi, weights, arena, err);
    if (!e || (scorer && !compile_scorer(e, weights, arena, err)))
        return false;
    if (scorer)
        *out = (kino_retriever){e, kino_width(e->project.result), embed_for_scorer, compare_by_scorer,
                                .settings = "the scorer"};
    else
        *out = (kino_retriever){e, multi->width, embed_for_cosines, .settings = "cosines"};
    for (const multi_scale *scale = multi->scales; scale < multi->scales + multi->scale_count; scale++)
        out->settings = kino_format(arena, "%s, %s scale of %s frames", out->settings, scale->name,
                                    scale->first_and_last ? "first and last" : "middle");
    return true;
}
