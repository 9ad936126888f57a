/* An example is one item, unless its task cuts or times it otherwise. */
#include "train/items.h"

#include "models/inputs.h"

#include <string.h>

void kino_add_items(const kino_setup *setup, const kino_example *example, bool labelled, kino_arena *arena,
                    kino_item_list *items)
{
    const kino_query *query = example->query;
    kino_item whole = {example->video, query, .timeline = example->video->timeline, .first = example->first};
    whole.timeline.steps = example->steps;
    whole.timeline.first_frame += example->first * whole.timeline.frames_per_step;
    if (query && query->tokens)
        whole.words = query->tokens->count;
    if (labelled)
        whole.labels = query ? &query->labels : &example->video->labels;
    if (setup->task->items)
        setup->task->items(setup->self, whole, arena, items);
    else
        KINO_PUSH(arena, items, whole);
}

bool kino_examples_have_parts(const kino_setup *setup)
{
    kino_capacity one = {0};
    kino_fit_capacity(setup, &setup->dataset.examples[KINO_LABELLED], 1, &one);
    return one.items > 1 || setup->dataset.companions.count;
}

void kino_fit_capacity(const kino_setup *setup, const kino_examples *examples, int batch, kino_capacity *capacity)
{
    KINO_SCOPED_ARENA(scratch);
    kino_item_list items = {0};
    for (size_t e = 0; e < examples->count; e++) {
        items.count = 0;
        kino_add_items(setup, &examples->items[e], false, &scratch, &items);
        capacity->items = KINO_MAX(capacity->items, batch * (int)items.count);
        capacity->may_be_short |= items.count != 1;
        for (const kino_item *item = items.items; item < items.items + items.count; item++) {
            capacity->steps = KINO_MAX(capacity->steps, item->timeline.steps);
            if (item->words) /* all of its query's, so that a cut does not shift the masks of dropout */
                capacity->words = KINO_MAX(capacity->words, item->query->tokens->count);
        }
    }
    if (setup->context.window)
        capacity->steps = setup->context.window;
}

bool kino_blame_longest(const kino_setup *setup, const kino_examples *examples, kino_error *err)
{
    enum { LONG = 1000 }; /* steps, below which a failure has some other cause */
    const kino_example *longest = examples->items;
    for (size_t e = 1; e < examples->count; e++)
        if (examples->items[e].steps > longest->steps)
            longest = &examples->items[e];
    if (examples->count && !setup->context.window && longest->steps >= LONG)
        kino_prefix_error(err, "%s has %d steps", longest->video->id, longest->steps);
    return false;
}

bool kino_read_features(const kino_setup *setup, kino_item *item, kino_arena *arena, kino_error *err)
{
    if (setup->task->read)
        return setup->task->read(setup->self, item, arena, err);
    item->features = kino_read_rows(&item->video->features, item->first, item->timeline.steps, arena, err);
    return item->features;
}

static bool has_same_steps(const kino_item *item, const kino_item *other)
{
    return item->video == other->video && item->first == other->first && item->timeline.steps == other->timeline.steps;
}

static bool lies_in(const kino_rows *rows, int first, const float *values)
{
    return rows->values && values == rows->values + (size_t)first * rows->width;
}

bool kino_read_items(const kino_setup *setup, const kino_model_context *model, kino_item *items, int count,
                     kino_arena *arena, kino_error *err)
{
    for (kino_item *item = items; item < items + count; item++) {
        /* Neighbouring queries of one video get the same memory, by which a model may know them. */
        if (item > items && has_same_steps(item, item - 1))
            item->features = item[-1].features;
        else if (!kino_read_features(setup, item, arena, err))
            return false;
        /* Only training comes back to the same features. */
        item->lasting = !model->batch.predicts && lies_in(&item->video->features, item->first, item->features);
        if (!item->words)
            continue;
        item->tokens = kino_read_rows(item->query->tokens, 0, item->words, arena, err);
        if (!item->tokens)
            return false;
        item->lasting &= lies_in(item->query->tokens, 0, item->tokens);
    }
    return true;
}

void kino_put_items(const kino_setup *setup, const kino_model_context *model, const kino_item *items, int count,
                    kino_batch *batch)
{
    (setup->model->inputs ? setup->model->inputs : kino_fill_usual_inputs)(model, items, count, batch);
}

bool kino_fill_inputs(const kino_setup *setup, const kino_model_context *model, kino_item *items, int count,
                      kino_arena *arena, kino_batch *batch, kino_error *err)
{
    if (!kino_read_items(setup, model, items, count, arena, err))
        return false;
    kino_put_items(setup, model, items, count, batch);
    return true;
}
