/* VASNet's options and network. Its head is that of any importance scorer. */
#include "models/vasnet/vasnet.h"

#include "models/importance/importance.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_vasnet_config, field, .of_trunk = true, __VA_ARGS__)
#define FIXED(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
static const kino_option options[] = {
    FIXED(hidden, .preset = "1024", .range = "[2, 65536]", .help = "The width of the regressor."),
    FIXED(attention, .preset = "multiplicative", .choices = "multiplicative|additive",
          .help = "A pair's score is scale q . k (multiplicative), or m . tanh(q + k) (additive)."),
    FIXED(mixing, .preset = "columns", .choices = "columns|rows",
          .help = "Sum the attention's columns, as the released code does, or its rows, as the paper writes."),
    FIXED(scale, .preset = "0.06", .range = "(0, inf)", .help = "A factor on the logits of multiplicative attention."),
    OPTION(dropout, .preset = "0.5", .range = "[0, 1)", .help = "The share of units dropped in training."),
    OPTION(ignore_itself, .preset = "false", .help = "A step does not attend to itself."),
    OPTION(aperture, .preset = "0", .range = "[0, inf)", .help = "Attend only to steps nearer than this; 0 for all."),
    {0},
};

static const float GAIN = M_SQRT2;
static const kino_init BIAS = {.center = 0.1F};
#define linear(x, name, ...) kino_linear(x, name, .xavier_gain = GAIN, .bias_init = &BIAS, __VA_ARGS__)

/* c_j = sum_i p_ij v_i, or by rows c_i = sum_j p_ij v_j, where p_ij = softmax_j(e_ij) */
static kino_tensor *attend(const kino_vasnet_config *cfg, kino_tensor *q, kino_tensor *k, kino_tensor *v)
{
    const int d = kino_width(q);
    kino_attention_args how = {.dropout = cfg->dropout, .by_columns = cfg->mixing == KINO_VASNET_COLUMNS};
    kino_tensor *e;
    if (cfg->attention == KINO_VASNET_ADDITIVE) { /* e_ij = m . tanh(q_i + k_j) */
        kino_tensor *m =
            kino_parameter(kino_graph_of(q), "att.M.weight", .dims = {1, d}, .init = kino_xavier(d, 1, GAIN));
        e = kino_additive_scores(q, k, m);
    } else { /* e_ij = s q_i . k_j */
        e = kino_pair_scores(q, k, how.pairs);
        how.scale = cfg->scale;
    }
    return kino_attend(kino_keep_distances(e, cfg->ignore_itself, cfg->aperture), v, how);
}

/* W c_t, with q = Q x, k = K x and v = V x */
static kino_tensor *context(const kino_vasnet_config *cfg, kino_tensor *x)
{
    const int d = kino_width(x);
    kino_tensor *q = linear(x, "att.Q", .out = d, .no_bias = true);
    kino_tensor *k = linear(x, "att.K", .out = d, .no_bias = true);
    kino_tensor *v = linear(x, "att.V", .out = d, .no_bias = true);
    return linear(attend(cfg, q, k, v), "att.output_linear", .out = d, .no_bias = true);
}

static kino_tensor *matrix(kino_tensor *x, const char *name)
{
    const int d = kino_width(x);
    return kino_parameter(kino_graph_of(x), name, .dims = {d, d}, .init = kino_xavier(d, d, GAIN));
}

/* The same from two products for each step in place of four: q_i . k_j = (K' Q x_i) . x_j, and W passes into v. */
static kino_tensor *folded_context(const kino_vasnet_config *cfg, kino_tensor *x)
{
    kino_tensor *q = matrix(x, "att.Q.weight"), *k = matrix(x, "att.K.weight"), *v = matrix(x, "att.V.weight");
    kino_tensor *qk = kino_matmul(q, k, .transpose_a = true);
    kino_tensor *wv = kino_matmul(matrix(x, "att.output_linear.weight"), v);
    return attend(cfg, kino_matmul(x, qk), x, kino_matmul(x, wv, .transpose_b = true));
}

/* Folding costs as much as about d steps. Only a batch of several videos is sure to fill a good part of its room. */
static bool folding_pays(const kino_vasnet_config *cfg, kino_shape batch)
{
    enum { FEWEST_VIDEOS = 4, ROOM_OVER_WIDTH = 6 };
    return cfg->attention != KINO_VASNET_ADDITIVE && batch.items >= FEWEST_VIDEOS &&
           batch.rows >= (long)ROOM_OVER_WIDTH * batch.width;
}

kino_tensor *kino_vasnet(const kino_vasnet_config *cfg, kino_tensor *x)
{
    /* h_t = norm(dropout(W c_t + x_t)) */
    kino_tensor *h = kino_add(folding_pays(cfg, kino_shape_of(x)) ? folded_context(cfg, x) : context(cfg, x), x);
    h = kino_std_norm(kino_dropout(h, cfg->dropout), "layer_norm_y");
    /* y_t = sigmoid(w . norm(dropout(relu(A h_t + a))) + b) */
    h = kino_relu(linear(h, "ka", .out = cfg->hidden));
    h = kino_std_norm(kino_dropout(h, cfg->dropout), "layer_norm_ka");
    return kino_sigmoid(linear(h, "kd", .out = 1));
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    const kino_vasnet_config *cfg = model->self;
    model->title = model->trunk.network ? model->trunk.name : "VASNet";
    if (cfg->ignore_itself && cfg->aperture == 1)
        return kino_fail(err, "model.aperture: 1 with model.ignore_itself leaves nothing to attend to");
    return true;
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    kino_tensor *x = kino_batch_features(model, graph);
    return (kino_model_outputs){
        {model->trunk.network ? kino_apply_module(model->trunk, x, 1) : kino_vasnet(model->self, x)}};
}

/* The authors' checkpoints hold two layers that nothing computes, and their code loads none without them. They never
 * learn, so no teacher has a copy. */
static kino_tensor *loss(const kino_model_context *model, kino_model_outputs outputs)
{
    const int hidden = ((const kino_vasnet_config *)model->self)->hidden;
    kino_graph *graph = kino_graph_of(outputs.at[0]);
    kino_set_scope(graph, "");
    if (!model->trunk.network)
        linear(linear(kino_full(graph, kino_matrix(1, hidden), 0), "kb", .out = hidden), "kc", .out = hidden);
    return kino_importance_loss(model, outputs);
}

const kino_model kino_vasnet_model = {
    .name = "vasnet",
    .summary = "self-attention and a regressor (Fajtl et al., 2018)",
    .task = "summarization",
    .size = sizeof(kino_vasnet_config),
    .sections = (const kino_section[]){{"model", options, 0}, {0}},
    .has_trunk = true,
    .mixed_batch = true,
    .open = open_model,
    .forward = forward,
    .loss = loss,
    .targets = kino_importance_targets,
    .decode = kino_decode_importance,
    .checkpoints = &kino_vasnet_checkpoints,
};
