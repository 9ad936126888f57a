/* The parts of the benchmarks of moments: moment_files.c reads and writes, moments.c scores the windows, and
 * saliency.c scores the highlights. */
#pragma once /* private to eval/benchmarks/grounding */

#include "eval/benchmarks/grounding/queries.h"
#include "eval/drawn_examples.h"

/* A benchmark's `variant`. */
typedef struct {
    kino_grounding_traits traits;
    const char *main; /* the metrics that the papers print, each between spaces */
    bool writes_saliency;
    bool windows_are_highlights; /* its saliency is scored against the windows, in the predictions' own clips */
    bool is_ego4d; /* whose evaluator wants an IoU above the threshold, and predictions in a form of its own */
} kino_moment_rules;

bool kino_read_moment_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err);
bool kino_read_moment_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                                  kino_error *err);
bool kino_write_moment_predictions(const kino_scoring *job, const kino_annotations *truth,
                                   const kino_annotations *predictions, const char *folder, kino_error *err);
/* Writes the file for Ego4D's server, if every query has an id of Ego4D's form. */
bool kino_write_ego4d_results(const kino_annotations *predictions, const char *folder, kino_error *err);

/* All of a file's predictions have the same parts. One that is `annotated` has a list of windows, though it be empty.
 */
static inline bool kino_predicts_windows(const kino_annotations *predictions)
{
    return predictions->queries.count && predictions->queries.items->annotated;
}

static inline bool kino_predicts_saliency(const kino_annotations *predictions)
{
    return predictions->queries.count && predictions->queries.items->labels.curve.annotators;
}

/* A unit of the result. A missing prediction is an empty one. */
typedef struct {
    const kino_video *video;
    const kino_query *truth;
    const char *sentence; /* or NULL */
    kino_labels predicted;
    double clip_seconds; /* of the predicted curve, where the windows are the highlights */
} kino_query_pair;

typedef KINO_LIST(kino_query_pair) kino_query_pairs;

/* Adds a metric, as a minor one unless the benchmark's papers print it. */
void kino_add_moment_metric(const kino_scoring *job, kino_result *result, const char *name, const double *of_unit);

/* A model scores its video's steps, which need not be the benchmark's clips. A file has the clips already. */
kino_curve kino_saliency_of_clips(const kino_moment_rules *rules, const kino_video *video, kino_curve predicted,
                                  kino_arena *arena);
bool kino_add_saliency_figures(const kino_scoring *job, const kino_annotations *truth, kino_query_pairs pairs,
                               kino_result *result, kino_error *err);
void kino_add_window_highlights(const kino_scoring *job, kino_query_pairs pairs, kino_result *result);
void kino_show_saliency(const kino_query_pair *pair, kino_drawn_example *example);
