/* Means over the GPUs of several ranks. NCCL is a plug-in of its own, which only such runs load. */
#pragma once /* private to tensor */

#include "gpu.h"

typedef struct {
    bool (*name)(kino_team_name *name, kino_error *err);
    bool (*join)(const kino_team_name *name, int rank, int ranks, kino_error *err);
    bool (*average)(float *values, size_t count, cudaStream_t stream, kino_error *err);
    bool (*is_sound)(kino_error *err); /* false once a sum that was queued has failed */
} kino_nccl_calls;

bool kino_gpu_name_team(kino_team_name *name, kino_error *err);
bool kino_gpu_join_team(const kino_team_name *name, int rank, int ranks, kino_error *err);
bool kino_gpu_has_team(void);
/* Every wait for the main stream, or for one of its events, is one of these. */
void kino_gpu_await_main_stream(void);
void kino_gpu_await_event(cudaEvent_t event);
/* In place. */
void kino_gpu_average(float *values, size_t count, cudaStream_t stream);
