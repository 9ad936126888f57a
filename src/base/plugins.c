#include "kino/base/plugins.h"

#include "kino/base/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

const void *kino_load_plugin(const char *name, kino_error *err)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program)) {
        kino_set_error(err, KINO_STATUS_FAILED, "/proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_format(&scratch, "%s/libkino-%s.so", kino_folder_of(&scratch, program), name);
    /* Global, since MPI loads parts of its own that need its symbols. */
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const void *table = plugin ? dlsym(plugin, kino_format(&scratch, "kino_%s", name)) : NULL;
    if (!table)
        kino_set_error(err, KINO_STATUS_FAILED, "%s", dlerror());
    return table;
}
