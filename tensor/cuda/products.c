/* Which products go to cuBLASLt, and how the others are put to the product kernel. */
#include "library.h"

#include <limits.h>
#include <stdlib.h>

/* With fewer rows, the time of a dense product is that of reading its weights, and a copy in bf16 would add to it. */
enum { FEWEST_ROWS_FOR_HALVES = 256 };
/* The shortest sums that go to cuBLASLt, and that make up for a pass of their own over its result. */
enum { LIBRARY_DEPTH = 16, DEPTH_WORTH_A_PASS = 512 };
/* A gradient this small is cut into slices anyway, and the product kernel needs no unused rows cleared for it. */
enum { SMALL_GRADIENT = 1 << 17, FEWEST_ROWS_IN_A_SLICE = 256 };

/* With so many outputs, a convolution gains more from cuBLASLt than it loses by storing its windows. */
enum { COLUMNS_WORTH_UNFOLDING = 1024 };
/* A shorter part of a sum is over sooner than it is handed on. */
enum { SHORTEST_SPLIT = 6 * DEEPEST_STEP, MOST_SPLITS = 8 };

static gpu_op product_of(gpu_form form, kino_precision precision, kino_call call, int parts)
{
    return (gpu_op){GPU_PRODUCT, call,
                    .product = {form, precision, .items = 1, .parts = parts, .columns = call.out.width / parts}};
}

static gpu_factor factor_of(gpu_builder *builder, gpu_op *op, int input, bool along_depth, bool clears)
{
    const gpu_packing how = {op->product.parts, .half = op->product.precision == KINO_BF16, .clears = clears};
    return kino_gpu_factor(builder, &op->call.in[input], how, along_depth);
}

static void add_factors(gpu_builder *builder, gpu_op *op, bool a_along, bool b_along)
{
    op->product.a = factor_of(builder, op, 0, a_along, false);
    op->product.b = factor_of(builder, op, 1, b_along, false);
}

static long count_blocks(const gpu_product *product, int tile)
{
    return (long)gpu_divide_up(product->rows, tile) * gpu_divide_up(product->columns, tile) * product->items *
           product->parts;
}

static gpu_occupancy occupancy_of(int tile) { return tile == LARGE_TILE ? kino_gpu.large_tiles : kino_gpu.small_tiles; }

/* Large tiles, if they are well filled and there are enough. Packed items seldom meet all the rows that they could.
 * KINO_CUDA_TILE chooses instead, so that small checks reach the kernels of large models. */
static int tile_for(const gpu_op *op, long slices)
{
    const gpu_product *product = &op->product;
    const char *forced = getenv("KINO_CUDA_TILE");
    if (!kino_gpu.large_tiles.blocks || product->precision == KINO_FP32)
        return SMALL_TILE;
    if (forced)
        return strtol(forced, NULL, 10) == LARGE_TILE ? LARGE_TILE : SMALL_TILE;
    const long wanted = (long)kino_gpu.multiprocessors * (op->call.out.offsets && product->form != GPU_ROWS ? 2 : 1);
    const bool filled = product->rows > SMALL_TILE && product->columns > SMALL_TILE;
    return filled && count_blocks(product, LARGE_TILE) * slices >= wanted ? LARGE_TILE : SMALL_TILE;
}

/* A long sum with few tiles would leave most multiprocessors idle. */
static void plan_split_k(gpu_builder *builder, gpu_product *product)
{
    const long tiles = count_blocks(product, SMALL_TILE), room = 2L * kino_gpu.multiprocessors / tiles;
    const int splits = (int)KINO_MIN(room, KINO_MIN(product->depth / SHORTEST_SPLIT, MOST_SPLITS));
    if (splits < 2 || product->tile != SMALL_TILE || (product->form != GPU_ROWS && product->form != GPU_PAIRS))
        return;
    product->splits = splits;
    product->partials = kino_gpu_scratch(builder, sizeof(float) * tiles * splits * SMALL_TILE * SMALL_TILE);
    product->finished = kino_gpu_scratch(builder, sizeof(unsigned) * tiles);
}

/* An addend that a gather makes is added afterwards, where it need not be stored. */
static void add_product(gpu_builder *builder, gpu_op op)
{
    const kino_call sum = {KINO_MAP,
                           op.call.out,
                           {op.call.out, op.call.in[KINO_ADDEND]},
                           .settings.map.formula = KINO_ADD,
                           .kept = op.call.kept};
    const gpu_op *addend = kino_gpu_source(builder, op.call.in[KINO_ADDEND].data);
    const bool linear = !op.call.settings.relu && !op.call.in[KINO_MASK].data;
    const bool apart = addend && gpu_is(addend, GPU_GATHER) && linear && op.product.form == GPU_ROWS;
    if (apart)
        op.call.in[KINO_ADDEND] = (kino_view){0};
    op.product.tile = op.product.tile ? op.product.tile : tile_for(&op, 1);
    op.product.stages = occupancy_of(op.product.tile).stages;
    plan_split_k(builder, &op.product);
    op.product.half_mask = kino_gpu_find_half_copy(builder, &op.call.in[KINO_MASK]);
    kino_gpu_add_op(builder, op);
    if (apart)
        kino_gpu_add_instruction(builder, KINO_MAP, sum);
}

/* A gradient has few tiles and a long sum. So the rows are cut into slices, whose results are then added in order. */
static void add_sums(gpu_builder *builder, gpu_op op)
{
    const kino_view out = op.call.out;
    const bool linear = !op.call.settings.relu && !op.call.in[KINO_MASK].data;
    const long most = linear ? KINO_MAX(op.call.in[1].rows / FEWEST_ROWS_IN_A_SLICE, 1) : 1;
    op.product.tile = tile_for(&op, most);
    const long at_once = (long)kino_gpu.multiprocessors * occupancy_of(op.product.tile).blocks;
    const int slices = (int)KINO_MAX(KINO_MIN(most, at_once / count_blocks(&op.product, op.product.tile)), 1);
    if (slices == 1) {
        add_product(builder, op);
        return;
    }
    const int size = out.rows * out.width;
    const kino_call fold = {KINO_REDUCE, kino_gpu_matrix(out.data, 1, size),
                            .in = {kino_gpu_scratch_like(builder, kino_gpu_matrix(NULL, slices, 0), size)},
                            .settings.reduce = {KINO_SUM, KINO_ALL_ROWS}, .kept = op.call.kept};
    op.product.items = slices;
    op.call.out = kino_gpu_matrix(fold.in[0].data, slices * out.rows, out.width);
    add_product(builder, op);
    kino_gpu_add_reduction(builder, fold);
}

static bool has_few_rows(const kino_call *call) { return call->in[0].rows < FEWEST_ROWS_FOR_HALVES; }

static kino_precision dense_precision(const gpu_builder *builder, const kino_call *call)
{
    return builder->precision == KINO_BF16 && has_few_rows(call) ? KINO_TF32 : builder->precision;
}

static int depth_of(const kino_call *call)
{
    return call->settings.gemm.transpose_a ? call->in[0].rows : call->in[0].width;
}

/* cuBLASLt's fast kernels need the lines of all three matrices in multiples of 16 bytes. The first factor's copy is
 * padded with zeros, and so is the second's, whichever way it lies; but an odd result takes a pass of its own. */
static kino_view aligned_result(const gpu_builder *builder, const kino_call *call)
{
    const int multiple = gpu_aligned_values(dense_precision(builder, call) == KINO_BF16);
    const int columns = gpu_round_up(call->out.width, multiple);
    return call->settings.gemm.transpose_a ? kino_gpu_matrix(NULL, gpu_round_up(call->out.rows, multiple), columns)
                                           : gpu_shape(&call->out, columns);
}

static bool is_aligned(const gpu_builder *builder, const kino_call *call)
{
    const kino_view aligned = aligned_result(builder, call);
    return aligned.rows == call->out.rows && aligned.width == call->out.width;
}

static bool is_small_gradient(const kino_call *call)
{
    return call->settings.gemm.transpose_a && !gpu_is_fixed(&call->in[0]) &&
           (long)call->out.rows * call->out.width <= SMALL_GRADIENT;
}

static void add_whole_dense(gpu_builder *builder, kino_call call)
{
    const bool sums = call.settings.gemm.transpose_a, b_along = call.settings.gemm.transpose_b;
    gpu_op op = product_of(sums ? GPU_SUMS : GPU_ROWS, dense_precision(builder, &call), call, 1);
    gpu_product *product = &op.product;
    product->rows = call.out.rows;
    product->depth = depth_of(&call);

    const bool odd_rows = !sums && call.in[1].rows % gpu_aligned_values(product->precision == KINO_BF16);
    const bool tries_library = is_aligned(builder, &call) && !call.in[KINO_MASK].data &&
                               product->depth >= LIBRARY_DEPTH && !is_small_gradient(&call) &&
                               !(odd_rows && has_few_rows(&call));
    const bool clears = tries_library && sums && !gpu_is_fixed(&call.in[0]);
    product->a = factor_of(builder, &op, 0, !sums, clears);
    product->b = factor_of(builder, &op, 1, b_along, clears || (tries_library && odd_rows));
    if (tries_library && kino_gpu_library_accepts(&op, builder->arena)) {
        op.kind = GPU_LIBRARY;
        op.bound = kino_gpu_bound(builder, &call.in[0]);
        kino_gpu_add_op(builder, op);
        return;
    }
    builder->refusals += tries_library;
    if (sums)
        add_sums(builder, op);
    else
        add_product(builder, op);
}

/* The pass that cuts the padding off also finishes the product. */
static void add_padded_dense(gpu_builder *builder, kino_call call)
{
    kino_view padded = aligned_result(builder, &call);
    padded = kino_gpu_scratch_like(builder, padded, padded.width);
    add_whole_dense(builder,
                    (kino_call){KINO_GEMM, padded, {call.in[0], call.in[1]}, .settings.gemm = call.settings.gemm});
    call.in[0] = padded;
    call.in[1] = (kino_view){0};
    call.settings = (kino_settings){.relu = call.settings.relu};
    kino_gpu_add_instruction(builder, KINO_COLUMNS, call);
}

/* cuBLASLt has no mask, but over a long sum it gains more than a pass for the mask loses. */
static void add_masked_dense(gpu_builder *builder, kino_call call)
{
    const kino_call masking = {KINO_MAP,
                               call.out,
                               {call.out, call.in[KINO_MASK]},
                               .settings.map.formula = KINO_RELU_BACKWARD,
                               .kept = call.kept};
    call.in[KINO_MASK] = (kino_view){0};
    add_whole_dense(builder, call);
    kino_gpu_add_instruction(builder, KINO_MAP, masking);
}

void kino_gpu_add_dense(gpu_builder *builder, kino_call call)
{
    const bool fills_tiles = call.out.rows >= SMALL_TILE && call.out.width >= SMALL_TILE && !has_few_rows(&call);
    if (!is_aligned(builder, &call) && fills_tiles && depth_of(&call) >= DEPTH_WORTH_A_PASS &&
        !is_small_gradient(&call))
        add_padded_dense(builder, call);
    else if (call.in[KINO_MASK].data && call.in[0].width >= DEPTH_WORTH_A_PASS)
        add_masked_dense(builder, call);
    else
        add_whole_dense(builder, call);
}

static void add_pointwise_convolution(gpu_builder *builder, kino_call call)
{
    const bool transposed = call.settings.window.transposed;
    call.settings.gemm.transpose_a = call.kernel == KINO_CORRELATE;
    call.settings.gemm.transpose_b = transposed;
    kino_gpu_add_dense(builder, call);
}

/* Made once, for a convolution and its gradient. Where it is copied to bf16, only that copy is stored. */
static kino_view unfolded(gpu_builder *builder, kino_view from, kino_view table)
{
    kino_gpu_skip_gather(builder, &from, &table, LONG_MAX);
    return kino_gpu_derive(builder, GPU_GATHER,
                           (kino_call){.out = gpu_shape(&table, table.width * from.width), .in = {from, table}});
}

static void add_unfolded_convolution(gpu_builder *builder, kino_call call)
{
    const kino_view *to = call.kernel == KINO_CORRELATE ? &call.in[1] : &call.out;
    const kino_view windows = kino_gpu_windows(builder, call.settings.window, &call.in[0], to);
    call.in[0] = unfolded(builder, call.in[0], windows);
    if (call.settings.window.transposed) {
        const int taps = windows.width, columns = call.out.width;
        const kino_view mirror = kino_gpu_matrix((int *)kino_gpu_mirrored_rows(builder, taps, columns), columns, taps);
        call.in[1] = unfolded(builder, call.in[1], mirror);
    }
    add_pointwise_convolution(builder, call);
}

/* A tile of the product kernel would hold one channel. The filters' gradient is the sum, down the rows, of the windows
 * times the output's gradient; those products stay in the registers of the pass that starts the sum. */
static void add_depthwise(gpu_builder *builder, kino_call call)
{
    const kino_view *to = call.kernel == KINO_CORRELATE ? &call.in[1] : &call.out;
    const kino_view table = kino_gpu_windows(builder, call.settings.window, &call.in[0], to);
    if (call.kernel == KINO_CONVOLVE) {
        call.in[2] = table;
        kino_gpu_add_instruction(builder, GPU_DEPTHWISE, call);
        return;
    }
    const int size = table.width * call.out.width;
    const kino_call terms = {.out = kino_gpu_scratch_like(builder, *to, size), .in = {call.in[0], table, call.in[1]}};
    kino_gpu_add_instruction(builder, GPU_GATHER, terms);
    kino_gpu_add_reduction(builder, (kino_call){KINO_REDUCE,
                                                kino_gpu_matrix(call.out.data, 1, size),
                                                {terms.out},
                                                .settings.reduce = {KINO_SUM, KINO_ALL_ROWS},
                                                .kept = call.kept});
}

void kino_gpu_add_convolution(gpu_builder *builder, kino_call call)
{
    const kino_window window = call.settings.window;
    const int taps = window.height * window.width, channels = call.in[0].width / window.groups;
    if (kino_is_depthwise(&call)) {
        add_depthwise(builder, call);
        return;
    }
    if (taps == 1 && window.stride == 1 && window.groups == 1) {
        add_pointwise_convolution(builder, call);
        return;
    }
    if (window.groups == 1 && call.out.width >= COLUMNS_WORTH_UNFOLDING) {
        add_unfolded_convolution(builder, call);
        return;
    }
    const bool sums = call.kernel == KINO_CORRELATE;
    gpu_op op = product_of(sums ? GPU_SUMS : GPU_ROWS, builder->precision, call, window.groups);
    gpu_product *product = &op.product;
    /* The first factor's lines are windows: each tap's channels, padded. */
    op.call.in[2] = kino_gpu_windows(builder, window, &call.in[0], sums ? &call.in[1] : &call.out);
    kino_gpu_skip_gather(builder, &op.call.in[0], &op.call.in[2], call.in[0].rows);
    add_factors(builder, &op, !sums, window.transposed);
    product->a.table = op.call.in[2].data;
    product->a.taps = taps;
    product->a.tap_width = product->a.step;
    if (sums) {
        product->rows = taps * product->a.step;
        product->out_rows = kino_gpu_padded_rows(builder, taps, channels, product->a.step);
        add_sums(builder, op);
        return;
    }
    product->rows = call.out.rows;
    product->depth = taps * product->a.step;
    product->b.table = window.transposed ? kino_gpu_mirrored_rows(builder, taps, product->columns)
                                         : kino_gpu_padded_rows(builder, taps, channels, product->a.step);
    product->b.taps = window.transposed ? taps : 1;
    product->b.tap_width = product->a.step;
    add_product(builder, op);
}

/* A band meets too few keys to fill a tile. */
void kino_gpu_add_attention(gpu_builder *builder, kino_call call)
{
    if (call.settings.pairs.block) {
        kino_gpu_add_instruction(builder, call.kernel, call);
        return;
    }
    const bool pairs = call.kernel == KINO_PAIR, transposed = call.settings.pairs.transposed;
    const gpu_form form = pairs ? GPU_PAIRS : transposed ? GPU_MIXES_TRANSPOSED : GPU_MIXES;
    gpu_op op = product_of(form, builder->precision, call, call.settings.pairs.heads);
    op.product.items = call.out.items;
    op.product.rows = call.out.longest;
    op.product.depth = call.in[0].width / op.product.parts;
    add_factors(builder, &op, !transposed, pairs);
    add_product(builder, op);
}

void kino_gpu_add_sampling(gpu_builder *builder, kino_call call)
{
    const gpu_bands *bands = kino_gpu_bands(builder, &call);
    if (!bands) {
        kino_gpu_add_instruction(builder, KINO_SAMPLE, call);
        return;
    }
    gpu_op op = product_of(GPU_BANDS, builder->precision, call, 1);
    gpu_product *product = &op.product;
    product->a = (gpu_factor){bands->weights, bands->depth, .taps = 1, .along_depth = true};
    product->b =
        kino_gpu_factor(builder, &op.call.in[0], (gpu_packing){1, .half = product->precision == KINO_BF16}, false);
    product->b.table = bands->sources;
    product->items = call.out.items;
    product->parts = bands->count;
    product->rows = BAND_ROWS;
    product->depth = bands->depth;
    product->depths = bands->depths;
    product->out_rows = bands->rows;
    add_product(builder, op);
}
