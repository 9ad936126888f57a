/* Loads the NCCL plug-in, and joins the ranks through it. */
#include "team.h"

#include "base/plugins.h"

#include <sched.h>

static const kino_nccl_calls *nccl;
static bool joined; /* once, for all the runs of this process */

bool kino_gpu_name_team(kino_team_name *name, kino_error *err)
{
    if (!nccl)
        nccl = kino_load_plugin("nccl", err);
    if (!nccl)
        return kino_fail_at(err, "cannot load NCCL");
    return joined || nccl->name(name, err);
}

bool kino_gpu_join_team(const kino_team_name *name, int rank, int ranks, kino_error *err)
{
    kino_gpu_use();
    joined = joined || nccl->join(name, rank, ranks, err);
    return joined;
}

bool kino_gpu_has_team(void) { return joined; }

/* After a fault of the network NCCL's work never ends, so a rank of a team polls, and asks NCCL in between. */
static bool goes_on_waiting(cudaError_t status)
{
    if (status != cudaErrorNotReady)
        return false;
    cudaGetLastError(); /* or a library would take it for its own */
    kino_error err;
    if (!nccl->is_sound(&err))
        kino_gpu_fatal("%s", err.message);
    return true;
}

void kino_gpu_await_main_stream(void)
{
    while (joined && goes_on_waiting(cudaStreamQuery(kino_gpu.streams[MAIN_STREAM])))
        sched_yield();
    CHECK(cudaStreamSynchronize(kino_gpu.streams[MAIN_STREAM]));
}

void kino_gpu_await_event(cudaEvent_t event)
{
    while (joined && goes_on_waiting(cudaEventQuery(event)))
        sched_yield();
    CHECK(cudaEventSynchronize(event));
}

void kino_gpu_average(float *values, size_t count, cudaStream_t stream)
{
    kino_error err;
    if (!nccl->average(values, count, stream, &err))
        kino_gpu_fatal("%s", err.message);
}
