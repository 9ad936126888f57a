/* Reads the limits on cores and memory from the affinity mask, from cgroups of version 1 or 2, and from `ulimit`. */
#include "base/limits.h"

#include "base/files.h"
#include "base/ranks.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number at a place in a file; 0 for "max", or if there is no such file. */
static double number_in(const char *folder, const char *name, int place)
{
    KINO_SCOPED_ARENA(arena);
    kino_bytes file;
    kino_error absent;
    double number = 0;
    if (kino_read_file(kino_join_path(&arena, folder, name), &arena, &file, &absent))
        for (int i = 0; i <= place; i++)
            number = strtod(file.data, &file.data);
    return number;
}

static double cores_v1(const char *group)
{
    return number_in(group, "cpu.cfs_quota_us", 0) / number_in(group, "cpu.cfs_period_us", 0);
}
static double cores_v2(const char *group) { return number_in(group, "cpu.max", 0) / number_in(group, "cpu.max", 1); }
static double memory_v1(const char *group) { return number_in(group, "memory.limit_in_bytes", 0); }
static double memory_v2(const char *group) { return number_in(group, "memory.max", 0); }

/* The least positive limit from our own group up to the root, in the hierarchy whose line of /proc/self/cgroup has
 * `marker` before the group's path. */
static double tightest(const char *marker, const char *mount, double (*limit_of)(const char *group))
{
    KINO_SCOPED_ARENA(arena);
    kino_bytes groups;
    kino_error absent;
    const char *line =
        kino_read_file("/proc/self/cgroup", &arena, &groups, &absent) ? strstr(groups.data, marker) : NULL;
    const char *own = line && strchr(line, '/') ? strchr(line, '/') : "";
    double least = INFINITY;
    for (char *group = kino_format(&arena, "/.%.*s", (int)strcspn(own, "\n"), own); *group; *strrchr(group, '/') = 0) {
        const double limit = limit_of(kino_format(&arena, "/sys/fs/cgroup%s%s", mount, group));
        least = limit > 0 ? fmin(least, limit) : least;
    }
    return least;
}

int kino_available_cores(void)
{
    const double quota = fmin(tightest("0::", "", cores_v2), tightest("cpuacct", "/cpu", cores_v1));
    const double share =
        fmin((double)omp_get_num_procs() / kino_ranks_on_cores(), ceil(quota) / kino_ranks_on_machine());
    return (int)fmax(fmin(share, omp_get_max_threads()), 1);
}

static double share_of_memory(void)
{
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double limit = fmin(tightest("0::", "", memory_v2), tightest(":memory:", "/memory", memory_v1));
    return fmin(machine, limit) / kino_ranks_on_machine();
}

static double ulimit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur : INFINITY;
}

double kino_memory_limit(void) { return fmin(share_of_memory(), fmin(ulimit_of(RLIMIT_AS), ulimit_of(RLIMIT_DATA))); }

/* Pages that a file backs can be dropped, and so do not count. Past a ulimit an allocation fails by itself. */
double kino_memory_left(void)
{
    enum { RESIDENT = 1, FILE_BACKED = 2 };
    const double pages = number_in("/proc/self", "statm", RESIDENT) - number_in("/proc/self", "statm", FILE_BACKED);
    return share_of_memory() - pages * (double)sysconf(_SC_PAGESIZE);
}
