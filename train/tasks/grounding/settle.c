/* Settles what a grounding config leaves to the data: the widths, how long a row of features lasts, and how many rows
 * make a clip. It looks at a sample of the videos, and reads few of their values. */
#include "base/quantile.h"
#include "data/features/features.h"
#include "data/frames_per_row.h"
#include "train/auto.h"
#include "train/tasks/grounding/grounding.h"

#include <math.h>

/* Attention's cost grows with the square of the clips. So rows are joined until the median video has about so many
 * clips, as long as the median moment keeps so many. */
static const double USUAL_CLIPS = 128, LEAST_CLIPS_OF_MOMENT = 8;

static const kino_features *open_lazily(kino_feature_config format, const char *place, kino_strings ids,
                                        kino_arena *arena, kino_error *err)
{
    format.streams = (kino_strings){0};
    KINO_PUSH(arena, &format.streams, place);
    format.named = (__typeof__(format.named)){0};
    format.width = format.row_step = 0;
    format.lazy = true;
    format.recipes = NULL;
    return kino_features_open(&format, ids, arena, err);
}

static const char *place_of(const grounding_task *task, const char *stream, kino_arena *arena)
{
    return kino_fill_pattern(task->video.items[0], "{stream}", stream, arena);
}

/* Kino 0.1 looked for "clip", which is also the name that its runs have where data.video has no {stream}. */
static const char *first_stream(const grounding_task *task, const kino_model_context *model)
{
    KINO_SCOPED_ARENA(scratch);
    if (!kino_is_auto(model, "data.streams"))
        return task->shared.video.named.items->name;
    const char *place = place_of(task, "clip", &scratch);
    const kino_feature_config clip = {task->common.root, .streams = {&place, .count = 1}};
    return kino_features_list(&clip, &scratch, &(kino_strings){0}, &(kino_error){0}) ? "clip" : "features";
}

/* A duration and a number of rows give a row's length only roughly, since an extractor rounds the rows at a video's
 * end. This is the whole number of seconds, or of rows in a second, that is near; or 0 if the videos do not bear it
 * out. */
static double round_length(const kino_annotations *sample, double seconds)
{
    const double near = seconds >= 1 ? round(seconds) : 1 / round(1 / seconds);
    size_t timed = 0, agreeing = 0;
    for (const kino_video *video = sample->videos.items; video < sample->videos.items + sample->videos.count; video++)
        if (video->timeline.steps && video->fps == 0) {
            timed++;
            agreeing += fabs(video->timeline.steps - video->timeline.duration / near) <= 1.5;
        }
    return timed && agreeing >= 0.8 * (double)timed ? near : 0;
}

/* Gives the videos that have a length their timelines, in rows. `*seconds` is 0 if none has one, and none needs one. */
static bool time_rows(kino_annotations *sample, double *seconds, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_frames_per_row row;
    if (!kino_find_frames_per_row(sample->videos.items, sample->videos.count, 0, &row, err))
        return false;
    const kino_step_rate rate = {.frames_per_step = row.frames, .key = "data.clip_seconds"};
    kino_numbers lengths = {0};
    bool lacks_times = false;
    for (kino_video *video = sample->videos.items; video < sample->videos.items + sample->videos.count; video++) {
        kino_error untimed;
        if (kino_time_video(video, rate, &untimed)) {
            KINO_PUSH(&scratch, &lengths, video->timeline.frames_per_step / video->timeline.fps);
            continue;
        }
        video->timeline = (kino_timeline){0};
        if (video->labels.segments.count && !lacks_times)
            *err = untimed;
        lacks_times |= video->labels.segments.count > 0;
    }
    const double median = kino_quantile(lengths, 0.5), rounded = median > 0 ? round_length(sample, median) : 0;
    *seconds = rounded > 0 ? rounded : median;
    return median > 0 || !lacks_times;
}

static void give_timelines(kino_annotations *sample, double seconds, int row_step)
{
    for (kino_video *video = sample->videos.items; video < sample->videos.items + sample->videos.count; video++)
        video->timeline =
            (kino_timeline){(video->features.count + row_step - 1) / row_step, .frames_per_step = seconds, .fps = 1};
}

static bool settle_clips(const grounding_task *task, const kino_model_context *model, kino_annotations *sample,
                         kino_error *err)
{
    if (!kino_is_auto(model, "data.clip_seconds")) {
        kino_settle(model, "data.row_step", 1, "data.clip_seconds is given, and is the length of a whole clip");
        return true;
    }
    for (size_t v = 0; v < sample->videos.count; v++)
        if (sample->videos.items[v].labels.curve.steps)
            kino_settle(model, "data.row_step", 1, "the labels have a mark for each row");
    double seconds;
    if (!time_rows(sample, &seconds, err))
        return kino_fail_at(err, "%s", sample->path);
    if (seconds == 0) {
        kino_settle(model, "data.row_step", 1, "no label has times");
        kino_settle(model, "data.clip_seconds", kino_clip_seconds(task, 0),
                    "the usual length, since no label has times");
        return true;
    }
    give_timelines(sample, seconds, 1);
    const kino_data_sizes rows = kino_measure_labels(sample);
    const double step =
        fmin(round(rows.median_video / USUAL_CLIPS), floor(rows.median_segment / LEAST_CLIPS_OF_MOMENT));
    kino_settle(model, "data.row_step", fmax(step, 1), "the median video has %.0f rows, and the median moment %.3g",
                rows.median_video, rows.median_segment);
    kino_settle(model, "data.clip_seconds", seconds * task->row_step, "by the videos' lengths, a row lasts %.4g s",
                seconds);
    return true;
}

bool kino_settle_grounding(const grounding_task *task, const kino_request *request, kino_annotations *sample,
                           const char *text_id, kino_error *err)
{
    const kino_model_context *model = request->model;
    kino_arena *arena = sample->arena;
    if (!request->setup->automatic.list.count || !text_id)
        return true;
    const char *stream = first_stream(task, model);
    const kino_features *videos =
        open_lazily(task->shared.video, place_of(task, stream, arena), sample->ids.list, arena, err);
    const kino_features *text =
        videos ? open_lazily(task->tokens, task->text.items[0], (kino_strings){&text_id, .count = 1}, arena, err)
               : NULL;
    if (!text)
        return false;
    for (int v = 0; v < (int)sample->videos.count; v++)
        if (!kino_measured_rows(videos, v, &sample->videos.items[v].features, err))
            return false;
    kino_settle_text(model, "data.streams", kino_format(arena, "%s:%d", stream, kino_features_width(videos)),
                     "as the features have it");
    kino_settle(model, "data.text_width", kino_features_width(text), "as the queries' features have it");
    if (!settle_clips(task, model, sample, err))
        return false;
    give_timelines(sample, kino_clip_seconds(task, 0), task->row_step);
    const kino_data_sizes sizes = kino_measure_labels(sample);
    return kino_fit_model(request, &sizes, err);
}
