/* From the outputs for a video's windows to its proposals: candidates, and Soft-NMS over them all. Times are in units
 * of the window until the end, as in the authors' code. */
#include "eval/metrics/proposals.h"
#include "models/boundary_map/boundary_map.h"
#include "models/boundary_map/candidates.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_map_model, field, __VA_ARGS__)
const kino_option kino_map_decoding_options[] = {
    OPTION(candidates, .preset = "peaks", .choices = "peaks|all",
           .help = "Candidates are the cells between likely boundaries, or all cells."),
    OPTION(score, .preset = "all", .choices = "all|map",
           .help = "A candidate's score is the product of its start, its end and the map, or the map's alone."),
    OPTION(longest, .preset = "0", .range = "[0, 1024]",
           .help = "The steps in the longest candidate; 0 for model.durations."),
    OPTION(nms_sigma, .preset = "0.4", .range = "(0, inf)", .help = "Soft-NMS decays a score by exp(-IoU^2 / sigma)."),
    OPTION(nms_threshold, .preset = "0.5", .range = "[0, 1]",
           .help = "Soft-NMS decays a score only where the IoU is above this."),
    OPTION(nms_slope, .preset = "0.4", .range = "[0, 1]",
           .help = "That threshold of Soft-NMS rises by this times the better segment's length in windows."),
    OPTION(nms_loses_last, .preset = "false", .published = "true", .reproduces_bug = true,
           .help = "Soft-NMS drops the last candidate that is left."),
    OPTION(
        window_proposals, .preset = "0", .range = "[0, 100000]",
        .help =
            "A Soft-NMS in each window keeps so many proposals, before that of the whole video; 0 for no such step."),
    {0},
};

static kino_segments thin(const kino_map_model *cfg, const kino_segments *candidates, int keep, kino_arena *arena)
{
    const kino_soft_nms_rule nms = {cfg->nms_sigma, cfg->nms_threshold, cfg->nms_slope, keep,
                                    .lose_last = cfg->nms_loses_last};
    return kino_soft_nms(candidates, nms, arena);
}

/* The pool has the capacity for every cell. */
static void add_candidates(const kino_map_model *cfg, int first_step, int steps, const kino_values *outputs,
                           kino_segments *pool)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_boundary_scores scores = {cfg->length, cfg->durations, outputs[KINO_START].values,
                                         outputs[KINO_END].values, outputs[KINO_MAP].values};
    const kino_candidate_rule rule = {.all_cells = cfg->candidates == KINO_ALL_CELLS,
                                      .map_alone = cfg->score == KINO_MAP_ALONE,
                                      .longest = cfg->longest,
                                      .first_step = first_step,
                                      .steps_per_unit = cfg->length};
    kino_segments own = {pool->items + pool->count, 0, kino_map_cells(cfg)};
    kino_add_candidates(&scores, rule, &scratch, &own);
    if (steps < cfg->length) { /* what ends in a short video's padding is no candidate */
        size_t kept = 0;
        for (size_t i = 0; i < own.count; i++)
            if (own.items[i].end <= (double)steps / cfg->length)
                own.items[kept++] = own.items[i];
        own.count = kept;
    }
    if (cfg->window_proposals) {
        const kino_segments best = thin(cfg, &own, cfg->window_proposals, &scratch);
        for (own.count = 0; own.count < best.count; own.count++)
            own.items[own.count] = best.items[own.count];
    }
    pool->count += own.count;
}

/* Appends the proposals of windows that are cut from one video, or of one that is rescaled, in seconds. */
static void add_proposals(const kino_model_context *model, const kino_item *items, const kino_values *const *outputs,
                          int count, kino_arena *arena, kino_segments *proposals)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_map_model *cfg = model->self;
    const kino_window_rules *rules = model->task;
    const kino_action_window *window = items->detail;
    kino_segments pool = {.items = KINO_NEW(&scratch, kino_segment, count * kino_map_cells(cfg))};
    for (int i = 0; i < count; i++)
        add_candidates(cfg, window->rescaled_steps ? 0 : items[i].first, items[i].timeline.steps, outputs[i], &pool);
    const kino_segments best = thin(cfg, &pool, rules->proposals, &scratch);
    for (kino_segment *found = best.items; found < best.items + best.count; found++) {
        if (window->rescaled_steps) {
            found->start = window->start + found->start * window->span;
            found->end = window->start + found->end * window->span;
        } else {
            found->start = kino_seconds_at(&items->video->timeline, rint(found->start * cfg->length));
            found->end = kino_seconds_at(&items->video->timeline, rint(found->end * cfg->length));
        }
        KINO_PUSH(arena, proposals, *found);
    }
}

kino_labels kino_decode_maps(const kino_model_context *model, const kino_item *items, const kino_values *const *outputs,
                             int count, kino_arena *arena)
{
    const kino_window_rules *rules = model->task;
    const kino_action_window *window = items->detail;
    kino_labels found = {0};
    if (!window->rescaled_steps || count == 1) {
        add_proposals(model, items, outputs, count, arena, &found.segments);
        return found;
    }
    /* Each rescaled part of a long video is decoded as if it were a whole one, and their proposals are thinned again.
     */
    for (int i = 0; i < count; i++)
        add_proposals(model, &items[i], &outputs[i], 1, arena, &found.segments);
    kino_rescale_segments(&found.segments, 1 / window->span, 0);
    found.segments = thin(model->self, &found.segments, rules->proposals, arena);
    kino_rescale_segments(&found.segments, window->span, 0);
    return found;
}
