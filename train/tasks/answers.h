/* The parts of an answer to `kino predict` that tasks share. Times are those of steps that cover `duration` evenly. */
#pragma once

#include "kino/task.h"

/* The share of a video that a summary keeps, unless the user or the task has another. */
#define KINO_USUAL_BUDGET 0.15

void kino_add_list(kino_answer *answer, const char *name, kino_segments segments, kino_arena *arena);
/* The steps [first, end) of a video of so many, in seconds. */
kino_segment kino_span_of_steps(int first, int end, int steps, double duration, double score);

/* Adds "highlights": each of the steps, the best first. */
void kino_add_highlights(kino_answer *answer, kino_curve scores, double duration, kino_arena *arena);
/* Adds "summary": the best `budget` of the steps, and at least one, as runs in the video's order. */
void kino_add_best_steps(kino_answer *answer, kino_curve scores, double duration, double budget, kino_arena *arena);

/* The lengths of the fewest near-equal parts of at most `longest` steps, and then 0. */
const int *kino_even_parts(int steps, int longest, kino_arena *arena);

/* The steps that a summary may keep, and at least one. */
int kino_summary_room(int steps, double budget);

/* Appends the windows of `length` steps of an example, which overlap by half. The last ends with it. */
void kino_add_overlapping_windows(kino_example whole, int length, kino_arena *arena, kino_examples *windows);
