/* The description of a task kernel, which does all that is not a product. NVRTC compiles kernels/tasks.cuh once for
 * each description, with every number in it as a constant, so a kernel is straight code that keeps its values in
 * registers. Only addresses are arguments: where a view has a pointer, a description has 1 + the argument's number.
 *
 * A kernel is a list of passes. A pass takes the rows of one layout through a list of instructions. A row is cut into
 * `parts`, and each part of each row goes to `lanes` neighbouring threads. */
#pragma once /* private to tensor/cuda */

#include "tensor/call.h"

enum { WARP = 32, TASK_THREADS = 256, TASK_SHARED_BYTES = TASK_THREADS * sizeof(float) };
enum { MOST_ADDRESSES = 500 }; /* a kernel's arguments have 4 KB */

/* Instructions are some of the kernels of call.h, and these. A table holds the numbers of rows, or -1 for zeros. */
enum {
    GPU_LOAD = KINO_KERNELS, /* in[0] into registers, broadcast by settings.reduce.span */
    GPU_STORE,               /* registers to `out`, in the instruction's packing */
    GPU_BARRIER,             /* between one thread's use of memory and another's */
    GPU_CLEAR,               /* zeros in the rows past those in use */

    GPU_FOLD_ROWS,     /* KINO_REDUCE from memory. KINO_REDUCE itself folds one row from registers. */
    GPU_PARTIAL,       /* the fold of the rows of in[0] that this block takes; it grows in registers, */
    GPU_START_PARTIAL, /* from nothing, */
    GPU_STORE_PARTIAL, /* and becomes the block's row of `out` */

    GPU_TAKEN_ROWS, /* the table of a take from the layout in[0], with the numbers in[1] */
    GPU_FIRST_PUT,  /* of a put from the layout in[0] to the layout in[2]: the first row that goes to each, */
    GPU_NEXT_PUT,   /* and for each row of in[0], the next that goes where it does */
    GPU_WINDOWS,    /* for each tap of a convolution, the row of in[0] that lies under it */
    GPU_COMPOSE,    /* the entries of the table in[0] that the table in[1] lists */
    GPU_GATHER,     /* side by side, the rows of in[0] that the table in[1] lists; each times in[2], if any */
    GPU_SUM_PUT,    /* in[KINO_ADDEND] plus the rows of in[0] that the tables in[1] and in[2] chain together */

    GPU_MOVE_REGISTERS, /* KINO_COLUMNS, where every value stays with its thread */
    GPU_DEPTHWISE,      /* KINO_CONVOLVE with a group for each channel, through the table in[2] */
    GPU_DISTANCES,      /* squared, from each row of in[0] to each of its item in in[1]; KINO_NEAREST reads these */
    GPU_INSTRUCTION_KINDS
};

/* The function of kernels/ that does each. */
/* clang-format off */
#define GPU_INSTRUCTIONS(INSTRUCTION) \
    INSTRUCTION(GPU_LOAD,               load) \
    INSTRUCTION(GPU_STORE,              store) \
    INSTRUCTION(GPU_BARRIER,            barrier) \
    INSTRUCTION(GPU_CLEAR,              clear_unused_rows) \
    INSTRUCTION(KINO_MAP,               map) \
    INSTRUCTION(KINO_DROPOUT,           dropout) \
    INSTRUCTION(KINO_OPTIMIZE,          optimize) \
    INSTRUCTION(KINO_REDUCE,            reduce) \
    INSTRUCTION(GPU_FOLD_ROWS,          fold_rows) \
    INSTRUCTION(GPU_PARTIAL,            partial) \
    INSTRUCTION(GPU_START_PARTIAL,      start_partial) \
    INSTRUCTION(GPU_STORE_PARTIAL,      store_partial) \
    INSTRUCTION(KINO_ROWWISE,           rowwise) \
    INSTRUCTION(KINO_COUNT_NONZERO,     count_nonzero) \
    INSTRUCTION(KINO_SELECT,            select_items) \
    INSTRUCTION(KINO_OFFSETS,           offsets) \
    INSTRUCTION(KINO_LOCATE,            locate) \
    INSTRUCTION(GPU_TAKEN_ROWS,         taken_rows) \
    INSTRUCTION(GPU_FIRST_PUT,          first_put) \
    INSTRUCTION(GPU_NEXT_PUT,           next_put) \
    INSTRUCTION(GPU_WINDOWS,            windows) \
    INSTRUCTION(GPU_COMPOSE,            compose) \
    INSTRUCTION(GPU_GATHER,             gather) \
    INSTRUCTION(GPU_SUM_PUT,            sum_put) \
    INSTRUCTION(KINO_COLUMNS,           columns) \
    INSTRUCTION(GPU_MOVE_REGISTERS,     move_registers) \
    INSTRUCTION(KINO_SAMPLE,            sample) \
    INSTRUCTION(GPU_DEPTHWISE,          depthwise) \
    INSTRUCTION(KINO_POOL,              pool) \
    INSTRUCTION(KINO_POOL_BACKWARD,     pool_backward) \
    INSTRUCTION(KINO_PAIR,              pair_in_band) \
    INSTRUCTION(KINO_MIX,               mix_in_band) \
    INSTRUCTION(KINO_ADDITIVE,          additive) \
    INSTRUCTION(KINO_ADDITIVE_BACKWARD, additive_backward) \
    INSTRUCTION(GPU_DISTANCES,          distances) \
    INSTRUCTION(KINO_NEAREST,           nearest)
/* clang-format on */

/* Settings that would make a kernel of their own for each layer, or that are pointers, are inputs. */
enum { GPU_DROPOUT_KEY = 2, GPU_FROM_GRID = 5, GPU_TO_GRID = 6 };

/* A product reads 16 bytes at a time. So its copy of a factor has each head or group at a multiple of that, with
 * zeros between. */
typedef struct {
    int parts, step; /* in values */
    bool half;       /* bf16 */
    bool clears;     /* the rows past those in use are zeros, for a library that sums over them */
} gpu_packing;

/* To the nearest, and a tie to the even. */
KINO_MATH uint16_t gpu_half_bits(float value)
{
    const kino_word word = {value};
    return value != value ? 0x7FFF : (uint16_t)((word.bits + 0x7FFF + (word.bits >> 16 & 1)) >> 16);
}

/* The least that is no less than `count`, for counts up to TASK_THREADS; and TASK_THREADS for larger ones. */
KINO_MATH int gpu_power_of_2(long count)
{
    int below = (int)KINO_MIN(KINO_MAX(count, 1), (long)TASK_THREADS) - 1;
    below |= below >> 1;
    below |= below >> 2;
    return (below | below >> 4) + 1;
}

/* A tensor's row in registers. The lanes of a part take `vector` neighbouring columns each, `chunks` times over.
 * A row of one column is held by all of its lanes. */
typedef struct {
    int width; /* 0 if there is no such value */
    int part;  /* its columns; a row's last part may have fewer */
    int lanes, vector, chunks;
    int first; /* of its registers */
} gpu_value;

typedef struct {
    int kind;
    kino_call call;
    gpu_value out, in[KINO_MAX_INPUTS];
    gpu_packing packing;
} gpu_instruction;

typedef struct {
    kino_view layout;
    int parts, lanes;
    int first_block, blocks; /* of the launch; the passes of a task have the same */
    int turns;               /* that a block needs for the layout's capacity */
    int registers;
    bool waits; /* for the passes before it */
    /* Its instructions: those that run before the rows, for each row, and after them. */
    int first, first_for_rows, first_after, end;
} gpu_pass;
