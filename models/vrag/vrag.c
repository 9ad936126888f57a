/* VRAG's network and its loss. */
#include "models/vrag/vrag.h"

#include "layers/graph_attention.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_vrag_config, field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_vrag_options[] = {
    OPTION(hidden, .preset = "512", .range = "[1, 16384]", .help = "The width of a node."),
    OPTION(keys, .preset = "512", .range = "[1, 16384]", .help = "The width of the queries and keys."),
    OPTION(layers, .preset = "3", .range = "[1, 16]", .help = "The number of layers of graph attention."),
    OPTION(embedding, .preset = "4096", .range = "[1, 16384]", .help = "The width of a clip's vector."),
    OPTION(mixing, .preset = "attention", .choices = "attention|max|mean", .help = "How a node mixes its neighbours."),
    OPTION(pooling, .preset = "attention", .choices = "attention|max|mean", .help = "How a clip's nodes are pooled."),
    OPTION(shared_projection, .preset = "false", .help = "Queries and keys share one matrix."),
    OPTION(parts, .preset = "all", .choices = "all|no_input|layers|last",
           .help = "The layers that are pooled: x and h0..hK, h0..hK, h1..hK, or hK."),
    OPTION(normalize_inputs, .preset = "false", .help = "Scale each stage of a region, then the region, to length 1."),
    OPTION(stages, .preset = "256,512,1024,2048", .range = "[1, 1048576]",
           .help = "The widths of the backbone's stages within a region; empty for one stage."),
    OPTION(whitening, .preset = "0", .range = "[0, 16384]", .may_be_auto = true,
           .help = "Whiten the regions to this width, by a PCA of the training videos; 0 for none."),
    OPTION(shortcut, .preset = "false",
           .help = "The embedding is the pooled input plus a learned correction, which starts near zero."),
    OPTION(margin, .preset = "0.2", .range = "[0, 2]", .help = "The margin of the triplet loss."),
    {0},
};

static const float SHORTEST = 1e-12F;
static const float FIRST_CORRECTION = 0.01F; /* the gain of the last layer's first weights, beside a shortcut */

static kino_tensor *join(kino_tensor *so_far, kino_tensor *x) { return so_far ? kino_join_columns(so_far, x) : x; }

static kino_shape per_clip(const kino_tensor *x) { return kino_with_width(kino_per_item(x), kino_width(x)); }

static const char *of_layer(const kino_tensor *x, const char *prefix, int layer, const char *suffix)
{
    return kino_format(kino_graph_arena(kino_graph_of(x)), "gnn.%s%d.%s", prefix, layer, suffix);
}

kino_tensor *kino_vrag_input(kino_graph *graph, int clips, int nodes, int channels)
{
    return kino_input(graph, "features", kino_packed(graph, "offsets", clips, clips * nodes, nodes, channels));
}

kino_tensor *kino_vrag_normalized(const kino_vrag_config *cfg, kino_tensor *x)
{
    if (!cfg->normalize_inputs)
        return x;
    kino_tensor *stages = NULL;
    int first = 0;
    for (size_t i = 0; i < cfg->stages.count; first += (int)cfg->stages.items[i++])
        if (first + (int)cfg->stages.items[i] <= kino_width(x))
            stages = join(stages, kino_unit_rows(kino_columns(x, first, (int)cfg->stages.items[i]), SHORTEST));
    if (first && first != kino_width(x))
        return kino_reject(kino_graph_of(x),
                           "model.stages add up to %d channels, but a region has %d; leave it empty for one stage",
                           first, kino_width(x));
    return kino_unit_rows(stages ? stages : x, SHORTEST);
}

static kino_tensor *whitened(const kino_vrag_config *cfg, kino_tensor *x)
{
    if (!cfg->whitening)
        return x;
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *mean = kino_parameter(graph, KINO_WHITENING_MEAN, .dims = {kino_width(x)});
    kino_tensor *matrix = kino_parameter(graph, KINO_WHITENING_MATRIX, .dims = {cfg->whitening, kino_width(x)});
    return kino_detach(kino_unit_rows(kino_matmul(kino_subtract(x, mean), matrix, .transpose_b = true), SHORTEST));
}

kino_vrag_nodes kino_vrag_graph(const kino_vrag_config *cfg, kino_tensor *x, int regions)
{
    const bool attends = cfg->mixing == KINO_VRAG_ATTENTION || cfg->pooling == KINO_VRAG_ATTENTION;
    kino_vrag_nodes nodes = {.x = whitened(cfg, kino_vrag_normalized(cfg, x))};
    kino_tensor *h = nodes.h[0] = kino_elu(kino_linear(nodes.x, "downsample_net.net.net.0", .out = cfg->hidden));
    for (int n = 1; n <= cfg->layers; n++) {
        /* s_ij = (Wq h_i) . (Wk h_j) */
        const char *query = of_layer(x, "batch_similarity_fn", n, "query_net");
        const char *key = cfg->shared_projection ? query : of_layer(x, "batch_similarity_fn", n, "key_net");
        kino_tensor *u = nodes.u[n - 1] = attends ? kino_folded_queries(h, query, key, cfg->keys) : NULL;
        /* h_i = ELU(W sum_j softmax_j(s_ij) h_j + b), over the neighbours j */
        kino_tensor *mixed = cfg->mixing == KINO_VRAG_ATTENTION ? kino_neighbour_attention(u, h, regions)
                             : cfg->mixing == KINO_VRAG_MAX     ? kino_neighbour_max(h, regions)
                                                                : kino_neighbour_mean(h, regions);
        h = nodes.h[n] = kino_elu(kino_linear(mixed, of_layer(x, "gc_layer", n, "net.net.0"), .out = cfg->hidden));
    }
    return nodes;
}

kino_tensor *kino_vrag_means(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes)
{
    kino_tensor *means = NULL;
    for (int n = 0; n < cfg->layers; n++)
        means = join(means, kino_mean_to(nodes->h[n], per_clip(nodes->h[n])));
    return means;
}

kino_tensor *kino_vrag_logits(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes, kino_tensor *means)
{
    if (cfg->pooling != KINO_VRAG_ATTENTION)
        return kino_full(kino_graph_of(means), kino_per_row(nodes->x), 0);
    /* m_i = the mean of s_ij over all nodes j, which is node i's score with the mean node */
    kino_tensor *affinities = NULL;
    for (int n = 0; n < cfg->layers; n++)
        affinities = join(affinities, kino_pair_scores(nodes->u[n], kino_columns(means, n * cfg->hidden, cfg->hidden),
                                                       (kino_pairing){0}));
    return kino_linear(affinities, "attention_net", .out = 1);
}

static kino_tensor *pooled(const kino_vrag_config *cfg, kino_tensor *part, kino_tensor *weights)
{
    return cfg->pooling == KINO_VRAG_MAX ? kino_max_to(part, per_clip(part)) : kino_pool(part, weights);
}

/* p = sum_i beta_i [x_i, h0_i, ..., hK_i] */
kino_tensor *kino_vrag_pool(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes, kino_tensor *weights)
{
    kino_tensor *p = cfg->parts == KINO_VRAG_ALL ? pooled(cfg, nodes->x, weights) : NULL;
    for (int n = cfg->parts == KINO_VRAG_LAST ? cfg->layers : cfg->parts == KINO_VRAG_LAYERS; n <= cfg->layers; n++)
        p = join(p, pooled(cfg, nodes->h[n], weights));
    return p;
}

/* A clip's x [clips, channels], widened with zeros to an embedding. `option` is the one that asks for it. */
static kino_tensor *widened(const kino_vrag_config *cfg, kino_tensor *x, const char *option)
{
    kino_graph *graph = kino_graph_of(x);
    const int spare = cfg->embedding - kino_width(x);
    if (spare < 0)
        return kino_reject(graph,
                           "%s: a region's %d channels do not fit model.embedding=%d; raise that, or narrow them with "
                           "model.whitening",
                           option, kino_width(x), cfg->embedding);
    return spare ? kino_join_columns(x, kino_full(graph, kino_with_width(kino_shape_of(x), spare), 0)) : x;
}

kino_tensor *kino_vrag_head(const kino_vrag_config *cfg, kino_tensor *p)
{
    kino_tensor *hidden = kino_elu(kino_linear(p, "embedding_net.0", .out = cfg->embedding));
    if (!cfg->shortcut)
        return kino_linear(hidden, "embedding_net.2", .out = cfg->embedding);
    /* v = [pooled x, 0] + W2 hidden + b2 */
    kino_tensor *correction = kino_linear(hidden, "embedding_net.2", .out = cfg->embedding,
                                          .xavier_gain = FIRST_CORRECTION, .bias_init = &(kino_init){0});
    kino_tensor *pooled_x = kino_columns(p, 0, kino_width(p) - (cfg->layers + 1) * cfg->hidden);
    return kino_add(widened(cfg, pooled_x, "model.shortcut"), correction);
}

kino_tensor *kino_vrag_embeddings(const kino_vrag_config *cfg, const kino_vrag_nodes *nodes)
{
    kino_tensor *beta = kino_item_softmax(kino_vrag_logits(cfg, nodes, kino_vrag_means(cfg, nodes)));
    return kino_vrag_head(cfg, kino_vrag_pool(cfg, nodes, beta));
}

kino_tensor *kino_vrag(const kino_vrag_config *cfg, kino_tensor *x, int regions)
{
    const kino_vrag_nodes nodes = kino_vrag_graph(cfg, x, regions);
    return kino_vrag_embeddings(cfg, &nodes);
}

kino_tensor *kino_vrag_mean_input(const kino_vrag_nodes *nodes) { return kino_mean_to(nodes->x, per_clip(nodes->x)); }

kino_tensor *kino_vrag_blend(const kino_vrag_config *cfg, kino_tensor *embeddings, kino_tensor *mean_input,
                             double share)
{
    kino_tensor *input = widened(cfg, mean_input, "eval.input_share");
    return kino_join_columns(kino_scale(kino_unit_rows(embeddings, SHORTEST), (float)sqrt(1 - share)),
                             kino_scale(kino_unit_rows(input, SHORTEST), (float)sqrt(share)));
}

kino_tensor *kino_vrag_loss(const kino_vrag_config *cfg, kino_tensor *x, int regions)
{
    const int triplets = kino_shape_of(x).items / 3;
    kino_tensor *v = kino_name(kino_vrag(cfg, x, regions), "embeddings");
    return kino_add_term(NULL, "triplet", 1,
                         kino_triplet_loss(kino_items(v, 0, triplets), kino_items(v, triplets, triplets),
                                           kino_items(v, 2 * triplets, triplets), (float)cfg->margin));
}
