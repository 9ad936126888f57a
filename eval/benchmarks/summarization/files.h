/* The readers of SumMe's and TVSum's files, and what they share. */
#pragma once

#include "data/formats/h5_stored.h"
#include "eval/benchmarks/summarization/set.h"

/* Far above any real video, and low enough to keep a knapsack in memory. */
enum { KINO_MOST_FRAMES = 1000000, KINO_MOST_SHOTS = KINO_KTS_MAX_STEPS, KINO_MOST_ANNOTATORS = 200 };

/* The video of that id or name, either of which may be NULL, added if it is new. It stays in place until the next call.
 * These give the cause alone. */
kino_summary_video *kino_meet_video(kino_summary_set *set, const char *path, const char *id, const char *name,
                                    kino_error *err);
/* Sets the video's length, or checks it against what another file said. */
bool kino_set_frames(kino_summary_video *video, double frames, kino_error *err);
/* marks [annotators, frames] are above 0 where a frame is kept. */
bool kino_set_summaries(kino_summary_video *video, const kino_array *marks, kino_arena *arena, kino_error *err);
/* bounds [shots + 1], after the length is set. */
bool kino_set_shots(kino_summary_video *video, const double *bounds, size_t shots, kino_arena *arena, kino_error *err);
/* The scores as floats, which is how the official tools take them; NULL if one is not finite or is huge. */
const float *kino_narrow_scores(const double *scores, size_t count, kino_arena *arena, kino_error *err);

/* Puts video_2 before video_10. */
void kino_sort_naturally(kino_strings *names);
/* "video_3" for index 2. */
const char *kino_numbered_id(size_t index, kino_arena *arena);

bool kino_read_summary_h5(kino_summary_set *set, const char *path, kino_error *err);
bool kino_read_raw_summaries(kino_summary_set *set, const kino_strings *paths, kino_error *err);
/* If the set is `unnumbered`, makes the k-th name in byte order video_k. */
bool kino_number_summe_videos(kino_summary_set *set, kino_error *err);

/* One video's prediction: scores, a ready summary, both, or neither. */
typedef struct {
    const char *place; /* the file and key, for messages; NULL if there is no prediction */
    const float *scores;
    int steps;
    kino_summary summary;
    int frames; /* of the summary; 0 if there is none */
} kino_summary_prediction;

typedef struct {
    kino_summary_prediction *of_video; /* [the set's videos] */
    kino_strings unknown;
} kino_summary_predictions;

bool kino_read_summary_predictions(const kino_summary_set *set, const char *path, kino_summary_predictions *out,
                                   kino_error *err);

/* Whatever the truth has, in the eccv16 layout. */
bool kino_put_summary_truth(kino_h5_writer *file, const char *group, const kino_summary_truth *truth, kino_error *err);
