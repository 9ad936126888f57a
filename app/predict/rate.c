/* A model knows how long things last only in steps, so it gets new features at the rate of those that trained it. */
#include "app/predict/predictor.h"

#include <math.h>
#include <string.h>

/* Steps may be longer or shorter than any of the run's by this factor, and stay as they are. */
static const double TOLERANCE = 1.1;

/* Imported weights, and those of Kino 0.1, record no rate; their options may give one. */
static struct kino_step_seconds steps_of_run(const kino_predictor *asker)
{
    const kino_step_rate rate = asker->format.rate;
    if (asker->run->setup->scale.most > 0 || rate.fps == 0)
        return asker->run->setup->scale.step;
    const double seconds = (rate.frames_per_step > 0 ? rate.frames_per_step : 1) / rate.fps;
    return (struct kino_step_seconds){seconds, seconds, seconds};
}

void kino_fit_row_step(kino_predictor *asker)
{
    const struct kino_step_seconds run = steps_of_run(asker);
    const double rate = asker->job->rate;
    int *row_step = &asker->format.video.row_step;
    if (rate > 0 && run.usual > 0 && *row_step / rate > TOLERANCE * run.most)
        *row_step = (int)fmax(fmin(round(rate * run.usual), *row_step), 1);
}

/* Each new step is the old one at its middle. A mean of several would be smoother than anything the model has seen. */
bool kino_resample_video(const kino_predictor *asker, kino_video *video, kino_arena *arena, kino_error *err)
{
    const struct kino_step_seconds run = steps_of_run(asker);
    kino_timeline *line = &video->timeline;
    const bool has_own_length = video->duration > 0; /* otherwise the run's options have timed it */
    if (run.usual <= 0 || !has_own_length ||
        (line->steps + 1 >= line->duration / (TOLERANCE * run.most) &&
         line->steps - 1 <= line->duration * TOLERANCE / run.least))
        return true;
    const size_t width = (size_t)video->features.width;
    const double steps = fmax(round(line->duration / run.usual), 1);
    if (steps * (double)width > (double)KINO_MAX_ARRAY_VALUES)
        return kino_fail(err, "%s: its %g s would be %.0f steps at the run's rate, which is too many", video->id,
                         line->duration, steps);
    float *values = kino_alloc(arena, (size_t)steps, width * sizeof *values);
    for (size_t step = 0; step < (size_t)steps; step++)
        memcpy(values + step * width, video->features.values + (size_t)((step + 0.5) * line->steps / steps) * width,
               width * sizeof *values);
    video->features.values = values;
    line->fps *= steps / line->steps;
    line->steps = video->features.count = (int)steps;
    return true;
}
