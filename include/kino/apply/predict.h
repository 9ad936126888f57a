/* A trained run's answers for new videos. */
#pragma once

#include "kino/train/run.h"

typedef struct {
    kino_strings inputs, queries; /* as kino_list_input takes them */
    const char *key;              /* of the videos' arrays; NULL for the task's own */
    double duration, rate;        /* seconds of the only video, or rows of features in a second; 0 if unknown */
} kino_prediction_job;

/* The folder whose weights answer: the run's own or, with a warning, that of its first fold. */
const char *kino_answering_folder(const char *run_folder, kino_arena *arena);

/* Opens the run's task without its data. kino_predict does so itself. */
bool kino_open_to_predict(const kino_trained *run, kino_input_format *format, kino_error *err);

/* Adds to the list an object for each video and query: their names, and the task's answer. */
bool kino_predict(const kino_trained *run, const kino_prediction_job *job, cJSON *answers, kino_error *err);
