/* QD-DETR's decoder, after DAB-DETR: each moment query is an anchor, a centre and a width, which every layer moves. */
#include "models/qd_detr/qd_detr.h"

#include <math.h>

#define DECODER "transformer.decoder."

static const kino_init NO_BIAS = {0};

static kino_tensor *logit(kino_tensor *p)
{
    return kino_log(kino_divide(kino_at_least(p, 1e-3F), kino_at_least(kino_one_minus(p), 1e-3F)));
}

static kino_tensor *perceptron(kino_tensor *x, const char *name, int out)
{
    return kino_perceptron(x, name, 2, (kino_linear_args){.out = out, .xavier_gain = 1});
}

/* The sines of the centre, and beside them those of the width. */
static kino_tensor *sines_of(kino_tensor *anchor, int width)
{
    kino_tensor *angles = kino_scale(anchor, 2 * M_PI);
    kino_tensor *of_centre = kino_sinusoids(kino_columns(angles, 0, 1), width / 2);
    return kino_join_columns(of_centre, kino_sinusoids(kino_columns(angles, 1, 1), width / 2));
}

typedef struct {
    const kino_transformer *cfg;
    const char *name;
    bool is_first;
    kino_tensor *anchor; /* [moment queries, D]: the anchors' embedding A */
    kino_tensor *sines;  /* likewise: their sines S', scaled by the content and by the anchor's width */
} layer;

static kino_tensor *project(layer l, kino_tensor *x, const char *part)
{
    return kino_linear(x, kino_subname(x, l.name, part), .out = kino_width(x), .xavier_gain = 1);
}

/* norm(x + dropout(W mixed)) */
static kino_tensor *add_and_norm(layer l, kino_tensor *x, kino_tensor *mixed, const char *out, const char *norm)
{
    kino_tensor *branch =
        kino_linear(mixed, kino_subname(x, l.name, out), .out = kino_width(x), .xavier_gain = 1, .bias_init = &NO_BIAS);
    return kino_layer_norm(kino_add(x, kino_dropout(branch, l.cfg->dropout)), kino_subname(x, l.name, norm));
}

static kino_tensor *attend_to_queries(layer l, kino_tensor *x)
{
    kino_tensor *q = project(l, x, "sa_qcontent_proj"), *k = project(l, x, "sa_kcontent_proj");
    kino_tensor *v = project(l, x, "sa_v_proj");
    q = kino_add(q, project(l, l.anchor, "sa_qpos_proj"));
    k = kino_add(k, project(l, l.anchor, "sa_kpos_proj"));
    kino_tensor *mixed = kino_attention(q, k, v, .pairs.heads = l.cfg->heads, .dropout = l.cfg->dropout);
    return add_and_norm(l, x, mixed, "self_attn.out_proj", "norm1");
}

/* Each head's query and key join a content part and a place part, so its score is the sum of two products. */
static kino_tensor *attend_to_clips(layer l, kino_tensor *x, kino_tensor *clips, kino_tensor *position)
{
    const kino_pairing heads = {.heads = l.cfg->heads};
    kino_tensor *q = project(l, x, "ca_qcontent_proj"), *k = project(l, clips, "ca_kcontent_proj");
    kino_tensor *q_place = project(l, l.sines, "ca_qpos_sine_proj"), *k_place = project(l, position, "ca_kpos_proj");
    kino_tensor *v = project(l, clips, "ca_v_proj");
    if (l.is_first) {
        q = kino_add(q, project(l, l.anchor, "ca_qpos_proj"));
        k = kino_add(k, k_place);
    }
    kino_tensor *mixed =
        kino_attention(q, k, v, .pairs = heads, .bias = kino_pair_scores(q_place, k_place, heads),
                       .scale = sqrtf((float)heads.heads / (float)(2 * kino_width(x))), .dropout = l.cfg->dropout);
    return add_and_norm(l, x, mixed, "cross_attn.out_proj", "norm2");
}

/* What the first layer's scale and the last layer's move would compute is pruned, but they name their parameters. */
kino_decoded *kino_anchor_decoder(const kino_set_config *cfg, const kino_transformer *transformer, kino_tensor *clips,
                                  kino_tensor *position)
{
    kino_graph *graph = kino_graph_of(clips);
    const int d = cfg->common.width;
    kino_decoded *layers = KINO_NEW(kino_graph_arena(graph), kino_decoded, cfg->decoder_layers);
    kino_tensor *anchor = kino_sigmoid(kino_moment_queries(cfg, clips, 2));
    kino_tensor *x = kino_full(graph, kino_with_width(kino_shape_of(anchor), d), 0);
    for (int i = 0; i < cfg->decoder_layers; i++) {
        /* A moved anchor learns only through the span that this layer makes of it. */
        kino_tensor *guide = i ? kino_detach(anchor) : anchor, *sines = sines_of(guide, d);

        /* S' = S sigmoid(f(x)) / width, and after the first layer also times g(x) */
        kino_tensor *gain = kino_sigmoid(perceptron(x, DECODER "ref_anchor_head", 1));
        gain = kino_divide(gain, kino_columns(guide, 1, 1));
        kino_tensor *scale = perceptron(x, DECODER "query_scale", d);
        layer l = {transformer, kino_format(kino_graph_arena(graph), DECODER "layers.%d", i), .is_first = i == 0};
        l.sines = kino_multiply(sines, l.is_first ? gain : kino_multiply(scale, gain));
        l.anchor = perceptron(sines, DECODER "ref_point_head", d);

        x = attend_to_clips(l, attend_to_queries(l, x), clips, position);
        x = kino_feed_forward_block(transformer, x, l.name, "norm3");
        layers[i].y = kino_layer_norm(x, DECODER "norm");
        layers[i].anchor = logit(anchor);

        const kino_linear_args to_move = {.out = 2, .xavier_gain = 1, .bias_init = &NO_BIAS};
        kino_tensor *move = kino_perceptron(x, DECODER "bbox_embed", 3, to_move);
        anchor = kino_sigmoid(kino_add(move, logit(guide)));
    }
    return layers;
}
