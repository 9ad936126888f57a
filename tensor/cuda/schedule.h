/* From ops to launches. */
#pragma once /* private to tensor/cuda */

#include "compile.h"
#include "ops.h"

/* The most values that one block should go through alone: in a row that cannot be cut, or in a fold. */
enum { MOST_FOR_A_BLOCK = 8192 };

/* One op; or instructions that make one task. A task is one pass, or else several that one block takes in turn.
 * A group follows only groups of lower levels. */
typedef struct gpu_group {
    gpu_ops ops; /* in the program's order */
    bool in_one_block;
    int level;
    int height; /* the most levels that follow from it */
    int launch;
} gpu_group;
typedef KINO_LIST(gpu_group *) gpu_groups;

typedef struct {
    gpu_op *op;      /* or NULL for: */
    gpu_tasks tasks; /* all of a level's instructions */
    int stream;
    int awaited[STREAMS]; /* the launch in each other stream that it must wait for, or -1 */
    cudaEvent_t done;     /* if another stream waits for it */
} gpu_launch;
typedef KINO_LIST(gpu_launch) gpu_launches;

/* NCCL stays outside graphs. It would need all ranks to capture in the same step, and each has batches of its own. */
static inline bool gpu_cuts_graph(const gpu_launch *launch)
{
    return launch->op && (launch->op->kind == GPU_HOST_OP || launch->op->kind == GPU_TEAM_AVERAGE);
}

/* fuse.c: in the order of their levels. A host op has a level to itself. */
gpu_groups kino_gpu_group(gpu_ops ops, kino_arena *arena);
/* In how many parts one pass can take the rows through all these ops: 0 for any, or NO_PASS. */
enum { NO_PASS = -1 };
int kino_gpu_parts_of_pass(gpu_ops ops);
bool kino_gpu_holds(gpu_ops ops, const gpu_op *op);
/* At least as many as their kernel needs. */
int kino_gpu_count_addresses(gpu_ops ops);

/* A kernel's description in the making. Its views still have their pointers. */
typedef struct {
    kino_arena *arena;
    KINO_LIST(gpu_pass) passes;
    KINO_LIST(gpu_instruction) instructions;
} gpu_listing;

/* shapes.c: how a pass's threads share its rows. */
typedef struct {
    gpu_pass pass;
    int part;   /* in columns; 0 if the parts divide each width */
    int vector; /* the longest that a value may have */
} gpu_pass_shape;
int kino_gpu_blocks_at_once(void);
gpu_pass_shape kino_gpu_shape_pass(gpu_ops ops, bool in_one_block);
/* Without its registers. */
gpu_value kino_gpu_shape_value(const gpu_pass_shape *shape, int width);
/* Whether it is a KINO_COLUMNS that can be GPU_MOVE_REGISTERS. */
bool kino_gpu_moves_registers(const gpu_pass_shape *shape, gpu_ops ops, const gpu_op *op);

/* passes.c */
void kino_gpu_list_pass(gpu_listing *listing, gpu_ops ops, gpu_pass_shape shape);

/* tasks.c: the launch of some groups. Its kernel is ready after the next kino_gpu_finish_kernels. */
gpu_tasks kino_gpu_make_tasks(gpu_groups groups, kino_arena *arena);
void kino_gpu_finish_kernels(void);

/* schedule.c: also queues the ops that run once. */
gpu_launches kino_gpu_schedule(gpu_builder *builder);
