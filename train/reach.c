/* A model's segments last from one step to its `longest_segment`. A label is out of their reach if none of them can
 * have an IoU of 0.5 with it, the least that any benchmark counts in full. */
#include "train/reach.h"

#include "base/progress.h"
#include "train/inference.h"
#include "train/items.h"

static const double LEAST_IOU = 0.5;

/* Its item's timeline has the steps that the model sees, which are not the video's own if that is rescaled. */
static void add_labels(const kino_setup *setup, const kino_example *example, kino_reach *reach)
{
    KINO_SCOPED_ARENA(scratch);
    kino_item_list items = {0};
    kino_add_items(setup, example, false, &scratch, &items);
    const double step = items.items->timeline.frames_per_step / items.items->timeline.fps;
    const int longest = setup->context.longest_segment;
    const kino_segments *labels = example->query ? &example->query->labels.segments : &example->video->labels.segments;
    for (const kino_segment *label = labels->items; label < labels->items + labels->count; label++) {
        const double seconds = label->end - label->start;
        const bool is_short = seconds / step < LEAST_IOU, is_long = longest && longest < LEAST_IOU * seconds / step;
        reach->labels++;
        reach->too_short += is_short;
        reach->too_long += is_long;
        if ((is_short || is_long) && !reach->instance)
            reach->instance =
                kino_format(setup->arena, "%s has one of %.4g s, at %.4g s a step", example->video->id, seconds, step);
    }
}

static kino_reach reach_of(const kino_setup *setup, kino_role role)
{
    const kino_examples *examples = &setup->dataset.examples[role], *unused = &setup->dataset.unused;
    kino_reach reach = {0};
    for (size_t e = 0; e < examples->count; e = kino_end_of_windows(examples, e))
        add_labels(setup, &examples->items[e], &reach);
    for (size_t e = 0; role == KINO_LABELLED && e < unused->count; e++)
        add_labels(setup, &unused->items[e], &reach);
    return reach;
}

static const char *describe(const kino_setup *setup, const kino_reach *reach, const char *split, kino_arena *arena)
{
    const bool mostly_long = reach->too_long > reach->too_short;
    const char *cause = mostly_long
                            ? kino_format(arena, "over twice as long as the model's longest segment of %d steps",
                                          setup->context.longest_segment)
                            : "shorter than half a step";
    return kino_format(arena, "%ld of the %ld %s labels cannot be matched, being %s%s",
                       reach->too_short + reach->too_long, reach->labels, split,
                       reach->too_long && reach->too_short ? "mostly " : "", cause);
}

static const char *describe_unused(const kino_setup *setup, kino_arena *arena)
{
    const kino_examples *unused = &setup->dataset.unused;
    return kino_format(arena,
                       "%zu of the %zu labelled videos, such as %s, do not train: no window of %d steps holds one "
                       "of their labels",
                       unused->count, setup->info.labelled.count, unused->items->video->id, setup->context.window);
}

bool kino_check_reach(kino_setup *setup, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_dataset *dataset = &setup->dataset;
    if (!dataset->remedies.if_too_short)
        return true;
    for (kino_role role = KINO_LABELLED; role <= KINO_TEST; role++)
        if (role != KINO_UNLABELLED)
            setup->info.reach[role] = reach_of(setup, role);
    setup->info.unused = (long)dataset->unused.count;
    if (setup->has_begun)
        return true;

    const kino_reach *reach = &setup->info.reach[KINO_LABELLED];
    if (2 * (reach->too_short + reach->too_long) > reach->labels)
        return kino_fail(
            err, "%s: %s (%s); %s", setup->data->root, describe(setup, reach, "training", &scratch), reach->instance,
            reach->too_long > reach->too_short ? dataset->remedies.if_too_long : dataset->remedies.if_too_short);
    return 2 * dataset->unused.count <= setup->info.labelled.count ||
           kino_fail(err, "%s: %s; %s", setup->data->root, describe_unused(setup, &scratch),
                     dataset->remedies.if_too_long);
}

void kino_describe_reach(const kino_setup *setup)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_reach *reach = &setup->info.reach[KINO_LABELLED];
    if (reach->instance)
        kino_note("%s", describe(setup, reach, "training", &scratch));
    if (setup->info.unused)
        kino_note("%s", describe_unused(setup, &scratch));
}

void kino_count_unreached(const kino_setup *setup, kino_role split, kino_result *result)
{
    const kino_reach *trained = &setup->info.reach[KINO_LABELLED], *scored = &setup->info.reach[split];
    if (setup->info.unused)
        kino_add_count(result, "unused_in_training", setup->info.unused);
    if (trained->instance)
        kino_add_count(result, "unmatchable_in_training", trained->too_short + trained->too_long);
    if (!scored->instance)
        return;
    kino_add_count(result, "unmatchable", scored->too_short + scored->too_long);
    kino_add_note(result, "%s.", describe(setup, scored, "scored", result->arena));
}
