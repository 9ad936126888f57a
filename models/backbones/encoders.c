/* Compiles a backbone once, and feeds it batches of pictures or of texts. */
#include "models/backbones/encoders.h"

#include "kino/graph.h"
#include "kino/layers.h"
#include "models/backbones/backbones.h"

#include <string.h>

enum { RGB = 3, BYTES = 256 };
enum { TEXTS = 64, TOKENS = 768 }; /* in one run */

typedef struct kino_encoder_state {
    kino_plan *plan;
    kino_batch *batch;
    kino_tensor *rows, *sentences;
    float colours[RGB][BYTES]; /* each byte, normalised */
} state;

static kino_frozen start(kino_weight_list tensors, const kino_device *device, kino_arena *arena, kino_arena *scratch)
{
    return kino_frozen_new(kino_graph_new(arena, kino_weights_new(arena, device, 0), KINO_INFERENCE), tensors, scratch);
}

static bool compile(const kino_frozen *frozen, const char *origin, state *ready, kino_error *err)
{
    if (frozen->problem)
        return kino_fail(err, "%s: %s", origin, frozen->problem);
    ready->plan = kino_compile(frozen->graph, err);
    if (!ready->plan)
        return kino_fail_at(err, "%s", origin);
    ready->batch = kino_batch_new(frozen->graph, kino_graph_arena(frozen->graph));
    return true;
}

typedef struct {
    float mean[RGB], deviation[RGB];
} normalization;

static const normalization CENTRED = {{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}};
static const normalization IMAGENET = {{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
static const normalization CLIP = {{0.48145466F, 0.4578275F, 0.40821073F}, {0.26862954F, 0.26130258F, 0.27577711F}};

static kino_tensor *pool5(kino_frozen *frozen, kino_tensor *x)
{
    return kino_unit_rows(kino_googlenet(frozen, x), 1e-10F);
}
static kino_tensor *pooled(kino_frozen *frozen, kino_tensor *x) { return kino_resnet_pooled(kino_resnet(frozen, x)); }
static kino_tensor *visil(kino_frozen *frozen, kino_tensor *x) { return kino_visil_regions(kino_resnet(frozen, x)); }
static kino_tensor *vrag(kino_frozen *frozen, kino_tensor *x) { return kino_vrag_regions(kino_resnet(frozen, x)); }
static kino_tensor *clip(kino_frozen *frozen, kino_tensor *x) { return kino_clip_image(frozen, x, KINO_QUICK_GELU); }
static kino_tensor *exact_clip(kino_frozen *frozen, kino_tensor *x)
{
    return kino_clip_image(frozen, x, KINO_EXACT_GELU);
}

/* A larger batch spreads the reading of the weights over more pictures, and a smaller one stays in the cache. */
static const struct {
    kino_tensor *(*record)(kino_frozen *, kino_tensor *);
    const normalization *input;
    int batch;
} KINDS[] = {
    [KINO_GOOGLENET_POOL5] = {pool5, &CENTRED, 6},
    [KINO_GOOGLENET_DSNET] = {pool5, &IMAGENET, 6},
    [KINO_RESNET_POOLED] = {pooled, &IMAGENET, 6},
    [KINO_RESNET_VISIL] = {visil, &IMAGENET, 6},
    [KINO_RESNET_VRAG] = {vrag, &IMAGENET, 6},
    [KINO_CLIP_IMAGE] = {clip, &CLIP, 12},
    [KINO_CLIP_IMAGE_EXACT_GELU] = {exact_clip, &CLIP, 12},
    [KINO_DINOV2_CLASS_TOKEN] = {kino_dinov2, &IMAGENET, 4},
};

const kino_picture_encoder *kino_picture_encoder_open(kino_picture_features features, kino_weight_list tensors,
                                                      const char *origin, const kino_device *device, kino_arena *arena,
                                                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_frozen frozen = start(tensors, device, arena, &scratch);
    state *ready = KINO_NEW(arena, state, 1);
    const normalization *input = KINDS[features].input;
    for (int channel = 0; channel < RGB; channel++)
        for (int byte = 0; byte < BYTES; byte++)
            ready->colours[channel][byte] = ((float)byte / 255 - input->mean[channel]) / input->deviation[channel];

    const int batch = KINDS[features].batch;
    const kino_shape shape = kino_with_grid(kino_counted(frozen.graph, "count", kino_matrix(batch, 1)),
                                            kino_grid_whole(arena, KINO_PICTURE_SIDE, KINO_PICTURE_SIDE), RGB);
    ready->rows = kino_output(KINDS[features].record(&frozen, kino_input(frozen.graph, "pictures", shape)), "features");
    const kino_picture_encoder encoder = {kino_shape_of(ready->rows).length, kino_width(ready->rows), batch, ready};
    return compile(&frozen, origin, ready, err) ? kino_copy(arena, &encoder, 1, sizeof encoder) : NULL;
}

static void feed_pictures(const state *ready, const uint8_t *pictures, int count)
{
    float *colours = kino_batch_floats(ready->batch, "pictures");
    *kino_batch_integers(ready->batch, "count") = count;
#pragma omp parallel for schedule(static) num_threads(kino_threads())
    for (int at = 0; at < count * KINO_PICTURE_BYTES; at += RGB) {
        colours[at] = ready->colours[0][pictures[at]];
        colours[at + 1] = ready->colours[1][pictures[at + 1]];
        colours[at + 2] = ready->colours[2][pictures[at + 2]];
    }
}

void kino_encode_pictures(const kino_picture_encoder *encoder, const uint8_t *pictures, int count, float *out)
{
    const state *ready = encoder->state;
    const size_t size = (size_t)encoder->regions * encoder->width;
    for (int first = 0; first < count; first += encoder->batch) {
        const int taken = KINO_MIN(encoder->batch, count - first);
        feed_pictures(ready, pictures + (size_t)first * KINO_PICTURE_BYTES, taken);
        kino_run(ready->plan, ready->batch, 0);
        memcpy(out + first * size, kino_read(ready->plan, ready->rows, NULL), taken * size * sizeof *out);
    }
}

const kino_text_encoder *kino_text_encoder_open(kino_clip_activation activation, kino_weight_list tensors,
                                                const char *origin, const kino_device *device, kino_arena *arena,
                                                kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_frozen frozen = start(tensors, device, arena, &scratch);
    kino_graph *graph = frozen.graph;
    const kino_clip_text_limits limits = kino_clip_text_limits_of(&frozen);
    const int longest = KINO_MIN(limits.most_tokens, TOKENS);
    const kino_shape tokens = kino_counted(graph, "count", kino_packed(graph, "starts", TEXTS, TOKENS, longest, 1));
    const kino_clip_tokens text = {kino_integer_input(graph, "ids", tokens),
                                   kino_integer_input(graph, "places", tokens),
                                   kino_integer_input(graph, "ends", kino_with_length(tokens, 1, 1))};
    const kino_clip_text_states states = kino_clip_text(&frozen, text, activation);

    state *ready = KINO_NEW(arena, state, 1);
    ready->rows = kino_output(states.tokens, "tokens");
    ready->sentences = kino_output(states.sentences, "sentences");
    const kino_text_encoder encoder = {kino_width(ready->rows), kino_width(ready->sentences), longest,
                                       limits.vocabulary, ready};
    return compile(&frozen, origin, ready, err) ? kino_copy(arena, &encoder, 1, sizeof encoder) : NULL;
}

static bool check_text(const kino_text_encoder *encoder, const kino_encoded_text *text, kino_error *err)
{
    if (text->count < 1 || text->count > encoder->most_tokens)
        return kino_fail(err, "a text has %d tokens, but these weights take 1 to %d", text->count,
                         encoder->most_tokens);
    for (int i = 0; i < text->count; i++)
        if (text->ids[i] < 0 || text->ids[i] >= encoder->vocabulary)
            return kino_fail(err, "a text has the token %d, but these weights know only %d tokens", text->ids[i],
                             encoder->vocabulary);
    return true;
}

/* Returns how many of the texts fit into the batch. */
static int feed_texts(kino_batch *batch, const kino_encoded_text *texts, size_t count)
{
    int *starts = kino_batch_integers(batch, "starts"), *ids = kino_batch_integers(batch, "ids");
    int *places = kino_batch_integers(batch, "places"), *ends = kino_batch_integers(batch, "ends"), taken = 0;
    for (; taken < TEXTS && (size_t)taken < count && starts[taken] + texts[taken].count <= TOKENS; taken++) {
        ends[taken] = starts[taken];
        starts[taken + 1] = starts[taken] + texts[taken].count;
        for (int place = 0, row = starts[taken]; place < texts[taken].count; place++, row++) {
            ids[row] = texts[taken].ids[place];
            places[row] = place;
            ends[taken] = ids[row] > ids[ends[taken]] ? row : ends[taken];
        }
    }
    return *kino_batch_integers(batch, "count") = taken;
}

static void read_texts(const kino_text_encoder *encoder, const kino_encoded_text *texts, int count)
{
    const state *ready = encoder->state;
    const size_t token_width = encoder->token_width, sentence_width = encoder->sentence_width;
    const float *tokens = kino_read(ready->plan, ready->rows, NULL);
    for (int i = 0; i < count; tokens += texts[i++].count * token_width)
        if (texts[i].tokens)
            memcpy(texts[i].tokens, tokens, texts[i].count * token_width * sizeof *tokens);
    const float *sentences = kino_read(ready->plan, ready->sentences, NULL);
    for (int i = 0; i < count; i++)
        if (texts[i].sentence)
            memcpy(texts[i].sentence, sentences + i * sentence_width, sentence_width * sizeof *sentences);
}

bool kino_encode_texts(const kino_text_encoder *encoder, const kino_encoded_text *texts, size_t count, kino_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!check_text(encoder, &texts[i], err))
            return false;
    for (size_t first = 0; first < count;) {
        const int taken = feed_texts(encoder->state->batch, texts + first, count - first);
        kino_run(encoder->state->plan, encoder->state->batch, 0);
        read_texts(encoder, texts + first, taken);
        first += taken;
    }
    return true;
}
