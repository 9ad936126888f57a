/* The one caller of MPI. */
#include "base/mpi_plugin.h"

#include <math.h>
#include <mpi.h>
#include <unistd.h>

enum { PIECE = 1 << 28 }; /* MPI counts in ints */

/* A wait spins at first; then each nap is a small share of the time waited, so that little is lost by it. */
static const double SPIN_SECONDS = 1e-4, NAP_SHARE = 1.0 / 64, LONGEST_NAP_SECONDS = 0.01;

static bool start(int *rank, int *count)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, count);
    return provided >= MPI_THREAD_FUNNELED;
}

static void stop(void) { MPI_Finalize(); }

static int least(int own)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &own, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    const double started = MPI_Wtime();
    for (int done = 0; !done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE)) {
        const double waited = MPI_Wtime() - started;
        if (waited > SPIN_SECONDS)
            usleep((useconds_t)(1e6 * fmin(waited * NAP_SHARE, LONGEST_NAP_SECONDS)));
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return own;
}

static int piece_of(size_t left) { return left < PIECE ? (int)left : PIECE; }

static void sum(float *values, size_t count)
{
    for (size_t at = 0; at < count; at += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + at, piece_of(count - at), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(void *bytes, size_t size, int from)
{
    for (size_t at = 0; at < size; at += PIECE)
        MPI_Bcast((char *)bytes + at, piece_of(size - at), MPI_BYTE, from, MPI_COMM_WORLD);
}

const kino_mpi_calls kino_mpi = {start, stop, least, sum, broadcast};
