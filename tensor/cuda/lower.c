/* Turns each call into ops. */
#include "ops.h"
#include "team.h"

enum { BUCKET_FLOATS = 2 << 20 }; /* of gradients that cross between the GPUs together */

/* Joined or strided items follow from their layouts, and a selection has no more rows than the layout that it is from.
 * The host knows no bound for other takes, nor for lengths that are data. */
static void add_offsets(gpu_builder *builder, kino_call call)
{
    const gpu_op *numbers = kino_gpu_source(builder, call.in[2].data);
    const bool repeats_no_item = !call.in[2].data || (numbers && gpu_is(numbers, KINO_SELECT));
    gpu_op op = {GPU_INSTRUCTION, call, .instruction = KINO_OFFSETS};
    if (repeats_no_item && !call.in[3].data) {
        gpu_bound *bound = KINO_NEW(builder->arena, gpu_bound, 1);
        bound->parts[0] = kino_gpu_bound(builder, &call.in[0]);
        bound->parts[1] = call.in[1].data ? kino_gpu_bound(builder, &call.in[1]) : NULL;
        bound->rule = call.settings.offsets;
        op.bound = bound;
    }
    kino_gpu_add_op(builder, op);
}

/* With a row of results for each row of the input, so that both steps can share a task. */
static void add_nearest(gpu_builder *builder, kino_call call)
{
    const kino_view in = call.in[0], distances = kino_gpu_scratch_like(builder, in, in.length);
    kino_gpu_add_instruction(builder, GPU_DISTANCES,
                             (kino_call){.out = distances, .in = {in, in}, .settings.pairs.heads = 1});
    kino_view out = in;
    out.data = call.out.data;
    out.width = call.out.length / in.length;
    kino_gpu_add_instruction(builder, KINO_NEAREST, (kino_call){.out = out, .in = {distances}, .kept = call.kept});
}

static void add_additive(gpu_builder *builder, kino_call call)
{
    call.settings.pairs.heads = 1;
    kino_gpu_add_instruction(builder, KINO_ADDITIVE, call);
}

static void add_pool(gpu_builder *builder, kino_call call)
{
    kino_pooling *pool = &call.settings.pool;
    call.in[GPU_FROM_GRID] = kino_gpu_grid(builder, pool->from);
    call.in[GPU_TO_GRID] = kino_gpu_grid(builder, pool->to);
    pool->from = pool->to = NULL;
    kino_gpu_add_instruction(builder, call.kernel, call);
}

static void add_dropout(gpu_builder *builder, kino_call call)
{
    uint32_t *key = call.settings.dropout.key;
    call.in[GPU_DROPOUT_KEY] = kino_gpu_matrix(kino_gpu_constant(builder, key, 2 * sizeof *key), 1, 2);
    key[0] = key[1] = 0;
    kino_gpu_add_instruction(builder, KINO_DROPOUT, call);
}

static void add_copy(gpu_builder *builder, kino_view to, kino_view from, bool kept)
{
    kino_gpu_add_instruction(
        builder, KINO_MAP, (kino_call){KINO_MAP, to, {from}, .settings.map = {KINO_AFFINE, .k = {1, 0}}, .kept = kept});
}

static int padded_size(const kino_view *view) { return gpu_round_up((long)view->rows * view->width, 4); }

/* Gradients are copied into buckets as they are made, and a bucket sets off once it is whole. Every rank cuts the
 * buckets alike. They are unpacked last, so that the backward pass waits for none. Returns the calls that it took. */
static size_t add_averages(gpu_builder *builder, const kino_call *calls, size_t most)
{
    size_t count = 0;
    while (count < most && !calls[count].on_host && calls[count].kernel == KINO_AVERAGE)
        count++;
    kino_view *places = KINO_NEW(builder->arena, kino_view, count);
    KINO_LIST(kino_view) buckets = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        int size = 0;
        while (end < count && size < BUCKET_FLOATS)
            size += padded_size(&calls[end++].out);
        float *next = kino_gpu_scratch(builder, sizeof(float) * size);
        KINO_PUSH(builder->arena, &buckets, kino_gpu_matrix(next, 1, size));
        for (size_t i = first; i < end; i++) {
            places[i] = calls[i].out;
            places[i].data = next;
            add_copy(builder, places[i], calls[i].in[0], true);
            next += padded_size(&calls[i].out);
        }
    }
    for (size_t i = 0; i < buckets.count; i++)
        kino_gpu_add_op(
            builder, (gpu_op){GPU_TEAM_AVERAGE, .call.out = buckets.items[i], .last_bucket = i + 1 == buckets.count});
    for (size_t i = 0; i < count; i++)
        add_copy(builder, calls[i].out, places[i], calls[i].kept);
    return count;
}

static bool add_call(gpu_builder *builder, kino_call call, kino_error *err)
{
    static void (*const special[KINO_KERNELS])(gpu_builder *, kino_call) = {
        [KINO_REDUCE] = kino_gpu_add_reduction,
        [KINO_GEMM] = kino_gpu_add_dense,
        [KINO_CONVOLVE] = kino_gpu_add_convolution,
        [KINO_CORRELATE] = kino_gpu_add_convolution,
        [KINO_SAMPLE] = kino_gpu_add_sampling,
        [KINO_PAIR] = kino_gpu_add_attention,
        [KINO_MIX] = kino_gpu_add_attention,
        [KINO_OFFSETS] = add_offsets,
        [KINO_NEAREST] = add_nearest,
        [KINO_ADDITIVE] = add_additive,
        [KINO_DROPOUT] = add_dropout,
        [KINO_TAKE] = kino_gpu_add_take,
        [KINO_PUT] = kino_gpu_add_put,
        [KINO_POOL] = add_pool,
        [KINO_POOL_BACKWARD] = add_pool,
    };
    static const bool plain[KINO_KERNELS] = {
        [KINO_MAP] = true,    [KINO_ROWWISE] = true,  [KINO_COLUMNS] = true, [KINO_COUNT_NONZERO] = true,
        [KINO_SELECT] = true, [KINO_OPTIMIZE] = true, [KINO_LOCATE] = true,  [KINO_ADDITIVE_BACKWARD] = true,
    };
    if (call.on_host)
        kino_gpu_add_op(builder, (gpu_op){GPU_HOST_OP, .call = call});
    else if (special[call.kernel])
        special[call.kernel](builder, call);
    else if (plain[call.kernel])
        kino_gpu_add_instruction(builder, call.kernel, call);
    else
        return kino_fail(err, "device=cuda: %s",
                         call.kernel == KINO_AVERAGE ? "the ranks have not joined as a team" : "an op has no kernel");
    return true;
}

bool kino_gpu_lower(gpu_builder *builder, const kino_call *calls, size_t count, kino_error *err)
{
    for (size_t i = 0; i < count;) {
        const size_t averages = kino_gpu_has_team() ? add_averages(builder, calls + i, count - i) : 0;
        if (!averages && !add_call(builder, calls[i], err))
            return false;
        i += KINO_MAX(averages, 1);
    }
    kino_gpu_drop_unread(builder);
    kino_gpu_absorb_copies(builder);
    return true;
}
