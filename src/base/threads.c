#include "kino/base/threads.h"

#include "kino/base/files.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static _Atomic int team_size;

static const char *read_or_empty(kino_arena *arena, const char *folder, const char *name)
{
    kino_bytes file;
    kino_error ignored;
    return kino_read_text(kino_join_path(arena, folder, name), arena, &file, &ignored) ? file.data : "";
}

/* Cores' worth of time per period; infinite for "max", -1 or no file. */
static double quota(const char *time, const char *period)
{
    const double cores = strtod(time, NULL) / strtod(period ? period : "", NULL);
    return cores > 0 ? cores : INFINITY;
}

static double cgroup_quota(void)
{
    KINO_SCOPED_ARENA(arena);
    double least = quota(read_or_empty(&arena, "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"),
                         read_or_empty(&arena, "/sys/fs/cgroup/cpu", "cpu.cfs_period_us"));
    /* Version 2: the tightest limit from our own group up to the root. */
    const char *own = strstr(read_or_empty(&arena, "/proc/self", "cgroup"), "0::/");
    own = own ? own + strlen("0::") : "";
    char *group = kino_format(&arena, "/cgroup%.*s", (int)strcspn(own, "\n"), own);
    for (; *group; *strrchr(group, '/') = '\0') {
        const char *limit = read_or_empty(&arena, kino_format(&arena, "/sys/fs%s", group), "cpu.max");
        least = fmin(least, quota(limit, strchr(limit, ' ')));
    }
    return least;
}

int kino_available_cores(void)
{
    const int allowed = KINO_MIN(omp_get_num_procs(), omp_get_max_threads());
    return (int)fmin(KINO_MIN(allowed, KINO_MAX_THREADS), ceil(cgroup_quota()));
}

void kino_set_threads(int count) { team_size = count ? count : kino_available_cores(); }

int kino_threads(void)
{
    if (!team_size)
        kino_set_threads(0);
    return team_size;
}
