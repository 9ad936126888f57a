/* The contract between the plug-in's host code, which is C, and the two kernels that are compiled with it:
 *
 * - the product kernel multiplies tiles whose rows it gathers, on the tensor cores;
 * - the transfer kernel puts a step's inputs in place.
 *
 * All else is done by task kernels, which are compiled for each plan: see tasks.h. */
#pragma once /* private to tensor/cuda */

#include "tasks.h"
#include "tensor/queue.h"

#include <cuda_runtime_api.h>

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
    float *column_sums;       /* of GPU_ROWS: a row for each row of tiles; or NULL */
    bool half_mask;
    int tile, stages;   /* how many steps of the sum shared memory holds: 2 or 3 */
    int splits;         /* split-K: the blocks that share a tile's sum, which the last stores; 0 for just one */
    float *partials;    /* [tiles, splits, SMALL_TILE, SMALL_TILE]: their own sums */
    unsigned *finished; /* [tiles]: how many have, which is 0 between launches */
} gpu_product;

enum { TRANSFERS_AT_ONCE = 120 }; /* they travel as the kernel's argument, which has 4 KB */

/* How a GPU runs the tiles of one size. */
typedef struct {
    int stages, blocks; /* on a multiprocessor at once; 0 if none fits */
} gpu_occupancy;

/* Before any launch with that tile. */
cudaError_t kino_gpu_prepare_products(int tile, int most_shared_bytes, gpu_occupancy *found);

cudaError_t kino_gpu_launch_product(const gpu_product *product, cudaStream_t stream);
cudaError_t kino_gpu_launch_transfers(const kino_transfer *transfers, int count, cudaStream_t stream);
