/* A look inside a trained run: its parameters by layer, and the tensors that it computes for one video. */
#pragma once

#include "app/predict/predict.h"
#include "data/formats/array.h"

/* Adds "layers", each with its name and its number of parameters, and their sum as "parameters". */
bool kino_count_parameters(const char *folder, cJSON *report, kino_arena *arena, kino_error *err);

typedef KINO_LIST(kino_named_array) kino_named_arrays;

/* The tensors of those names, or all if there are none, as the run answers the job's one video and query. Each is
 * [rows, width], or [windows, rows, width] if the video takes several; windows of unequal lengths follow each other. */
bool kino_read_tensors(const kino_trained *run, const kino_prediction_job *job, kino_strings names, kino_arena *arena,
                       kino_named_arrays *tensors, kino_error *err);
