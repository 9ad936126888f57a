/* One peer, two models: an autoencoder, or the scorer if the case has pairs. */
#include "models/multi_embed/multi_embed.h"
#include "autograd/plan.h"
#include "replay.h"

#include <string.h>

enum { RGB = 3 };

typedef struct {
    kino_multi_embed_config cfg;
    kino_autoencoder net;
    int videos, steps, *lengths;
    int pairs, widths[KINO_MULTI_EMBED_SCALES];
} model;

static bool read_two(const kino_json *size, const char *key, int *first, int *second, kino_error *err)
{
    double both[2];
    if (!kino_json_tuple(size, size->root, key, 2, both, err))
        return false;
    *first = (int)both[0];
    *second = (int)both[1];
    return true;
}

static bool open_autoencoder(model *m, const replay_case *given, kino_error *err)
{
    const kino_json *size = &given->size;
    m->net = (kino_autoencoder){&m->cfg, .scope = ""};
    if (!kino_json_int(size, size->root, "videos", &m->videos, err) ||
        !kino_json_int(size, size->root, "max_frames", &m->steps, err) ||
        !kino_json_int(size, size->root, "height", &m->net.height, err) ||
        !kino_json_int(size, size->root, "width", &m->net.width, err) ||
        !kino_json_int(size, size->root, "hidden", &m->cfg.hidden, err) ||
        !kino_json_number(size, size->root, "sigma", &m->cfg.noise, err) ||
        !read_two(size, "stem", &m->cfg.stem_1, &m->cfg.stem_2, err))
        return false;
    const float *lengths = replay_batch_values(given, "lengths", m->videos, err);
    if (!lengths)
        return false;
    m->lengths = KINO_NEW(given->arena, int, m->videos);
    for (int video = 0; video < m->videos; video++) {
        if (!(lengths[video] >= 1 && lengths[video] <= (float)m->steps))
            return kino_fail(err, "%s: batch/lengths: %g is not from 1 to %d", given->path, lengths[video], m->steps);
        m->lengths[video] = (int)lengths[video];
    }
    return true;
}

static void *open_model(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    model *m = KINO_NEW(given->arena, model, 1);
    const kino_json *size = &given->size;
    if (!kino_json_find(size->root, "pairs"))
        return open_autoencoder(m, given, err) ? m : NULL;
    optimizer->lr = 1e-4;
    const bool read = kino_json_int(size, size->root, "pairs", &m->pairs, err) &&
                      kino_json_int(size, size->root, "hidden", &m->cfg.scorer_width, err) &&
                      read_two(size, "scales", &m->widths[0], &m->widths[1], err);
    return read ? m : NULL;
}

static kino_objective objective(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    if (m->pairs)
        return (kino_objective){.loss = kino_scorer_loss(kino_score_pairs(&m->cfg, graph, m->pairs, m->widths))};
    const kino_keyframe_batch clean = kino_keyframe_inputs(&m->net, graph, m->videos, m->steps);
    return (kino_objective){.loss = kino_autoencoder_loss(&m->net, &clean)};
}

static void infer(const void *opened, kino_graph *graph)
{
    const model *m = opened;
    if (m->pairs) {
        kino_output(kino_score_pairs(&m->cfg, graph, m->pairs, m->widths), "logit");
        return;
    }
    const kino_keyframe_batch clean = kino_keyframe_inputs(&m->net, graph, m->videos, m->steps);
    const kino_encoded encoded = kino_encode(&m->net, &clean, (kino_lstm_state){0});
    kino_output(encoded.embeddings, "embedding");
    kino_output(kino_restore(&m->net, &clean, encoded.last), "restored");
}

/* Copies between the peer's padded [videos, steps, 3, pixels] and our [frames, pixels, 3]. */
static void convert(const model *m, const float *from, float *to, bool to_peer)
{
    const size_t pixels = (size_t)m->net.height * m->net.width;
    size_t packed = 0;
    for (size_t video = 0; video < (size_t)m->videos; video++)
        for (int step = 0; step < m->lengths[video]; step++)
            for (size_t i = 0; i < pixels * RGB; i++, packed++) {
                const size_t padded = ((video * m->steps + step) * RGB + i % RGB) * pixels + i / RGB;
                to[to_peer ? padded : packed] = from[to_peer ? packed : padded];
            }
}

static bool fill_frames(const model *m, const replay_case *given, const char *name, kino_batch *batch, kino_error *err)
{
    const float *from =
        replay_batch_values(given, name, (size_t)m->videos * m->steps * RGB * m->net.height * m->net.width, err);
    if (from)
        convert(m, from, kino_batch_floats(batch, name), false);
    return from != NULL;
}

static bool fill_plain(const replay_case *given, const char *name, size_t count, kino_batch *batch, kino_error *err)
{
    const float *from = replay_batch_values(given, name, count, err);
    float *to = kino_batch_floats(batch, name);
    if (from && to)
        memcpy(to, from, count * sizeof *to);
    return from != NULL;
}

/* Each of the peer's pairs has two videos of its own. */
static bool fill_pairs(const model *m, const replay_case *given, kino_batch *batch, kino_error *err)
{
    const size_t videos = 2 * (size_t)m->pairs;
    *kino_batch_integers(batch, "pairs") = m->pairs;
    *kino_batch_integers(batch, "videos") = (int)videos;
    for (int pair = 0; pair < m->pairs; pair++) {
        kino_batch_integers(batch, "first")[pair] = 2 * pair;
        kino_batch_integers(batch, "second")[pair] = 2 * pair + 1;
    }
    return fill_plain(given, "high", videos * m->widths[0], batch, err) &&
           fill_plain(given, "low", videos * m->widths[1], batch, err) &&
           fill_plain(given, "labels", m->pairs, batch, err);
}

static bool fill(const void *opened, const replay_case *given, kino_batch *batch, kino_error *err)
{
    const model *m = opened;
    if (m->pairs)
        return fill_pairs(m, given, batch, err);
    kino_feed_recurrence(m->lengths, m->videos, m->steps, batch);
    return fill_frames(m, given, "frames", batch, err) && fill_frames(m, given, "noise", batch, err);
}

static kino_weight as_peer(const void *opened, const kino_tensor *output, const float *values, kino_arena *arena)
{
    const model *m = opened;
    const char *name = kino_name_of(output);
    if (strcmp(name, "restored") != 0) {
        const kino_shape shape = kino_shape_of(output);
        return (kino_weight){name, .dims = {shape.items, m->pairs ? 0 : shape.width},
                             .values = kino_copy(arena, values, shape.rows * shape.width, sizeof *values)};
    }
    kino_weight padded = {name, .dims = {m->videos, m->steps, RGB, m->net.height, m->net.width}};
    float *converted = KINO_NEW(arena, float, kino_weight_size(padded.dims));
    convert(m, values, converted, true);
    padded.values = converted;
    return padded;
}

const replay_peer replay_multi_embed = {"multi_embed", open_model, objective, infer, fill, as_peer};
