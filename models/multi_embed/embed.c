/* Embeds a video with all its keyframes. They pass in pieces, each from the state that the one before left, so the
 * memory does not grow with the length. */
#include "multi_embed.h"

#include <string.h>

enum { PIECE = 4 };

typedef struct {
    kino_function embedding;
    kino_tensor *h, *c;
} encoder;

struct multi_embedder {
    const multi_task *task;
    struct {
        encoder opening, continuing;
    } scales[KINO_MULTI_EMBED_SCALES];
};

static bool compile_encoder(const kino_autoencoder *net, kino_graph *graph, kino_lstm_state first, encoder *out,
                            kino_error *err)
{
    const kino_keyframe_batch frames = kino_keyframe_inputs(net, graph, 1, PIECE);
    const kino_lstm_state last = kino_encode(net, &frames, first);
    out->h = kino_output(last.h, "h");
    out->c = kino_output(last.c, "c");
    return kino_compile_function(kino_embedding_of(last), &out->embedding, err);
}

multi_embedder *kino_multi_embedder(const multi_task *task, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    multi_embedder *embedder = KINO_NEW(arena, multi_embedder, 1);
    embedder->task = task;
    for (int s = 0; s < task->scale_count; s++) {
        const kino_autoencoder *net = &task->scales[s].net;
        kino_graph *opening = kino_graph_new(arena, weights, KINO_INFERENCE);
        kino_graph *continuing = kino_graph_new(arena, weights, KINO_INFERENCE);
        if (!compile_encoder(net, opening, (kino_lstm_state){0}, &embedder->scales[s].opening, err) ||
            !compile_encoder(net, continuing, kino_state_inputs(net, continuing, 1), &embedder->scales[s].continuing,
                             err))
            return NULL;
    }
    return embedder;
}

int kino_multi_width(const multi_task *task)
{
    int width = 0;
    for (int s = 0; s < task->scale_count; s++)
        width += kino_embedding_width(&task->scales[s].net);
    return width;
}

bool kino_multi_check_shots(const multi_task *task, const kino_features *features, kino_error *err)
{
    for (int s = 0; s < task->scale_count; s++)
        if (!kino_check_shots(kino_features_step_shape(features), task->scales[s].view, err))
            return false;
    return true;
}

static bool embed_scale(const multi_embedder *embedder, int s, const kino_features *features, int video, int shots,
                        float *out, kino_error *err)
{
    const multi_scale *scale = &embedder->task->scales[s];
    const size_t bytes = kino_embedding_width(&scale->net) * sizeof *out;
    const int keyframes = shots * kino_keyframes_in_shot(scale->view);
    const encoder *before = NULL;
    for (int first = 0; first < keyframes; first += PIECE) {
        const encoder *now = before ? &embedder->scales[s].continuing : &embedder->scales[s].opening;
        kino_batch *batch = now->embedding.batch;
        const int count = KINO_MIN(PIECE, keyframes - first);
        if (before) {
            memcpy(kino_batch_floats(batch, "first_h"), kino_read(before->embedding.plan, before->h, NULL), bytes);
            memcpy(kino_batch_floats(batch, "first_c"), kino_read(before->embedding.plan, before->c, NULL), bytes);
        }
        if (!kino_read_keyframes(features, video, scale->view, first, count, kino_batch_floats(batch, "frames"), err))
            return false;
        kino_feed_recurrence(&count, 1, PIECE, batch);
        memcpy(out, kino_call_function(&now->embedding), bytes);
        before = now;
    }
    return true;
}

bool kino_multi_embed(const multi_embedder *embedder, const kino_features *features, int video, float *out,
                      kino_error *err)
{
    const multi_task *task = embedder->task;
    int shots;
    if (!kino_multi_check_shots(task, features, err) || !kino_features_measure(features, video, &shots, err))
        return false;
    for (int s = 0; s < task->scale_count; out += kino_embedding_width(&task->scales[s++].net))
        if (!embed_scale(embedder, s, features, video, shots, out, err))
            return false;
    return true;
}
