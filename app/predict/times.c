/* An answer as JSON. A task answers as if the steps covered the duration evenly, so where their true times are known,
 * its segments are moved to those. */
#include "app/extract/recipes.h"
#include "app/predict/predictor.h"

#include <math.h>

/* The steps in a second of a recipe that samples by time, if these are such steps; otherwise 0. */
static double rate_by_time(const kino_predictor *asker, const kino_row_times *times)
{
    KINO_SCOPED_ARENA(scratch);
    const char *text = asker->run->recipes->video.text;
    kino_recipe_config recipe;
    if (!text || !kino_parse_recipe(text, &scratch, &recipe, &(kino_error){0}))
        return 0;
    const double rate = recipe.rate / KINO_MAX(asker->format.video.row_step, 1);
    return fabs(rate * times->duration - times->rows) <= 1 && times->rows - 1 < rate * times->duration ? rate : 0;
}

/* A step sampled by time has its frame in its middle; any other begins with its frame. */
const double *kino_step_bounds(const kino_predictor *asker, const kino_row_times *times, kino_arena *arena)
{
    const double rate = rate_by_time(asker, times);
    double *bounds = KINO_NEW(arena, double, times->rows + 1);
    for (int step = 1; step < times->rows; step++)
        bounds[step] = rate > 0 ? step / rate : times->times[step];
    bounds[times->rows] = times->duration;
    return bounds;
}

static double true_time(double seconds, const double *bounds, int steps)
{
    if (!bounds)
        return seconds;
    const double exact = fmin(fmax(seconds / bounds[steps] * steps, 0), steps);
    const double position = fabs(exact - rint(exact)) < 1e-6 ? rint(exact) : exact;
    const int step = (int)position;
    return bounds[step] + (step < steps ? (position - step) * (bounds[step + 1] - bounds[step]) : 0);
}

const double *kino_resampled_bounds(const double *bounds, int steps, int new_steps, kino_arena *arena)
{
    double *moved = KINO_NEW(arena, double, new_steps + 1);
    for (int step = 0; step <= new_steps; step++)
        moved[step] = true_time(bounds[steps] * step / new_steps, bounds, steps);
    return moved;
}

void kino_answer_to_json(const kino_answer *answer, const kino_timeline *timeline, const double *bounds,
                         kino_strings classes, cJSON *object)
{
    cJSON_AddNumberToObject(object, "duration", timeline->duration);
    if (answer->shots)
        cJSON_AddNumberToObject(object, "shots", answer->shots);
    for (const kino_named_segments *list = answer->lists.items; list < answer->lists.items + answer->lists.count;
         list++) {
        cJSON *rows = cJSON_AddArrayToObject(object, list->name);
        for (size_t i = 0; i < list->segments.count; i++) {
            const kino_segment *segment = &list->segments.items[i];
            cJSON *row = kino_json_append(rows);
            cJSON_AddNumberToObject(row, "start", true_time(segment->start, bounds, timeline->steps));
            cJSON_AddNumberToObject(row, "end", true_time(segment->end, bounds, timeline->steps));
            cJSON_AddNumberToObject(row, "score", segment->score);
            if (segment->label >= 0 && (size_t)segment->label < classes.count)
                cJSON_AddStringToObject(row, "class", classes.items[segment->label]);
        }
    }
    if (answer->scores.values)
        kino_json_add_numbers(object, "scores", answer->scores.values, answer->scores.steps);
    if (answer->scores.values && bounds)
        kino_json_add_numbers(object, "times", bounds, timeline->steps);
}
