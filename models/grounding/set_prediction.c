/* The options, the targets and the decoding of a model that predicts a set of moments. */
#include "models/grounding/set_prediction.h"

#include "models/inputs.h"

#include <math.h>
#include <string.h>

#define OPTION(field, ...) KINO_OPTION(kino_set_config, field, __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_set_model_options[] = {
    SIZE(moment_queries, .preset = "10", .range = "[1, 1000]",
         .help = "The decoder proposes so many windows for each query."),
    SIZE(decoder_layers, .preset = "2", .range = "[1, 64]", .help = "The number of the decoder's layers."),
    OPTION(dropout, .preset = "0.1", .range = "[0, 1)",
           .help = "The share of units that the encoder and the decoder drop in training."),
    OPTION(loss_on_every_layer, .preset = "true",
           .help = "Every layer of the decoder has a loss, and not only the last."),
    OPTION(max_windows, .preset = "5", .range = "[1, 1000]",
           .help = "A query with more true windows than this trains on a random choice of so many."),
    WEIGHT(boundary_cost, .preset = "10", .help = "The weight of the L1 distance in the matching."),
    WEIGHT(giou_cost, .preset = "1", .help = "The weight of the generalised IoU in the matching."),
    WEIGHT(foreground_cost, .preset = "4", .help = "The weight of the foreground's probability in the matching."),
    WEIGHT(saliency_weight, .preset = "1", .help = "The weight of the hinge loss on the saliency of pairs of clips."),
    WEIGHT(saliency_margin, .preset = "0.2", .help = "The margin of the hinge loss on saliency."),
    {0},
};

const kino_option kino_set_eval_options[] = {
    OPTION(highlight, .preset = "saliency", .choices = "saliency",
           .help = "The output that scores a clip as a highlight."),
    OPTION(latest, .preset = "0", .published = "150", .range = "[0, inf)", .reproduces_bug = true,
           .help = "On QVHighlights, a window may pass a shorter video's end, up to this second."),
    {0},
};

void kino_fill_set_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    kino_fill_grounding(model, model->self, 0, items, count, batch);
}

static int *pairs_of(int higher, int lower, int second_higher, int second_lower, kino_arena *arena)
{
    return kino_copy(arena, (int[]){higher, lower, second_higher, second_lower}, 4, sizeof(int));
}

/* Two of the numbers below `count`; they differ unless there is only one. */
static void draw_two(int count, kino_random *random, int drawn[2])
{
    drawn[0] = (int)kino_random_below(random, count);
    drawn[1] = (drawn[0] + 1 + (int)kino_random_below(random, KINO_MAX(count - 1, 1))) % count;
}

kino_clip_range kino_clips_of_first_window(const kino_item *item)
{
    const kino_timeline *timeline = &item->timeline;
    const kino_segment window = kino_true_window(item, 0);
    const int last = (int)fmax(fmin(floor(kino_position_at(timeline, window.end)), timeline->steps) - 1, 0);
    const int first = (int)fmax(fmin(kino_position_at(timeline, window.start), last), 0);
    return (kino_clip_range){first, last - first + 1};
}

static int *pairs_from_window(const kino_item *item, kino_random *random, kino_arena *arena)
{
    const kino_clip_range window = kino_clips_of_first_window(item);
    const int first = window.first, length = window.count;
    if (length == item->timeline.steps)
        return NULL;
    int inside[2], outside[2];
    draw_two(length, random, inside);
    draw_two(item->timeline.steps - length, random, outside);
    return pairs_of(first + inside[0], outside[0] + (outside[0] >= first ? length : 0), first + inside[1],
                    outside[1] + (outside[1] >= first ? length : 0), arena);
}

/* Of equal grades the last is the highest and the first the lowest. If every clip is relevant, that pair counts twice.
 */
static int *pairs_from_curve(const kino_item *item, kino_random *random, kino_arena *arena)
{
    const double *grade = item->labels->curve.values;
    kino_ints relevant = {0}, others = {0};
    for (int clip = 0; clip < item->timeline.steps; clip++) {
        kino_ints *list = kino_is_relevant(item, clip) ? &relevant : &others;
        KINO_PUSH(arena, list, clip);
    }
    if (!relevant.count)
        return NULL;
    int highest = relevant.items[0], lowest = highest;
    for (const int *clip = relevant.items; clip < relevant.items + relevant.count; clip++) {
        highest = grade[*clip] >= grade[highest] ? *clip : highest;
        lowest = grade[*clip] < grade[lowest] ? *clip : lowest;
    }
    if (!others.count)
        return pairs_of(highest, lowest, highest, lowest, arena);
    const int any_relevant = relevant.items[kino_random_below(random, relevant.count)];
    return pairs_of(highest, lowest, any_relevant, others.items[kino_random_below(random, others.count)], arena);
}

kino_set_target kino_draw_set_target(const kino_item *item, int most, kino_random *random, kino_arena *arena)
{
    const int all = (int)item->labels->segments.count, count = KINO_MIN(all, most);
    float *windows = KINO_NEW(arena, float, 2 * (size_t)count);
    int *order = KINO_NEW(arena, int, all);
    kino_random_permutation(random, order, all);
    for (size_t i = 0; i < (size_t)count; i++) {
        const kino_segment window = kino_true_window(item, order[i]);
        windows[2 * i] = kino_as_fraction(item, window.start);
        windows[2 * i + 1] = kino_as_fraction(item, window.end);
    }
    kino_set_target target = {windows, .window_count = count};
    if (item->labels->curve.steps)
        target.pairs = pairs_from_curve(item, random, arena);
    else if (all)
        target.pairs = pairs_from_window(item, random, arena);
    return target;
}

void kino_fill_set_targets(const kino_model_context *model, const kino_set_target *targets, int count,
                           kino_batch *batch)
{
    const kino_set_config *cfg = model->self;
    const int *starts = kino_grounding_starts(model, false, batch);
    int *higher = kino_model_integers(model, batch, "higher"), *lower = kino_model_integers(model, batch, "lower");
    float *windows = kino_model_floats(model, batch, "windows"),
          *counts = kino_model_floats(model, batch, "window_count");
    float *has_pairs = kino_model_floats(model, batch, "has_pairs"),
          *present = kino_model_floats(model, batch, "present");
    for (int i = 0; i < model->batch.items; i++) {
        const kino_set_target target = i < count ? targets[i] : (kino_set_target){0};
        for (int k = 0; windows && k < 2 * cfg->max_windows; k++)
            *windows++ = k < 2 * target.window_count ? target.windows[k] : 0;
        for (size_t pair = 0; pair < KINO_SALIENCY_PAIRS; pair++) {
            *higher++ = target.pairs ? starts[i] + target.pairs[2 * pair] : -1;
            *lower++ = target.pairs ? starts[i] + target.pairs[2 * pair + 1] : -1;
        }
        if (counts)
            counts[i] = (float)target.window_count;
        has_pairs[i] = target.pairs != NULL;
        present[i] = i < count;
    }
}

void kino_draw_set_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                           kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_set_config *cfg = model->self;
    kino_random random = kino_random_stream(model->seed, "labels", progress.step);
    kino_set_target *targets = KINO_NEW(&scratch, kino_set_target, count);
    for (int i = 0; i < count; i++)
        targets[i] = kino_draw_set_target(&items[i], cfg->max_windows, &random, &scratch);
    kino_fill_set_targets(model, targets, count, batch);
}

kino_labels kino_decode_set(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                            kino_arena *arena)
{
    const kino_set_config *cfg = model->self;
    const kino_grounding_data *data = model->task;
    const double latest = fmax(item->timeline.duration, strcmp(data->benchmark, "qvhighlights") == 0 ? cfg->latest : 0);
    kino_labels found = {.curve = {kino_decode_saliency(&cfg->common, outputs, arena), item->timeline.steps, 1}};
    if (data->has_windows)
        found.segments = kino_decode_moments(&cfg->common, item, outputs, latest, arena);
    return found;
}

bool kino_study_set_model(const kino_model_context *model, kino_incoming *in, kino_error *err)
{
    kino_imply_size(in, "model.decoder_layers",
                    kino_stored_layers(in, "transformer.decoder.layers.", 0, ".linear1.weight"));
    kino_imply_size(in, "model.moment_queries", kino_stored_size(in, "query_embed.weight", 0));
    return kino_study_grounding(model, in, err);
}
