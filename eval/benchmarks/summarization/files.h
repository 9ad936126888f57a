/* What the readers of SumMe's and TVSum's files share with each other and with the scorer. */
#pragma once /* private to eval/benchmarks/summarization */

#include "eval/benchmarks/summarization/summarization.h"

/* Far above any real video, and low enough to keep a knapsack in memory. */
enum { KINO_MOST_FRAMES = 1000000, KINO_MOST_SHOTS = KINO_KTS_MAX_STEPS, KINO_MOST_ANNOTATORS = 200 };

/* The video of that id or name, either of which may be NULL, added if it is new. This and the next four give the cause
 * of a failure alone. */
kino_summary_detail *kino_meet_video(kino_annotations *truth, const char *path, const char *id, const char *name,
                                     kino_error *err);
/* Sets the video's length, or checks it against what another file said. */
bool kino_set_frames(kino_summary_detail *video, double frames, kino_error *err);
/* marks [annotators, frames] are above 0 where a frame is kept. */
bool kino_set_summaries(kino_summary_detail *video, const kino_array *marks, kino_arena *arena, kino_error *err);
/* bounds [shots + 1], after the length is set. */
bool kino_set_shots(kino_summary_detail *video, const double *bounds, size_t shots, kino_arena *arena, kino_error *err);
/* That each is finite, and small enough for a shot's sum to be. */
bool kino_check_scores(const double *scores, size_t count, kino_error *err);
/* The official tools take scores as floats. */
const float *kino_narrow_scores(const double *scores, size_t count, kino_arena *arena);

/* Puts video_2 before video_10. */
void kino_sort_naturally(kino_strings *names);

bool kino_read_summary_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err);
bool kino_read_summary_h5(kino_annotations *truth, const char *path, kino_error *err);
bool kino_read_raw_summaries(kino_annotations *truth, const char *path, kino_error *err);
/* If the set is `unnumbered`, makes the k-th name in byte order video_k. */
bool kino_number_summe_videos(kino_annotations *truth, kino_error *err);

/* A predicted video has scores as its curve, a ready summary as its `detail`, or both. */
typedef struct {
    kino_summary kept;
    int frames;
} kino_ready_summary;

/* The `detail` of predictions that were read from files: those of each file, which is a fold. */
typedef KINO_LIST(kino_annotations) kino_prediction_files;

bool kino_read_summary_predictions(const kino_scoring *job, const kino_annotations *truth,
                                   kino_annotations *predictions, kino_error *err);
bool kino_write_summary_predictions(const kino_scoring *job, const kino_annotations *truth,
                                    const kino_annotations *predictions, const char *folder, kino_error *err);

/* A video in one fold. */
typedef struct {
    const kino_summary_detail *video;
    const float *scores;             /* [steps], or NULL */
    const kino_ready_summary *ready; /* NULL unless it counts in place of the scores; a miss has neither */
} kino_summary_unit;

typedef KINO_LIST(kino_summary_unit) kino_summary_units;

/* Gives the result its units, in the order of `units`, and its coverage. Completes their videos, and checks their
 * predictions against those. */
bool kino_list_summary_units(const kino_scoring *job, const kino_annotations *truth,
                             const kino_annotations *predictions, kino_result *result, kino_arena *arena,
                             kino_summary_units *units, kino_error *err);
