#include "apply/index_inputs.h"
#include "kino/apply/builtin.h"
#include "kino/apply/inputs.h"
#include "kino/base/files.h"
#include "train/folder.h"

#include <math.h>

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

/* Each query's number in the index, or -1. Only expansion asks. */
static const int *own_numbers(const kino_index *index, kino_strings queries)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names known = {0};
    for (size_t i = 0; index->retriever.expansion && i < index->videos.count; i++)
        kino_names_add(&scratch, &known, index->videos.items[i].name);
    int *own = KINO_NEW(index->arena, int, queries.count);
    for (size_t q = 0; q < queries.count; q++)
        own[q] = kino_names_find(&known, queries.items[q]);
    return own;
}

static bool score_all(const kino_index *index, kino_indexed_videos queries, kino_score_table *table, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t videos = index->videos.count;
    kino_embedding *each = KINO_NEW(&scratch, kino_embedding, queries.count);
    *table = (kino_score_table){.scores = kino_alloc(index->arena, queries.count * videos, sizeof(float))};
    for (size_t i = 0; i < videos; i++)
        KINO_PUSH(index->arena, &table->videos, index->videos.items[i].name);
    for (size_t i = 0; i < queries.count; i++) {
        KINO_PUSH(index->arena, &table->queries, queries.items[i].name);
        each[i] = queries.items[i].embedding;
    }
    const kino_embeddings packed = kino_pack_embeddings(each, (int)queries.count, index->retriever.width, &scratch);
    return kino_retrieve(&index->retriever, &packed, own_numbers(index, table->queries), &index->shards, table->scores,
                         videos, err) &&
           (kino_check_score_table(table, err) || kino_fail_at(err, "%s", index->folder));
}

/* The similarities of a query's parts and a video's. */
typedef struct {
    float *of_query, *of_video; /* each part's best */
    double mean;
} likeness;

static bool compare_parts(const kino_retriever *retriever, const kino_embedding *query, const kino_embedding *video,
                          kino_arena *arena, likeness *out, kino_error *err)
{
    enum { ROWS_AT_ONCE = 64 };
    int *offsets = KINO_NEW(arena, int, KINO_MAX(video->parts, ROWS_AT_ONCE) + 1);
    for (int part = 0; part <= KINO_MAX(video->parts, ROWS_AT_ONCE); part++)
        offsets[part] = part;
    const size_t columns = video->parts;
    const kino_embeddings apart = {video->parts, 1, retriever->width, offsets, video->vectors};
    float *scores = kino_alloc(arena, ROWS_AT_ONCE * columns, sizeof *scores);
    *out = (likeness){KINO_NEW(arena, float, query->parts), KINO_NEW(arena, float, columns), 0};
    for (int i = 0; i < query->parts; i++) {
        const kino_embeddings some = {KINO_MIN(ROWS_AT_ONCE, query->parts - i), 1, retriever->width, offsets,
                                      query->vectors + (size_t)i * retriever->width};
        if (i % ROWS_AT_ONCE == 0 && !retriever->compare(retriever->model, &some, &apart, scores, columns, err))
            return false;
        const float *row = scores + i % ROWS_AT_ONCE * columns;
        for (size_t j = 0; j < columns; j++) {
            out->of_query[i] = j ? fmaxf(out->of_query[i], row[j]) : row[j];
            out->of_video[j] = i ? fmaxf(out->of_video[j], row[j]) : row[j];
            out->mean += row[j] / (double)columns / query->parts;
        }
    }
    return true;
}

/* The run of parts whose scores exceed the level by the most in sum. The level is halfway from
 * the mean to the best score, less a margin for rounding, so that a still video matches as a whole. */
static kino_stretch best_stretch(const kino_indexed_video *video, const float *scores, double mean)
{
    const size_t parts = video->embedding.parts;
    if (!video->spans)
        return (kino_stretch){NAN, NAN};
    double top = scores[0], sum = 0, best = -INFINITY;
    for (size_t part = 0; part < parts; part++)
        top = fmax(top, scores[part]);
    const double level = (top + mean) / 2 - 1e-5;
    kino_stretch found = {NAN, NAN};
    for (size_t part = 0, first = 0; part < parts; part++) {
        if (sum < 0) {
            sum = 0;
            first = part;
        }
        sum += scores[part] - level;
        if (sum > best) {
            best = sum;
            found = (kino_stretch){video->spans[2 * first], video->spans[2 * part + 1]};
        }
    }
    return found;
}

static bool find_hits(const kino_index *index, const kino_indexed_video *query, const float *scores, int top,
                      kino_search_hits *hits, kino_error *err)
{
    int *best = KINO_NEW(index->arena, int, top);
    const int found = kino_nearest_videos(scores, (int)index->videos.count, top, best);
    for (int i = 0; i < found; i++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_indexed_video *video = &index->videos.items[best[i]];
        kino_search_hit hit = {best[i], {NAN, NAN}, {NAN, NAN}};
        likeness parts;
        if (video->spans && !isnan(*video->spans)) {
            if (!compare_parts(&index->retriever, &query->embedding, &video->embedding, &scratch, &parts, err))
                return false;
            hit.in_video = best_stretch(video, parts.of_video, parts.mean);
            hit.in_query = best_stretch(query, parts.of_query, parts.mean);
        }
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
    if (chosen.count * videos > KINO_MAX_ARRAY_VALUES)
        return kino_fail(err,
                         "%zu queries of %zu videos are more than the limit of %zu scores; choose some with --only",
                         chosen.count, videos, KINO_MAX_ARRAY_VALUES);
    kino_indexed_videos queries = {0};
    *out = (kino_search_result){0};
    if (!embed_sentences(&index, search->sentences, &queries, err) ||
        !embed_videos(&index, chosen, &queries, &out->failed, err) || !score_all(&index, queries, &out->table, err))
        return false;
    out->hits = KINO_NEW(arena, kino_search_hits, queries.count);
    for (size_t q = 0; q < queries.count; q++)
        if (!find_hits(&index, &queries.items[q], out->table.scores + q * videos, search->top, &out->hits[q], err))
            return false;
    return true;
}
