/* The proposals task: task.c trains, predict.c turns weights into segments, judge.c scores them, and answer.c gives
 * them for a new video. */
#pragma once /* private to train/tasks/proposals */

#include "data/actions.h"
#include "data/sampler.h"
#include "eval/benchmarks/proposals/proposals.h"
#include "kino/task.h"
#include "models/gtad/gtad.h"
#include "models/sstap/sstap.h"

typedef struct {
    int batch, scarce_batch, unlabelled_batch;
    bool use_unlabelled;
} proposals_batching;

typedef struct {
    enum { PROPOSALS_PEAKS, PROPOSALS_ALL_CELLS } candidates;
    enum { PROPOSALS_BOUNDARIES_AND_MAP, PROPOSALS_MAP_ALONE } score;
    int longest;
    double nms_sigma, nms_threshold, nms_slope;
    bool nms_loses_last;
    int window_proposals, proposals, detections;
    bool round_detections;
} proposals_decoding;

typedef struct {
    const char *proposal_truth, *detection_truth;
} proposals_truth_files;

/* One benchmark and its truth. */
typedef struct {
    kino_scoring job;
    kino_segment_set truth;
} proposals_judge;

typedef struct {
    kino_action_config data;
    bool gtad_loader;
    enum { PROPOSALS_BMN, PROPOSALS_GTAD } backbone;
    kino_bmn_config bmn;
    kino_gtad_config gtad;
    kino_sstap_config sstap;
    proposals_batching batching;
    kino_semi_config semi;
    proposals_decoding decoding;
    proposals_truth_files truth_files;

    kino_request request;
    const kino_action_set *set;
    kino_module own_base;
    kino_backbone net;
    kino_sstap model;
    kino_sampler labelled, unlabelled;
    struct {
        proposals_judge proposals, detections; /* the second has no benchmark where there are no class scores */
    } judges[2];                               /* by kino_split */
} proposals_task;

extern const kino_option kino_proposals_decoding_options[], kino_proposals_truth_options[];

/* The chosen network's prediction for the input "features". */
kino_bmn_prediction kino_proposals_network(const proposals_task *task, kino_graph *graph, kino_shape videos);

/* Fills a clip's place in a batch: its features, and its labels if asked. */
bool kino_proposals_fill_clip(const proposals_task *task, const kino_action_clip *clip, int place, bool labels,
                              kino_batch *batch, kino_error *err);

/* Soft-NMS, of candidates whose times are in clip lengths. */
kino_segments kino_proposals_thin(const proposals_decoding *cfg, const kino_segments *candidates, int keep,
                                  kino_arena *arena);

/* Each video's proposals after Soft-NMS, best first, with times in steps from the video's start: [videos of the set].
 */
kino_segments *kino_proposals_predict(const proposals_task *task, kino_weights *weights, kino_split split,
                                      kino_arena *arena, kino_error *err);

/* Reads the truth of a split, so that a fault in it shows before training. */
bool kino_proposals_open_judges(proposals_task *task, kino_split split, kino_error *err);
bool kino_proposals_evaluate(void *self, kino_weights *weights, kino_split split, const char *folder,
                             kino_result *result, kino_error *err);

bool kino_proposals_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err);

extern const kino_checkpoint_names kino_proposals_exchange;
