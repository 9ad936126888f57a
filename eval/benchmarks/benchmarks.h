/* The rows of kino_benchmarks. Each is defined beside the code that scores it. */
#pragma once /* private to eval/benchmarks */

#include "kino/score.h"

/* Summarization. */
extern const kino_benchmark kino_summe, kino_tvsum;

/* Grounding. */
extern const kino_benchmark kino_qvhighlights, kino_charades, kino_tacos, kino_nlq, kino_own_moments,
    kino_tvsum_highlights, kino_youtube_highlights, kino_qfvs;

/* Proposals. */
extern const kino_benchmark kino_activitynet_proposals, kino_activitynet_detection, kino_thumos_proposals,
    kino_thumos_detection;

/* Retrieval. */
extern const kino_benchmark kino_fivr, kino_cc_web_video, kino_evve, kino_own_retrieval;
