/* Joins the processes of a launcher through the MPI plug-in, and makes their exchanges. */
#include "base/ranks.h"

#include "base/guest.h"
#include "base/mpi_plugin.h"
#include "base/plugins.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static struct {
    const kino_mpi_calls *mpi; /* NULL while alone */
    int rank, count, on_machine, on_cores, place_on_machine;
    bool failed;
    kino_error failure;
} world = {.count = 1, .on_machine = 1, .on_cores = 1};

int kino_own_rank(void) { return world.rank; }
int kino_rank_count(void) { return world.count; }
int kino_ranks_on_machine(void) { return world.on_machine; }
int kino_ranks_on_cores(void) { return world.on_cores; }
int kino_place_on_machine(void) { return world.place_on_machine; }

/* Every exchange starts with this one, so a rank that has failed meets the others wherever they are. */
bool kino_ranks_conclude(bool succeeded, kino_error *err)
{
    if (!world.mpi)
        return succeeded;
    if (!world.failed) {
        const int culprit = world.mpi->least(succeeded ? world.count : world.rank);
        if (culprit == world.count)
            return true;
        if (culprit == world.rank)
            world.failure = *err;
        world.mpi->broadcast(&world.failure, sizeof world.failure, culprit);
        if (culprit)
            kino_prefix_error(&world.failure, "rank %d", culprit);
        world.failed = true;
    }
    *err = world.failure;
    return false;
}

bool kino_ranks_barrier(kino_error *err) { return kino_ranks_conclude(true, err); }

bool kino_ranks_sum(float *values, size_t count, kino_error *err)
{
    const bool met = kino_ranks_barrier(err);
    if (met && world.mpi)
        world.mpi->sum(values, count);
    return met;
}

bool kino_ranks_largest(int *number, kino_error *err)
{
    const bool met = kino_ranks_barrier(err);
    if (met && world.mpi)
        *number = -world.mpi->least(-*number);
    return met;
}

static void spread(void *bytes, size_t size, int from)
{
    if (world.mpi)
        world.mpi->broadcast(bytes, size, from);
}

bool kino_ranks_broadcast(void *bytes, size_t size, kino_error *err)
{
    const bool met = kino_ranks_barrier(err);
    if (met)
        spread(bytes, size, 0);
    return met;
}

const kino_bytes *kino_ranks_gather(const void *bytes, size_t size, kino_arena *arena, kino_error *err)
{
    if (!kino_ranks_barrier(err))
        return NULL;
    kino_bytes *all = KINO_NEW(arena, kino_bytes, world.count);
    for (int from = 0; from < world.count; from++) {
        all[from].size = size;
        spread(&all[from].size, sizeof size, from);
        all[from].data = KINO_NEW(arena, char, all[from].size + 1);
        if (from == world.rank && size)
            memcpy(all[from].data, bytes, size);
        spread(all[from].data, all[from].size, from);
    }
    return all;
}

/* As Open MPI, MPICH or srun says. SLURM_NTASKS would not do: a batch script's one process has it too. */
static long processes_started(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < KINO_COUNT(variables) && !kino_is_guest(); i++) {
        const char *count = getenv(variables[i]);
        if (count)
            return strtol(count, NULL, 10);
    }
    return 1;
}

static bool count_neighbours(kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    struct {
        struct utsname machine;
        cpu_set_t cores;
    } own = {0}, other;
    uname(&own.machine);
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    const kino_bytes *all = kino_ranks_gather(&own, sizeof own, &scratch, err);
    for (int rank = 0; all && rank < world.count; rank++) {
        memcpy(&other, all[rank].data, sizeof other);
        if (rank == world.rank || strcmp(other.machine.nodename, own.machine.nodename) != 0)
            continue;
        CPU_AND(&other.cores, &other.cores, &own.cores);
        world.on_machine++;
        world.place_on_machine += rank < world.rank;
        world.on_cores += CPU_COUNT(&other.cores) > 0;
    }
    return all != NULL;
}

static void leave(void *unused __attribute__((unused)))
{
    fflush(stdout); /* mpirun kills the rest as soon as one exits with a failure */
    world.mpi->stop();
    world.mpi = NULL;
}

static bool join(bool apart, kino_arena *arena, kino_error *err)
{
    const long started = processes_started();
    if (started < 2)
        return true;
    world.mpi = kino_load_plugin("mpi", err);
    if (!world.mpi)
        return kino_fail_at(err, "started as one of %ld processes, but cannot load MPI, which `make MPI=1` adds",
                            started);
    if (apart)
        world.mpi = kino_mpi_apart(world.mpi, err);
    if (!world.mpi)
        return false;
    const bool allows_threads = world.mpi->start(&world.rank, &world.count);
    kino_defer(arena, leave, NULL);
    if (!allows_threads)
        return kino_fail(err, "this MPI was built without support for threads (MPI_THREAD_FUNNELED), which Kino needs");
    if (world.count != started)
        return kino_fail(err,
                         "started as one of %ld processes, but MPI joins %d; use `srun --mpi=pmix`, or the mpirun of "
                         "the MPI that Kino was built with",
                         started, world.count);
    return count_neighbours(err);
}

bool kino_join_ranks(kino_arena *arena, kino_error *err) { return join(false, arena, err); }

bool kino_join_ranks_to_fork(kino_arena *arena, kino_error *err) { return join(true, arena, err); }

/* A script that was launched has the variable too, and its ranks need not all come here: MPI would wait for ever. */
static bool parent_has(const char *variable, kino_arena *arena)
{
    kino_bytes environment;
    kino_error unreadable; /* as a launcher's daemon may be */
    return kino_read_file(kino_format(arena, "/proc/%d/environ", getppid()), arena, &environment, &unreadable) &&
           memmem(environment.data, environment.size, variable, strlen(variable));
}

/* These also say that MPI can start, which under a plain srun it cannot. */
static bool was_launched_directly(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
    KINO_SCOPED_ARENA(scratch);
    for (size_t i = 0; i < KINO_COUNT(variables); i++)
        if (getenv(variables[i]))
            return !parent_has(variables[i], &scratch);
    return false;
}

bool kino_find_spare_ranks(int argc, char **argv, kino_arena *arena, bool *spare, kino_error *err)
{
    *spare = false;
    if (processes_started() < 2 || !was_launched_directly() || !kino_load_plugin("mpi", &(kino_error){0}))
        return true;
    const char *own = kino_absolute_path(arena, "");
    for (int i = 0; i < argc; i++)
        own = kino_format(arena, "%s\n%s", own, argv[i]);
    KINO_SCOPED_ARENA(joined);
    const kino_bytes *all = kino_join_ranks(&joined, err) ? kino_ranks_gather(own, strlen(own), arena, err) : NULL;
    bool alike = true;
    for (int rank = 0; all && rank < world.count; rank++)
        alike &= strcmp(all[rank].data, own) == 0;
    *spare = alike && world.rank > 0;
    /* From here on each is alone, and shares the machine with those that work. */
    world.rank = 0;
    world.count = 1;
    if (alike)
        world.on_machine = world.on_cores = 1;
    return all != NULL;
}
