#include "support/ranks.h"

#include "support/support.h"

#include <unistd.h>

static const char *plugin(void)
{
    static const char path[] = BUILD_FOLDER "/libkino-mpi.so";
    if (!kino_exists(path))
        skip();
    return path;
}

/* Through shared memory and loopback alone, as any user, in a container too. Open MPI leaks as it starts. */
const char *mpirun(int count)
{
    plugin();
    return kino_format(arena,
                       "env ASAN_OPTIONS=detect_leaks=0 mpirun -n %d --host localhost:%d --bind-to none --quiet "
                       "--allow-run-as-root --timeout 120 --mca orte_tmpdir_base '%s' --mca plm isolated "
                       "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1 "
                       "--mca btl_vader_single_copy_mechanism none --mca odls_base_sigkill_timeout 0",
                       count, count, scratch_path("."));
}

const char *copy_of_self(void)
{
    const char *copy = scratch_path("program");
    if (kino_exists(copy)) /* a rank of an earlier command may still be ending, and so keep it from being written */
        return copy;
    assert_int_equal(run("cp /proc/%d/exe '%s' && cp '%s' '%s'", getpid(), copy, plugin(), scratch_path(".")).status,
                     0);
    return copy;
}
