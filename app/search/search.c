/* `kino search`: scores queries against all videos of an index, and locates the best matches. */
#include "app/predict/builtin/builtin.h"
#include "app/search/index_inputs.h"
#include "app/search/locate.h"
#include "base/files.h"
#include "eval/metrics/similarity.h"
#include "train/layout.h"

bool kino_open_indexed_run(const char *folder, kino_strings overrides, const kino_task *const *tasks, kino_arena *arena,
                           kino_trained *run, kino_error *err)
{
    kino_json json;
    kino_strings all = {0};
    KINO_PUSH(arena, &all, "threads=0");
    KINO_PUSH(arena, &all, "device=auto");
    KINO_PUSH(arena, &all, "weights=");
    for (size_t i = 0; i < overrides.count; i++)
        KINO_PUSH(arena, &all, overrides.items[i]);
    if (!kino_read_index_file(folder, arena, &json, err))
        return false;
    const char *model = kino_join_path(arena, folder, KINO_INDEX_MODEL);
    if (!cJSON_IsTrue(kino_json_find(json.root, "untrained")))
        return kino_open_run(model, all, tasks, arena, run, err);
    kino_setup *setup =
        kino_load_setup(kino_join_path(arena, model, KINO_CONFIG_FILE), all, kino_builtin_tasks, arena, err);
    return setup && kino_open_builtin(setup, run, err);
}

static bool embed_videos(const kino_index *index, kino_chosen_videos chosen, kino_indexed_videos *queries,
                         kino_strings *failed, kino_error *err)
{
    for (const kino_chosen_video *video = chosen.items; video < chosen.items + chosen.count; video++) {
        kino_indexed_video query;
        if (kino_embed_chosen(index, video, index->arena, &query, &(double){0}, err))
            KINO_PUSH(index->arena, queries, query);
        else if (chosen.count == 1 || !kino_pass_over(video, err, failed, index->arena))
            return false;
    }
    return true;
}

static bool embed_sentences(const kino_index *index, kino_strings sentences, kino_indexed_videos *queries,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!sentences.count)
        return true;
    if (!index->run->untrained)
        return kino_fail(err, "%s: --query needs an index of " KINO_BUILTIN_PREFIX "text", index->folder);
    kino_extractor *reader = kino_extractor_of_run(index->run, true, &scratch, err);
    for (size_t i = 0; reader && i < sentences.count; i++) {
        kino_array tokens, sentence;
        if (!kino_extract_text(reader, sentences.items[i], index->arena, &tokens, &sentence, err))
            return kino_fail_at(err, "--query");
        if (kino_array_size(&sentence) != (size_t)index->retriever.width)
            return kino_fail(err, "%s: its vectors have %d values, but a sentence's has %zu", index->folder,
                             index->retriever.width, kino_array_size(&sentence));
        kino_unit_vectors(sentence.floats, 1, index->retriever.width);
        KINO_PUSH(index->arena, queries,
                  (kino_indexed_video){sentences.items[i], .embedding = {1, .vectors = sentence.floats}});
    }
    return reader;
}

static bool look_up(void *self, bool is_query, int number, kino_arena *arena __attribute__((unused)),
                    kino_embedding *out, kino_error *err __attribute__((unused)))
{
    const kino_indexed_videos *videos_and_queries = self;
    *out = videos_and_queries[is_query].items[number].embedding;
    return true;
}

bool kino_score_index(const kino_index *index, kino_indexed_videos queries, kino_arena *arena, kino_score_table *table,
                      kino_error *err)
{
    for (size_t i = 0; i < index->videos.count; i++)
        KINO_PUSH(arena, &table->videos, index->videos.items[i].name);
    for (size_t i = 0; i < queries.count; i++)
        KINO_PUSH(arena, &table->queries, queries.items[i].name);
    const kino_embedding_source source = {(kino_indexed_videos[]){index->videos, queries}, look_up,
                                          .blocks = index->shards};
    return kino_retrieve(&index->retriever, &source, table, arena, err) || kino_fail_at(err, "%s", index->folder);
}

static bool find_hits(const kino_index *index, const kino_indexed_video *query, const float *scores, int top,
                      kino_search_hits *hits, kino_error *err)
{
    int *best = KINO_NEW(index->arena, int, top);
    const int found = kino_nearest_videos(scores, (int)index->videos.count, top, best);
    for (int i = 0; i < found; i++) {
        kino_search_hit hit = {.video = best[i]};
        if (!kino_locate_hit(&index->retriever, query, &index->videos.items[best[i]], &hit, err))
            return false;
        KINO_PUSH(index->arena, hits, hit);
    }
    return true;
}

bool kino_search_index(const char *folder, const kino_trained *run, const kino_search *search, kino_arena *arena,
                       kino_search_result *out, kino_error *err)
{
    kino_index index = {folder, run, .arena = arena};
    kino_chosen_videos chosen = {0};
    if (!kino_start_index(&index, err) || !kino_load_index(&index, err) ||
        !kino_choose_input_videos(&index, &search->videos, &chosen, err))
        return false;
    const size_t videos = index.videos.count;
    if (!videos)
        return kino_fail(err, "%s: holds no videos yet", folder);
    if (!kino_check_table_size(chosen.count, videos, "choose some with --only", err))
        return false;
    kino_indexed_videos queries = {0};
    *out = (kino_search_result){0};
    if (!embed_sentences(&index, search->sentences, &queries, err) ||
        !embed_videos(&index, chosen, &queries, &out->failed, err) ||
        !kino_score_index(&index, queries, arena, &out->table, err))
        return false;
    out->hits = KINO_NEW(arena, kino_search_hits, queries.count);
    for (size_t q = 0; q < queries.count; q++)
        if (!find_hits(&index, &queries.items[q], out->table.scores + q * videos, search->top, &out->hits[q], err))
            return false;
    return true;
}
