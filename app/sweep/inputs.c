/* The fingerprint of what a job reads. A task's own leaves out what only scoring reads, such as the test truth, so the
 * files and folders that its options name count too. */
#include "app/sweep/plan.h"
#include "app/sweep/settings.h"
#include "base/files.h"
#include "train/init.h"
#include "train/survey.h"

#include <string.h>
#include <sys/stat.h>

/* What is larger holds features, which the task's own fingerprint covers. An entry of a folder weighs a page more. */
enum { LARGEST_FILE = 1 << 30, LARGEST_FOLDER = 64 << 20, PAGE = 4096, BLOCK = 1 << 16 };

/* A file is read again only if it has changed. */
static bool hash_file(const kino_sweep *sweep, const char *path, uint64_t *hash, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_digests *known = sweep->digests;
    struct stat file = {0};
    stat(path, &file);
    const char *version = kino_format(&scratch, "%ld %ld.%ld %s", (long)file.st_size, (long)file.st_ctim.tv_sec,
                                      file.st_ctim.tv_nsec, path);
    if (kino_names_find(&known->versions, version) < 0) {
        kino_stream *stream = kino_stream_open(path, &scratch, err);
        char *block = kino_alloc(&scratch, BLOCK, 1);
        uint64_t digest = 0;
        for (size_t got = BLOCK; got == BLOCK; digest = kino_hash(digest, block, got))
            if (!stream || !kino_stream_read(stream, block, BLOCK, &got, err))
                return false;
        kino_names_add(sweep->arena, &known->versions, version);
        KINO_PUSH(sweep->arena, &known->hashes, digest);
    }
    *hash = kino_hash(*hash, &known->hashes.items[kino_names_find(&known->versions, version)], sizeof *hash);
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

/* Whether an unreadable file matters is for the task to say. */
static void hash_named(const kino_sweep *sweep, const char *root, const char *name, uint64_t *hash)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_plain_or_gzipped(&scratch, kino_join_path(&scratch, root, name));
    struct stat file = {0};
    stat(path, &file);
    kino_strings files = {0};
    long room = LARGEST_FOLDER;
    if (S_ISREG(file.st_mode) && file.st_size <= LARGEST_FILE)
        hash_file(sweep, path, hash, &(kino_error){0});
    if (S_ISDIR(file.st_mode) && !kino_same_file(path, root) && !kino_same_file(path, sweep->folder))
        gather_files(sweep, path, &room, &scratch, &files);
    for (size_t i = 0; room >= 0 && i < files.count; i++) {
        const char *inside = files.items[i] + strlen(path);
        *hash = kino_hash(*hash, inside, strlen(inside));
        hash_file(sweep, files.items[i], hash, &(kino_error){0});
    }
}

/* But for the loop's train.init, of whose runs the weights alone count. */
static void hash_named_files(const kino_sweep *sweep, const kino_setup *setup, uint64_t *hash)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_bound_option *data = kino_find_option(setup, "data.root");
    const char *root = data ? kino_option_show(data->option, data->config, &scratch).items[0] : ".";
    for (const kino_bound_option *bound = setup->options.items; bound < setup->options.items + setup->options.count;
         bound++) {
        const kino_strings names = kino_option_show(bound->option, bound->config, &scratch);
        for (size_t i = 0; kino_takes_text(bound->option) && bound->config != &setup->loop && i < names.count; i++)
            hash_named(sweep, root, names.items[i], hash);
    }
}

bool kino_fingerprint_inputs(const kino_sweep *sweep, const kino_job *job, uint64_t *fingerprint, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_survey survey;
    if (!kino_survey_run(job->setup, job->kind == KINO_TRAINS ? KINO_SURVEY_TRAINING : KINO_SURVEY_EVALUATION, &survey,
                         err))
        return false;
    *fingerprint = survey.fingerprint;
    hash_named_files(sweep, job->setup, fingerprint);
    for (size_t i = 0; i < job->setup->loop.init.count; i++)
        if (!hash_file(sweep, kino_weights_file(job->setup->loop.init.items[i], &scratch), fingerprint, err))
            return kino_fail_at(err, "train.init");
    return true;
}
