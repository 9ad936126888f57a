/* The stage that trains the scorer on frozen embeddings. Only those of an epoch's pairs are in memory. */
#include "multi_embed.h"

#include "base/interrupt.h"
#include "base/progress.h"

#include <string.h>

enum { MOST_PAIRS = 1 << 26 };

static long pairs_in_epoch(const multi_task *task)
{
    return 2L * task->training.balance * (long)task->set.copies.pairs.count;
}

static int pairs_in_step(const multi_task *task) { return (int)KINO_MIN(task->training.batch, pairs_in_epoch(task)); }
static long steps_in_epoch(const multi_task *task) { return (pairs_in_epoch(task) - 1) / pairs_in_step(task) + 1; }

static void free_epoch(void *epoch) { kino_arena_free(&((multi_epoch *)epoch)->arena); }

bool kino_multi_plan_pairs(multi_task *task, kino_findings *findings, kino_error *err)
{
    const kino_retrieval_set *set = &task->set;
    if (!kino_count_unrelated(&set->copies, set->families))
        return kino_fail(err, "the scorer needs related and unrelated videos, but %s; model.variant=multi-1 needs none",
                         set->copies.pairs.count ? "all training videos are copies of each other"
                                                 : "no training video has a copy");
    if (pairs_in_epoch(task) > MOST_PAIRS)
        return kino_fail(err, "train.balance: an epoch would have %ld pairs, over the limit of %d",
                         pairs_in_epoch(task), MOST_PAIRS);
    kino_defer(task->request.arena, free_epoch, &task->epoch);
    findings->steps_per_epoch = steps_in_epoch(task);
    findings->summary = kino_format(task->request.arena, "%s\nscorer on %ld pairs an epoch, half of them related",
                                    findings->summary, pairs_in_epoch(task));
    return true;
}

kino_tensor *kino_multi_pair_loss(const multi_task *task, kino_graph *graph)
{
    const int widths[] = {kino_embedding_width(&task->scales[MULTI_HIGH].net),
                          kino_embedding_width(&task->scales[MULTI_LOW].net)};
    return kino_scorer_loss(kino_score_pairs(&task->model, graph, pairs_in_step(task), widths));
}

/* An embedding that the epoch before had is copied from there. */
static bool embed_pairs(const multi_task *task, kino_weights *weights, const multi_epoch *before, multi_epoch *now,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const multi_embedder *embedder = kino_multi_embedder(task, weights, &scratch, err);
    if (!embedder)
        return false;
    const size_t width = kino_multi_width(task), sides = 2 * now->pairs.count;
    kino_progress_bar progress = kino_progress_start("embedding", 0, (long)sides);
    for (size_t side = 0; side < sides; side++) {
        const int video = now->pairs.items[side / 2].videos[side % 2];
        if (now->embeddings[video])
            continue;
        float *embedding = KINO_NEW(&now->arena, float, width);
        if (before->embeddings && before->embeddings[video])
            memcpy(embedding, before->embeddings[video], width * sizeof *embedding);
        else if (!kino_multi_embed(embedder, task->set.features, video, embedding, err))
            return false;
        now->embeddings[video] = embedding;
        if (!kino_may_go_on(&progress, (long)side, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

bool kino_multi_draw_pairs(multi_task *task, kino_weights *weights, long epoch, kino_error *err)
{
    multi_epoch before = task->epoch, *now = &task->epoch;
    *now = (multi_epoch){0};
    now->pairs = kino_balance_pairs(&task->set.copies, task->set.families, task->training.balance,
                                    kino_random_stream(task->request.seed, "pairs", (uint64_t)epoch), &now->arena);
    now->embeddings = KINO_NEW(&now->arena, const float *, task->set.copies.videos.list.count);
    const bool embedded = embed_pairs(task, weights, &before, now, err);
    free_epoch(&before);
    return embedded;
}

/* The video's number among those of the batch, which it joins if it is new. */
static int place_of(const multi_task *task, int video, kino_ints *present, kino_batch *batch, kino_arena *arena)
{
    for (size_t place = 0; place < present->count; place++)
        if (present->items[place] == video)
            return (int)place;
    const float *embedding = task->epoch.embeddings[video];
    for (int s = 0; s < task->scale_count; s++) {
        const size_t width = kino_embedding_width(&task->scales[s].net);
        memcpy(kino_batch_floats(batch, task->scales[s].name) + present->count * width, embedding,
               width * sizeof *embedding);
        embedding += width;
    }
    KINO_PUSH(arena, present, video);
    return (int)present->count - 1;
}

void kino_multi_fill_pairs(const multi_task *task, long step, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const long first = step % steps_in_epoch(task) * pairs_in_step(task);
    const int count = (int)KINO_MIN(pairs_in_step(task), pairs_in_epoch(task) - first);
    kino_ints present = {0};
    for (int i = 0; i < count; i++) {
        const kino_labelled_pair pair = task->epoch.pairs.items[first + i];
        kino_batch_integers(batch, "first")[i] = place_of(task, pair.videos[0], &present, batch, &scratch);
        kino_batch_integers(batch, "second")[i] = place_of(task, pair.videos[1], &present, batch, &scratch);
        kino_batch_floats(batch, "labels")[i] = pair.related;
    }
    *kino_batch_integers(batch, "pairs") = count;
    *kino_batch_integers(batch, "videos") = (int)present.count;
}
