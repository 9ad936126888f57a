/* A run's answers for new videos, from their files or their features. */
#pragma once

#include "train/run.h"

typedef struct {
    kino_strings inputs;   /* video files, folders of them, or features as kino_list_input takes them */
    kino_strings queries;  /* texts, or their features */
    const char *key;       /* of the videos' arrays; NULL for the task's own */
    const char *video;     /* the only one to take of the inputs; or NULL */
    bool one_video;        /* it is an error if the inputs have more */
    double duration, rate; /* of features: seconds of the only video, or rows in a second; 0 if unknown */
    double budget;         /* as in a kino_new_video */
    int window;
    const double *threshold; /* the least score of what is listed; or NULL */
    const char *folder;      /* for each answer's page and summary video; NULL writes nothing */
    int clips;               /* how many of the best moments, highlights and proposals are cut into files there */
    /* If given, a video file that fails is reported and joins this list, and the others go on. */
    cJSON *failures;
} kino_prediction_job;

/* The folder whose weights answer: the run's own or, with a warning, that of its first fold. */
const char *kino_answering_folder(const char *run_folder, kino_arena *arena);

/* Opens the run's task without its data. kino_predict does so itself. */
bool kino_open_to_predict(const kino_trained *run, kino_input_format *format, kino_error *err);

/* Adds to the list an object for each video and query: their names, and the task's answer. */
bool kino_predict(const kino_trained *run, const kino_prediction_job *job, cJSON *answers, kino_error *err);
