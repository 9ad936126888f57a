#include "models/grounding/grounding.h"

#include "kino/layers.h"

#define OPTION(field, ...) KINO_OPTION(kino_grounding_trunk, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_grounding_trunk_options[] = {
    SIZE(width, .preset = "1024", .range = "[2, 16384]", .help = "of the tokens, D"),
    SIZE(heads, .preset = "8", .range = "[1, 16384]", .binds_init = true, .help = "of the attention"),
    SIZE(ffn, .preset = "1024", .range = "[1, 65536]", .help = "width of the feed-forward layers"),
    SIZE(layers, .preset = "4", .range = "[1, 64]", .help = "of the encoder"),
    OPTION(input_dropout, .preset = "0.5", .range = "[0, 1)", .help = "in the projectors"),
    {0},
};

static kino_tensor *projection(const kino_grounding_trunk *trunk, kino_tensor *x, const char *name)
{
    x = kino_dropout(kino_layer_norm(x, kino_subname(x, name, "LayerNorm")), trunk->input_dropout);
    return kino_linear(x, kino_subname(x, name, "net.1"), .out = trunk->width);
}

kino_tensor *kino_project_video(const kino_grounding_trunk *trunk, kino_grounding_batch in)
{
    kino_tensor *v = projection(trunk, kino_relu(projection(trunk, in.video, "input_vid_proj.0")), "input_vid_proj.1");
    return in.video_of ? kino_take(v, in.video_of) : v;
}

kino_tensor *kino_project_text(const kino_grounding_trunk *trunk, kino_grounding_batch in)
{
    return projection(trunk, kino_relu(projection(trunk, in.text, "input_txt_proj.0")), "input_txt_proj.1");
}

void kino_unused_text_positions(const kino_grounding_trunk *trunk, kino_graph *graph, int words)
{
    kino_layer_norm(kino_parameter(graph, "txt_position_embed.position_embeddings.weight",
                                   .dims = {words, trunk->width}, .init.deviation = 1),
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
