/* ActionFormer's network: an embedding, a pyramid of blocks, and two heads that all levels share.
 *
 * The authors pad every video to one length. Their convolutions zero the padding, but their norms fill it again, and
 * the next convolution reads its first row. So unless model.mask_padding is set, that one row follows each video here:
 * `cut` drops it, and `pad` appends it as zeros. With the option both do nothing. */
#include "models/actionformer/actionformer.h"
#include "models/inputs.h"

#include <math.h>

/* The rows of a tensor's items without that row, and with it. */
typedef struct {
    kino_shape points, padded;
} layout;

typedef struct {
    kino_tensor *x; /* with the padded rows */
    layout at;
} sequence;

static kino_tensor *cut(kino_tensor *x, layout at) { return kino_fit_rows(x, at.points, KINO_FROM_START); }
static kino_tensor *pad(kino_tensor *x, layout at) { return kino_fit_rows(x, at.padded, KINO_FROM_START); }
static kino_tensor *column(kino_graph *graph, kino_shape shape)
{
    return kino_full(graph, kino_with_width(shape, 1), 0);
}

#define NAME(x, ...) kino_format(kino_graph_arena(kino_graph_of(x)), __VA_ARGS__)

static const kino_init ZERO = {0};
#define conv(x, name, ...) kino_conv(x, kino_subname(x, name, "conv"), .size = 3, __VA_ARGS__)

static kino_tensor *linear(kino_tensor *x, const char *name, int out)
{
    return kino_conv(x, name, .out = out, .size = 1, .bias_init = &ZERO);
}

static kino_tensor *norm(kino_tensor *x, const char *name) { return kino_layer_norm(x, name, .channels_first = true); }

/* Twice conv, norm and ReLU, as the embedding and both heads begin. */
static kino_tensor *tower(const kino_actionformer *cfg, sequence in, const char *convs, const char *norms)
{
    kino_tensor *x = in.x;
    for (int i = 0; i < KINO_HEAD_LAYERS; i++) {
        x = conv(x, NAME(x, "%s.%d", convs, i), .out = cfg->width, .no_bias = cfg->norms, .bias_init = &ZERO);
        x = pad(cut(x, in.at), in.at);
        x = kino_relu(cfg->norms ? norm(x, NAME(x, "%s.%d", norms, i)) : x);
    }
    return x;
}

/* Each video's padded length, as [videos, 1]. */
static kino_tensor *padded_steps(const kino_model_context *model, kino_graph *graph, kino_shape videos)
{
    return kino_model_input(model, graph, "padded_steps", kino_with_length(videos, 1, 1));
}

static layout layout_of_level(const kino_model_context *model, kino_graph *graph, kino_shape points, int level)
{
    const kino_actionformer *cfg = model->self;
    if (cfg->mask_padding)
        return (layout){points, points};
    kino_tensor *lengths = kino_item_lengths(graph, points);
    kino_tensor *room = kino_scale(padded_steps(model, graph, points), ldexpf(1, -level));
    kino_tensor *padded = kino_add(lengths, kino_greater(room, lengths));
    return (layout){points, kino_with_lengths(padded, (int)points.rows + points.items, points.longest + 1, 1)};
}

/* The table has model.length rows, and is stretched over a longer video. */
static kino_tensor *positions(const kino_model_context *model, kino_graph *graph, kino_shape steps)
{
    const kino_actionformer *cfg = model->self;
    const kino_shape rows = steps.longest > cfg->length ? kino_with_length(steps, cfg->length, 1) : steps;
    kino_tensor *table = kino_sinusoids(kino_row_places(graph, rows), cfg->width);
    if (steps.longest > cfg->length) {
        const int longest = kino_padded_steps(cfg, steps.longest);
        const kino_shape stretched =
            kino_with_lengths(padded_steps(model, graph, steps), steps.items * longest, longest, cfg->width);
        table = kino_fit_rows(kino_resize_time(table, stretched, KINO_LINEAR), steps, KINO_FROM_START);
    }
    return kino_scale(table, 1 / sqrtf((float)cfg->width));
}

static sequence embed(const kino_model_context *model, kino_tensor *features)
{
    const kino_actionformer *cfg = model->self;
    kino_graph *graph = kino_graph_of(features);
    kino_tensor *x = kino_channel_dropout(features, cfg->input_dropout);
    const layout at = layout_of_level(model, graph, kino_shape_of(x), 0);
    x = tower(cfg, (sequence){x, at}, "backbone.embd", "backbone.embd_norm");
    return (sequence){cfg->positions ? kino_add(x, pad(positions(model, graph, at.points), at)) : x, at};
}

/* What a block is called, and how it reads its input. */
typedef struct {
    const char *name;
    int stride, window;
} block;

/* q, k and v are each Linear(norm(depthwise conv(x))), on the rows of `points`. */
static kino_tensor *attention(const kino_actionformer *cfg, kino_tensor *x, kino_shape points, block self)
{
    static const char *const roles[] = {"query", "key", "value"};
    kino_tensor *qkv[KINO_COUNT(roles)];
    for (size_t i = 0; i < KINO_COUNT(roles); i++) {
        const char *role = NAME(x, "%s.attn.%s", self.name, roles[i]);
        kino_tensor *y = conv(x, NAME(x, "%s_conv", role), .out = cfg->width, .groups = cfg->width,
                              .stride = self.stride, .no_bias = true);
        qkv[i] = linear(norm(kino_fit_rows(y, points, KINO_FROM_START), NAME(x, "%s_norm", role)), role, cfg->width);
    }
    const kino_pairing pairs = {cfg->heads, .block = self.window > 0, .reach = self.window / 2};
    return linear(kino_attention(qkv[0], qkv[1], qkv[2], .pairs = pairs), NAME(x, "%s.attn.proj", self.name),
                  cfg->width);
}

/* x + DropPath(gain branch), with a learned gain for each channel. */
static kino_tensor *add_branch(const kino_actionformer *cfg, kino_tensor *x, kino_drop_path path, kino_tensor *branch,
                               const char *name)
{
    kino_tensor *gain = kino_parameter(kino_graph_of(x), kino_subname(x, name, "scale"), .dims = {1, cfg->width, 1},
                                       .width = cfg->width, .init = {.center = cfg->first_gain});
    return kino_add(x, kino_leave_branch(path, kino_multiply(branch, gain), kino_shape_of(x)));
}

static kino_tensor *transformer_block(const kino_actionformer *cfg, sequence in, layout out, block self)
{
    /* x = skip(x) + attention(norm(x)), where the skip pools if the block has a stride */
    kino_tensor *x = cut(self.stride > 1 ? kino_max_pool(in.x, .size = 3, .stride = 2, .padding = 1) : in.x, out);
    kino_drop_path path = kino_draw_drop_path(x, cfg->drop_path);
    const kino_shape points =
        kino_strided(kino_enter_branch(path, column(kino_graph_of(x), in.at.points)), self.stride);
    kino_tensor *h = norm(kino_enter_branch(path, in.x), kino_subname(x, self.name, "ln1"));
    x = add_branch(cfg, x, path, attention(cfg, h, points, self), kino_subname(x, self.name, "drop_path_attn"));

    /* x = x + W2 GELU(W1 norm(x)) */
    path = kino_draw_drop_path(x, cfg->drop_path);
    h = norm(kino_enter_branch(path, x), kino_subname(x, self.name, "ln2"));
    h = kino_gelu(linear(h, kino_subname(x, self.name, "mlp.0"), 4 * cfg->width));
    h = linear(h, kino_subname(x, self.name, "mlp.3"), cfg->width);
    return add_branch(cfg, x, path, h, kino_subname(x, self.name, "drop_path_mlp"));
}

/* The ablation's block: ReLU(skip(x) + conv(ReLU(conv(x)))), where the skip has one tap if the block has a stride. */
static kino_tensor *conv_block(const kino_actionformer *cfg, sequence in, layout out, block self)
{
    kino_tensor *x = in.x;
    kino_tensor *h =
        conv(x, kino_subname(x, self.name, "conv1"), .out = 2 * cfg->width, .stride = self.stride, .bias_init = &ZERO);
    h = conv(kino_relu(cut(h, out)), kino_subname(x, self.name, "conv2"), .out = cfg->width, .bias_init = &ZERO);
    if (self.stride > 1)
        x = kino_conv(x, kino_subname(x, self.name, "downsample.conv"), .out = cfg->width, .size = 1,
                      .stride = self.stride, .bias_init = &ZERO);
    return kino_relu(kino_add(cut(x, out), h));
}

static sequence apply_block(const kino_actionformer *cfg, sequence in, layout out, block self)
{
    kino_tensor *x = (cfg->blocks == KINO_CONV_BLOCKS ? conv_block : transformer_block)(cfg, in, out, self);
    return (sequence){pad(x, out), out};
}

static sequence stem(const kino_model_context *model, kino_tensor *features)
{
    const kino_actionformer *cfg = model->self;
    if (model->trunk.network) {
        const layout at = layout_of_level(model, kino_graph_of(features), kino_shape_of(features), 0);
        return (sequence){pad(kino_apply_module(model->trunk, features, cfg->width), at), at};
    }
    sequence z = embed(model, features);
    for (int i = 0; i < cfg->stem; i++)
        z = apply_block(cfg, z, z.at, (block){NAME(z.x, "backbone.stem.%d", i), 1, kino_level_window(cfg, 0)});
    return z;
}

kino_tensor *kino_actionformer_encode(const kino_model_context *model, kino_tensor *x)
{
    const sequence z = stem(model, x);
    return cut(z.x, z.at);
}

typedef struct {
    sequence all;        /* each level of each video as an item, so that a head runs once */
    kino_tensor *scales; /* [points, 1]: the learned factor on the distances of each point's level */
    kino_tensors levels; /* each has the rows of one level's points */
} pyramid;

static pyramid build_pyramid(const kino_model_context *model, kino_graph *graph)
{
    const kino_actionformer *cfg = model->self;
    kino_arena *arena = kino_graph_arena(graph);
    sequence z = stem(model, kino_batch_features(model, graph));

    kino_tensors features = {0}, scales = {0};
    for (int level = 0; level < kino_pyramid_levels(cfg); level++) {
        if (level > 0) {
            const layout halved = layout_of_level(model, graph, kino_strided(column(graph, z.at.points), 2), level);
            const block self = {NAME(z.x, "backbone.branch.%d", level - 1), 2, kino_level_window(cfg, level)};
            z = apply_block(cfg, z, halved, self);
        }
        KINO_PUSH(arena, &features, norm(z.x, NAME(z.x, "neck.fpn_norms.%d", level)));
        kino_tensor *scale =
            kino_parameter(graph, NAME(z.x, "reg_head.scale.%d.scale", level), .width = 1, .init = {.center = 1});
        KINO_PUSH(arena, &scales, kino_broadcast(scale, kino_with_width(z.at.points, 1)));
    }
    kino_tensor *x = kino_join_items(graph, features), *all_scales = kino_join_items(graph, scales);
    const layout at = {kino_shape_of(cfg->mask_padding ? x : all_scales), kino_shape_of(x)};
    return (pyramid){{x, at}, cut(all_scales, at), scales};
}

/* At first every class has the probability model.prior. */
static kino_tensor *class_head(const kino_model_context *model, sequence in)
{
    const kino_actionformer *cfg = model->self;
    const kino_init prior = {.center = (float)log(cfg->prior / (1 - cfg->prior))};
    kino_tensor *h = tower(cfg, in, "cls_head.head", "cls_head.norm");
    return cut(conv(h, "cls_head.cls_head", .out = model->classes, .bias_init = &prior), in.at);
}

static kino_tensor *regression_head(const kino_actionformer *cfg, sequence in)
{
    const kino_init first = {.center = (float)cfg->first_offset};
    kino_tensor *h = tower(cfg, in, "reg_head.head", "reg_head.norm");
    return cut(conv(h, "reg_head.offset_head", .out = 2, .bias_init = &first), in.at);
}

static kino_model_outputs outputs_of(const kino_model_context *model, const pyramid *z, kino_tensor *offsets)
{
    return (kino_model_outputs){
        {[KINO_LOGITS] = class_head(model, z->all), [KINO_DISTANCES] = kino_relu(kino_multiply(offsets, z->scales))}};
}

/* Each video as an item, with its levels in turn. */
static kino_tensor *by_video(kino_tensor *x, kino_tensors levels)
{
    kino_tensor *joined = NULL;
    for (size_t level = levels.count; level-- > 0;) {
        const kino_shape shape = kino_shape_of(levels.items[level]);
        kino_tensor *own = kino_items_like(x, (int)level * shape.items, shape);
        joined = joined ? kino_join_rows(own, joined) : own;
    }
    return joined;
}

kino_model_outputs kino_actionformer_forward(const kino_model_context *model, kino_graph *graph)
{
    const pyramid z = build_pyramid(model, graph);
    kino_model_outputs outputs = outputs_of(model, &z, regression_head(model->self, z.all));
    for (int i = KINO_LOGITS; model->batch.predicts && i <= KINO_DISTANCES; i++)
        outputs.at[i] = by_video(outputs.at[i], z.levels);
    return outputs;
}

/* The stretches of the pyramid around positive points, each as an item. labels.c chooses them. */
static sequence stretches_of(const kino_model_context *model, sequence all)
{
    const kino_actionformer *cfg = model->self;
    kino_graph *graph = kino_graph_of(all.x);
    kino_arena *arena = kino_graph_arena(graph);
    const kino_shape whole = all.at.padded;
    const int most = whole.items + (int)whole.rows / (KINO_HEAD_REACH + 1);
    kino_shape shapes[2];
    for (int padded = 0; padded <= 1; padded++) {
        const char *name = padded && !cfg->mask_padding ? "stretch_padded_offsets" : "stretch_offsets";
        shapes[padded] =
            kino_packed(graph, kino_input_name(model, name, arena), most, (int)whole.rows, whole.longest, 1);
        shapes[padded] = kino_counted(graph, kino_input_name(model, "stretches", arena), shapes[padded]);
    }
    kino_tensor *rows = kino_model_integer_input(model, graph, "stretch_rows", shapes[1]);
    return (sequence){kino_gather(all.x, rows), {shapes[0], shapes[1]}};
}

kino_model_outputs kino_actionformer_near_positives(const kino_model_context *model, kino_graph *graph)
{
    const pyramid z = build_pyramid(model, graph);
    kino_tensor *near = regression_head(model->self, stretches_of(model, z.all));
    kino_tensor *places = kino_model_integer_input(model, graph, "place_in_stretches", kino_shape_of(z.scales));
    return outputs_of(model, &z, kino_gather(near, places));
}

void kino_actionformer_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    kino_fill_usual_inputs(model, items, count, batch);
    float *padded = kino_model_floats(model, batch, "padded_steps");
    for (int i = 0; padded && i < count; i++)
        padded[i] = (float)kino_padded_steps(model->self, items[i].timeline.steps);
}
