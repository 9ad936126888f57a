/* The parts of an answer to `kino predict` that tasks share. Times are those of steps that cover `duration` evenly. */
#pragma once

#include "data/formats/json.h"

/* The share of a video that a summary keeps, unless the user or the task has another. */
#define KINO_USUAL_BUDGET 0.15

/* Adds {"start", "end", "score"} to a list. */
void kino_add_span(cJSON *list, double start, double end, double score);

/* Adds "highlights": each of the steps, the best first. */
void kino_add_highlights(cJSON *answer, kino_numbers scores, double duration);
/* Adds "summary": the best `budget` of the steps, and at least one, as runs in the video's order. */
void kino_add_best_steps(cJSON *answer, kino_numbers scores, double duration, double budget);

/* The lengths of the fewest near-equal parts of at most `longest` steps, and then 0. */
const int *kino_even_parts(int steps, int longest, kino_arena *arena);

/* The steps that a summary may keep, and at least one. */
int kino_summary_room(int steps, double budget);

/* The first steps of windows of `length` steps, which overlap by half. The last ends with the video. */
kino_ints kino_overlapping_windows(int steps, int length, kino_arena *arena);
