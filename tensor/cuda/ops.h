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

typedef struct gpu_op gpu_op;
typedef KINO_LIST(gpu_op *) gpu_ops;

struct gpu_op {
    gpu_op_kind kind;
    kino_call call; /* its views and `half_copy` are all the memory that it touches */
    kino_view half_copy;
    gpu_op *sources[KINO_MAX_INPUTS]; /* what made each input, if an op did */
    gpu_ops readers;                  /* of its result */

    gpu_instruction instruction; /* but for its call and its slots */
    unsigned local;              /* bit i: a row of the result needs only the same row of in[i] */
    long cost;                   /* of one unit, in values */
    int blocks;                  /* of its task, once that is made */

    gpu_product product; /* but for its call */
    KINO_LIST(struct gpu_library_plan *) plans;
    const gpu_bound *bound; /* of a library product's rows, or of the layout that these offsets make */

    bool last_bucket; /* of the averages, which nothing reads before this one is over */

    int number;    /* its place in the program's order */
    gpu_ops after; /* the ops that it must follow */
    struct gpu_group *group;
};

static inline bool gpu_is(const gpu_op *op, int instruction)
{
    return op->kind == GPU_INSTRUCTION && op->instruction.kind == instruction;
}

/* A program in the making. */
typedef struct {
    kino_arena *arena;
    kino_precision precision;
    gpu_ops ops;
    KINO_LIST(gpu_bound *) bounds;
    KINO_LIST(struct gpu_windows *) windows;
    KINO_LIST(struct gpu_bands *) bands;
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
bool kino_gpu_reads(const gpu_op *op, int input);
/* The latest op that has written there, or NULL. */
gpu_op *kino_gpu_source(const gpu_builder *builder, const void *data);
gpu_op *kino_gpu_add_op(gpu_builder *builder, gpu_op op);
const gpu_bound *kino_gpu_bound(gpu_builder *builder, const kino_view *view);

/* instructions.c */
gpu_op kino_gpu_instruction(int kind, kino_call call);
void kino_gpu_add_reduction(gpu_builder *builder, kino_call call);

/* factors.c: a tensor as a product reads it. `view` becomes that of its copy, if it needs one. */
gpu_factor kino_gpu_factor(gpu_builder *builder, kino_view *view, gpu_packing how, bool along_depth);
/* The same, only if a copy in bf16 without gaps is there already. */
bool kino_gpu_find_half_copy(const gpu_builder *builder, kino_view *view);
/* Has products write the copies of their results themselves. */
void kino_gpu_absorb_copies(gpu_builder *builder);

/* tables.c */
const kino_grid *kino_gpu_grid(gpu_builder *builder, const kino_grid *grid);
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
