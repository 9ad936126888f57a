/* The stage that trains the scorer on frozen embeddings. Only those of an epoch's pairs are in memory. */
#include "models/multi_embed/model.h"

#include "base/interrupt.h"
#include "eval/benchmarks/retrieval/copies.h"

#include <string.h>

enum { MOST_PAIRS = 1 << 26 };

static long pairs_in_epoch(const kino_model_context *model)
{
    return 2L * ((const multi_model *)model->self)->balance * (long)model->training->queries.count;
}

int kino_pairs_in_step(const kino_model_context *model)
{
    return (int)KINO_MIN(((const multi_model *)model->self)->batch, pairs_in_epoch(model));
}

static long steps_in_epoch(const kino_model_context *model)
{
    return (pairs_in_epoch(model) - 1) / kino_pairs_in_step(model) + 1;
}

static void free_epoch(void *epoch) { kino_arena_free(&((multi_epoch *)epoch)->arena); }

bool kino_plan_pairs(kino_model_context *model, long *steps_per_epoch, kino_error *err)
{
    multi_model *multi = model->self;
    const long pairs = pairs_in_epoch(model);
    if (!pairs || !kino_has_two_families(model->training))
        return kino_fail(err, "the scorer needs related and unrelated videos, but %s; model.variant=multi-1 needs none",
                         pairs ? "all training videos are copies of each other" : "no training video has a copy");
    if (pairs > MOST_PAIRS)
        return kino_fail(err, "train.balance: an epoch would have %ld pairs, over the limit of %d", pairs, MOST_PAIRS);
    kino_defer(model->training->arena, free_epoch, &multi->epoch);
    *steps_per_epoch = steps_in_epoch(model);
    model->title = kino_format(model->arena, "scorer on %ld pairs an epoch, half of them related", pairs);
    return true;
}

/* An embedding that the epoch before had is copied from there. */
static bool embed_pairs(const kino_model_context *model, kino_weights *weights, const multi_epoch *before,
                        multi_epoch *now, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const multi_model *multi = model->self;
    const multi_embedder *embedder = kino_multi_embedder(multi, weights, &scratch, err);
    if (!embedder)
        return false;
    const size_t sides = 2 * now->pairs.count;
    kino_progress_bar progress = kino_progress_start("embedding", 0, (long)sides);
    for (size_t side = 0; side < sides; side++) {
        const int video = now->pairs.items[side / 2].videos[side % 2];
        if (now->embeddings[video])
            continue;
        float *embedding = KINO_NEW(&now->arena, float, multi->width);
        if (before->embeddings && before->embeddings[video])
            memcpy(embedding, before->embeddings[video], multi->width * sizeof *embedding);
        else if (!kino_multi_embed(embedder, &model->training->videos.items[video].features, embedding, err))
            return false;
        now->embeddings[video] = embedding;
        if (!kino_may_go_on(&progress, (long)side, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

bool kino_draw_pairs(kino_model_context *model, kino_weights *weights, long epoch, bool midway __attribute__((unused)),
                     kino_error *err)
{
    multi_model *multi = model->self;
    if (!multi_has_scorer(multi))
        return true;
    multi_epoch before = multi->epoch, *now = &multi->epoch;
    *now = (multi_epoch){0};
    const kino_random random = kino_random_stream(model->seed, "pairs", (uint64_t)epoch);
    now->pairs = kino_balance_pairs(model->training, multi->balance, random, &now->arena);
    now->embeddings = KINO_NEW(&now->arena, const float *, model->training->videos.count);
    const bool embedded = embed_pairs(model, weights, &before, now, err);
    free_epoch(&before);
    return embedded;
}

/* The video's number among those of the batch, which it joins if it is new. */
static int place_of(const multi_model *multi, int video, kino_ints *present, kino_batch *batch, kino_arena *arena)
{
    for (size_t place = 0; place < present->count; place++)
        if (present->items[place] == video)
            return (int)place;
    const float *embedding = multi->epoch.embeddings[video];
    for (int s = 0; s < multi->scale_count; embedding += multi->widths[s++])
        memcpy(kino_batch_floats(batch, multi->scales[s].name) + present->count * multi->widths[s], embedding,
               multi->widths[s] * sizeof *embedding);
    KINO_PUSH(arena, present, video);
    return (int)present->count - 1;
}

void kino_fill_pairs(const kino_model_context *model, long step, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const multi_model *multi = model->self;
    const long first = step % steps_in_epoch(model) * kino_pairs_in_step(model);
    const int count = (int)KINO_MIN(kino_pairs_in_step(model), pairs_in_epoch(model) - first);
    kino_ints present = {0};
    for (int i = 0; i < count; i++) {
        const multi_pair pair = multi->epoch.pairs.items[first + i];
        kino_batch_integers(batch, "first")[i] = place_of(multi, pair.videos[0], &present, batch, &scratch);
        kino_batch_integers(batch, "second")[i] = place_of(multi, pair.videos[1], &present, batch, &scratch);
        kino_batch_floats(batch, "labels")[i] = pair.related;
    }
    *kino_batch_integers(batch, "pairs") = count;
    *kino_batch_integers(batch, "videos") = (int)present.count;
}
