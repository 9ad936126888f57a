#include "models/vasnet/vasnet.h"

#include "kino/layers.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_vasnet_config, field, __VA_ARGS__)
#define FIXED(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_vasnet_options[] = {
    FIXED(hidden, .preset = "1024", .range = "[2, 65536]", .help = "width of the regressor"),
    FIXED(attention, .preset = "multiplicative", .choices = "multiplicative|additive",
          .help = "scale q . k, or m . tanh(q + k)"),
    FIXED(mixing, .preset = "columns", .choices = "columns|rows",
          .help = "sum the attention's columns, as the released code does, or its rows, as the paper writes"),
    FIXED(scale, .preset = "0.06", .range = "(0, inf)", .help = "factor on multiplicative attention's logits"),
    OPTION(dropout, .preset = "0.5", .range = "[0, 1)", .help = "share of units dropped in training"),
    OPTION(ignore_itself, .preset = "false", .help = "a step does not attend to itself"),
    OPTION(aperture, .preset = "0", .range = "[0, inf)", .help = "attend only to steps nearer than this; 0 for all"),
    {0},
};

static const float GAIN = M_SQRT2;
static const kino_init BIAS = {.center = 0.1F};
#define linear(x, name, ...) kino_linear(x, name, .xavier_gain = GAIN, .bias_init = &BIAS, __VA_ARGS__)

kino_tensor *kino_vasnet_features(kino_graph *graph, int videos, int longest, int width)
{
    return kino_input(graph, "features", kino_packed(graph, "offsets", videos, videos * longest, longest, width));
}

/* c_j = sum_i p_ij v_i, or by rows c_i = sum_j p_ij v_j, where p_ij = softmax_j(e_ij) */
static kino_tensor *context(const kino_vasnet_config *cfg, kino_tensor *x)
{
    const int d = kino_width(x);
    kino_tensor *q = linear(x, "att.Q", .out = d, .no_bias = true);
    kino_tensor *k = linear(x, "att.K", .out = d, .no_bias = true);
    kino_tensor *v = linear(x, "att.V", .out = d, .no_bias = true);

    kino_attention_args how = {.dropout = cfg->dropout, .by_columns = cfg->mixing == KINO_VASNET_COLUMNS};
    kino_tensor *e;
    if (cfg->attention == KINO_VASNET_ADDITIVE) { /* e_ij = m . tanh(q_i + k_j) */
        kino_tensor *m =
            kino_parameter(kino_graph_of(x), "att.M.weight", .dims = {1, d}, .init = kino_xavier(d, 1, GAIN));
        e = kino_additive_scores(q, k, m);
    } else { /* e_ij = s q_i . k_j */
        e = kino_pair_scores(q, k, how.pairs);
        how.scale = cfg->scale;
    }
    return kino_attend(kino_keep_distances(e, cfg->ignore_itself, cfg->aperture), v, how);
}

kino_tensor *kino_vasnet(const kino_vasnet_config *cfg, kino_tensor *x)
{
    /* h_t = norm(dropout(W c_t + x_t)) */
    kino_tensor *h = kino_add(linear(context(cfg, x), "att.output_linear", .out = kino_width(x), .no_bias = true), x);
    h = kino_std_norm(kino_dropout(h, cfg->dropout), "layer_norm_y");
    /* y_t = sigmoid(w . norm(dropout(relu(A h_t + a))) + b) */
    h = kino_relu(linear(h, "ka", .out = cfg->hidden));
    h = kino_std_norm(kino_dropout(h, cfg->dropout), "layer_norm_ka");
    return kino_sigmoid(linear(h, "kd", .out = 1));
}

/* The authors' checkpoints hold two layers that nothing computes, and their code loads none without them. */
static void declare_idle_layers(const kino_vasnet_config *cfg, kino_graph *graph)
{
    kino_tensor *h = kino_full(graph, kino_matrix(1, cfg->hidden), 0);
    linear(linear(h, "kb", .out = cfg->hidden), "kc", .out = cfg->hidden);
}

/* The student's dropout is the noise that it must learn to see through, so the teacher has none. */
static kino_tensor *teacher_scores(kino_module scorer, kino_tensor *x)
{
    kino_graph *graph = kino_graph_of(x);
    const kino_mode mode = kino_set_mode(graph, KINO_INFERENCE);
    kino_set_scope(graph, KINO_TEACHER);
    kino_tensor *scores = kino_detach(kino_apply_module(scorer, x, 1));
    kino_set_scope(graph, "");
    kino_set_mode(graph, mode);
    return scores;
}

kino_tensor *kino_importance_loss(kino_module scorer, const kino_mean_teacher_config *semi, kino_tensor *x)
{
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *scores = kino_name(kino_apply_module(scorer, x, 1), "scores");
    kino_tensor *errors = kino_item_mse(scores, kino_input(graph, "target", kino_per_row(x)));
    kino_tensor *loss =
        kino_add_term(NULL, "mse", 1, kino_mean_where(errors, kino_input(graph, "labelled", kino_per_item(x))));
    if (!semi->mean_teacher)
        return loss;
    return kino_add_consistency(semi, loss, kino_mean(kino_item_mse(scores, teacher_scores(scorer, x))));
}

static kino_tensor *vasnet(const void *cfg, kino_tensor *x) { return kino_vasnet(cfg, x); }

kino_tensor *kino_vasnet_loss(const kino_vasnet_config *cfg, const kino_mean_teacher_config *semi, kino_tensor *x)
{
    declare_idle_layers(cfg, kino_graph_of(x));
    return kino_importance_loss((kino_module){"VASNet", vasnet, cfg}, semi, x);
}
