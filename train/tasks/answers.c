#include "train/tasks/answers.h"

#include "eval/benchmarks/summarization/set.h"
#include "eval/metrics/ranking.h"

void kino_add_span(cJSON *list, double start, double end, double score)
{
    cJSON *item = kino_json_append(list);
    cJSON_AddNumberToObject(item, "start", start);
    cJSON_AddNumberToObject(item, "end", end);
    cJSON_AddNumberToObject(item, "score", score);
}

void kino_add_highlights(cJSON *answer, kino_numbers scores, double duration)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = (int)scores.count;
    const int *order = kino_rank(scores.items, sizeof(double), steps, KINO_EARLIER_FIRST, &scratch);
    cJSON *list = cJSON_AddArrayToObject(answer, "highlights");
    for (const int *step = order; step < order + steps; step++)
        kino_add_span(list, duration * *step / steps, duration * (*step + 1) / steps, scores.items[*step]);
}

void kino_add_best_steps(cJSON *answer, kino_numbers scores, double duration, double budget)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = (int)scores.count;
    const int *order = kino_rank(scores.items, sizeof(double), steps, KINO_EARLIER_FIRST, &scratch);
    double *marks = KINO_NEW(&scratch, double, steps);
    for (int i = 0; i < kino_summary_room(steps, budget); i++)
        marks[order[i]] = 1;
    const kino_summary runs = kino_summary_of_marks(marks, steps, &scratch);
    cJSON *list = cJSON_AddArrayToObject(answer, "summary");
    for (const kino_excerpt *run = runs.items; run < runs.items + runs.count; run++) {
        double sum = 0;
        for (int step = run->start; step < run->end; step++)
            sum += scores.items[step];
        kino_add_span(list, duration * run->start / steps, duration * run->end / steps, sum / (run->end - run->start));
    }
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

kino_ints kino_overlapping_windows(int steps, int length, kino_arena *arena)
{
    kino_ints firsts = {0};
    for (int first = 0; first + length < steps; first += KINO_MAX(length / 2, 1))
        KINO_PUSH(arena, &firsts, first);
    KINO_PUSH(arena, &firsts, steps - length);
    return firsts;
}
