#include "proposals.h"

#include "base/progress.h"
#include "eval/metrics/proposals.h"
#include "kino/base.h"
#include "kino/layers.h"
#include "models/function.h"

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

/* The network takes a few clips at once. Soft-NMS takes a video for each thread, so it waits for many. */
enum { CLIPS_AT_ONCE = 16, CLIPS_FOR_A_THREAD = 128 };

kino_bmn_prediction kino_proposals_network(const proposals_task *task, kino_graph *graph, kino_shape videos)
{
    kino_use_predicting_network(&task->semi, graph);
    return kino_propose(&task->net, kino_input(graph, "features", videos));
}

typedef struct {
    kino_function function;
    kino_bmn_prediction outputs;
} network;

static bool open_network(const proposals_task *task, kino_weights *weights, kino_arena *arena, network *net,
                         kino_error *err)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    const kino_shape clips =
        kino_counted(graph, "clips", kino_sequences(CLIPS_AT_ONCE, task->bmn.length, task->data.width));
    const kino_bmn_prediction p = kino_proposals_network(task, graph, clips);
    net->outputs =
        (kino_bmn_prediction){kino_output(p.start, "start"), kino_output(p.end, "end"), kino_output(p.map, "map")};
    return kino_compile_function(net->outputs.start, &net->function, err);
}

kino_segments kino_proposals_thin(const proposals_decoding *cfg, const kino_segments *candidates, int keep,
                                  kino_arena *arena)
{
    const kino_soft_nms_rule nms = {cfg->nms_sigma, cfg->nms_threshold, cfg->nms_slope, keep, cfg->nms_loses_last};
    return kino_soft_nms(candidates, nms, arena);
}

static void add_candidates(const proposals_task *task, const kino_action_clip *clip, const kino_boundary_scores *scores,
                           kino_arena *arena, kino_segments *pool)
{
    KINO_SCOPED_ARENA(scratch);
    const proposals_decoding *cfg = &task->decoding;
    const kino_candidate_rule rule = {.all_cells = cfg->candidates == PROPOSALS_ALL_CELLS,
                                      .map_alone = cfg->score == PROPOSALS_MAP_ALONE,
                                      .longest = cfg->longest,
                                      .first_step = clip->first_step,
                                      .steps_per_unit = scores->steps};
    const size_t first = pool->count;
    kino_add_candidates(scores, rule, arena, pool);
    kino_segments own = {pool->items + first, pool->count - first, pool->count - first};
    if (clip->steps < scores->steps) { /* what ends in a short video's padding is no candidate */
        size_t kept = 0;
        for (size_t i = 0; i < own.count; i++)
            if (own.items[i].end <= (double)clip->steps / scores->steps)
                own.items[kept++] = own.items[i];
        own.count = kept;
    }
    if (cfg->window_proposals) {
        own = kino_proposals_thin(cfg, &own, cfg->window_proposals, &scratch);
        for (size_t i = 0; i < own.count; i++)
            pool->items[first + i] = own.items[i];
    }
    pool->count = first + own.count;
}

/* Its windows are pooled, then thinned. `scores` has those of each. */
static kino_segments proposals_of(const proposals_task *task, const kino_action_video *video,
                                  const kino_boundary_scores *scores, kino_arena *arena)
{
    const size_t most = video->clip_count * kino_label_cells(task->bmn.length, task->bmn.durations);
    kino_segments pool = {KINO_NEW(arena, kino_segment, most), 0, most}; /* in clip lengths from the video's start */
    for (size_t i = 0; i < (size_t)video->clip_count; i++)
        add_candidates(task, &video->clips[i], &scores[i], arena, &pool);
    kino_segments chosen = kino_proposals_thin(&task->decoding, &pool, task->decoding.proposals, arena);
    kino_rescale_segments(&chosen, task->bmn.length, 0);
    return chosen;
}

/* The clips are those of whole videos. */
static void decode_videos(const proposals_task *task, const kino_action_clip *clips, long count,
                          const kino_boundary_scores *scores, kino_segments *chosen, kino_arena *arena)
{
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (long i = 0; i < count; i++) {
        const kino_action_video *video = &task->set->videos.items[clips[i].video];
        if (&clips[i] != video->clips)
            continue;
        KINO_SCOPED_ARENA(scratch);
        const kino_segments found = proposals_of(task, video, scores + i, &scratch);
#pragma omp critical(kino_proposals_arena)
        chosen[clips[i].video] =
            (kino_segments){kino_copy(arena, found.items, found.count, sizeof *found.items), found.count, found.count};
    }
}

static bool score_batch(const proposals_task *task, const network *net, const kino_action_clip *clips, int count,
                        kino_boundary_scores *scores, kino_arena *arena, kino_error *err)
{
    *kino_batch_integers(net->function.batch, "clips") = count;
    for (int i = 0; i < count; i++)
        if (!kino_proposals_fill_clip(task, &clips[i], i, false, net->function.batch, err))
            return false;
    kino_call_function(&net->function);

    const float *start = kino_copy_output(&net->function, net->outputs.start, arena);
    const float *end = kino_copy_output(&net->function, net->outputs.end, arena);
    const float *map = kino_copy_output(&net->function, net->outputs.map, arena);
    const size_t length = task->bmn.length, values = 2 * (size_t)kino_shape_of(net->outputs.map).length;
    for (int i = 0; i < count; i++, start += length, end += length, map += values) {
        scores[i] = (kino_boundary_scores){task->bmn.length, task->bmn.durations, start, end, map};
        const char *video = task->set->videos.items[clips[i].video].name;
        if (!kino_check_outputs(video, start, length, err) || !kino_check_outputs(video, end, length, err) ||
            !kino_check_outputs(video, map, values, err))
            return false;
    }
    return true;
}

static bool predict_videos(const proposals_task *task, const network *net, const kino_action_clip *clips, long count,
                           kino_segments *chosen, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_boundary_scores *scores = KINO_NEW(&scratch, kino_boundary_scores, count);
    for (long first = 0; first < count; first += CLIPS_AT_ONCE)
        if (!score_batch(task, net, clips + first, (int)KINO_MIN(CLIPS_AT_ONCE, count - first), scores + first,
                         &scratch, err))
            return false;
    decode_videos(task, clips, count, scores, chosen, arena);
    return true;
}

kino_segments *kino_proposals_predict(const proposals_task *task, kino_weights *weights, kino_split split,
                                      kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    network net;
    if (!open_network(task, weights, &scratch, &net, err))
        return NULL;

    const kino_action_clip *clips = task->set->clips[kino_role_of(split)].items;
    const long count = (long)task->set->clips[kino_role_of(split)].count;
    kino_segments *chosen = KINO_NEW(arena, kino_segments, task->set->videos.count);
    kino_progress_bar progress = kino_progress_start("predict", 0, count);
    for (long first = 0, end; first < count; first = end) {
        end = KINO_MIN(first + (long)CLIPS_FOR_A_THREAD * kino_threads(), count);
        while (end < count && clips[end].video == clips[end - 1].video)
            end++;
        kino_progress_show(&progress, first, "");
        if (!predict_videos(task, &net, clips + first, end - first, chosen, arena, err))
            return NULL;
    }
    kino_progress_clear();
    return chosen;
}
