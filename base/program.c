/* Finds Kino's own files from where its code lies, and fingerprints the running program. */
#include "base/program.h"

#include "base/files.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

static const char PROGRAM[] = "/proc/self/exe";
static char with_program[17];

/* Of the program or the shared library that this code is part of. */
static const char *code_folder(kino_arena *arena)
{
    Dl_info symbol;
    struct link_map *object;
    const bool shared = dladdr1(PROGRAM, &symbol, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
    char path[PATH_MAX];
    return kino_folder_of(arena, realpath(shared ? object->l_name : PROGRAM, path) ? path : PROGRAM);
}

static void add_library_path(kino_arena *arena, kino_strings *folders)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) != 0)
        return;
    Dl_serinfo *list = kino_alloc(arena, 1, KINO_MAX(size.dls_size, sizeof size));
    *list = size;
    const Dl_serpath *paths = list->dls_serpath;
    const unsigned count = dlinfo(program, RTLD_DI_SERINFO, list) == 0 ? list->dls_cnt : 0;
    for (unsigned i = 0; i < count; i++)
        if (paths[i].dls_name[0] == '/') /* an empty part of LD_LIBRARY_PATH stands for the working folder */
            KINO_PUSH(arena, folders, paths[i].dls_name);
}

const char *kino_own_file(const char *beside, const char *installed, kino_arena *arena)
{
    kino_strings folders = {0};
    KINO_PUSH(arena, &folders, code_folder(arena));
    add_library_path(arena, &folders);
    const char *path = kino_join_path(arena, folders.items[0], beside);
    for (size_t i = 0; !kino_exists(path) && i < folders.count; i++)
        path = kino_format(arena, "%s/../%s", folders.items[i], installed);
    char real[PATH_MAX];
    return realpath(path, real) ? kino_format(arena, "%s", real) : NULL;
}

const char *kino_running_code(void) { return with_program[0] ? with_program : kino_code_fingerprint; }

bool kino_count_program_as_code(kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes program;
    if (!kino_read_file(PROGRAM, &scratch, &program, err))
        return false;
    const uint64_t sources = kino_hash(0, kino_code_fingerprint, strlen(kino_code_fingerprint));
    snprintf(with_program, sizeof with_program, "%016" PRIx64, kino_hash(sources, program.data, program.size));
    return true;
}
