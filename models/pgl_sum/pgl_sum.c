/* PGL-SUM's options and network, with the keys of the authors' checkpoints. Its head is that of any importance scorer.
 */
#include "models/pgl_sum/pgl_sum.h"

#include "base/progress.h"
#include "models/checkpoints.h"
#include "models/importance/importance.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define OPTION(field, ...) KINO_OPTION(kino_pgl_sum_config, field, __VA_ARGS__)
#define FIXED(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
static const kino_option options[] = {
    FIXED(heads, .preset = "8", .range = "[1, 256]", .help = "The attention over the whole video has so many heads."),
    FIXED(parts, .preset = "4", .range = "[0, 64]",
          .help = "A video is cut into so many parts, each with an attention of its own; 0 for none."),
    FIXED(fusion, .preset = "add", .choices = "add|mult|avg|max",
          .help = "How the results of the global and the local attention are joined."),
    FIXED(positions, .preset = "absolute", .choices = "absolute|relative|none",
          .help = "Which sines of the steps' places are added to the attention's scores."),
    FIXED(hidden, .preset = "0", .range = "[0, 65536]",
          .help = "The width of the regressor; 0 for that of the features."),
    OPTION(dropout, .preset = "0.5", .range = "[0, 1)", .help = "The share of units dropped in training."),
    OPTION(mse_weight, .preset = "1", .range = "(0, inf)",
           .help = "A factor on the videos' mean loss; the number of videos in an update gives the authors' sum."),
    {0},
};

enum { LOCAL_HEADS = 4 };

static const float GAIN = M_SQRT2;
static const kino_init BIAS = {.center = 0.1F};
#define linear(x, name, ...) kino_linear(x, name, .xavier_gain = GAIN, .bias_init = &BIAS, __VA_ARGS__)

/* Its bias starts as every other does. */
static kino_tensor *norm(kino_tensor *x, const char *name)
{
    kino_parameter(kino_graph_of(x), kino_subname(x, name, "bias"), .dims = {kino_width(x)}, .init = BIAS);
    return kino_layer_norm(x, name, .eps = 1e-6F);
}

/* [steps, longest]: for query i and key j of T steps, the sine (j even) or the cosine (j odd) of
 *     absolute: i / 10000^(2 floor(j / 2) / d)        relative: (j - i + T - 1) / 10000^((i + j) / 2T)
 * Keys come in pairs, so the last of an odd T gets 0. */
static kino_tensor *position_scores(const kino_pgl_sum_config *cfg, kino_tensor *x)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_of(x);
    const kino_shape steps = kino_shape_of(x), keys = kino_matrix(1, steps.longest);
    float *places = KINO_NEW(&scratch, float, keys.width), *is_odd = KINO_NEW(&scratch, float, keys.width);
    float *periods = KINO_NEW(&scratch, float, keys.width);
    for (int key = 0; key < keys.width; key++) {
        places[key] = (float)key;
        is_odd[key] = (float)(key % 2);
        periods[key] = (float)fmin(pow(10000, (double)(key - key % 2) / kino_width(x)), 1e30);
    }
    kino_tensor *i = kino_row_places(graph, steps), *j = kino_constant(graph, keys, places);
    kino_tensor *odd = kino_constant(graph, keys, is_odd), *length = kino_item_lengths(graph, steps);

    kino_tensor *angle = kino_divide(i, kino_constant(graph, keys, periods));
    if (cfg->positions == KINO_RELATIVE_POSITIONS) {
        kino_tensor *exponent = kino_scale(kino_divide(kino_add(i, j), length), -logf(10000) / 2);
        angle = kino_multiply(kino_add(kino_subtract(j, i), kino_plus(length, -1)), kino_exp(exponent));
    }
    kino_tensor *is_paired = kino_greater(kino_plus(length, -1), kino_subtract(j, odd));
    return kino_multiply(kino_where(odd, kino_cos(angle), kino_sin(angle)), is_paired);
}

/* The same columns for each head. */
static kino_tensor *for_each_head(kino_tensor *scores, int heads)
{
    const int span = kino_width(scores);
    int copies = 1;
    for (; copies < heads; copies *= 2)
        scores = kino_join_columns(scores, scores);
    return copies == heads ? scores : kino_columns(scores, 0, heads * span);
}

/* Each head has a matrix of its own, `name`.N.weight. They are stacked, so that one product serves all. */
static kino_tensor *project(kino_tensor *x, const char *name, int heads, int head_width)
{
    kino_graph *graph = kino_graph_of(x);
    kino_arena *arena = kino_graph_arena(graph);
    kino_tensors matrices = {0};
    for (int head = 0; head < heads; head++)
        KINO_PUSH(arena, &matrices,
                  kino_parameter(graph, kino_format(arena, "%s.%d.weight", name, head),
                                 .dims = {head_width, kino_width(x)},
                                 .init = kino_xavier(kino_width(x), head_width, GAIN)));
    return kino_matmul(x, kino_join_items(graph, matrices), .transpose_b = true);
}

/* W sum_j softmax_j(q_i . k_j + position_ij) v_j, with no scale. The heads share `width` evenly. */
static kino_tensor *attention(const kino_pgl_sum_config *cfg, kino_tensor *x, const char *name, int width, int heads)
{
    const int head_width = KINO_MAX(width / heads, 1);
    kino_tensor *q = project(x, kino_subname(x, name, "Wq"), heads, head_width);
    kino_tensor *k = project(x, kino_subname(x, name, "Wk"), heads, head_width);
    kino_tensor *v = project(x, kino_subname(x, name, "Wv"), heads, head_width);
    kino_tensor *bias = cfg->positions == KINO_NO_POSITIONS ? NULL : for_each_head(position_scores(cfg, x), heads);
    kino_tensor *mixed =
        kino_attention(q, k, v, .pairs.heads = heads, .scale = 1, .bias = bias, .dropout = cfg->dropout);
    return linear(mixed, kino_subname(x, name, "out"), .out = kino_width(x), .no_bias = true);
}

/* Part m of a video of T steps has the ceil(T / parts) steps from m times as many on, or what is left of them. */
static kino_tensor *local_attention(const kino_pgl_sum_config *cfg, kino_tensor *x)
{
    kino_graph *graph = kino_graph_of(x);
    const kino_shape videos = kino_shape_of(x);
    const int longest = (videos.longest + cfg->parts - 1) / cfg->parts;
    kino_tensor *length = kino_item_lengths(graph, videos), *step = kino_row_places(graph, videos);
    kino_tensor *size = kino_floor(kino_scale(kino_plus(length, (float)cfg->parts - 0.5F), 1 / (float)cfg->parts));
    kino_tensor *whole = NULL;
    for (int m = 0; m < cfg->parts; m++) {
        kino_tensor *start = kino_scale(size, (float)m);
        kino_tensor *steps = kino_minimum(kino_relu(kino_subtract(length, start)), size);
        const kino_shape parts = kino_with_lengths(steps, videos.items * longest, longest, videos.width);
        kino_tensor *part = kino_rows_at(x, kino_add(kino_row_places(graph, parts), start));

        const char *name = kino_format(kino_graph_arena(graph), "attention.local_attention.%d", m);
        part = attention(cfg, part, name, videos.width / cfg->parts, LOCAL_HEADS);
        kino_tensor *in_place = kino_rows_at(part, kino_subtract(step, start));
        whole = whole ? kino_add(whole, in_place) : in_place;
    }
    return whole;
}

static kino_tensor *context(const kino_pgl_sum_config *cfg, kino_tensor *x)
{
    kino_tensor *global = attention(cfg, x, "attention.attention", kino_width(x), cfg->heads);
    if (!cfg->parts)
        return global;
    global = kino_unit_rows(global, 1e-12F);
    kino_tensor *local = kino_unit_rows(local_attention(cfg, x), 1e-12F);
    if (cfg->fusion == KINO_FUSE_MULT)
        return kino_multiply(global, local);
    if (cfg->fusion == KINO_FUSE_MAX)
        return kino_maximum(global, local);
    return kino_scale(kino_add(global, local), cfg->fusion == KINO_FUSE_AVG ? 0.5F : 1);
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    const kino_pgl_sum_config *cfg = model->self;
    kino_tensor *x = kino_batch_features(model, graph);
    /* h_t = norm(dropout(x_t + c_t)) */
    kino_tensor *h = norm(kino_dropout(kino_add(x, context(cfg, x)), cfg->dropout), "norm_y");
    /* y_t = sigmoid(w . norm(dropout(relu(A h_t + a))) + b) */
    h = kino_relu(linear(h, "linear_1", .out = cfg->hidden ? cfg->hidden : kino_width(x)));
    h = norm(kino_dropout(h, cfg->dropout), "norm_linear");
    return (kino_model_outputs){{kino_sigmoid(linear(h, "linear_2", .out = 1))}};
}

static kino_tensor *loss(const kino_model_context *model, kino_model_outputs outputs)
{
    const kino_pgl_sum_config *cfg = model->self;
    return kino_scale(kino_importance_loss(model, outputs), (float)cfg->mse_weight);
}

static bool open_model(kino_model_context *model, kino_error *err __attribute__((unused)))
{
    model->title = "PGL-SUM";
    return true;
}

/* The authors' files lie in folders called split0 to split4. Any other fold would test on training videos. */
static void imply_fold(kino_incoming *in)
{
    const char *slash = strrchr(in->path, '/');
    const size_t length = strlen("split0");
    if (!slash || (size_t)(slash - in->path) < length || strncmp(slash - length, "split", length - 1) != 0 ||
        !isdigit((unsigned char)slash[-1]))
        return;
    kino_imply(in, "data.splits=released");
    kino_imply(in, "data.fold=%c", slash[-1]);
    kino_note("the weights are of PGL-SUM's own folds, so splits/ under data.root must hold its files");
}

static bool study(const kino_model_context *model __attribute__((unused)), kino_incoming *in,
                  kino_error *err __attribute__((unused)))
{
    const int width = kino_stored_size(in, "linear_1.weight", 1), hidden = kino_stored_size(in, "linear_1.weight", 0);
    kino_imply_size(in, "data.width", width);
    kino_imply(in, "model.hidden=%d", hidden == width ? 0 : hidden);
    kino_imply_size(in, "model.heads", kino_stored_layers(in, "attention.attention.Wq.", 0, ".weight"));
    kino_imply(in, "model.parts=%d", kino_stored_layers(in, "attention.local_attention.", 0, ".out.weight"));
    imply_fold(in);
    return true;
}

static void prepare(const kino_model_context *model, kino_outgoing *out)
{
    const kino_pgl_sum_config *cfg = model->self;
    if (cfg->hidden != model->width)
        KINO_PUSH(out->arena, &out->assumed, "model.hidden=0");
}

const kino_model kino_pgl_sum_model = {
    .name = "pgl-sum",
    .summary = "global and local attention with positions, and a regressor (Apostolidis et al., 2021)",
    .task = "summarization",
    .size = sizeof(kino_pgl_sum_config),
    .sections = (const kino_section[]){{"model", options, 0}, {0}},
    .mixed_batch = true,
    .open = open_model,
    .forward = forward,
    .loss = loss,
    .targets = kino_unscaled_importance_targets,
    .decode = kino_decode_importance,
    .checkpoints = &(const kino_checkpoint_names){study, .prepare = prepare},
};
