/* The one caller of NCCL. */
#include "tensor/cuda/team.h"

#include <nccl.h>
#include <string.h>

_Static_assert(sizeof(ncclUniqueId) == sizeof(kino_team_name), "a team's name holds NCCL's id");

static ncclComm_t team;

static bool succeeds(ncclResult_t result, kino_error *err)
{
    return result == ncclSuccess || kino_fail(err, "NCCL: %s: %s", ncclGetErrorString(result), ncclGetLastError(NULL));
}

static bool name_team(kino_team_name *name, kino_error *err)
{
    ncclUniqueId id = {0};
    const ncclResult_t result = ncclGetUniqueId(&id);
    memcpy(name, &id, sizeof id);
    return succeeds(result, err);
}

static bool join(const kino_team_name *name, int rank, int ranks, kino_error *err)
{
    ncclUniqueId id;
    memcpy(&id, name, sizeof id);
    return succeeds(ncclCommInitRank(&team, ranks, id, rank), err);
}

static bool average(float *values, size_t count, cudaStream_t stream, kino_error *err)
{
    return succeeds(ncclAllReduce(values, values, count, ncclFloat32, ncclAvg, team, stream), err);
}

static bool is_sound(kino_error *err)
{
    ncclResult_t state = ncclSuccess;
    return succeeds(ncclCommGetAsyncError(team, &state), err) && succeeds(state, err);
}

const kino_nccl_calls kino_nccl = {name_team, join, average, is_sound};
