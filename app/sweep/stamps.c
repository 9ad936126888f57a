/* Spares a finished job the reading of its data. Its stamp is a hash of its options, of the code, and of the size and
 * the times of every file under data.root or named by an option. While the stamp stays the same, so does the key. */
#include "app/sweep/plan.h"
#include "base/files.h"
#include "base/program.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define STAMPS_FILE "jobs/stamps.json"

enum { MOST_FILES = 500000 };
/* A file that changed this lately could change again without a new time. Some file systems count whole seconds. */
static const double FINE_TICK = 0.02, COARSE_TICK = 2;

struct kino_stamped_keys {
    const char *text; /* of the file */
    kino_names stamps;
    kino_strings keys;
};

static uint64_t hash_text(uint64_t hash, const char *text) { return kino_hash(hash, text, strlen(text) + 1); }

static bool has_settled(struct timespec changed)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const double age = (double)(now.tv_sec - changed.tv_sec) + 1e-9 * (double)(now.tv_nsec - changed.tv_nsec);
    return age > (changed.tv_nsec ? FINE_TICK : COARSE_TICK);
}

/* False if the files are too many for `*room`, or too new. */
static bool stamp_files(const kino_sweep *sweep, const char *path, long *room, uint64_t *hash)
{
    struct stat file = {0};
    const bool found = stat(path, &file) == 0;
    if (--*room < 0)
        return false;
    if (!found || !S_ISDIR(file.st_mode)) {
        const int64_t facts[] = {file.st_size, file.st_mtim.tv_sec, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
        *hash = kino_hash(hash_text(*hash, path), facts, sizeof facts);
        return has_settled(file.st_ctim);
    }
    KINO_SCOPED_ARENA(scratch);
    kino_strings names = {0};
    if (!kino_same_file(path, sweep->folder))
        kino_list_folder(path, &scratch, &names, &(kino_error){0});
    for (size_t i = 0; i < names.count; i++)
        if (!stamp_files(sweep, kino_join_path(&scratch, path, names.items[i]), room, hash))
            return false;
    return true;
}

/* Each file or folder is looked at once. */
static bool add_stamp(kino_sweep *sweep, const char *path, uint64_t *hash)
{
    kino_digests *known = &sweep->stamps;
    const size_t number = (size_t)kino_names_add(sweep->arena, &known->names, path);
    if (number == known->hashes.count) {
        uint64_t stamp = 1;
        const bool usable = stamp_files(sweep, path, &(long){MOST_FILES}, &stamp);
        KINO_PUSH(sweep->arena, &known->hashes, usable ? stamp : 0);
    }
    *hash = kino_hash(*hash, &known->hashes.items[number], sizeof *hash);
    return known->hashes.items[number] != 0;
}

/* A name that is no file, such as a pattern, stands for some in its folder. */
static const char *file_or_folder(const char *path, kino_arena *arena)
{
    const char *fixed = kino_copy_text(arena, path, strcspn(path, "*?["));
    return kino_exists(path) ? path : kino_folder_of(arena, kino_format(arena, "%s_", fixed));
}

static const char *stamp_of(kino_sweep *sweep, const kino_job *job)
{
    KINO_SCOPED_ARENA(scratch);
    const char *root = kino_data_root(job->setup, &scratch);
    uint64_t hash = hash_text(hash_text(job->kind, kino_running_code()), kino_setup_yaml(job->setup));
    bool usable = root && add_stamp(sweep, root, &hash);
    const kino_strings names = kino_named_files(job->setup, &scratch), init = job->setup->loop.init;
    for (size_t i = 0; usable && i < names.count; i++)
        if (!kino_is_inner_path(names.items[i]) || names.items[i][0] == '.')
            usable = add_stamp(sweep, file_or_folder(kino_join_path(&scratch, root, names.items[i]), &scratch), &hash);
    for (size_t i = 0; usable && i < init.count; i++)
        usable = add_stamp(sweep, init.items[i], &hash);
    for (size_t i = 0; i < job->needs.count; i++)
        hash = hash_text(hash, sweep->jobs.items[job->needs.items[i]].key);
    return usable ? kino_format(sweep->arena, "%016" PRIx64, hash) : NULL;
}

static struct kino_stamped_keys *read_stamps(const kino_sweep *sweep)
{
    struct kino_stamped_keys *stamped = KINO_NEW(sweep->arena, struct kino_stamped_keys, 1);
    kino_json file;
    stamped->text = "";
    if (!kino_json_read(kino_in_sweep(sweep, STAMPS_FILE), sweep->arena, &file, &(kino_error){0}))
        return stamped;
    stamped->text = kino_json_text(file.root, false, sweep->arena);
    for (const cJSON *item = file.root->child; item; item = item->next) {
        const char *key = cJSON_GetStringValue(item);
        if (!item->string || !key || key[strspn(key, "0123456789abcdef")])
            continue;
        if ((size_t)kino_names_add(sweep->arena, &stamped->stamps, item->string) == stamped->keys.count)
            KINO_PUSH(sweep->arena, &stamped->keys, key);
    }
    return stamped;
}

const char *kino_stamp_job(kino_sweep *sweep, kino_job *job)
{
    if (!sweep->stamped)
        sweep->stamped = read_stamps(sweep);
    job->stamp = stamp_of(sweep, job);
    const int known = job->stamp ? kino_names_find(&sweep->stamped->stamps, job->stamp) : -1;
    return known < 0 ? NULL : sweep->stamped->keys.items[known];
}

bool kino_save_stamps(const kino_sweep *sweep, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *keys = kino_json_new(&scratch);
    for (const kino_job *job = sweep->jobs.items; job < sweep->jobs.items + sweep->jobs.count; job++)
        if (job->stamp && (job->result || kino_is_lost_trial(job)))
            cJSON_AddStringToObject(keys, job->stamp, job->key);
    if (!keys->child || strcmp(kino_json_text(keys, false, &scratch), sweep->stamped->text) == 0)
        return true;
    return kino_json_write(kino_in_sweep(sweep, STAMPS_FILE), keys, err);
}
