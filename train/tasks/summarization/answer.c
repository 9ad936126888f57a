/* The summary of a new video. A long one is scored and cut into shots a window at a time. */
#include "summarization.h"
#include "train/tasks/answers.h"

kino_examples kino_summary_windows(const void *self __attribute__((unused)), const kino_new_video *input,
                                   kino_arena *arena)
{
    const int longest = input->window ? input->window : KINO_MAX(input->longest_seen, KINO_KTS_WINDOW);
    const int *steps = kino_even_parts(input->video->features.count, longest, arena);
    kino_examples windows = {0};
    for (int first = 0; *steps; first += *steps++)
        KINO_PUSH(arena, &windows, (kino_example){input->video, .first = first, .steps = *steps});
    return windows;
}

/* One knapsack chooses among the shots of all windows. Its timeline has a frame for each step, to stay small. */
static kino_segments choose_shots(kino_ints bounds, const double *scores, kino_knapsack knapsack, double budget,
                                  double duration, kino_arena *arena)
{
    const int shots = (int)bounds.count - 1, steps = bounds.items[shots];
    double *means = KINO_NEW(arena, double, shots);
    for (int s = 0; s < shots; s++) {
        for (int t = bounds.items[s]; t < bounds.items[s + 1]; t++)
            means[s] += scores[t];
        means[s] /= bounds.items[s + 1] - bounds.items[s];
    }
    const kino_summary_timeline timeline = {.frames = steps, .shots = shots, .bounds = bounds.items};
    const double share = (kino_summary_room(steps, budget) + 0.5) / steps;
    const kino_summary kept = kino_choose_shots(&timeline, means, knapsack, share, arena);
    kino_segments summary = {0};
    for (size_t s = 0; summary.count < kept.count; s++)
        if (bounds.items[s] == kept.items[summary.count].start)
            KINO_PUSH(arena, &summary,
                      kino_span_of_steps(bounds.items[s], bounds.items[s + 1], steps, duration, means[s]));
    return summary;
}

bool kino_answer_with_summary(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                              kino_answer *answer, kino_error *err)
{
    const kino_summary_settings *scoring = &((const summarization_config *)self)->scoring;
    const double budget = input->budget ? input->budget : scoring->budget;
    const kino_examples windows = kino_summary_windows(self, input, arena);
    kino_ints bounds = {0};
    KINO_PUSH(arena, &bounds, 0);
    for (const kino_example *window = windows.items; window < windows.items + windows.count; window++) {
        const kino_kts_settings kts = kino_kts_of(scoring, KINO_MAX((int)(budget * window->steps), 1));
        if (!kino_add_shot_ends(input->video, window->first, window->steps, kts, arena, &bounds, err))
            return false;
    }
    const double duration = input->video->timeline.duration;
    kino_add_list(answer, "summary",
                  choose_shots(bounds, found.curve.values, scoring->knapsack, budget, duration, arena), arena);
    answer->shots = (int)bounds.count - 1;
    answer->scores = found.curve;
    return true;
}
