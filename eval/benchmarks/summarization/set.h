/* The truth of SumMe or TVSum, merged from any mix of the eccv16 HDF5 layout, the raw annotations and a split file. */
#pragma once

#include "data/formats/h5.h"
#include "data/splits.h"
#include "eval/metrics/kts.h"
#include "eval/metrics/summary_protocol.h"
#include "kino/base.h"
#include "kino/score.h"

typedef struct {
    const char *id;    /* "video_3" where that is known, else its name */
    const char *alias; /* its name beside that id, or NULL */
    const char *path;  /* the first file that tells of it */
    kino_summary_truth truth;
    kino_h5 *features_file; /* or NULL */
    const char *features_key;
    bool segmented; /* its shots are KTS's, not stored ones */
    bool recut;     /* its shots are not those that came with its annotators' summaries */
} kino_summary_video;

typedef struct {
    kino_summary_dataset dataset;
    KINO_LIST(kino_summary_video) videos;
    kino_names spellings;
    kino_ints video_of_spelling;
    bool unnumbered;  /* it is all of raw SumMe, and no file has given numbers to the names */
    kino_folds folds; /* empty without a split file */
    const char *folds_path;
    kino_arena *arena;
} kino_summary_set;

/* `paths` are files or folders. */
bool kino_read_summary_set(kino_summary_dataset dataset, const kino_strings *paths, kino_arena *arena,
                           kino_summary_set *set, kino_error *err);

/* Writes videos in the eccv16 layout, each with whatever its truth has. features [count] may be NULL. */
bool kino_write_summary_h5(const char *path, const kino_summary_video *videos, const kino_array *features, size_t count,
                           kino_error *err);

/* The index of the video with this id or name, or -1. Letter case does not count, and a space equals a '_'. */
int kino_find_summary_video(const kino_summary_set *set, const char *name);
/* The same for a group of an HDF5 file. If it is `alone` there, the file's own name is tried first. */
int kino_find_summary_group(const kino_summary_set *set, kino_h5 *file, const char *group, bool alone);

/* Whether the last part of the path names another of the summarization datasets, and not this one. */
bool kino_names_other_dataset(kino_summary_dataset dataset, const char *path);

typedef enum {
    KINO_STORED_SHOTS, /* or automatic ones, for a video that has features and no shots */
    KINO_AUTOMATIC_SHOTS,
    KINO_FIXED_SHOTS,
} kino_shot_source;

typedef struct {
    kino_shot_source source;
    int change_points; /* exactly or at most; -1 for the datasets' own density, or for no limit */
    double vmax;
    bool unit_rows;
    int longest; /* of a shot, in steps; 0 for any */
} kino_kts_choice;

enum { KINO_FRAMES_PER_STEP = 15 }; /* in the datasets */
/* Gives a timeline that has its frames a step at every 15th. */
void kino_pick_regular_steps(kino_summary_timeline *timeline, kino_arena *arena);

/* Gives a video that has its steps the shots that KTS finds in features [steps, width]. `place` is for messages. */
bool kino_cut_into_shots(kino_summary_video *video, const float *features, int width, const kino_kts_choice *shots,
                         const char *place, kino_arena *arena, kino_error *err);

/* Makes a video ready for scoring, once: runs KTS if need be, and derives what the annotations imply.
 * A SumMe video may be left without shots, which serves for ready summaries. */
bool kino_complete_summary_video(const kino_summary_set *set, kino_summary_video *video, const kino_kts_choice *shots,
                                 kino_error *err);

/* The settings of both benchmarks. */
typedef struct {
    kino_knapsack knapsack;
    double budget;
    kino_shot_source shots;
    int change_points;
    double vmax;
    bool unit_rows;
    int draws;

    kino_reduction reduction;
    kino_correlation_protocol correlation;
    enum { KINO_SUMMARY_FROM_SCORES, KINO_SUMMARY_AS_STORED } summary;
} kino_summary_settings;

/* All but the last three, for a model's own scores under its benchmark's rules. */
extern const kino_option kino_summary_options[];

kino_kts_choice kino_kts_choice_of(const kino_summary_settings *chosen);

/* kino_score for scores in memory: scores[v] is for video v of the set, or NULL if that takes no part. Those that do
 * have been completed. */
bool kino_score_summaries(const kino_scoring *job, const kino_summary_set *set, const float *const *scores,
                          kino_result *result, kino_error *err);
