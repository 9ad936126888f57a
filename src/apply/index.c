#include "apply/index_folder.h"
#include "apply/shard.h"
#include "data/elements.h"
#include "kino/base/files.h"
#include "kino/base/progress.h"
#include "train/folder.h"

#include <string.h>

enum { SHARD_SECONDS = 60, SHARD_BYTES = 64 << 20 };

static void put_bytes(FILE *file, const void *bytes)
{
    fwrite(((const kino_bytes *)bytes)->data, 1, ((const kino_bytes *)bytes)->size, file);
}

/* The config comes last, and so marks a whole copy. */
static bool copy_model(const kino_index *index, const char *run_folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *folder = kino_join_path(&scratch, index->folder, KINO_INDEX_MODEL);
    const char *config = kino_join_path(&scratch, folder, KINO_CONFIG_FILE);
    kino_bytes weights;
    return kino_exists(config) ||
           (kino_make_folder(folder, err) &&
            kino_map_file(kino_join_path(&scratch, run_folder, KINO_MODEL_FILE), &scratch, &weights, err) &&
            kino_write_file(kino_join_path(&scratch, folder, KINO_MODEL_FILE), put_bytes, &weights, err) &&
            kino_write_text(config, kino_setup_yaml(index->run->setup), err));
}

static bool check_is_ours(const kino_index *index, kino_error *err)
{
    kino_strings files = {0};
    if (kino_exists(kino_join_path(index->arena, index->folder, KINO_INDEX_FILE)))
        return true;
    if (kino_exists(index->folder) && !kino_list_folder(index->folder, index->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (strncmp(files.items[i], KINO_INDEX_FILE, strlen(KINO_INDEX_FILE)) != 0)
            return kino_fail(err, "%s: is no index, and holds other files; choose another folder with -o",
                             index->folder);
    return true;
}

static bool claim(kino_index *index, const char *run_folder, kino_error *err)
{
    return check_is_ours(index, err) && kino_make_folder(index->folder, err) &&
           kino_lock_folder(index->folder, "adding to this index", index->arena, err) &&
           (kino_exists(kino_join_path(index->arena, index->folder, KINO_INDEX_FILE)) ||
            kino_write_index_file(index, err)) &&
           kino_load_index(index, err) && copy_model(index, run_folder, err) &&
           kino_make_folder(kino_join_path(index->arena, index->folder, KINO_INDEX_SHARDS), err);
}

static const char *next_shard_path(const kino_index *index, size_t *number, kino_arena *arena)
{
    const char *path;
    do
        path = kino_format(arena, "%s/%s/%08zu%s", index->folder, KINO_INDEX_SHARDS, ++*number, KINO_SHARD_EXTENSION);
    while (kino_exists(path));
    return path;
}

typedef struct {
    const kino_index *index;
    kino_chosen_videos videos;
    size_t done, shard_videos, shard_number;
    kino_progress progress;
} job;

static bool add_shard(job *work, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const kino_index *index = work->index;
    KINO_LIST(kino_embedding) embeddings = {0};
    kino_strings names = {0};
    const double started = kino_now();
    size_t bytes = 0;
    bool embedded = true;
    do {
        const kino_chosen_video *next = &work->videos.items[work->done];
        kino_embedding one;
        kino_progress_show(&work->progress, (long)work->done, "");
        embedded = kino_embed_video(&index->retriever, next->features, next->video, next->name, &arena, &one, err);
        if (!embedded)
            break;
        KINO_PUSH(&arena, &embeddings, one);
        KINO_PUSH(&arena, &names, next->name);
        bytes += (size_t)one.parts * index->retriever.width * sizeof(float);
    } while (++work->done < work->videos.count && names.count < work->shard_videos && bytes < SHARD_BYTES &&
             kino_now() - started < SHARD_SECONDS);
    return names.count &&
           kino_write_shard(next_shard_path(index, &work->shard_number, &arena), kino_index_maker(index),
                            index->retriever.width, names, embeddings.items, err) &&
           embedded;
}

static kino_chosen_videos new_videos(const kino_index *index, kino_chosen_videos chosen)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names known = {0};
    kino_chosen_videos fresh = {0};
    for (size_t i = 0; i < index->names.count; i++)
        kino_names_add(&scratch, &known, index->names.items[i]);
    for (size_t i = 0; i < chosen.count; i++)
        if (kino_names_find(&known, chosen.items[i].name) < 0)
            KINO_PUSH(index->arena, &fresh, chosen.items[i]);
    return fresh;
}

bool kino_add_to_index(const char *folder, const char *run_folder, const kino_trained *run,
                       const kino_video_choice *videos, int shard_videos, kino_index_tally *tally, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_index index = {folder, run, .arena = &arena};
    kino_chosen_videos chosen = {0};
    if (!kino_start_index(&index, err) || !kino_choose_input_videos(&index, videos, &chosen, err) ||
        !claim(&index, run_folder, err))
        return false;
    job work = {&index, new_videos(&index, chosen), 0, shard_videos, .shard_number = index.shards.count};
    work.progress = kino_progress_start("embed", 0, (long)work.videos.count);
    while (work.done < work.videos.count)
        if (!add_shard(&work, err))
            return false;
    kino_progress_clear();
    *tally =
        (kino_index_tally){(long)work.done, (long)(chosen.count - work.done), (long)(index.names.count + work.done)};
    return true;
}
