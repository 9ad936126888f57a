/* Every kernel of device=cuda against the CPU's, with its gradients, in each precision. The sizes are large enough for
 * several tiles, and odd enough for their edges. */
#include "support/cuda.h"
#include "support/graphs.h"

#include "autograd/plan.h"
#include "kino/layers.h"
#include "layers/boundary_matching.h"
#include "support/updates.h"
#include "tensor/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 4, LONGEST = 75, ROOM = ITEMS * LONGEST, CLIP = 20 };

/* The first batch fills all the room with NaNs, which no later one may see. The third repeats the second, as a graph.
 */
static const struct {
    int count, offsets[ITEMS + 1];
} batches[] = {
    {4, {0, 75, 150, 225, 300}}, {3, {0, 70, 70, 141, -1}}, {3, {0, 70, 70, 141, -1}}, {2, {0, 75, 129, -1, -1}}};

static kino_tensors sources; /* whose gradients are compared, beside the parameters' */

static kino_tensor *source(kino_graph *g, kino_shape shape)
{
    const char *name = kino_format(arena, "x%zu", sources.count);
    kino_tensor *x =
        kino_add(kino_input(g, name, shape), kino_parameter(g, name, .dims = {shape.width}, .init.bound = 0.1F));
    KINO_PUSH(arena, &sources, x);
    return x;
}

static kino_shape counted(kino_graph *g, kino_shape shape) { return kino_counted(g, "count", shape); }
static kino_tensor *packed(kino_graph *g, int width)
{
    return source(g, counted(g, kino_packed(g, "offsets", ITEMS, ROOM, LONGEST, width)));
}
static kino_tensor *clips(kino_graph *g, int width)
{
    return source(g, counted(g, kino_sequences(ITEMS, CLIP, width)));
}
static kino_tensor *fixed(kino_graph *g, int rows, int width) { return source(g, kino_matrix(rows, width)); }
static kino_tensor *map(kino_graph *g, const kino_grid *grid, int width)
{
    return source(g, kino_with_grid(counted(g, kino_matrix(ITEMS, 1)), grid, width));
}
static kino_tensor *image(kino_graph *g, int width) { return map(g, kino_grid_whole(arena, 9, 11), width); }
static kino_shape per_item(const kino_tensor *x) { return kino_with_width(kino_per_item(x), kino_width(x)); }

static kino_tensor *formulas(kino_graph *g)
{
    kino_tensor *a = packed(g, 37), *b = kino_plus(kino_exp(packed(g, 37)), 1);
    a = kino_add(kino_divide(kino_gelu(a), kino_sqrt(b)), kino_multiply(kino_elu(a), kino_log(b)));
    return kino_maximum(kino_tanh(a), kino_subtract(kino_sigmoid(a), kino_quick_gelu(kino_relu(a))));
}

static kino_tensor *broadcasts(kino_graph *g, int width)
{
    kino_tensor *x = packed(g, width);
    x = kino_add(kino_multiply(x, source(g, kino_per_row(x))), source(g, per_item(x)));
    return kino_multiply(kino_multiply(x, source(g, kino_per_item(x))), fixed(g, 1, 1));
}

static kino_tensor *long_folds(kino_graph *g)
{
    kino_tensor *x = fixed(g, 1100, 9);
    return kino_multiply(kino_max_to(x, kino_matrix(1, 9)), kino_sum_of_squares(x));
}

static kino_tensor *item_folds(kino_graph *g)
{
    kino_tensor *x = clips(g, 300);
    return kino_add(kino_max_to(x, per_item(x)), kino_mean_to(kino_square(x), kino_per_item(x)));
}

static kino_tensor *norms(kino_graph *g, int width)
{
    return kino_softmax(kino_layer_norm(kino_dropout(kino_std_norm(clips(g, width), "a"), 0.3F), "b"), .parts = 2);
}

static kino_tensor *moves(kino_graph *g, int width)
{
    kino_tensor *joined = kino_join_rows(packed(g, width), clips(g, width));
    kino_tensor *chosen = kino_select(kino_above(source(g, kino_per_item(joined)), -0.2F));
    kino_tensor *taken = kino_linear(kino_take(joined, chosen), "layer", .out = 2 * width);
    kino_tensor *back = kino_put(kino_columns(taken, 4, width), chosen, kino_shape_of(joined));
    return kino_fit_rows(kino_join_columns(back, joined), kino_with_length(kino_shape_of(back), 30, 1), KINO_FROM_END);
}

static kino_tensor *neighbours(kino_graph *g)
{
    kino_tensor *x = clips(g, 33);
    return kino_gather(x, kino_nearest_rows(x, 3));
}

static kino_tensor *residual(kino_graph *g, int width)
{
    kino_tensor *x = packed(g, width), *h = kino_relu(kino_linear(x, "first", .out = 136));
    return kino_relu(kino_add(kino_linear(h, "second", .out = width), x));
}

/* The middle layer's gradient is large enough for the library, and sums over what the product kernel has written. */
static kino_tensor *wide_layers(kino_graph *g)
{
    kino_tensor *h = kino_relu(kino_linear(packed(g, 8), "first", .out = 264));
    return kino_linear(kino_relu(kino_linear(h, "second", .out = 512)), "third", .out = 8);
}

static kino_tensor *shared_weights(kino_graph *g)
{
    return kino_linear(kino_linear(kino_linear(fixed(g, 600, 20), "a", .out = 3), "b", .out = 20), "a", .out = 3);
}

static kino_tensor *attention(kino_graph *g, int width, kino_attention_args args)
{
    kino_tensor *x = packed(g, width), *q = kino_linear(x, "q", .out = width),
                *k = kino_linear(x, "k", .out = width, .no_bias = true);
    return kino_attention_with(q, k, kino_linear(x, "v", .out = width), args);
}

static kino_tensor *across(kino_graph *g)
{
    kino_tensor *queries = clips(g, 10), *keys = packed(g, 10);
    return kino_attention(queries, keys, keys, .pairs.heads = 2);
}

static kino_tensor *additive(kino_graph *g)
{
    kino_tensor *q = clips(g, 13), *k = clips(g, 13);
    return kino_additive_scores(q, k, fixed(g, 1, 13));
}

static kino_tensor *two_convolutions(kino_tensor *x, kino_conv_args args)
{
    return kino_conv_with(kino_relu(kino_conv_with(x, "first", args)), "second", args);
}

/* The first and its gradient are unfolded, and so is the second's transpose. */
static kino_tensor *wide_convolutions(kino_tensor *x, kino_tensor *between(kino_tensor *), int stride)
{
    x = between(kino_conv(x, "first", .out = 1024, .size = 3));
    return kino_conv(x, "second", .out = 3, .size = 3, .stride = stride);
}

static kino_tensor *deep_scores(kino_graph *g)
{
    kino_tensor *queries = source(g, kino_sequences(1, 70, 1030)), *keys = source(g, kino_sequences(1, 9, 1030));
    return kino_pair_scores(queries, keys, (kino_pairing){0});
}

static kino_tensor *sampled(kino_graph *g, int width)
{
    kino_tensor *y = kino_boundary_matching(clips(g, 8), "layer", .out = width, .durations = 12, .bins = 8,
                                            .samples_per_bin = 2, .convolutions = 1);
    return kino_mirror_map(kino_conv(kino_relu(y), "after", .out = 8));
}

static kino_tensor *resized(kino_graph *g)
{
    kino_tensor *x = packed(g, 6);
    return kino_resize_time(kino_resize_time(x, kino_strided(x, 3), KINO_LINEAR), kino_shape_of(x), KINO_NEAREST_STEP);
}

/* Both have three rows after the stride, but other windows. */
static kino_tensor *strided_alike(kino_graph *g)
{
    kino_tensor *a = source(g, kino_sequences(2, 5, 4)), *b = source(g, kino_sequences(2, 6, 4));
    return kino_add(kino_conv(a, "layer", .out = 4, .size = 3, .stride = 2),
                    kino_conv(b, "layer", .out = 4, .size = 3, .stride = 2));
}

/* cuBLASLt takes the linear layers, and is told how many rows a strided level can have. */
static kino_tensor *shared_head(kino_graph *g)
{
    kino_tensor *levels[3] = {packed(g, 16)};
    for (int i = 1; i < 3; i++)
        levels[i] =
            kino_linear(kino_mean_pool(levels[i - 1], .size = 3, .stride = 2, .padding = 1), "layer", .out = 16);
    kino_tensor *y = kino_conv(kino_join_items(g, (kino_tensors){levels, 3, 3}), "head", .out = 16, .size = 3);
    return kino_add(kino_items_like(y, ITEMS, kino_shape_of(levels[1])), kino_sum_to(y, kino_matrix(1, 16)));
}

static void double_it(void *context __attribute__((unused)), const kino_host_input *in, void *out)
{
    for (int i = 0; i < in->rows * in->width; i++)
        ((float *)out)[i] = 2 * ((const float *)in->values)[i];
}

static kino_tensor *through_host(kino_graph *g)
{
    kino_tensor *x = kino_linear(packed(g, 16), "layer", .out = 16);
    return kino_multiply(x, kino_on_host(kino_shape_of(x), .compute = double_it, .inputs = {kino_exp(x)}));
}

typedef kino_tensor *recorder(kino_graph *);

static kino_plan *compile(kino_graph *graph, recorder *record)
{
    sources = (kino_tensors){0};
    kino_tensor *y = kino_output(record(graph), "the result");
    const kino_tensors parameters =
        kino_backward(kino_sum(kino_multiply(y, kino_input(graph, "probe", kino_shape_of(y)))));
    for (size_t i = 0; i < sources.count; i++)
        if (kino_gradient(sources.items[i]))
            kino_output(kino_gradient(sources.items[i]), kino_format(arena, "the gradient of x%zu", i));
    for (size_t i = 0; i < parameters.count; i++)
        kino_output(kino_gradient(parameters.items[i]), kino_name_of(parameters.items[i]));
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    return plan;
}

static void fill(kino_batch *batch, const char *name, kino_shape shape, size_t number)
{
    float *to = kino_batch_floats(batch, name);
    const float *values = random_floats(name, shape.rows * shape.width);
    for (long i = 0; to && i < shape.rows * shape.width; i++)
        to[i] = number ? values[i] : NAN;
}

typedef KINO_LIST(result) results;

/* The outputs of each batch but the first, one batch after another. */
static results run_all(const kino_device *device, recorder *record, kino_strings *names)
{
    kino_graph *graph = kino_graph_new(arena, kino_weights_new(arena, device, 1), KINO_TRAINING);
    kino_plan *plan = compile(graph, record);
    const kino_tensors outputs = kino_outputs(graph);
    kino_batch *batch = kino_batch_new(graph, arena);
    results all = {0};
    for (size_t b = 0; b < KINO_COUNT(batches); b++) {
        if (kino_batch_integers(batch, "count"))
            *kino_batch_integers(batch, "count") = batches[b].count;
        if (kino_batch_integers(batch, "offsets"))
            memcpy(kino_batch_integers(batch, "offsets"), batches[b].offsets, sizeof batches[b].offsets);
        for (size_t i = 0; i < sources.count; i++)
            fill(batch, kino_format(arena, "x%zu", i), kino_shape_of(sources.items[i]), b);
        fill(batch, "probe", kino_shape_of(outputs.items[0]), b);
        kino_run(plan, batch, 7);
        for (size_t i = 0; b && i < outputs.count; i++) {
            result got = {.width = kino_width(outputs.items[i])};
            got.values = kino_read(plan, outputs.items[i], &got.rows);
            got.values = kino_copy(arena, got.values, (size_t)got.rows * got.width, sizeof(float));
            KINO_PUSH(arena, &all, got);
            KINO_PUSH(arena, names, kino_name_of(outputs.items[i]));
        }
    }
    return all;
}

/* The length of the difference, over that of what is right. */
static double error_of(result got, result right)
{
    double gap = 0, size = 0;
    assert_int_equal(got.rows, right.rows);
    for (int i = 0; i < right.rows * right.width; i++) {
        gap += pow((double)got.values[i] - right.values[i], 2);
        size += pow(right.values[i], 2);
    }
    return gap ? sqrt(gap / size) : 0;
}

/* Products round their factors to 11 bits in tf32, and to 8 in bf16. Where a ReLU follows, a share of its inputs about
 * as large changes sides, and the gradient's error is the root of that. */
typedef enum { EXACT, SMOOTH, CORNERED } sensitivity;
static const double LIMITS[][KINO_BF16 + 1] = {
    [EXACT] = {[KINO_FP32] = 1e-5},
    [SMOOTH] = {[KINO_FP32] = 1e-5, [KINO_TF32] = 4e-3, [KINO_BF16] = 3e-2},
    [CORNERED] = {[KINO_FP32] = 1e-5, [KINO_TF32] = 6e-2, [KINO_BF16] = 0.2},
};

static void check(recorder *record, sensitivity kind)
{
    kino_strings names = {0};
    const results right = run_all(kino_cpu(kino_widest_isa()), record, &names);
    const size_t outputs = right.count / (KINO_COUNT(batches) - 1);
    for (kino_precision precision = KINO_FP32; precision <= KINO_BF16 && LIMITS[kind][precision]; precision++) {
        const kino_device *gpu = open_gpu(precision);
        const results got = run_all(gpu, record, &names);
        for (size_t i = 0; i < right.count; i++) {
            const double error = error_of(got.items[i], right.items[i]);
            if (!(error <= LIMITS[kind][precision]))
                fail_at(__FILE__, __LINE__, "%s, result %zu: %s is off by %.2g", gpu->name, i, names.items[i], error);
            if (i < outputs && error_of(got.items[i], got.items[outputs + i]) != 0)
                fail_at(__FILE__, __LINE__, "%s: %s changes in a second run", gpu->name, names.items[i]);
        }
    }
}

#define OP_TEST(name, kind, ...)                                             \
    static kino_tensor *record_##name(kino_graph *g) { return __VA_ARGS__; } \
    TEST(name) { check(record_##name, kind); }

OP_TEST(maps, EXACT, formulas(g))
OP_TEST(broadcasts_by_fours, EXACT, broadcasts(g, 40))
OP_TEST(broadcasts_by_ones, EXACT, broadcasts(g, 3))
OP_TEST(folds_in_two_stages, EXACT, long_folds(g))
OP_TEST(folds_of_items, EXACT, item_folds(g))
OP_TEST(narrow_norms, EXACT, norms(g, 10))
OP_TEST(wide_norms, EXACT, norms(g, 1030))
OP_TEST(rows_wider_than_a_tile, EXACT, kino_exp(kino_layer_norm(fixed(g, 3, 13001), "norm")))
OP_TEST(moves_by_fours, SMOOTH, moves(g, 24))
OP_TEST(moves_by_ones, SMOOTH, moves(g, 5))
OP_TEST(moves_along_time, EXACT, kino_shift_time(kino_roll_time(kino_reverse_time(packed(g, 6)), -9), 2))
OP_TEST(nearest_rows, EXACT, neighbours(g))
OP_TEST(pooling, EXACT, kino_max_pool(image(g, 5), .size = 3, .stride = 2, .padding = 1))
OP_TEST(dense_aligned, CORNERED, residual(g, 72))
OP_TEST(dense_unaligned, CORNERED, residual(g, 67))
OP_TEST(dense_gradient_over_cleared_rows, CORNERED, wide_layers(g))
OP_TEST(dense_gradient_in_slices, SMOOTH, shared_weights(g))
OP_TEST(attention_in_heads, SMOOTH, attention(g, 48, (kino_attention_args){.pairs.heads = 2, .dropout = 0.2F}))
OP_TEST(attention_by_columns, SMOOTH, attention(g, 70, (kino_attention_args){.by_columns = true}))
OP_TEST(attention_in_a_band, SMOOTH, attention(g, 12, (kino_attention_args){.pairs = {2, .block = 3, .reach = 1}}))
OP_TEST(attention_across, SMOOTH, across(g))
OP_TEST(attention_additive, EXACT, additive(g))
OP_TEST(convolution_in_time, CORNERED,
        two_convolutions(packed(g, 10), (kino_conv_args){.out = 6, .size = 5, .groups = 2}))
OP_TEST(convolution_on_a_triangle, CORNERED,
        two_convolutions(map(g, kino_grid_triangle(arena, 12, 12, 16), 8), (kino_conv_args){.out = 16, .size = 3}))
OP_TEST(convolution_with_a_stride, CORNERED,
        two_convolutions(image(g, 3), (kino_conv_args){.out = 9, .size = 3, .stride = 2}))
OP_TEST(convolution_in_large_tiles, SMOOTH, kino_conv(packed(g, 72), "layer", .out = 136, .size = 3))
OP_TEST(convolution_unfolded_in_time, SMOOTH, wide_convolutions(packed(g, 6), kino_tanh, 1))
OP_TEST(convolution_unfolded_on_a_grid, CORNERED,
        wide_convolutions(map(g, kino_grid_whole(arena, 3, 4), 4), kino_relu, 2))
OP_TEST(convolution_with_split_sums, CORNERED, kino_relu(kino_conv(clips(g, 350), "layer", .out = 9, .size = 3)))
OP_TEST(scores_with_split_sums, SMOOTH, deep_scores(g))
OP_TEST(sampling_in_bands, CORNERED, sampled(g, 24))
OP_TEST(sampling_sparsely, CORNERED, sampled(g, 6))
OP_TEST(sines_and_prelu, EXACT, kino_prelu(kino_sinusoids(kino_scale(packed(g, 1), 90), 13), fixed(g, 1, 1)))
OP_TEST(mean_pooling, EXACT, kino_mean_pool(image(g, 5), .size = 3, .stride = 2, .round_up = true))
OP_TEST(pooling_in_time, EXACT,
        kino_mean_pool(kino_max_pool(packed(g, 7), .size = 3, .stride = 2, .padding = 1), .size = 2))
OP_TEST(group_norm, EXACT, kino_group_norm(packed(g, 12), "norm", 3))
OP_TEST(resizing, EXACT, resized(g))
OP_TEST(depthwise_by_fours, EXACT,
        two_convolutions(packed(g, 72), (kino_conv_args){.out = 72, .size = 3, .groups = 72, .stride = 2}))
OP_TEST(depthwise_by_ones, EXACT,
        two_convolutions(image(g, 7), (kino_conv_args){.out = 7, .size = 3, .groups = 7, .dilation = 2}))
OP_TEST(depthwise_gradient_in_two_stages, EXACT,
        kino_conv(source(g, kino_sequences(2, 350, 12)), "layer", .out = 12, .size = 3, .groups = 12))
OP_TEST(convolution_strided_in_time, CORNERED,
        two_convolutions(packed(g, 10), (kino_conv_args){.out = 9, .size = 3, .stride = 2, .dilation = 3}))
OP_TEST(windows_of_two_lengths, SMOOTH, strided_alike(g))
OP_TEST(attention_in_a_window, SMOOTH, attention(g, 24, (kino_attention_args){.pairs = {2, .block = 1, .reach = 4}}))
OP_TEST(pyramid, SMOOTH, shared_head(g))
OP_TEST(host_op, SMOOTH, through_host(g))

TEST(updates) { check_updates(open_gpu(KINO_FP32)); }

static bool go_on(const kino_event *event __attribute__((unused)), void *context __attribute__((unused)))
{
    return true;
}

/* The check before a checkpoint is such a run, and a GPU may be nearly full by then. */
TEST(a_watched_run_needs_room_for_one_call_only)
{
    enum { LAYERS = 12, ROWS = 256, WIDTH = 16, ROOM_FOR_A_FEW = 40000 };
    need_standin();
    const kino_device *gpu = open_gpu(KINO_BF16);
    kino_graph *graph = kino_graph_new(arena, kino_weights_new(arena, gpu, 1), KINO_TRAINING);
    kino_tensor *x = kino_input(graph, "x", kino_matrix(ROWS, WIDTH));
    for (int layer = 0; layer < LAYERS; layer++)
        x = kino_linear(x, kino_format(arena, "layer%d", layer), .out = WIDTH);
    x = kino_output(kino_sum(x), "sum");
    kino_plan *plan = kino_compile(graph, &err);
    kino_batch *batch = kino_batch_new(graph, arena);
    fill(batch, "x", kino_matrix(ROWS, WIDTH), 1);
    kino_run(plan, batch, 0);
    const float whole = kino_batch_result(batch, x);

    const size_t all = 1UL << 30;
    setenv("STANDIN_BYTES", kino_format(arena, "%zu", all), true);
    setenv("STANDIN_BYTES", kino_format(arena, "%zu", all - gpu->queue->free_bytes() + ROOM_FOR_A_FEW), true);
    assert_true(kino_run_watched(plan, batch, 0, go_on, NULL));
    unsetenv("STANDIN_BYTES");
    assert_near(kino_batch_result(batch, x), whole, 1e-2 * fabsf(whole));
}

RUN_TESTS(CASE(maps), CASE(broadcasts_by_fours), CASE(broadcasts_by_ones), CASE(folds_in_two_stages),
          CASE(folds_of_items), CASE(narrow_norms), CASE(wide_norms), CASE(rows_wider_than_a_tile),
          CASE(moves_by_fours), CASE(moves_by_ones), CASE(moves_along_time), CASE(nearest_rows), CASE(pooling),
          CASE(dense_aligned), CASE(dense_unaligned), CASE(dense_gradient_over_cleared_rows),
          CASE(dense_gradient_in_slices), CASE(attention_in_heads), CASE(attention_by_columns),
          CASE(attention_in_a_band), CASE(attention_across), CASE(attention_additive), CASE(convolution_in_time),
          CASE(convolution_on_a_triangle), CASE(convolution_with_a_stride), CASE(convolution_in_large_tiles),
          CASE(convolution_unfolded_in_time), CASE(convolution_unfolded_on_a_grid), CASE(convolution_with_split_sums),
          CASE(scores_with_split_sums), CASE(sampling_in_bands), CASE(sampling_sparsely), CASE(sines_and_prelu),
          CASE(mean_pooling), CASE(pooling_in_time), CASE(group_norm), CASE(resizing), CASE(depthwise_by_fours),
          CASE(depthwise_by_ones), CASE(depthwise_gradient_in_two_stages), CASE(convolution_strided_in_time),
          CASE(windows_of_two_lengths), CASE(attention_in_a_window), CASE(pyramid), CASE(host_op), CASE(updates),
          CASE(a_watched_run_needs_room_for_one_call_only))
