/* Finds a plug-in among Kino's own files, and loads its table of functions. */
#include "base/plugins.h"

#include "base/program.h"

#include <dlfcn.h>
#include <string.h>

const void *kino_load_plugin(const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *file = kino_format(&scratch, "libkino-%s.so", name);
    /* A plug-in fits only the sources that it was built from. */
    const char *installed = kino_format(&scratch, "lib/kino/%s/%s", kino_code_fingerprint, file);
    const char *path = kino_own_file(file, installed, &scratch);
    if (!path) {
        kino_set_error(err, KINO_STATUS_FAILED, "there is no %s beside the program, and no PREFIX/%s", file, installed);
        return NULL;
    }
    /* MPI loads parts of its own that need its symbols. The others' must not shadow a host's own FFmpeg or CUDA. */
    void *plugin = dlopen(path, RTLD_NOW | (strcmp(name, "mpi") == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
    const void *table = plugin ? dlsym(plugin, kino_format(&scratch, "kino_%s", name)) : NULL;
    if (!table)
        kino_set_error(err, KINO_STATUS_FAILED, "%s", dlerror());
    return table;
}
