/* `kino index`: embeds the videos that an index lacks, and commits them a shard at a time. */
#include "app/search/index_inputs.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "data/formats/elements.h"

#include "base/interrupt.h"
#include "train/layout.h"

/* No clock ends a shard, so the same videos always give the same files. */
enum { SHARD_EFFORT = 60, SHARD_BYTES = 64 << 20 };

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
            (index->run->untrained ||
             (kino_map_file(kino_join_path(&scratch, run_folder, KINO_MODEL_FILE), &scratch, &weights, err) &&
              kino_write_file(kino_join_path(&scratch, folder, KINO_MODEL_FILE), put_bytes, &weights, err))) &&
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
        if (!kino_starts_with(files.items[i], KINO_INDEX_FILE))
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
    kino_index_tally *tally;
    kino_chosen_videos videos;
    size_t done, shard_videos, shard_number;
    kino_progress_bar progress;
} job;

static bool add_shard(job *work, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const kino_index *index = work->index;
    kino_indexed_videos videos = {0};
    double effort = 0;
    size_t bytes = 0;
    bool going = true;
    do {
        const kino_chosen_video *next = &work->videos.items[work->done];
        kino_indexed_video one;
        kino_progress_show(&work->progress, (long)work->done, "");
        if (kino_not_interrupted(err) && kino_embed_chosen(index, next, &arena, &one, &effort, err)) {
            KINO_PUSH(&arena, &videos, one);
            bytes += (size_t)one.embedding.parts * index->retriever.width * sizeof(float);
        } else {
            going = kino_pass_over(next, err, &work->tally->failed, index->run->setup->arena);
        }
    } while (going && ++work->done < work->videos.count && videos.count < work->shard_videos && bytes < SHARD_BYTES &&
             effort < SHARD_EFFORT);
    work->tally->added += (long)videos.count;
    return (!videos.count || kino_write_shard(next_shard_path(index, &work->shard_number, &arena),
                                              kino_index_maker(index), index->retriever.width, videos, err)) &&
           going;
}

static void keep_new_videos(job *work, kino_chosen_videos chosen)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_index *index = work->index;
    kino_names known = {0};
    KINO_LIST(const kino_indexed_video *) held = {0};
    for (size_t i = 0; i < index->videos.count; i++)
        if ((size_t)kino_names_add(&scratch, &known, index->videos.items[i].name) == held.count)
            KINO_PUSH(&scratch, &held, &index->videos.items[i]);
    for (const kino_chosen_video *video = chosen.items; video < chosen.items + chosen.count; video++) {
        const int number = kino_names_find(&known, video->name);
        kino_error fault;
        if (number < 0 || !held.count)
            KINO_PUSH(index->arena, &work->videos, *video);
        else if (kino_check_unchanged(video, held.items[number], &fault))
            work->tally->known++;
        else
            kino_note_failure(&fault, &work->tally->failed, index->run->setup->arena);
    }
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
    *tally = (kino_index_tally){0};
    job work = {&index, tally, .shard_videos = shard_videos, .shard_number = index.shards.count};
    keep_new_videos(&work, chosen);
    work.progress = kino_progress_start("embed", 0, (long)work.videos.count);
    if (index.extractor)
        kino_report_under(index.extractor, &work.progress, &work.done);
    kino_catch_interrupts(&arena);
    while (work.done < work.videos.count)
        if (!add_shard(&work, err))
            return false;
    kino_progress_clear();
    tally->total = (long)index.videos.count + tally->added;
    return true;
}
