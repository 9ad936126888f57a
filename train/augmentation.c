/* Applies data/augment.h to items, and draws the videos that are blended into them. */
#include "train/augmentation.h"

#include "train/items.h"

#include <math.h>

/* The channels' deviations come from at most so many labelled examples. */
enum { MEASURED_EXAMPLES = 128 };

static kino_footage footage_of(const kino_item *item)
{
    const double lead = item->timeline.first_frame / item->timeline.frames_per_step - item->first;
    return (kino_footage){item->timeline, fmax(lead, 0), item->features, item->video->features.width, item->labels};
}

/* The first item of a labelled example, without its labels. */
static bool read_example(const kino_setup *setup, size_t number, kino_arena *arena, kino_footage *footage,
                         kino_error *err)
{
    kino_item_list items = {0};
    kino_add_items(setup, &setup->dataset.examples[KINO_LABELLED].items[number], false, arena, &items);
    if (!kino_read_features(setup, items.items, arena, err))
        return false;
    *footage = footage_of(items.items);
    return true;
}

static bool measure_deviations(const kino_setup *setup, size_t width, float *deviations, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t examples = setup->dataset.examples[KINO_LABELLED].count;
    const size_t measured = KINO_MIN(examples, (size_t)MEASURED_EXAMPLES);
    double *sums = KINO_NEW(&scratch, double, width), *squares = KINO_NEW(&scratch, double, width), rows = 0;
    for (size_t i = 0; i < measured; i++) {
        KINO_SCOPED_ARENA(features);
        kino_footage footage;
        if (!read_example(setup, i * examples / measured, &features, &footage, err))
            return false;
        for (size_t step = 0; step < (size_t)footage.timeline.steps; step++)
            for (size_t c = 0; c < width; c++) {
                const double value = footage.features[step * width + c];
                sums[c] += value;
                squares[c] += value * value;
            }
        rows += footage.timeline.steps;
    }
    for (size_t c = 0; c < width; c++)
        deviations[c] = (float)sqrt(fmax(squares[c] / rows - pow(sums[c] / rows, 2), 0));
    return true;
}

bool kino_open_augmenter(const kino_setup *setup, kino_arena *arena, kino_augmenter *augmenter, kino_error *err)
{
    const kino_augment_config *cfg = &setup->augment;
    const int window = setup->context.window;
    *augmenter = (kino_augmenter){setup, *cfg, kino_changes_time(cfg), .disturbs = kino_disturbs_values(cfg)};
    if (window && cfg->crop >= window)
        return kino_fail(err, "augment.crop: %d crops nothing, since %s takes windows of %d steps", cfg->crop,
                         setup->model->name, window);
    if (augmenter->changes_time && kino_examples_have_parts(setup))
        return kino_fail(err, "augment.rescale, crop and crop_share: this dataset trains on whole videos in fixed "
                              "segments, whose times cannot change");
    if (!cfg->crop)
        augmenter->cfg.crop = window;
    if (!augmenter->disturbs)
        return true;
    const int width = setup->dataset.examples[KINO_LABELLED].items->video->features.width;
    float *deviations = KINO_NEW(arena, float, width);
    augmenter->noise = kino_new_noise_source(setup->context.seed, deviations, width, arena);
    return measure_deviations(setup, width, deviations, err);
}

void kino_fit_augmented(const kino_augmenter *augmenter, kino_capacity *capacity)
{
    if (!augmenter->setup->context.window)
        capacity->steps = kino_most_augmented_steps(&augmenter->cfg, capacity->steps);
}

static kino_random stream_for(const kino_setup *setup, const char *batch, const char *purpose, long step)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_random_stream(setup->context.seed, kino_format(&scratch, "%s%s", batch, purpose), step);
}

void kino_change_items_time(const kino_augmenter *augmenter, const char *batch, long step, kino_item_list items,
                            kino_arena *arena)
{
    const kino_setup *setup = augmenter->setup;
    kino_random random = stream_for(setup, batch, "change of time", step);
    for (kino_item *item = items.items; augmenter->changes_time && item < items.items + items.count; item++) {
        kino_footage footage = footage_of(item);
        const int *sources = kino_change_time(&augmenter->cfg, &footage, &random, arena);
        item->timeline = footage.timeline;
        item->labels = footage.labels;
        item->features = footage.features;
        item->lasting = false;
        if (setup->task->retime)
            setup->task->retime(setup->self, item, sources, arena);
    }
}

bool kino_disturb_items(const kino_augmenter *augmenter, const char *batch, long step, kino_item_list items,
                        kino_arena *arena, kino_error *err)
{
    const kino_setup *setup = augmenter->setup;
    const kino_augment_config *cfg = &augmenter->cfg;
    const size_t examples = setup->dataset.examples[KINO_LABELLED].count;
    kino_random random = stream_for(setup, batch, "disturbance", step);
    for (kino_item *item = items.items; augmenter->disturbs && item < items.items + items.count; item++) {
        KINO_SCOPED_ARENA(scratch);
        const kino_footage own = footage_of(item);
        kino_footage other;
        if (cfg->blend && !read_example(setup, kino_random_below(&random, (uint32_t)examples), &scratch, &other, err))
            return false;
        item->features = kino_disturb(cfg, &augmenter->noise, &own, cfg->blend ? &other : NULL, &random, arena);
        item->lasting = false;
    }
    return true;
}
