/* The summarization task: folds.c says which videos do what, data.c opens them, and answer.c summarizes new ones. */
#pragma once /* private to train/tasks/summarization */

#include "eval/benchmarks/summarization/summarization.h"
#include "train/roster.h"

/* task.c describes each option. */
typedef struct {
    kino_data_config common;
    const char *dataset, *ratings;
    kino_summary_dataset benchmark;
    kino_strings features, others;
    int width;
    double rate;
    enum { KINO_CANONICAL, KINO_AUGMENTED, KINO_TRANSFER } setting;
    const char *splits;
    int folds, fold_seed, fold;
    kino_summary_settings scoring;
} summarization_config;

/* Lists the videos of all folds, and counts the folds. A video's `group` is its file, as the options name it; its id
 * starts with "STEM/" if that is one of data.others. Its `split` is the highest role that any fold gives it, and its
 * `role` is that in data.fold. */
bool kino_list_summary_videos(const summarization_config *config, bool training, kino_roster *roster,
                              kino_annotations *videos, int *folds, kino_error *err);

/* The features of data.dataset, or of one of data.others. `file` points to that option's text. */
kino_feature_config kino_summary_features(const summarization_config *config, const char *const *file);

static inline kino_step_rate kino_summary_rate(const summarization_config *config)
{
    return (kino_step_rate){.fps = config->rate, .is_fallback = true, .key = "data.rate"};
}

bool kino_open_summaries(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err);

kino_examples kino_summary_windows(const void *self, const kino_new_video *input, kino_arena *arena);
bool kino_answer_with_summary(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                              kino_answer *answer, kino_error *err);
