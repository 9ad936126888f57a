#include "judge.h"

#include "base/files.h"
#include "base/progress.h"
#include "eval/coverage.h"

#include <stdlib.h>
#include <string.h>

enum { VIDEOS_IN_A_BLOCK = 64 };

static int by_id(const void *a, const void *b, void *truth)
{
    const kino_catalogue_entry *videos = ((const kino_retrieval_truth *)truth)->videos.items;
    return strcmp(videos[*(const int *)a].id, videos[*(const int *)b].id);
}

bool kino_open_judged_videos(kino_retrieval_judge *judge, kino_feature_config layout, kino_error *err)
{
    kino_retrieval_truth *truth = &judge->truth;
    kino_arena *arena = judge->job.arena;
    for (int v = 0; v < (int)truth->videos.count; v++)
        if (takes_part(&truth->videos.items[v]) &&
            !kino_is_skipped(&judge->job, truth->videos.items[v].id, truth->keys.list.items[v]))
            KINO_PUSH(arena, &judge->entries, v);
    if (!judge->entries.count)
        return kino_fail(err, "no video is left to be ranked");
    if (truth->queries.count * judge->entries.count > KINO_MAX_ARRAY_VALUES)
        return kino_fail(
            err,
            "%zu queries of %zu videos are more than the limit of %zu scores; a manifest's column `query` picks fewer",
            truth->queries.count, judge->entries.count, KINO_MAX_ARRAY_VALUES);
    qsort_r(judge->entries.items, judge->entries.count, sizeof(int), by_id, truth);

    kino_strings keys = {0};
    for (size_t i = 0; i < judge->entries.count; i++) {
        KINO_PUSH(arena, &judge->ids, truth->videos.items[judge->entries.items[i]].id);
        KINO_PUSH(arena, &keys, truth->keys.list.items[judge->entries.items[i]]);
    }
    layout.cache_bytes = 0; /* each is read once */
    judge->features = kino_features_open(&layout, keys, arena, err);
    return judge->features;
}

/* The queries against the database. Both are videos of the judge's features. */
typedef struct {
    kino_ints queries, database;
    kino_ints own; /* each query's place in the database, or -1 */
    kino_score_table table;
} contest;

static contest new_contest(const kino_retrieval_judge *judge, kino_arena *arena)
{
    contest c = {0};
    for (int v = 0; v < (int)judge->entries.count; v++) {
        const kino_catalogue_entry *entry = &judge->truth.videos.items[judge->entries.items[v]];
        if (entry->query >= 0) {
            KINO_PUSH(arena, &c.queries, v);
            KINO_PUSH(arena, &c.own, entry->in_database ? (int)c.database.count : -1);
            KINO_PUSH(arena, &c.table.queries, entry->id);
        }
        if (entry->in_database) {
            KINO_PUSH(arena, &c.database, v);
            KINO_PUSH(arena, &c.table.videos, entry->id);
        }
    }
    c.table.scores = kino_alloc(arena, c.queries.count * c.database.count, sizeof(float));
    return c;
}

static bool embed(const kino_retrieval_judge *judge, const kino_retriever *retriever, const int *videos, size_t count,
                  kino_arena *arena, kino_embeddings *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_embedding *each = KINO_NEW(&scratch, kino_embedding, count);
    for (size_t i = 0; i < count; i++)
        if (!kino_embed_video(retriever, judge->features, videos[i], judge->ids.items[videos[i]], &scratch, &each[i],
                              err))
            return false;
    *out = kino_pack_embeddings(each, (int)count, retriever->width, arena);
    return true;
}

/* Query expansion looks at the database twice, so it alone keeps the blocks. */
static bool rank(const kino_retrieval_judge *judge, const kino_retriever *retriever, const contest *c, kino_error *err)
{
    KINO_SCOPED_ARENA(kept);
    const size_t count = c->database.count;
    kino_embeddings queries;
    kino_database blocks = {0};
    if (!embed(judge, retriever, c->queries.items, c->queries.count, &kept, &queries, err))
        return false;
    kino_progress_bar progress = kino_progress_start("embed", 0, (long)count);
    for (size_t first = 0; first < count; first += VIDEOS_IN_A_BLOCK) {
        KINO_SCOPED_ARENA(passing);
        kino_embeddings block;
        kino_progress_show(&progress, (long)first, "");
        if (!embed(judge, retriever, c->database.items + first, KINO_MIN(count - first, VIDEOS_IN_A_BLOCK),
                   retriever->expansion ? &kept : &passing, &block, err))
            return false;
        if (retriever->expansion)
            KINO_PUSH(&kept, &blocks, block);
        else if (!retriever->compare(retriever->model, &queries, &block, c->table.scores + first, count, err))
            return false;
    }
    kino_progress_clear();
    return !retriever->expansion ||
           kino_retrieve(retriever, &queries, c->own.items, &blocks, c->table.scores, count, err);
}

static bool score(const kino_retrieval_judge *judge, const contest *c, kino_arena *arena, kino_result *result,
                  kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_scoring *job = kino_copy(arena, &judge->job, 1, sizeof *job);
    kino_retrieval_truth *truth = kino_copy(arena, &judge->truth, 1, sizeof *truth);
    job->arena = truth->arena = arena;
    kino_retrieval_scorer *scorer = kino_start_retrieval(job, truth);

    const size_t count = c->database.count;
    int *entries = KINO_NEW(&scratch, int, count);
    double *scores = KINO_NEW(&scratch, double, count);
    for (size_t v = 0; v < count; v++)
        entries[v] = judge->entries.items[c->database.items[v]];
    for (size_t q = 0; q < c->queries.count; q++) {
        for (size_t v = 0; v < count; v++)
            scores[v] = c->table.scores[q * count + v];
        kino_add_matches(scorer, truth->videos.items[judge->entries.items[c->queries.items[q]]].query,
                         &(kino_matches){(int)count, entries, scores});
    }
    *result = kino_start_result(job);
    kino_finish_retrieval(scorer, false, result);
    return kino_check_result(job, result, err);
}

static bool judge_weights(kino_retrieval_set *set, kino_weights *weights, kino_split split, const char *folder,
                          kino_arena *arena, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_retrieval_judge *judge = set->judges[split];
    const contest c = new_contest(judge, &scratch);
    kino_retriever retriever;
    return set->retriever(set, weights, &scratch, &retriever, err) && rank(judge, &retriever, &c, err) &&
           kino_check_score_table(&c.table, err) && score(judge, &c, arena, result, err) &&
           (!folder || kino_write_score_table(kino_join_path(&scratch, folder, "predictions.json"), &c.table, err));
}

bool kino_retrieval_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err)
{
    kino_retrieval_set *set = self;
    if (!judge_weights(set, weights, split, folder, set->judges[split]->job.arena, result, err))
        return false;
    if (set->allow_overlap)
        kino_add_note(result, "Test videos and their labels were allowed to train (data.allow_overlap).");
    return true;
}

bool kino_retrieval_validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion,
                             kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_result result;
    if (!judge_weights(self, weights, split, NULL, &scratch, &result, err))
        return false;
    *criterion = (kino_criterion){result.metrics.items[0].name, result.metrics.items[0].value, true};
    return true;
}
