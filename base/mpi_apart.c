/* Keeps MPI in a child process, which is forked before MPI starts and makes each exchange on request. Some networks
 * forbid a fork after MPI_Init; a process that holds no MPI may fork as it likes. */
#include "base/mpi_plugin.h"

#include "base/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The bytes follow it, and come back changed. */
typedef struct {
    enum { START, STOP, LEAST, SUM, BROADCAST } call;
    int from;
    size_t size;
} request;

typedef struct {
    int rank, count, allows_threads;
} membership;

static int channel;
static pid_t child;

/* Either side ends if the other has gone, as an error inside MPI would end it. */
static void transfer(void *bytes, size_t size, bool sending)
{
    for (char *at = bytes; size;) {
        const ssize_t moved = sending ? send(channel, at, size, MSG_NOSIGNAL) : recv(channel, at, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            _exit(KINO_STATUS_FAILED);
        at += moved;
        size -= (size_t)moved;
    }
}

static void answer(const kino_mpi_calls *mpi, request asked, void *bytes)
{
    membership *world = bytes;
    if (asked.call == START)
        world->allows_threads = mpi->start(&world->rank, &world->count);
    else if (asked.call == STOP)
        mpi->stop();
    else if (asked.call == LEAST)
        *(int *)bytes = mpi->least(*(int *)bytes);
    else if (asked.call == SUM)
        mpi->sum(bytes, asked.size / sizeof(float));
    else
        mpi->broadcast(bytes, asked.size, asked.from);
}

/* It outlasts the signals that ask a command to stop, since the ranks meet once more after those. */
static _Noreturn void serve(const kino_mpi_calls *mpi)
{
    kino_arena lasting = {0};
    kino_handle_interrupts(SIG_IGN, &lasting);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (request asked = {0}; asked.call != STOP;) {
        KINO_SCOPED_ARENA(scratch);
        transfer(&asked, sizeof asked, false);
        void *bytes = kino_alloc(&scratch, asked.size, 1);
        transfer(bytes, asked.size, false);
        answer(mpi, asked, bytes);
        transfer(bytes, asked.size, true);
    }
    _exit(0);
}

static void ask(request asked, void *bytes)
{
    transfer(&asked, sizeof asked, true);
    transfer(bytes, asked.size, true);
    transfer(bytes, asked.size, false);
}

static bool start(int *rank, int *count)
{
    membership world = {0};
    ask((request){START, .size = sizeof world}, &world);
    *rank = world.rank;
    *count = world.count;
    return world.allows_threads;
}

static void stop(void)
{
    ask((request){.call = STOP}, NULL);
    waitpid(child, NULL, 0);
    close(channel);
}

static int least(int own)
{
    ask((request){LEAST, .size = sizeof own}, &own);
    return own;
}

static void sum(float *values, size_t count) { ask((request){SUM, .size = count * sizeof *values}, values); }

static void broadcast(void *bytes, size_t size, int from) { ask((request){BROADCAST, from, size}, bytes); }

const kino_mpi_calls *kino_mpi_apart(const kino_mpi_calls *mpi, kino_error *err)
{
    static const kino_mpi_calls through_child = {start, stop, least, sum, broadcast};
    int ends[2];
    fflush(NULL);
    child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        kino_set_error(err, KINO_STATUS_FAILED, "cannot start a process for MPI: %s", strerror(errno));
        return NULL;
    }
    channel = ends[child == 0];
    close(ends[child != 0]);
    if (child == 0)
        serve(mpi);
    return &through_child;
}
