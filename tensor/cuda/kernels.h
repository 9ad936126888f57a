/* The contract between the plug-in's host code, which is C, and its three kernels:
 *
 * - the task kernel does all that is not a product, by interpreting lists of instructions;
 * - the product kernel multiplies tiles whose rows it gathers, on the tensor cores;
 * - the transfer kernel puts a step's inputs in place. */
#pragma once /* private to tensor/cuda */

#include "tensor/queue.h"

#include <cuda_runtime_api.h>

enum { WARP = 32, TASK_THREADS = 256 };

/* A block of the task kernel takes a tile of rows through a list of instructions. What only they read stays in slots
 * of shared memory, of which three whole tiles fit. */
enum { TILE_FLOATS = 4096, SLOT_FLOATS = 3 * (TILE_FLOATS + 4), NO_SLOT = -1 };

/* Instructions are the kernels of call.h, and these. */
enum {
    GPU_PACK = KINO_KERNELS, /* in[0] as a product reads it: see gpu_packing */
    GPU_CLEAR,               /* zeros in the rows past those in use */
    GPU_PARTIAL,             /* row b is the fold of the rows of in[0] that block b takes */
    GPU_FOLD_COLUMNS,        /* KINO_REDUCE, where it keeps the columns */
    GPU_WINDOWS,             /* for each tap, the row of in[0] that lies under it, or -1 */
    GPU_UNFOLD,    /* side by side, the rows of in[0] that such a table in[1] lists; each times in[2], if any */
    GPU_DEPTHWISE, /* KINO_CONVOLVE with a group for each channel, through such a table in[2] */
    GPU_DISTANCES, /* squared, from each row of in[0] to each of its item; KINO_NEAREST reads these */
};

/* A product reads 16 bytes at a time. So its copy of a factor has each head or group at a multiple of that, with
 * zeros between. */
typedef struct {
    int parts, step; /* in values */
    bool half;       /* bf16 */
    bool clears;     /* the rows past those in use are zeros, for a library that sums over them */
} gpu_packing;

typedef struct {
    int kind;
    kino_call call;
    int slot, slots[KINO_MAX_INPUTS]; /* where call.out and call.in lie, if not at their `data` */
    gpu_packing packing;
    int columns; /* that GPU_FOLD_COLUMNS takes at a time: a power of 2, up to TASK_THREADS */
} gpu_instruction;

/* What an instruction's tiles are made of: the rows of its output, but for two kinds of fold. */
KINO_MATH const kino_view *gpu_tiled_view(const gpu_instruction *instruction, const kino_call *call)
{
    return instruction->kind == GPU_PARTIAL ? &call->in[0] : &call->out;
}
KINO_MATH int gpu_units_in_row(const gpu_instruction *instruction, const kino_call *call)
{
    return instruction->kind == GPU_FOLD_COLUMNS ? (call->out.width - 1) / instruction->columns + 1 : 1;
}

typedef struct {
    const gpu_instruction *instructions;
    int count;
    int tile;                /* in units; 0 if one block takes all of each instruction, whatever its layout */
    int first_block, blocks; /* of the launch */
} gpu_task;

typedef struct {
    const gpu_task *const *task_of_block;
    int blocks, slot_floats;
} gpu_tasks;

/* Where a product finds its tiles. */
typedef enum {
    GPU_ROWS,  /* a dense product or a convolution, for each group */
    GPU_SUMS,  /* their weights' gradient: a sum over the rows in use, cut into `items` slices */
    GPU_PAIRS, /* attention's three products, for each item and head */
    GPU_MIXES,
    GPU_MIXES_TRANSPOSED,
    GPU_BANDS, /* a sparse matrix, as dense bands of BAND_ROWS rows over the sources that those use, for each item */
} gpu_form;

enum { BAND_ROWS = 128, SMALL_TILE = 64, LARGE_TILE = 128, DEEPEST_STEP = 64 };

/* A factor is read as lines of consecutive values. Without a table its lines are rows. With one, a line is `taps`
 * runs of `tap_width` values, and table[line x taps + tap] is the row of each, or -1 for zeros. */
typedef struct {
    const void *data;
    int stride, step; /* in values: from row to row, and from part to part */
    const int *table;
    int taps, tap_width;
    bool along_depth; /* a line runs along the sum, and not along the result's rows or columns */
} gpu_factor;

typedef struct {
    gpu_form form;
    kino_precision precision;
    kino_call call; /* its layouts and its finish; no result is stored if out.data is NULL */
    gpu_factor a, b;
    int items, parts;         /* each pair of them is a product of its own, */
    int rows, columns, depth; /* of at most this size */
    const int *out_rows;      /* the row that each of the result's goes to, or -1; NULL for the same */
    const int *depths;        /* of each band */
    void *half_copy;          /* of the result, in bf16; or NULL */
    bool half_mask;
    int tile;
    int splits;         /* split-K: the blocks that share a tile's sum, which the last stores; 0 for just one */
    float *partials;    /* [tiles, splits, SMALL_TILE, SMALL_TILE]: their own sums */
    unsigned *finished; /* [tiles]: how many have, which is 0 between launches */
} gpu_product;

enum { TRANSFERS_AT_ONCE = 120 }; /* they travel as the kernel's argument, which has 4 KB */

/* Before any launch. Says whether the GPU has the shared memory for a LARGE_TILE. */
cudaError_t kino_gpu_prepare_products(int most_shared_bytes, bool *large_tiles);
cudaError_t kino_gpu_prepare_tasks(void);

cudaError_t kino_gpu_launch_tasks(const gpu_tasks *tasks, cudaStream_t stream);
cudaError_t kino_gpu_launch_product(const gpu_product *product, cudaStream_t stream);
cudaError_t kino_gpu_launch_transfers(const kino_transfer *transfers, int count, cudaStream_t stream);
