/* A video's timeline, from all that is known: its own duration and frame rate, the times that its features record, the
 * options, and the number of its steps. */
#include "data/check.h"
#include "data/features/features.h"

#include <math.h>

double kino_seconds_at(const kino_timeline *timeline, double position)
{
    return (timeline->first_frame + timeline->frames_per_step * position) / timeline->fps;
}

double kino_position_at(const kino_timeline *timeline, double seconds)
{
    return (seconds * timeline->fps - timeline->first_frame) / timeline->frames_per_step;
}

/* Also gives the duration that the features record, or 0. */
static bool time_video(kino_video *video, kino_step_rate rate, double *recorded_duration, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_rows *rows = &video->features;
    kino_row_times recorded = {0};
    if (rows->store && !kino_features_times(rows->store, rows->number, &scratch, &recorded, err))
        return false;

    *recorded_duration = recorded.duration;
    const bool is_outranked = rate.outranks_duration && (rate.fps > 0 || recorded.rows);
    kino_timeline *line = &video->timeline;
    *line = (kino_timeline){.steps = rows->count,
                            .duration = video->duration > 0 && !is_outranked ? video->duration : recorded.duration,
                            .first_frame = rate.first_frame,
                            .frames_per_step = rate.frames_per_step > 0 ? rate.frames_per_step : 1,
                            .fps = rate.is_resampled ? 0 : video->fps,
                            .rate_key = rate.key};
    const double frames = line->steps * line->frames_per_step;
    if (line->fps == 0 && !rate.is_fallback)
        line->fps = rate.fps;
    if (line->fps == 0)
        line->fps = line->duration > 0 ? frames / line->duration : rate.fps;
    line->is_nominal = line->fps == 0 && video->split == KINO_UNLABELLED; /* which needs no true times */
    if (line->is_nominal)
        line->fps = 1;
    if (line->fps == 0)
        return kino_fail(err, "%s: has no duration or rate, and its features do not record their times%s%s", video->id,
                         rate.key ? "; give " : "", rate.key ? rate.key : "");
    const double step = line->frames_per_step / line->fps;
    if (rate.is_exact && recorded.rows &&
        fabs(recorded.rows * step - recorded.duration) > step + recorded.duration / 50)
        return kino_fail(err, "%s makes a step last %g s, but %s has %d steps in %g s", rate.key, step, video->id,
                         recorded.rows, recorded.duration);
    if (line->duration == 0)
        line->duration = frames / line->fps + line->first_frame / line->fps;
    return true;
}

bool kino_time_video(kino_video *video, kino_step_rate rate, kino_error *err)
{
    double recorded_duration;
    return time_video(video, rate, &recorded_duration, err);
}

/* A duration that has set the rate fits its steps by itself, so it is held against the facts that yielded to it. */
static bool check_duration(const kino_video *video, kino_step_rate rate, double recorded, kino_error *err)
{
    const kino_timeline *line = &video->timeline;
    if (video->duration == 0)
        return true;
    if (recorded > 0)
        return fabs(video->duration - recorded) <= kino_slack_of(video) ||
               kino_fail(err, "%s lasts %g s, but its features were made from a video of %g s", video->id,
                         video->duration, recorded);
    if (!rate.is_fallback || rate.fps == 0 || video->fps > 0)
        return true;
    const double covered = line->steps * line->frames_per_step / rate.fps;
    return fabs(video->duration - covered) <= kino_slack_of(video) ||
           kino_fail(err, "%s lasts %g s, but its %d steps of features cover %g s at %g a second; check %s", video->id,
                     video->duration, line->steps, covered, rate.fps / line->frames_per_step,
                     rate.key ? rate.key : "the rate");
}

const kino_features *kino_attach_features(kino_annotations *annotations, const kino_feature_config *config,
                                          kino_step_rate rate, kino_error *err)
{
    kino_video *const first = annotations->videos.items, *const end = first + annotations->videos.count;
    KINO_SCOPED_ARENA(scratch);
    kino_strings ids = {0};
    for (const kino_video *video = first; video < end; video++)
        if (video->role != KINO_NO_ROLE)
            KINO_PUSH(&scratch, &ids, video->id);
    const kino_features *store = kino_features_open(config, ids, annotations->arena, err);
    if (!store)
        return NULL;

    int number = 0;
    for (kino_video *video = first; video < end; video++) {
        if (video->role == KINO_NO_ROLE)
            continue;
        video->features = kino_rows_of(store, number++);
        double recorded;
        if (!time_video(video, rate, &recorded, err))
            return NULL;
        if (!annotations->official && !check_duration(video, rate, recorded, err)) {
            kino_prefix_error(err, "%s", annotations->path ? annotations->path : "the annotations");
            return NULL;
        }
    }
    return kino_check_annotations(annotations, err) ? store : NULL;
}
