/* The targets of a window. The sums are in double and in the authors' order, so that a target rounds to their float and
 * falls on their side of a threshold. */
#include "models/boundary_map/boundary_map.h"

#include <math.h>
#include <string.h>

const kino_option kino_map_label_options[] = {
    KINO_OPTION(kino_map_model, clamp_segments, .preset = "true",
                .help = "Under data.layout=thumos, an action is cut off at the ends of its window."),
    {0},
};

size_t kino_map_cells(const kino_map_model *cfg)
{
    return (size_t)cfg->durations * (size_t)(2 * cfg->length - cfg->durations + 1) / 2;
}

/* Negative where the two lie apart, which raises no target. */
static inline double overlap(double low, double high, double other_low, double other_high)
{
    return KINO_MIN(high, other_high) - KINO_MAX(low, other_low);
}

static double within(double value, double limit) { return fmin(fmax(value, 0), limit); }

void kino_raise_boundaries(const kino_map_model *cfg, kino_segment action, double margin, float *const *targets)
{
    const int length = cfg->length;
    const double gap = 1.0 / length;
    for (int side = KINO_START; side <= KINO_END; side++) {
        const double at = side == KINO_START ? action.start : action.end;
        for (int t = (int)within(at * length - 4, length), last = (int)within(at * length + 4, length); t < last; t++) {
            const double low = gap * (t - margin), high = gap * (t + 1 + margin);
            const double share = overlap(low, high, at - 1.5 * gap, at + 1.5 * gap) / (high - low);
            targets[side][t] = fmaxf(targets[side][t], (float)share);
        }
    }
}

/* Visits only the cells that can touch the action. */
void kino_raise_iou(const kino_map_model *cfg, kino_segment action, float *const *targets)
{
    const int length = cfg->length;
    const double gap = 1.0 / length;
    float *row = targets[KINO_MAP];
    for (int d = 0; d < cfg->durations; row += length - d, d++) {
        const int first = (int)within(action.start * length - d - 2, length - d);
        const int last = (int)within(action.end * length + 2, length - d);
#pragma omp simd
        for (int s = first; s < last; s++) {
            const double low = gap * s, high = low + gap * (d + 1);
            const double shared = overlap(low, high, action.start, action.end);
            const float iou = (float)(shared / (high - low - shared + action.end - action.start));
            row[s] = KINO_MAX(iou, row[s]);
        }
    }
}

void kino_label_action(const kino_map_model *cfg, const kino_item *item, kino_segment action, float *const *targets)
{
    const kino_action_window *window = item->detail;
    if (cfg->clamp_segments || window->rescaled_steps)
        action = (kino_segment){within(action.start, 1), .end = within(action.end, 1)};
    kino_raise_boundaries(cfg, action, 0.5, targets);
    kino_raise_iou(cfg, action, targets);
}

void kino_map_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                      kino_batch *batch)
{
    const kino_map_model *cfg = model->self;
    const size_t cells = kino_map_cells(cfg), sizes[] = {cfg->length, cfg->length, cells};
    const char *const names[] = {"start", "end", "iou"};
    for (int i = 0; i < KINO_MIN(count, model->batch.labelled); i++) {
        float *targets[KINO_MAP_OUTPUTS];
        for (int o = 0; o < KINO_MAP_OUTPUTS; o++)
            targets[o] = memset(kino_batch_floats(batch, names[o]) + i * sizes[o], 0, sizes[o] * sizeof(float));
        const kino_action_window *window = items[i].detail;
        for (size_t a = 0; a < window->actions.count; a++)
            cfg->network->label(cfg, &items[i], window->actions.items[a], targets);
    }
    float *noise = kino_batch_floats(batch, "negative_noise");
    kino_random random = kino_random_stream(model->seed, "negative_noise", progress.step);
    for (size_t i = 0, all = model->batch.labelled * cells; i < all; i++)
        noise[i] = (float)kino_random_uniform(&random);
}
