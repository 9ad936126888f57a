/* NCCL between the processes of one machine, through shared memory that the team's id names. */
#include "standin.h"

#include <nccl.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANKS = 4, PIECE = 1 << 16 };

struct board {
    std::atomic<long> arrivals;
    int gpus[MOST_RANKS];
    size_t counts[MOST_RANKS];
    float values[MOST_RANKS][PIECE];
};

struct ncclComm {
    board *shared;
    int rank, ranks;
    long meetings;

    void meet()
    {
        shared->arrivals++;
        for (meetings++; shared->arrivals < meetings * ranks;)
            usleep(50);
    }
};

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    snprintf(id->internal, sizeof id->internal, "/kino-standin-%d", getpid());
    return ncclSuccess;
}

/* Like NCCL, it refuses two ranks on one GPU. */
ncclResult_t ncclCommInitRank(ncclComm_t *team, int ranks, ncclUniqueId id, int rank)
{
    static ncclComm own;
    const int file = shm_open(id.internal, O_RDWR | O_CREAT, 0600);
    if (ranks > MOST_RANKS || file < 0 || ftruncate(file, sizeof(board)) != 0)
        return ncclSystemError;
    own = {(board *)mmap(nullptr, sizeof(board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), rank, ranks, 0};
    close(file);
    own.shared->gpus[rank] = standin::chosen_gpu;
    own.meet();
    shm_unlink(id.internal);
    *team = &own;
    return std::count(own.shared->gpus, own.shared->gpus + ranks, standin::chosen_gpu) > 1 ? ncclInvalidUsage
                                                                                           : ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type, ncclRedOp_t how,
                           ncclComm_t team, cudaStream_t stream)
{
    if (type != ncclFloat32 || how != ncclAvg || !standin::is_on_device(to, count * sizeof(float)))
        return ncclInvalidArgument;
    standin::require(!standin::is_capturing(),
                     "a sum over ranks is captured, which all ranks would have to do at once");
    standin::stalled = standin::setting("STANDIN_NETWORK_FAULT", 0);
    standin::queue(stream, [=] {
        standin::require(!standin::stalled, "the host would wait for ever");
        for (size_t at = 0; at < count; at += PIECE) {
            const size_t size = std::min<size_t>(count - at, PIECE);
            std::copy_n((const float *)from + at, size, team->shared->values[team->rank]);
            team->shared->counts[team->rank] = count;
            team->meet();
            standin::require(team->shared->counts[0] == count, "the ranks sum different buffers");
            for (size_t i = 0; i < size; i++) {
                float sum = 0;
                for (int rank = 0; rank < team->ranks; rank++)
                    sum += team->shared->values[rank][i];
                ((float *)to)[at + i] = sum / (float)team->ranks;
            }
            team->meet();
        }
    });
    return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t *state)
{
    *state = standin::stalled ? ncclRemoteError : ncclSuccess;
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result)
{
    return result == ncclRemoteError ? "remote error" : "invalid usage";
}
const char *ncclGetLastError(ncclComm_t) { return standin::stalled ? "a peer is gone" : "two ranks have one GPU"; }
