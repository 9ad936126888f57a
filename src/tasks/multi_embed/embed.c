/* Embeds a video with all its keyframes. They pass in pieces, each from the state that the one before left, so the
 * memory does not grow with the length. */
#include "multi_embed.h"

#include <string.h>

enum { PIECE = 4 };

typedef struct {
    kino_plan *plan;
    kino_batch *batch;
    kino_tensor *h, *c, *embedding;
} encoder;

struct multi_embedder {
    const multi_task *task;
    struct {
        encoder opening, continuing;
    } scales[KINO_MULTI_EMBED_SCALES];
};

static bool compile_encoder(const kino_autoencoder *net, bool continuing, kino_graph *graph, encoder *out,
                            kino_error *err)
{
    kino_arena *arena = kino_graph_arena(graph);
    kino_lstm_state first = {0};
    if (continuing)
        first = kino_state_inputs(net, graph, 1);
    const kino_keyframe_batch frames = kino_keyframe_inputs(net, graph, 1, PIECE);
    const kino_lstm_state last = kino_encode(net, &frames, first);
    out->h = kino_output(last.h, "h");
    out->c = kino_output(last.c, "c");
    out->embedding = kino_output(kino_embedding_of(last), "embedding");
    out->plan = kino_compile(graph, err);
    out->batch = kino_batch_new(graph, arena);
    return out->plan != NULL;
}

multi_embedder *kino_multi_embedder(const multi_task *task, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    multi_embedder *embedder = KINO_NEW(arena, multi_embedder, 1);
    embedder->task = task;
    for (int s = 0; s < task->scale_count; s++)
        for (int continuing = 0; continuing < 2; continuing++)
            if (!compile_encoder(&task->scales[s].net, continuing, kino_graph_new(arena, weights, KINO_INFERENCE),
                                 continuing ? &embedder->scales[s].continuing : &embedder->scales[s].opening, err))
                return NULL;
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
    const encoder *now = &embedder->scales[s].opening, *next = &embedder->scales[s].continuing;
    const size_t bytes = kino_embedding_width(&scale->net) * sizeof *out;
    const int keyframes = shots * kino_keyframes_in_shot(scale->view);
    for (int first = 0; first < keyframes; first += PIECE) {
        if (first) {
            memcpy(kino_batch_floats(next->batch, "first_h"), kino_read(now->plan, now->h, NULL), bytes);
            memcpy(kino_batch_floats(next->batch, "first_c"), kino_read(now->plan, now->c, NULL), bytes);
            now = next;
        }
        const int count = KINO_MIN(PIECE, keyframes - first);
        if (!kino_read_keyframes(features, video, scale->view, first, count, kino_batch_floats(now->batch, "frames"),
                                 err))
            return false;
        kino_feed_timeline(&count, 1, PIECE, now->batch);
        kino_run(now->plan, now->batch, 0);
    }
    memcpy(out, kino_read(now->plan, now->embedding, NULL), bytes);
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
