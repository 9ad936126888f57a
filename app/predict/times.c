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

static void move(cJSON *time, const double *bounds, int steps)
{
    if (!cJSON_IsNumber(time))
        return;
    const double exact = fmin(fmax(time->valuedouble / bounds[steps] * steps, 0), steps);
    const double position = fabs(exact - rint(exact)) < 1e-6 ? rint(exact) : exact;
    const int step = (int)position;
    cJSON_SetNumberHelper(time,
                          bounds[step] + (step < steps ? (position - step) * (bounds[step + 1] - bounds[step]) : 0));
}

void kino_move_to_bounds(cJSON *answer, const double *bounds, int steps)
{
    for (cJSON *list = answer->child; list; list = list->next)
        for (cJSON *item = cJSON_IsArray(list) ? list->child : NULL; item; item = item->next) {
            move(cJSON_GetObjectItemCaseSensitive(item, "start"), bounds, steps);
            move(cJSON_GetObjectItemCaseSensitive(item, "end"), bounds, steps);
        }
    if (kino_json_find(answer, "scores"))
        kino_json_add_numbers(answer, "times", bounds, steps);
}
