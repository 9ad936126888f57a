/* A plan's calls become ops (lower.c), the ops are gathered into launches (schedule.c), and the launches of a step are
 * replayed as one graph (program.c). */
#pragma once /* private to tensor/cuda */

#include "gpu.h"

/* How many rows a layout can have in use, as far as the host can tell from a batch. */
typedef struct gpu_bound {
    kino_view view;
    bool given;                       /* its count and offsets are no results, so they may be in the batch */
    const struct gpu_bound *parts[2]; /* or it has at most the rows of these together, */
    kino_offsets_rule rule;           /* after this stride */
    int number;                       /* among the program's bounds */
} gpu_bound;

typedef enum {
    GPU_INSTRUCTION,  /* of the task kernel */
    GPU_PRODUCT,      /* of the product kernel */
    GPU_LIBRARY,      /* a dense product, by cuBLASLt */
    GPU_TEAM_AVERAGE, /* in place */
    GPU_HOST_OP,
} gpu_op_kind;

/* What a thread touches of a tensor, to make its own cells of an op's result. */
typedef enum {
    GPU_NOTHING,   /* but perhaps the layout */
    GPU_OWN_CELLS, /* the same cells, which can so stay in its registers */
    GPU_OWN_PART,  /* of the same row */
    GPU_OWN_ROW,
    GPU_ANYWHERE,
} gpu_reach;

typedef struct gpu_op gpu_op;
typedef KINO_LIST(gpu_op *) gpu_ops;

typedef struct {
    gpu_op *op;
    gpu_reach reach; /* the furthest of what the two both touch */
} gpu_dependence;

struct gpu_op {
    gpu_op_kind kind;
    kino_call call; /* its views and these two are all the memory that it touches */
    kino_view half_copy, column_sums;
    gpu_op *sources[KINO_MAX_INPUTS]; /* what made each input, if an op did */
    gpu_ops readers;                  /* of its result */

    int instruction; /* its kind */
    gpu_packing packing;
    bool derived; /* its result is in memory of its own, which nothing overwrites */
    bool once;    /* its result is the same in every step, so it runs before the first */
    int blocks;   /* the rows that a GPU_PARTIAL writes, once its pass is made */

    gpu_product product; /* but for its call */
    KINO_LIST(struct gpu_library_plan *) plans;
    const gpu_bound *bound; /* of a library product's rows, or of the layout that these offsets make */

    bool last_bucket; /* of the averages, which nothing reads before this one is over */

    int number;                      /* its place in the program's order */
    KINO_LIST(gpu_dependence) after; /* the ops that it must follow */
    gpu_ops followers;
    struct gpu_group *group;
};

static inline bool gpu_is(const gpu_op *op, int instruction)
{
    return op->kind == GPU_INSTRUCTION && op->instruction == instruction;
}

static inline bool gpu_is_fixed(const kino_view *view) { return !view->count && !view->offsets; }

/* A view's rows without its values. */
static inline kino_view gpu_shape(const kino_view *view, int width)
{
    kino_view shape = *view;
    shape.data = NULL;
    shape.width = width;
    return shape;
}

/* A program in the making. */
typedef struct {
    kino_arena *arena;
    kino_precision precision;
    gpu_ops ops;
    KINO_LIST(gpu_bound *) bounds;
    KINO_LIST(struct gpu_grid *) grids;
    KINO_LIST(struct gpu_bands *) bands;
    int refusals;       /* the products for which cuBLASLt had no kernel */
    size_t bytes;       /* of its own, beside the plan's */
    bool out_of_memory; /* it then goes on with made-up addresses, to count what it would need */
} gpu_builder;

/* builder.c */
void *kino_gpu_scratch(gpu_builder *builder, size_t bytes); /* zeroed */
void *kino_gpu_constant(gpu_builder *builder, const void *values, size_t bytes);
kino_view kino_gpu_matrix(void *data, int rows, int width);
/* The same rows with memory of their own. */
kino_view kino_gpu_scratch_like(gpu_builder *builder, kino_view view, int width);
bool kino_gpu_same_layout(const kino_view *a, const kino_view *b);
/* The latest op that has written there, or NULL. */
gpu_op *kino_gpu_source(const gpu_builder *builder, const void *data);
gpu_op *kino_gpu_add_op(gpu_builder *builder, gpu_op op);
gpu_op *kino_gpu_add_instruction(gpu_builder *builder, int kind, kino_call call);
/* The result of an instruction in memory of its own, of which `call.out` gives the shape. It is made only if no equal
 * instruction has made it from the same values. */
kino_view kino_gpu_derive(gpu_builder *builder, int kind, kino_call call);
/* Removes the instructions whose readers have all been pointed elsewhere. */
void kino_gpu_drop_unread(gpu_builder *builder);
const gpu_bound *kino_gpu_bound(gpu_builder *builder, const kino_view *view);

/* instructions.c */
gpu_reach kino_gpu_reach(const gpu_op *op, int input);
/* Whether an input that is not GPU_OWN_CELLS is loaded into registers all the same, and by which span. */
bool kino_gpu_is_loaded(const gpu_op *op, int input, kino_span *span);
bool kino_gpu_is_serial(const gpu_op *op);
/* The rows that an instruction goes through, and the width of what it does with each. */
kino_view kino_gpu_layout(const gpu_op *op);
/* How many parts it needs a row in, or 0 if any will do. */
int kino_gpu_parts(const gpu_op *op);
/* For each of its values: how many it reads, and whether spare lanes can share that work. */
typedef struct {
    long terms;
    bool shared;
} gpu_depth;
gpu_depth kino_gpu_depth(const gpu_op *op);

/* accesses.c */
typedef struct {
    uintptr_t start, end;
    size_t row_bytes;
    gpu_reach reach;
} gpu_access;
typedef struct {
    gpu_access items[3 * (KINO_MAX_INPUTS + 2)];
    int writes, count; /* the writes come first */
} gpu_accesses;
gpu_access kino_gpu_access(const kino_view *view, gpu_reach reach);
bool kino_gpu_overlap(gpu_access a, gpu_access b);
gpu_accesses kino_gpu_accesses(const gpu_op *op);
gpu_reach kino_gpu_conflict(const gpu_accesses *later, const gpu_accesses *earlier);
/* Whether no op since has overwritten what this one read. */
bool kino_gpu_inputs_stand(const gpu_builder *builder, const gpu_op *op);

/* reductions.c */
void kino_gpu_add_reduction(gpu_builder *builder, kino_call call);

/* moves.c */
void kino_gpu_add_take(gpu_builder *builder, kino_call call);
void kino_gpu_add_put(gpu_builder *builder, kino_call call);
/* Where `from` was itself gathered, has `table` reach through to the rows that it was gathered from, if those are at
 * most `most_rows`. */
void kino_gpu_skip_gather(gpu_builder *builder, kino_view *from, kino_view *table, long most_rows);

/* How many values are in the 16 bytes that products read at a time. */
static inline int gpu_aligned_values(bool half) { return half ? 8 : 4; }

/* factors.c: a tensor as a product reads it. `view` becomes that of its copy, if it needs one. */
gpu_factor kino_gpu_factor(gpu_builder *builder, kino_view *view, gpu_packing how, bool along_depth);
/* The same, only if a copy in bf16 without gaps is there already. */
bool kino_gpu_find_half_copy(const gpu_builder *builder, kino_view *view);
/* Has products write the copies of their results themselves. */
void kino_gpu_absorb_copies(gpu_builder *builder);

/* tables.c */
/* A copy in the GPU's memory; absent for NULL. */
kino_view kino_gpu_grid(gpu_builder *builder, const kino_grid *grid);
/* [rows of `to`, taps]: the row of `from` under each tap. */
kino_view kino_gpu_windows(gpu_builder *builder, kino_window window, const kino_view *from, const kino_view *to);
const int *kino_gpu_padded_rows(gpu_builder *builder, int taps, int depth, int padded);
const int *kino_gpu_mirrored_rows(gpu_builder *builder, int taps, int columns);

/* bands.c: a KINO_SAMPLE's matrix as GPU_BANDS, or NULL if it is too sparse for that. */
typedef struct gpu_bands {
    const void *starts, *entries; /* by which it is known */
    int count, depth;             /* of bands; the most sources that one has, padded */
    const void *weights;          /* [count x BAND_ROWS, depth] */
    const int *sources, *depths, *rows;
} gpu_bands;
const gpu_bands *kino_gpu_bands(gpu_builder *builder, const kino_call *call);

/* products.c */
void kino_gpu_add_dense(gpu_builder *builder, kino_call call);
void kino_gpu_add_convolution(gpu_builder *builder, kino_call call);
void kino_gpu_add_attention(gpu_builder *builder, kino_call call);
void kino_gpu_add_sampling(gpu_builder *builder, kino_call call);

/* lower.c */
bool kino_gpu_lower(gpu_builder *builder, const kino_call *calls, size_t count, kino_error *err);
