/* `kino predict`: predict.c asks the task; queries.c reads the queries; rate.c resamples features to the run's rate;
 * times.c moves the answers to the video's own clock; files.c writes their pages and clips, and csv.c their table. */
#pragma once /* private to app/predict */

#include "app/extract/videos.h"
#include "app/predict/inputs.h"
#include "app/predict/predict.h"
#include "eval/retrieve.h"
#include "kino/base.h"

typedef struct {
    const kino_trained *run;
    const kino_prediction_job *job;
    kino_arena *arena;
    kino_input_format format;
    KINO_LIST(kino_named_array) queries; /* one without a name, for a task that takes none */
    kino_extractor *extractor;           /* if any input is a video file */
    kino_retriever retriever;            /* of a task that answers with embeddings */
    kino_names folders;                  /* that answers have taken */
} kino_predictor;

bool kino_read_queries(kino_predictor *asker, kino_error *err);

/* Lowers the format's row_step if --rate says that the features have fewer rows than the run's. */
void kino_fit_row_step(kino_predictor *asker);
/* Gives a video whose steps are much longer or shorter than the run's new features and a new timeline. */
bool kino_resample_video(const kino_predictor *asker, kino_video *video, kino_arena *arena, kino_error *err);

/* [steps + 1] the second at which each step begins, and then the duration. */
const double *kino_step_bounds(const kino_predictor *asker, const kino_row_times *times, kino_arena *arena);
/* The same for the video's steps after resampling. */
const double *kino_resampled_bounds(const double *bounds, int steps, int new_steps, kino_arena *arena);
/* `bounds` are those, or NULL. Segments get the names of their classes, if there are any. */
void kino_answer_to_json(const kino_answer *answer, const kino_timeline *timeline, const double *bounds,
                         kino_strings classes, cJSON *object);

/* For the video's answers, from `first` to the end of its list. Each gets the paths of its files. */
bool kino_write_answer_files(kino_predictor *asker, const kino_chosen_video *video, cJSON *first, kino_error *err);
