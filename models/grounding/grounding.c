/* The options, layers and decoding that grounding models have in common. */
#include "models/grounding/grounding.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_grounding_config, field, __VA_ARGS__)
#define ENCODER(field, ...) OPTION(field, .fixes_weights = true, .of_trunk = true, __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
const kino_option kino_grounding_model_options[] = {
    OPTION(width, .preset = "1024", .range = "[2, 16384]", .fixes_weights = true,
           .help = "The width of the transformer's tokens, D."),
    ENCODER(heads, .preset = "8", .range = "[1, 16384]", .binds_init = true, .help = "The number of attention heads."),
    ENCODER(ffn, .preset = "1024", .range = "[1, 65536]", .help = "The width of the feed-forward layers."),
    ENCODER(layers, .preset = "4", .range = "[1, 64]", .help = "The number of the encoder's layers."),
    OPTION(input_dropout, .preset = "0.5", .range = "[0, 1)",
           .help = "The share of the inputs that the projectors drop in training."),
    WEIGHT(background_weight, .preset = "0.1", .help = "The weight of a background candidate in the foreground loss."),
    WEIGHT(boundary_weight, .preset = "10", .help = "The weight of the loss on the windows' distance."),
    WEIGHT(giou_weight, .preset = "1", .help = "The weight of the generalised IoU loss on the windows."),
    WEIGHT(foreground_weight, .preset = "10", .help = "The weight of the foreground loss."),
    {0},
};

#define FAULT(field, ...) OPTION(field, .preset = "false", .published = "true", .reproduces_bug = true, __VA_ARGS__)
const kino_option kino_grounding_eval_options[] = {
    FAULT(scale_by_duration, .help = "Predicted windows are read as shares of the duration, although their labels were "
                                     "shares of clips x clip_seconds."),
    FAULT(rounded_scores,
          .help = "Saliency is rounded to 16 bits and the foreground to a 32-bit probability, which makes ties."),
    {0},
};

bool kino_check_grounding_config(const kino_model_context *model, const kino_grounding_config *cfg, kino_error *err)
{
    if (cfg->width % 2)
        return kino_fail(err, "model.width: %d must be even", cfg->width);
    return model->trunk.network || cfg->width % cfg->heads == 0 ||
           kino_fail(err, "model.width: %d must be a multiple of model.heads (%d)", cfg->width, cfg->heads);
}

bool kino_is_relevant(const kino_item *item, int clip)
{
    const kino_query_detail *detail = item->detail;
    return clip < item->labels->curve.steps && !(detail->grades && isnan(detail->grades[item->first + clip]));
}

kino_segment kino_true_window(const kino_item *item, size_t number)
{
    const kino_query_detail *detail = item->detail;
    const kino_segment window = item->labels->segments.items[number];
    const double least = detail->corpus->min_seconds, centre = (window.start + window.end) / 2;
    if (window.end - window.start >= least)
        return window;
    return (kino_segment){fmax(0, centre - least / 2),
                          .end = fmax(least, fmin(item->timeline.duration, centre + least / 2))};
}

static double covered_seconds(const kino_item *item) { return item->timeline.steps * item->timeline.frames_per_step; }

float kino_as_fraction(const kino_item *item, double seconds) { return (float)seconds / (float)covered_seconds(item); }

static kino_tensor *projection(const kino_grounding_config *cfg, kino_tensor *x, const char *name)
{
    x = kino_dropout(kino_layer_norm(x, kino_subname(x, name, "LayerNorm")), cfg->input_dropout);
    return kino_linear(x, kino_subname(x, name, "net.1"), .out = cfg->width);
}

kino_tensor *kino_project_video(const kino_grounding_config *cfg, kino_grounding_batch in)
{
    kino_tensor *v = projection(cfg, kino_relu(projection(cfg, in.video, "input_vid_proj.0")), "input_vid_proj.1");
    return in.video_of ? kino_take(v, in.video_of) : v;
}

kino_tensor *kino_project_text(const kino_grounding_config *cfg, kino_grounding_batch in)
{
    return projection(cfg, kino_relu(projection(cfg, in.text, "input_txt_proj.0")), "input_txt_proj.1");
}

void kino_unused_text_positions(const kino_grounding_config *cfg, kino_graph *graph, int words)
{
    kino_layer_norm(kino_parameter(graph, "txt_position_embed.position_embeddings.weight", .dims = {words, cfg->width},
                                   .init.deviation = 1),
                    "txt_position_embed.LayerNorm");
}

/* In one dimension, IoU - (hull - union) / hull is the signed overlap over the hull. */
kino_tensor *kino_window_giou(kino_tensor *a, kino_tensor *b)
{
    kino_tensor *earlier = kino_minimum(a, b), *later = kino_maximum(a, b);
    kino_tensor *overlap = kino_subtract(kino_columns(earlier, 1, 1), kino_columns(later, 0, 1));
    kino_tensor *hull = kino_subtract(kino_columns(later, 1, 1), kino_columns(earlier, 0, 1));
    return kino_divide(overlap, kino_at_least(hull, 1e-12F));
}

kino_tensor *kino_foreground_entropy(kino_tensor *logit, kino_tensor *foreground, double background_weight)
{
    kino_tensor *entropy = kino_binary_cross_entropy(logit, foreground);
    return kino_where(foreground, entropy, kino_scale(entropy, background_weight));
}

double kino_probability(double logit) { return 1 / (1 + exp(-logit)); }

kino_segment kino_window_in_seconds(const kino_grounding_config *cfg, const kino_item *item, const float window[2],
                                    double score, double latest)
{
    const double seconds = cfg->scale_by_duration ? item->timeline.duration : covered_seconds(item);
    const double start = kino_seconds_at(&item->timeline, 0);
    return (kino_segment){start + fmin(fmax(window[0] * seconds, 0), latest),
                          start + fmin(fmax(window[1] * seconds, 0), latest), .score = score};
}

kino_segments kino_decode_moments(const kino_grounding_config *cfg, const kino_item *item, const kino_values *outputs,
                                  double latest, kino_arena *arena)
{
    kino_segments moments = {0};
    for (size_t i = 0; i < (size_t)outputs[KINO_WINDOW].rows; i++) {
        const double score = kino_probability(outputs[KINO_LOGIT].values[i]);
        KINO_PUSH(arena, &moments,
                  kino_window_in_seconds(cfg, item, outputs[KINO_WINDOW].values + 2 * i, score, latest));
    }
    return moments;
}

/* Eleven significant bits, and none below 2^-24. */
static double as_half(double value)
{
    int exponent;
    frexp(value, &exponent);
    const double step = ldexp(1, KINO_MAX(exponent - 11, -24));
    return rint(value / step) * step;
}

double *kino_decode_saliency(const kino_grounding_config *cfg, const kino_values *outputs, kino_arena *arena)
{
    const kino_values *saliency = &outputs[KINO_SALIENCY];
    double *scores = KINO_NEW(arena, double, saliency->rows);
    for (int clip = 0; clip < saliency->rows; clip++)
        scores[clip] = cfg->rounded_scores ? as_half(saliency->values[clip]) : saliency->values[clip];
    return scores;
}
