/* From ops to launches. */
#pragma once /* private to tensor/cuda */

#include "ops.h"

enum { SMALL_COST = 8192 }; /* of an instruction that one block does about as fast as many would */

/* One op; or instructions that make one task. A group follows only groups of lower levels. */
typedef struct gpu_group {
    gpu_ops ops; /* in the program's order */
    int level;
    bool small;   /* all of its instructions are, so one block can take them */
    bool aligned; /* they have one layout, and need only the same rows of each other */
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
gpu_groups kino_gpu_group(gpu_builder *builder);

/* tasks.c */
int kino_gpu_blocks_at_once(void);
gpu_tasks kino_gpu_make_tasks(gpu_builder *builder, gpu_groups groups);
/* Queues an instruction that depends on no op. */
void kino_gpu_run_now(gpu_builder *builder, gpu_op *op);

/* schedule.c */
gpu_launches kino_gpu_schedule(gpu_builder *builder);
