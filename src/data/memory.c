#include "data/memory.h"

#include "kino/base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The tightest limit in `file` from our own cgroup up to the root of the hierarchy that `marker` names. */
static double cgroup_limit(const char *marker, const char *mount, const char *file)
{
    KINO_SCOPED_ARENA(arena);
    kino_bytes text;
    kino_error absent;
    const char *own = kino_read_text("/proc/self/cgroup", &arena, &text, &absent) ? strstr(text.data, marker) : NULL;
    own = own ? own + strlen(marker) : "";
    double least = INFINITY;
    for (char *group = kino_format(&arena, "/.%.*s", (int)strcspn(own, "\n"), own); *group; *strrchr(group, '/') = 0)
        if (kino_read_text(kino_format(&arena, "%s%s/%s", mount, group, file), &arena, &text, &absent)) {
            const double limit = strtod(text.data, NULL); /* 0 for "max" */
            least = limit > 0 ? fmin(least, limit) : least;
        }
    return least;
}

double kino_memory_limit(void)
{
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(machine, fmin(cgroup_limit("0::", "/sys/fs/cgroup", "memory.max"),
                              cgroup_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")));
}
