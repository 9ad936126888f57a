/* The fingerprint of what a job reads. A task's own leaves out what only scoring reads, such as the test truth, so the
 * files and folders that its options name count too. */
#include "app/sweep/plan.h"
#include "base/files.h"
#include "train/init.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* What is larger holds features, which the task's own fingerprint covers. An entry of a folder weighs a page more. */
enum { LARGEST_FILE = 1 << 30, LARGEST_FOLDER = 64 << 20, PAGE = 4096, BLOCK = 1 << 16 };

/* A file is read again only if it has changed. */
static bool hash_file(kino_sweep *sweep, const char *path, uint64_t *hash, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_digests *known = &sweep->contents;
    struct stat file = {0};
    stat(path, &file);
    const char *version = kino_format(&scratch, "%ld %ld.%ld %s", (long)file.st_size, (long)file.st_ctim.tv_sec,
                                      file.st_ctim.tv_nsec, path);
    if (kino_names_find(&known->names, version) < 0) {
        kino_stream *stream = kino_stream_open(path, &scratch, err);
        char *block = kino_alloc(&scratch, BLOCK, 1);
        uint64_t digest = 0;
        for (size_t got = BLOCK; got == BLOCK; digest = kino_hash(digest, block, got))
            if (!stream || !kino_stream_read(stream, block, BLOCK, &got, err))
                return false;
        kino_names_add(sweep->arena, &known->names, version);
        KINO_PUSH(sweep->arena, &known->hashes, digest);
    }
    *hash = kino_hash(*hash, &known->hashes.items[kino_names_find(&known->names, version)], sizeof *hash);
    return true;
}

/* Appends the files at any depth, for as long as `*room` lasts. */
static void gather_files(const kino_sweep *sweep, const char *folder, long *room, kino_arena *arena,
                         kino_strings *files)
{
    kino_strings names = {0};
    kino_list_folder(folder, arena, &names, &(kino_error){0});
    *room -= (long)names.count * PAGE;
    for (size_t i = 0; *room >= 0 && i < names.count; i++) {
        const char *path = kino_join_path(arena, folder, names.items[i]);
        struct stat file = {0};
        stat(path, &file);
        if (S_ISDIR(file.st_mode) && !kino_same_file(path, sweep->folder))
            gather_files(sweep, path, room, arena, files);
        if (S_ISREG(file.st_mode)) {
            *room -= file.st_size;
            KINO_PUSH(arena, files, path);
        }
    }
}

/* 0 for what is no file, or too large. Whether an unreadable file matters is for the task to say. */
static uint64_t hash_named(kino_sweep *sweep, const char *root, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_plain_or_gzipped(&scratch, kino_join_path(&scratch, root, name));
    struct stat file = {0};
    stat(path, &file);
    kino_strings files = {0};
    long room = LARGEST_FOLDER;
    uint64_t hash = 0;
    if (S_ISREG(file.st_mode) && file.st_size <= LARGEST_FILE)
        hash_file(sweep, path, &hash, &(kino_error){0});
    if (S_ISDIR(file.st_mode) && !kino_same_file(path, root) && !kino_same_file(path, sweep->folder))
        gather_files(sweep, path, &room, &scratch, &files);
    for (size_t i = 0; room >= 0 && i < files.count; i++) {
        const char *inside = files.items[i] + strlen(path);
        hash = kino_hash(hash, inside, strlen(inside));
        hash_file(sweep, files.items[i], &hash, &(kino_error){0});
    }
    return hash;
}

const char *kino_data_root(const kino_setup *setup, kino_arena *arena)
{
    const kino_bound_option *root = kino_find_option(setup, "data.root");
    return root ? kino_option_show(root->option, root->config, arena).items[0] : NULL;
}

kino_strings kino_named_files(const kino_setup *setup, kino_arena *arena)
{
    kino_names names = {0};
    for (const kino_bound_option *bound = setup->options.items; bound < setup->options.items + setup->options.count;
         bound++) {
        if (!kino_takes_text(bound->option) || bound->config == &setup->loop)
            continue;
        const kino_strings values = kino_option_show(bound->option, bound->config, arena);
        for (size_t i = 0; i < values.count; i++)
            if (*values.items[i])
                kino_names_add(arena, &names, values.items[i]);
    }
    return names.list;
}

static void add_hash(cJSON *object, const char *name, uint64_t hash)
{
    char text[sizeof "0123456789abcdef"];
    snprintf(text, sizeof text, "%016" PRIx64, hash);
    cJSON_AddStringToObject(object, name, text);
}

bool kino_fingerprint_inputs(kino_sweep *sweep, const kino_job *job, kino_survey *survey, cJSON *origin,
                             kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = job->setup;
    if (!kino_survey_run(setup, job->kind == KINO_EVALUATES ? KINO_SURVEY_EVALUATION : KINO_SURVEY_TRAINING, survey,
                         err))
        return false;
    uint64_t data = survey->fingerprint;
    for (size_t i = 0; i < setup->loop.init.count; i++)
        if (!hash_file(sweep, kino_weights_file(setup->loop.init.items[i], &scratch), &data, err))
            return kino_fail_at(err, "train.init");
    add_hash(origin, "data", data);

    cJSON *files = cJSON_AddObjectToObject(origin, "files");
    const char *root = kino_data_root(setup, &scratch);
    const kino_strings names = kino_named_files(setup, &scratch);
    for (size_t i = 0; i < names.count; i++) {
        const uint64_t hash = hash_named(sweep, root ? root : ".", names.items[i]);
        if (hash)
            add_hash(files, names.items[i], hash);
    }
    return true;
}
