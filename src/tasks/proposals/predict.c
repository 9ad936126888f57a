#include "proposals.h"

#include "kino/base/progress.h"
#include "kino/eval/proposals.h"
#include "kino/layers/layers.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(proposals_decoding, field, __VA_ARGS__)
const kino_option kino_proposals_decoding_options[] = {
    OPTION(candidates, .preset = "peaks", .choices = "peaks|all", .help = "cells between likely boundaries, or all"),
    OPTION(score, .preset = "all", .choices = "all|map",
           .help = "the product of start, end and map, or the map's alone"),
    OPTION(longest, .preset = "0", .range = "[0, 1024]",
           .help = "steps in the longest candidate; 0 for model.durations"),
    OPTION(nms_sigma, .preset = "0.4", .range = "(0, inf)", .help = "Soft-NMS decays a score by exp(-IoU^2 / sigma)"),
    OPTION(nms_threshold, .preset = "0.5", .range = "[0, 1]", .help = "where the IoU is above this"),
    OPTION(nms_slope, .preset = "0.4", .range = "[0, 1]", .help = "plus this times the chosen one's length in clips"),
    OPTION(nms_loses_last, .preset = "false", .published = "true", .help = "drop the last candidate left"),
    OPTION(window_proposals, .preset = "0", .range = "[0, 100000]",
           .help = "kept by a Soft-NMS in each window before the video's; 0 for none"),
    OPTION(proposals, .preset = "100", .range = "[1, 100000]", .help = "kept for each video"),
    OPTION(detections, .preset = "100", .range = "[1, 100000]", .help = "how many of those are given classes"),
    OPTION(round_detections, .preset = "false", .help = "round their times to 0.1 s and their scores to 6 decimals"),
    {0},
};

enum { CLIPS_AT_ONCE = 16 };

kino_bmn_prediction kino_proposals_network(const proposals_task *task, kino_graph *graph, kino_shape videos)
{
    kino_use_predicting_network(&task->semi, graph);
    return kino_propose(&task->net, kino_input(graph, "features", videos));
}

typedef struct {
    kino_plan *plan;
    kino_batch *batch;
    kino_bmn_prediction outputs;
} network;

/* A video's windows are pooled, then thinned. */
typedef struct {
    kino_segments candidates; /* times in clip lengths from the video's start */
    kino_segments *chosen;    /* [videos] */
    kino_arena *arena, *scratch;
} pool;

static bool all_finite(const float *values, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static kino_segments thinned(const proposals_decoding *cfg, const kino_segments *candidates, int keep,
                             kino_arena *arena)
{
    const kino_soft_nms_rule nms = {cfg->nms_sigma, cfg->nms_threshold, cfg->nms_slope, keep, cfg->nms_loses_last};
    return kino_soft_nms(candidates, nms, arena);
}

static kino_segments candidates_of(const proposals_task *task, const kino_action_clip *clip,
                                   const kino_boundary_scores *scores, kino_arena *arena)
{
    const proposals_decoding *cfg = &task->decoding;
    const kino_candidate_rule rule = {.all_cells = cfg->candidates == PROPOSALS_ALL_CELLS,
                                      .map_alone = cfg->score == PROPOSALS_MAP_ALONE,
                                      .longest = cfg->longest,
                                      .first_step = clip->first_step,
                                      .steps_per_unit = scores->steps};
    kino_segments candidates = {0};
    kino_add_candidates(scores, rule, arena, &candidates);
    if (clip->steps < scores->steps) { /* what ends in a short video's padding is no candidate */
        size_t kept = 0;
        for (size_t i = 0; i < candidates.count; i++)
            if (candidates.items[i].end <= (double)clip->steps / scores->steps)
                candidates.items[kept++] = candidates.items[i];
        candidates.count = kept;
    }
    return cfg->window_proposals ? thinned(cfg, &candidates, cfg->window_proposals, arena) : candidates;
}

static bool add_clip(const proposals_task *task, const kino_action_clip *clip, kino_boundary_scores scores, pool *found,
                     kino_error *err)
{
    const proposals_decoding *cfg = &task->decoding;
    const kino_action_video *video = &task->set->videos.items[clip->video];
    const int length = task->bmn.length;
    if (!all_finite(scores.start, length) || !all_finite(scores.end, length) ||
        !all_finite(scores.map, 2 * kino_label_cells(length, scores.durations)))
        return kino_fail(err, "%s: the model's outputs are not finite; its weights or these features are too large",
                         video->name);

    KINO_SCOPED_ARENA(scratch);
    const kino_segments own = candidates_of(task, clip, &scores, &scratch);
    for (size_t i = 0; i < own.count; i++)
        KINO_PUSH(found->scratch, &found->candidates, own.items[i]);
    if (clip == &video->clips[video->clip_count - 1]) {
        found->chosen[clip->video] = thinned(cfg, &found->candidates, cfg->proposals, found->arena);
        kino_rescale_segments(&found->chosen[clip->video], length, 0);
        found->candidates.count = 0;
    }
    return true;
}

static const float *copy_of(const network *net, const kino_tensor *output, kino_arena *arena)
{
    int rows;
    const float *values = kino_read(net->plan, output, &rows);
    return kino_copy(arena, values, (size_t)rows * kino_width(output), sizeof *values);
}

static bool predict_batch(const proposals_task *task, const network *net, const kino_action_clip *clips, int count,
                          pool *found, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    *kino_batch_integers(net->batch, "clips") = count;
    for (int i = 0; i < count; i++)
        if (!kino_proposals_fill_clip(task, &clips[i], i, false, net->batch, err))
            return false;
    kino_run(net->plan, net->batch, 0);

    const float *start = copy_of(net, net->outputs.start, &scratch), *end = copy_of(net, net->outputs.end, &scratch);
    const float *map = kino_read(net->plan, net->outputs.map, NULL);
    const size_t length = task->bmn.length, cells = kino_shape_of(net->outputs.map).length;
    for (int i = 0; i < count; i++) {
        const kino_boundary_scores scores = {task->bmn.length, task->bmn.durations, start + i * length,
                                             end + i * length, map + i * cells * 2};
        if (!add_clip(task, &clips[i], scores, found, err))
            return false;
    }
    return true;
}

kino_segments *kino_proposals_predict(const proposals_task *task, kino_weights *weights, kino_split split,
                                      kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
    const kino_shape videos =
        kino_counted(graph, "clips", kino_sequences(CLIPS_AT_ONCE, task->bmn.length, task->data.width));
    const kino_bmn_prediction p = kino_proposals_network(task, graph, videos);
    network net = {.outputs = {kino_output(p.start, "start"), kino_output(p.end, "end"), kino_output(p.map, "map")}};
    net.plan = kino_compile(graph, err);
    if (!net.plan)
        return NULL;
    net.batch = kino_batch_new(graph, &scratch);

    const kino_action_clip *clips = task->set->clips[proposals_role(split)].items;
    const long count = (long)task->set->clips[proposals_role(split)].count;
    pool found = {
        .chosen = KINO_NEW(arena, kino_segments, task->set->videos.count), .arena = arena, .scratch = &scratch};
    kino_progress progress = kino_progress_start("predict", 0, count);
    for (long first = 0; first < count; first += CLIPS_AT_ONCE) {
        kino_progress_show(&progress, first, "");
        if (!predict_batch(task, &net, clips + first, (int)KINO_MIN(CLIPS_AT_ONCE, count - first), &found, err))
            return NULL;
    }
    kino_progress_clear();
    return found.chosen;
}
