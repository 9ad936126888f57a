/* Lists of highlights and summaries from a curve, and the windows of a long video. */
#include "train/tasks/answers.h"

#include "eval/benchmarks/summarization/summarization.h"
#include "eval/metrics/ranking.h"

void kino_add_list(kino_answer *answer, const char *name, kino_segments segments, kino_arena *arena)
{
    KINO_PUSH(arena, &answer->lists, (kino_named_segments){name, segments});
}

kino_segment kino_span_of_steps(int first, int end, int steps, double duration, double score)
{
    return (kino_segment){duration * first / steps, duration * end / steps, .score = score};
}

void kino_add_highlights(kino_answer *answer, kino_curve scores, double duration, kino_arena *arena)
{
    const int *order = kino_rank(scores.values, sizeof(double), scores.steps, KINO_EARLIER_FIRST, arena);
    kino_segments highlights = {0};
    for (const int *step = order; step < order + scores.steps; step++)
        KINO_PUSH(arena, &highlights,
                  kino_span_of_steps(*step, *step + 1, scores.steps, duration, scores.values[*step]));
    kino_add_list(answer, "highlights", highlights, arena);
}

void kino_add_best_steps(kino_answer *answer, kino_curve scores, double duration, double budget, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int *order = kino_rank(scores.values, sizeof(double), scores.steps, KINO_EARLIER_FIRST, &scratch);
    double *marks = KINO_NEW(&scratch, double, scores.steps);
    for (int i = 0; i < kino_summary_room(scores.steps, budget); i++)
        marks[order[i]] = 1;
    const kino_summary runs = kino_summary_of_marks(marks, scores.steps, &scratch);
    kino_segments summary = {0};
    for (const kino_excerpt *run = runs.items; run < runs.items + runs.count; run++) {
        double sum = 0;
        for (int step = run->start; step < run->end; step++)
            sum += scores.values[step];
        KINO_PUSH(arena, &summary,
                  kino_span_of_steps(run->start, run->end, scores.steps, duration, sum / (run->end - run->start)));
    }
    kino_add_list(answer, "summary", summary, arena);
}

const int *kino_even_parts(int steps, int longest, kino_arena *arena)
{
    const long count = (steps - 1) / longest + 1;
    int *lengths = KINO_NEW(arena, int, count + 1);
    for (long i = 0; i < count; i++)
        lengths[i] = (int)(steps * (i + 1) / count - steps * i / count);
    return lengths;
}

/* Through frames, so that it rounds as a benchmark's does. */
int kino_summary_room(int steps, double budget)
{
    return KINO_MAX((int)(budget * (KINO_FRAMES_PER_STEP * steps)) / KINO_FRAMES_PER_STEP, 1);
}

void kino_add_overlapping_windows(kino_example whole, int length, kino_arena *arena, kino_examples *windows)
{
    const int end = whole.first + whole.steps;
    kino_example window = whole;
    window.steps = KINO_MIN(length, whole.steps);
    for (; window.first + window.steps < end; window.first += KINO_MAX(length / 2, 1))
        KINO_PUSH(arena, windows, window);
    window.first = end - window.steps;
    KINO_PUSH(arena, windows, window);
}
