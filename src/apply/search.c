#include "apply/index_folder.h"
#include "kino/base/files.h"

bool kino_open_indexed_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                           kino_trained *run, kino_error *err)
{
    kino_json json;
    kino_strings all = {0};
    KINO_PUSH(arena, &all, "threads=0");
    KINO_PUSH(arena, &all, "device=auto");
    for (size_t i = 0; i < overrides.count; i++)
        KINO_PUSH(arena, &all, overrides.items[i]);
    return kino_read_index_file(folder, arena, &json, err) &&
           kino_open_run(kino_join_path(arena, folder, KINO_INDEX_MODEL), all, tasks, arena, run, err);
}

static bool embed_queries(const kino_index *index, kino_chosen_videos chosen, kino_embeddings *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_embedding *each = KINO_NEW(&scratch, kino_embedding, chosen.count);
    for (size_t i = 0; i < chosen.count; i++) {
        const kino_chosen_video *query = &chosen.items[i];
        if (!kino_embed_video(&index->retriever, query->features, query->video, query->name, &scratch, &each[i], err))
            return false;
    }
    *out = kino_pack_embeddings(each, (int)chosen.count, index->retriever.width, index->arena);
    return true;
}

/* Each query's number in the index, or -1. Only expansion asks. */
static const int *own_numbers(const kino_index *index, kino_strings queries)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names known = {0};
    for (size_t i = 0; index->retriever.expansion && i < index->names.count; i++)
        kino_names_add(&scratch, &known, index->names.items[i]);
    int *own = KINO_NEW(index->arena, int, queries.count);
    for (size_t q = 0; q < queries.count; q++)
        own[q] = kino_names_find(&known, queries.items[q]);
    return own;
}

bool kino_search_index(const char *folder, const kino_trained *run, const kino_video_choice *queries, kino_arena *arena,
                       kino_score_table *out, kino_error *err)
{
    kino_index index = {folder, run, .arena = arena};
    kino_chosen_videos chosen = {0};
    if (!kino_start_index(&index, err) || !kino_load_index(&index, err) ||
        !kino_choose_input_videos(&index, queries, &chosen, err))
        return false;
    const size_t videos = index.names.count;
    if (!videos)
        return kino_fail(err, "%s: holds no videos yet", folder);
    if (chosen.count * videos > KINO_MAX_ARRAY_VALUES)
        return kino_fail(err,
                         "%zu queries of %zu videos are more than the limit of %zu scores; choose some with --only",
                         chosen.count, videos, KINO_MAX_ARRAY_VALUES);
    *out = (kino_score_table){.videos = index.names, .scores = kino_alloc(arena, chosen.count * videos, sizeof(float))};
    for (size_t i = 0; i < chosen.count; i++)
        KINO_PUSH(arena, &out->queries, chosen.items[i].name);
    kino_embeddings embedded;
    return embed_queries(&index, chosen, &embedded, err) &&
           kino_retrieve(&index.retriever, &embedded, own_numbers(&index, out->queries), &index.shards, out->scores,
                         videos, err) &&
           (kino_check_score_table(out, err) || kino_fail_at(err, "%s", folder));
}
