/* SumMe and TVSum. Their truth is merged from any mix of the eccv16 HDF5 layout, the raw annotations and a split file;
 * or it is a user's manifest. The benchmarks count in frames and give no rate, so that is kept in each `detail`. */
#pragma once

#include "data/formats/h5_stored.h"
#include "eval/metrics/kts.h"
#include "eval/metrics/summary_protocol.h"
#include "kino/score.h"

#define KINO_SPLIT_EXTENSIONS ".json .yml .yaml .txt"

typedef enum { KINO_SUMME, KINO_TVSUM } kino_summary_dataset;

enum { KINO_FRAMES_PER_STEP = 15 }; /* in the datasets */
/* The steps of a new video that KTS usually takes at once: its memory grows with their square. */
enum { KINO_KTS_WINDOW = 2400 };

/* Each video is named as its split file does: "video_3", or after its dataset, "../datasets/summe.h5/video_3". */
typedef struct {
    kino_strings train, test;
} kino_fold;

typedef KINO_LIST(kino_fold) kino_folds;

/* The `detail` of the annotations. */
typedef struct {
    kino_summary_dataset dataset;
    kino_names spellings; /* of every id and name, in lower case and with '_' for a space */
    kino_ints video_of_spelling;
    bool unnumbered;  /* it is all of raw SumMe, and no file has given numbers to the names */
    kino_folds folds; /* empty without a split file */
    const char *folds_path;
} kino_summary_set;

/* The `detail` of a video. A manifest's videos have none until they are completed. */
typedef struct {
    kino_summary_truth truth;
    const char *alias;      /* its name, where its id is a number such as "video_3"; or NULL */
    const char *path;       /* the first file that tells of it */
    kino_h5 *features_file; /* or NULL */
    const char *features_key;
    bool segmented; /* its shots are KTS's, not stored ones */
    bool recut;     /* its shots are not those that came with its annotators' summaries */
    bool complete;
} kino_summary_detail;

typedef struct {
    kino_knapsack knapsack;
    double budget;
    enum { KINO_STORED_SHOTS, KINO_AUTOMATIC_SHOTS, KINO_FIXED_SHOTS } shots;
    int change_points;
    double vmax;
    bool unit_rows;
    int draws;

    kino_reduction reduction;
    kino_correlation_protocol correlation;
    enum { KINO_SUMMARY_FROM_SCORES, KINO_SUMMARY_AS_STORED } summary;
    double rate;
    bool gtscore_stands_in; /* no option: a run has asked for ratings that are not there */
} kino_summary_settings;

/* All settings but the last four, for a model's own scores under its benchmark's rules. */
extern const kino_option kino_summary_options[];

/* `paths` are the benchmark's own files, or folders of them. */
bool kino_read_summary_set(kino_summary_dataset dataset, const kino_strings *paths, kino_arena *arena,
                           kino_annotations *truth, kino_error *err);
/* Those of its videos that have the role, with the same details. */
kino_annotations kino_summary_split(const kino_annotations *truth, kino_role role);
/* The video with this id or name, or NULL. Letter case and a leading path do not count, and a space equals a '_'. */
kino_video *kino_find_summary_video(const kino_annotations *truth, const char *name);
/* Whether the last part of the path names another of the summarization datasets, and not this one. */
bool kino_names_other_dataset(kino_summary_dataset dataset, const char *path);

/* There is at least one fold, and each has a test video. */
bool kino_read_splits(const char *path, kino_arena *arena, kino_folds *folds, kino_error *err);
/* What stands before the video in a fold's key; or "". */
const char *kino_dataset_of_key(const char *key, kino_arena *arena);

/* Gives a video that has its features the `gtscore` of its group as its curve, if there is one. */
bool kino_read_gtscore(kino_h5 *file, const char *group, kino_video *video, kino_arena *arena, kino_error *err);
/* The share of each of `parts` equal parts of a manifest's video that each annotator keeps. */
kino_curve kino_kept_shares(const kino_labels *labels, double parts_per_second, int parts, kino_arena *arena);

/* Gives a timeline that has its frames a step at every 15th. */
void kino_pick_regular_steps(kino_summary_timeline *timeline, kino_arena *arena);
/* KTS as the settings ask for it. Unless its count is fixed, no shot has more steps than `longest`, if that is not 0.
 */
kino_kts_settings kino_kts_of(const kino_summary_settings *settings, int longest);
/* Appends where each shot ends that KTS finds in `steps` steps from `first` on, whose features are in memory. A count
 * of -1 is the datasets' own density if it is fixed, and otherwise no limit. */
bool kino_add_shot_ends(const kino_video *video, int first, int steps, kino_kts_settings kts, kino_arena *arena,
                        kino_ints *ends, kino_error *err);
/* Gives a video that has its steps those shots, from features [steps, width]. `place` is for messages. */
bool kino_cut_into_shots(kino_summary_detail *video, const float *features, int width, kino_kts_settings kts,
                         const char *place, kino_arena *arena, kino_error *err);
/* Makes a video ready for scoring, unless it is: runs KTS if need be, and derives what the annotations imply.
 * A SumMe video may be left without shots, which serves for ready summaries. */
bool kino_complete_summary_video(const kino_annotations *truth, kino_video *video,
                                 const kino_summary_settings *settings, kino_error *err);

/* Writes a video's group in the eccv16 layout, with whatever its truth has. */
bool kino_put_summary_truth(kino_h5_writer *file, const char *group, const kino_summary_truth *truth, kino_error *err);
/* A file of those videos that have a `detail`, and their features too if `with_features`, which must be in memory. */
bool kino_write_summary_h5(const char *path, const kino_annotations *truth, bool with_features, kino_error *err);
