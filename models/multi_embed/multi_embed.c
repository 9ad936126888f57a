/* The multi-embedding model's networks and their losses. */
#include "models/multi_embed/multi_embed.h"

#define OPTION(field, ...) KINO_OPTION(kino_multi_embed_config, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_multi_embed_options[] = {
    SIZE(stem_1, .preset = "32", .range = "[1, 1024]", .help = "The channels of a frame's first convolution."),
    SIZE(stem_2, .preset = "64", .range = "[1, 1024]", .help = "The channels of a frame's second convolution."),
    SIZE(hidden, .preset = "64", .range = "[1, 1024]", .help = "The channels of the ConvLSTM's state."),
    SIZE(normalize, .preset = "false",
         .help = "Standardise the pixels, and normalise a frame after each of its first two convolutions."),
    SIZE(embedding, .preset = "last", .choices = "last|mean",
         .help =
             "A scale's embedding is the encoder's last state, as in the paper; or the mean of its states, in which "
             "all keyframes of a long video count alike."),
    SIZE(scorer_width, .preset = "1024", .range = "[1, 16384]",
         .help = "The width of the scorer's layers at each scale."),
    OPTION(noise, .preset = "0.3", .range = "[0, inf)", .help = "The deviation of the noise that the decoder removes."),
    {0},
};

enum { RGB = 3, STRIDE = KINO_MULTI_EMBED_STRIDE };

kino_keyframe_batch kino_keyframe_inputs(const kino_autoencoder *net, kino_graph *graph, int videos, int steps)
{
    const kino_recurrence recurrence = kino_recurrence_inputs(graph, videos, steps);
    const kino_grid *pixels = kino_grid_whole(kino_graph_arena(graph), net->height, net->width);
    kino_tensor *frames = kino_input(graph, "frames", kino_with_grid(recurrence.frames, pixels, RGB));
    return (kino_keyframe_batch){recurrence, frames, kino_integer_input(graph, "owners", recurrence.frames)};
}

void kino_feed_keyframes(const int *lengths, int videos, int steps, kino_batch *batch)
{
    int *owners = kino_batch_integers(batch, "owners");
    for (int video = 0; video < videos; video++)
        for (int frame = 0; frame < lengths[video]; frame++)
            *owners++ = video;
    kino_feed_recurrence(lengths, videos, steps, batch);
}

static kino_tensor *stem_layer(const kino_multi_embed_config *cfg, kino_tensor *x, const char *name, int channels)
{
    kino_tensor *u = kino_conv(x, name, .out = channels, .size = 3, .stride = 2);
    return kino_relu(cfg->normalize ? kino_group_norm(u, kino_subname(u, name, "norm"), 1) : u);
}

static kino_tensor *stem(const kino_multi_embed_config *cfg, kino_tensor *frames)
{
    const float mean = 0.4F, deviation = 0.25F; /* about those of natural images */
    if (cfg->normalize)
        frames = kino_scale(kino_plus(frames, -mean), 1 / deviation);
    return stem_layer(cfg, stem_layer(cfg, frames, "stem.0", cfg->stem_1), "stem.2", cfg->stem_2);
}

/* The encoder and the decoder have this form, and share nothing. */
static kino_lstm_state recur(const kino_autoencoder *net, const char *part, kino_tensor *frames,
                             const kino_recurrence *recurrence, kino_lstm_state first)
{
    const kino_multi_embed_config *cfg = net->cfg;
    kino_graph *graph = kino_graph_of(frames);
    kino_set_scope(graph, kino_format(kino_graph_arena(graph), "%s%s.", net->scope, part));
    kino_tensor *u = stem(cfg, frames);
    const kino_lstm_state states =
        kino_conv_lstm(u, recurrence, "conv", .hidden = cfg->hidden, .size = 3, .first = first);
    kino_set_scope(graph, "");
    return states;
}

/* x [frames, width] to [videos, width]. */
static kino_tensor *mean_over_keyframes(const kino_keyframe_batch *batch, kino_tensor *x)
{
    const kino_shape videos = kino_shape_of(batch->recurrence.last);
    kino_tensor *sums = kino_put(x, batch->owners, kino_with_width(videos, kino_width(x)));
    return kino_divide(sums, kino_put(kino_full(kino_graph_of(x), kino_per_item(x), 1), batch->owners, videos));
}

kino_encoded kino_encode(const kino_autoencoder *net, const kino_keyframe_batch *clean, kino_lstm_state first)
{
    const kino_lstm_state states = recur(net, "encoder", clean->frames, &clean->recurrence, first);
    const kino_lstm_state last = kino_last_state(states, &clean->recurrence);
    if (net->cfg->embedding == KINO_LAST_STATE)
        return (kino_encoded){last, kino_flatten(last.h)};
    return (kino_encoded){last, mean_over_keyframes(clean, kino_flatten(states.h))};
}

kino_lstm_state kino_state_inputs(const kino_autoencoder *net, kino_graph *graph, int videos)
{
    const kino_grid *cells = kino_grid_whole(kino_graph_arena(graph), net->height / STRIDE, net->width / STRIDE);
    const kino_shape shape = kino_with_grid(kino_matrix(videos, 1), cells, net->cfg->hidden);
    kino_tensor *h = kino_input(graph, "first_h", shape);
    return (kino_lstm_state){h, kino_input(graph, "first_c", shape)};
}

void kino_name_encoder(const kino_autoencoder *net, kino_graph *graph)
{
    const kino_recurrence recurrence = kino_recurrence_inputs(graph, 1, 1);
    const kino_shape pixel = kino_with_grid(recurrence.frames, kino_grid_whole(kino_graph_arena(graph), 1, 1), RGB);
    kino_tensor *owners = kino_integer_input(graph, "owners", recurrence.frames);
    kino_encode(net, &(kino_keyframe_batch){recurrence, kino_full(graph, pixel, 0), owners}, (kino_lstm_state){0});
}

int kino_embedding_width(const kino_autoencoder *net)
{
    return net->cfg->hidden * (net->height / STRIDE) * (net->width / STRIDE);
}

kino_tensor *kino_noisy_frames(const kino_autoencoder *net, const kino_keyframe_batch *clean)
{
    kino_graph *graph = kino_graph_of(clean->frames);
    kino_tensor *noise = kino_scale(kino_input(graph, "noise", kino_shape_of(clean->frames)), (float)net->cfg->noise);
    return kino_minimum(kino_relu(kino_add(clean->frames, noise)), kino_scalar(graph, 1));
}

kino_tensor *kino_restore(const kino_autoencoder *net, const kino_keyframe_batch *clean, kino_lstm_state encoded)
{
    kino_tensor *h = recur(net, "decoder", kino_noisy_frames(net, clean), &clean->recurrence, encoded).h;
    const char *output = kino_format(kino_graph_arena(kino_graph_of(h)), "%soutput", net->scope);
    return kino_pixel_shuffle(kino_sigmoid(kino_conv(h, output, .out = RGB * STRIDE * STRIDE, .size = 3)), STRIDE);
}

kino_tensor *kino_autoencoder_loss(const kino_autoencoder *net, const kino_keyframe_batch *clean)
{
    kino_tensor *restored = kino_restore(net, clean, kino_encode(net, clean, (kino_lstm_state){0}).last);
    return kino_add_term(NULL, "mse", 1, kino_mean(kino_squared_error(restored, clean->frames)));
}

kino_tensor *kino_project_embeddings(const kino_multi_embed_config *cfg, kino_tensor *high, kino_tensor *low)
{
    high = kino_relu(kino_linear(high, "project.0", .out = cfg->scorer_width));
    low = kino_relu(kino_linear(low, "project.1", .out = cfg->scorer_width));
    return kino_join_columns(high, low);
}

kino_tensor *kino_pair_logits(const kino_multi_embed_config *cfg, kino_tensor *first, kino_tensor *second)
{
    const int width = cfg->scorer_width;
    kino_tensor *gap = kino_abs(kino_subtract(first, second));
    kino_tensor *high = kino_relu(kino_linear(kino_columns(gap, 0, width), "compare.0", .out = width));
    kino_tensor *low = kino_relu(kino_linear(kino_columns(gap, width, width), "compare.1", .out = width));
    return kino_linear(kino_join_columns(high, low), "score", .out = 1);
}

kino_tensor *kino_score_pairs(const kino_multi_embed_config *cfg, kino_graph *graph, int pairs,
                              const int widths[KINO_MULTI_EMBED_SCALES])
{
    const kino_shape videos = kino_counted(graph, "videos", kino_matrix(2 * pairs, 1));
    kino_tensor *high = kino_input(graph, "high", kino_with_width(videos, widths[0]));
    kino_tensor *u = kino_project_embeddings(cfg, high, kino_input(graph, "low", kino_with_width(videos, widths[1])));

    const kino_shape numbers = kino_counted(graph, "pairs", kino_matrix(pairs, 1));
    kino_tensor *first = kino_take(u, kino_integer_input(graph, "first", numbers));
    return kino_pair_logits(cfg, first, kino_take(u, kino_integer_input(graph, "second", numbers)));
}

kino_tensor *kino_scorer_loss(kino_tensor *logits)
{
    kino_tensor *labels = kino_input(kino_graph_of(logits), "labels", kino_shape_of(logits));
    return kino_add_term(NULL, "bce", 1, kino_mean(kino_binary_cross_entropy(logits, labels)));
}
