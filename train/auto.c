/* Measures the labels for tasks and models, and holds the trainer's own rules for `auto`. */
#include "train/auto.h"

#include "base/progress.h"
#include "base/quantile.h"
#include "train/dataset.h"

#include <math.h>

enum { LEAST_BATCH = 4, MOST_BATCH = 32, LEAST_STEPS = 25, LEAST_CROP = 128 };
/* A run makes this many updates, unless that is fewer or more passes over the data than these. */
enum { UPDATES = 1500, LEAST_EPOCHS = 10, MOST_EPOCHS = 100 };

static void add_lengths(const kino_video *video, const kino_segments *segments, kino_arena *arena,
                        kino_numbers *lengths)
{
    for (const kino_segment *segment = segments->items; segment < segments->items + segments->count; segment++)
        KINO_PUSH(arena, lengths,
                  kino_position_at(&video->timeline, segment->end) -
                      kino_position_at(&video->timeline, segment->start));
}

kino_data_sizes kino_measure_labels(const kino_annotations *annotations)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers steps = {0}, lengths = {0};
    const kino_video *videos = annotations->videos.items;
    for (const kino_video *video = videos; video < videos + annotations->videos.count; video++)
        if (video->role == KINO_LABELLED) {
            KINO_PUSH(&scratch, &steps, video->timeline.steps);
            add_lengths(video, &video->labels.segments, &scratch, &lengths);
        }
    for (size_t q = 0; q < annotations->queries.count; q++) {
        const kino_query *query = &annotations->queries.items[q];
        if (videos[query->video].role == KINO_LABELLED)
            add_lengths(&videos[query->video], &query->labels.segments, &scratch, &lengths);
    }
    return (kino_data_sizes){.videos = (int)steps.count,
                             .segments = (int)lengths.count,
                             .median_video = kino_quantile(steps, 0.5),
                             .longest_video = kino_quantile(steps, 1),
                             .short_segment = kino_quantile(lengths, 0.05),
                             .median_segment = kino_quantile(lengths, 0.5),
                             .long_segment = kino_quantile(lengths, 0.95),
                             .longest_segment = kino_quantile(lengths, 1)};
}

static void settle_crop(const kino_setup *setup, const kino_data_sizes *sizes)
{
    double crop = LEAST_CROP;
    while (crop < sizes->long_segment)
        crop *= 2;
    kino_settle(&setup->context, "augment.crop", crop, "a crop of so many steps holds 95%% of the segments whole");
}

bool kino_fit_model(const kino_request *request, const kino_data_sizes *sizes, kino_error *err)
{
    kino_setup *setup = request->setup;
    if (!setup->automatic.list.count)
        return true;
    if (setup->model->settle)
        setup->model->settle(&setup->context, sizes);
    settle_crop(setup, sizes);
    return kino_open_model(setup, err);
}

/* Hidden labels count, so that every labelled fraction of a dataset gets the same batch. */
void kino_settle_batch(kino_setup *setup)
{
    kino_dataset *dataset = &setup->dataset;
    if (!kino_is_auto(&setup->context, "train.batch"))
        return;
    const size_t examples = KINO_MAX(dataset->examples[KINO_LABELLED].count, dataset->with_every_label);
    int batch = LEAST_BATCH;
    while (batch < MOST_BATCH && examples / (size_t)(2 * batch) * LEAST_EPOCHS >= UPDATES)
        batch *= 2;
    kino_settle(&setup->context, "train.batch", batch, "there are %zu examples", examples);
    dataset->batching.batch = batch;
}

/* One crop of each example would make a few long videos a very short epoch. Hidden labels count here too. */
static void settle_steps_per_epoch(const kino_setup *setup)
{
    const kino_dataset *dataset = &setup->dataset;
    const kino_examples *examples = &dataset->examples[KINO_LABELLED];
    if (!examples->count)
        return;
    double crops = 0;
    for (size_t e = 0; e < examples->count; e++)
        crops += setup->augment.crop ? fmax((double)examples->items[e].steps / setup->augment.crop, 1) : 1;
    const double steps = (double)setup->info.steps_per_epoch * crops / (double)examples->count;
    kino_settle(&setup->context, "train.steps_per_epoch", fmax(round(steps), LEAST_STEPS),
                "%.0f steps pass once over the training videos, and an epoch has at least %d", steps, LEAST_STEPS);
}

void kino_settle_epochs(kino_setup *setup)
{
    settle_steps_per_epoch(setup);
    const long steps = setup->loop.steps_per_epoch ? setup->loop.steps_per_epoch : setup->info.steps_per_epoch;
    const double epochs = fmin(fmax(ceil(UPDATES / (double)KINO_MAX(steps, 1)), LEAST_EPOCHS), MOST_EPOCHS);
    kino_settle(&setup->context, "train.epochs", epochs, "%.0f updates in all", epochs * (double)steps);
}

bool kino_check_settled(const kino_setup *setup, kino_error *err)
{
    for (size_t i = 0; i < setup->automatic.list.count; i++) {
        const kino_auto_option *automatic = setup->automatic.list.items[i];
        if (automatic->misfit)
            return kino_fail(err, "%s=auto: %s, but %s; give a value", automatic->key, automatic->reason,
                             automatic->misfit);
        if (!automatic->reason)
            return kino_fail(err, "%s=auto: this data does not tell it; give a value (%s)", automatic->key,
                             automatic->option->help);
    }
    return true;
}

void kino_describe_settled(const kino_setup *setup)
{
    KINO_SCOPED_ARENA(scratch);
    for (const kino_bound_option *bound = setup->options.items; bound < setup->options.items + setup->options.count;
         bound++)
        if (bound->automatic && bound->automatic->reason && *bound->automatic->reason) {
            const char *value = kino_show_option(bound, &scratch);
            kino_note("auto: %-26s %s", kino_format(&scratch, "%s=%s", bound->key, value), bound->automatic->reason);
        }
}
