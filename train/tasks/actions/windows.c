/* How a video becomes a model's items. A model without a window gets it whole. For any other the layout thumos cuts it
 * into windows, and the layout activitynet rescales it to one. */
#include "eval/metrics/segments.h"
#include "train/tasks/actions/actions.h"
#include "train/tasks/answers.h"

#include <math.h>

enum { SNIPPET_FRAMES = 16, SAMPLES_PER_STEP = 3 };
/* A labelled window must hold more than this share of some action. */
static const double least_share = 0.9;

bool kino_rescales_videos(const kino_action_task *task)
{
    return task->model->window && task->data.layout == KINO_LAYOUT_ACTIVITYNET;
}

static bool cuts_windows(const kino_action_task *task) { return task->model->window && !kino_rescales_videos(task); }

/* The frames that a window's labels come from. */
static kino_segment frames_of_window(const kino_action_task *task, const kino_video *video, int first)
{
    const kino_timeline *line = &video->timeline;
    const double start = line->first_frame + line->frames_per_step * (first - task->rules.lead);
    return (kino_segment){start, .end = start + line->frames_per_step * task->model->window};
}

static bool holds_action(const kino_action_task *task, const kino_example *window)
{
    const kino_segment frames = frames_of_window(task, window->video, window->first);
    for (size_t i = 0; i < window->video->labels.segments.count; i++) {
        const kino_segment action = kino_segment_in_frames(window->video, i);
        const double inside = kino_signed_overlap(&action, &frames);
        if (inside > 0 && inside / kino_length(&action) > least_share)
            return true;
    }
    return false;
}

/* Windows overlap by half, and the last ends with the video, unless the model leaves so short a rest uncovered. */
static kino_examples examples_of(const kino_action_task *task, const kino_video *video, kino_arena *arena)
{
    const int steps = video->timeline.steps;
    kino_examples all = {0};
    kino_add_overlapping_windows((kino_example){video, .steps = steps},
                                 cuts_windows(task) ? task->model->window : steps, arena, &all);
    const int rest = all.items[all.count - 1].first % KINO_MAX(task->model->window / 2, 1);
    if (rest > 0 && rest <= task->rules.uncovered)
        all.count--;
    return all;
}

void kino_add_action_examples(const kino_action_task *task, const kino_video *video, kino_arena *arena,
                              kino_dataset *dataset)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_examples all = examples_of(task, video, &scratch);
    const bool trains = video->role == KINO_LABELLED || video->role == KINO_UNLABELLED;
    const bool has_labels = video->role == KINO_LABELLED || video->labels.segments.count;
    const bool is_negative = *task->data.manifest && !video->labels.segments.count;
    for (const kino_example *example = all.items; example < all.items + all.count; example++) {
        const bool is_fit = trains && (cuts_windows(task) && !is_negative ? holds_action(task, example) : has_labels);
        dataset->with_every_label += is_fit;
        if (is_fit || video->role != KINO_LABELLED)
            KINO_PUSH(arena, &dataset->examples[video->role], *example);
    }
}

/* A model that takes all that it is given as one item gets no more at once than it has seen. */
kino_examples kino_windows_of_new_video(const void *self, const kino_new_video *input, kino_arena *arena)
{
    static const double usual_seconds = 900; /* more than any video of ActivityNet */
    const kino_action_task *task = self;
    const kino_timeline *line = &input->video->timeline;
    if (cuts_windows(task))
        return examples_of(task, input->video, arena);
    const double seen = input->longest_seen ? input->longest_seen : usual_seconds / (line->duration / line->steps);
    const double length = fmin(input->window ? input->window : fmax(seen, task->model->window), line->steps);
    kino_examples parts = {0};
    kino_add_overlapping_windows((kino_example){input->video, .steps = line->steps}, (int)length, arena, &parts);
    return parts;
}

/* The seconds that a whole rescaled video stands for: those of the frames that have features, or all where frames are
 * not counted. Published code takes other frames for its outputs than for its labels. */
static double span_of(const kino_action_task *task, const kino_video *video, bool of_outputs)
{
    const kino_action_detail *detail = kino_action_detail_of(video);
    double frames = detail->feature_frames;
    if (of_outputs && task->data.output_span == KINO_SPAN_SNIPPETS)
        frames = floor(detail->frame_count / SNIPPET_FRAMES) * SNIPPET_FRAMES;
    if (frames == 0 || detail->frame_count == 0 || (of_outputs && task->rules.outputs_span_duration))
        return video->timeline.duration;
    return frames / detail->frame_count * video->timeline.duration;
}

static void rescale_item(const kino_action_task *task, kino_item *item, kino_action_window *window, kino_arena *arena)
{
    const kino_timeline *line = &item->video->timeline;
    const int steps = window->rescaled_steps = item->timeline.steps, length = task->model->window;
    window->start = line->duration * item->first / line->steps;
    window->span =
        steps < line->steps ? line->duration * steps / line->steps : span_of(task, item->video, !item->labels);
    item->timeline = (kino_timeline){length, line->duration, window->start, window->span / length, .fps = 1};
    for (size_t i = 0; item->labels && i < item->labels->segments.count; i++) {
        const kino_segment *action = &item->labels->segments.items[i];
        KINO_PUSH(arena, &window->actions,
                  (kino_segment){action->start / window->span, .end = action->end / window->span});
    }
}

/* Leaves the item the actions that overlap its window. */
static void cut_labels(const kino_action_task *task, kino_item *item, kino_action_window *window, kino_arena *arena)
{
    const kino_segment frames = frames_of_window(task, item->video, item->first);
    const double length = item->timeline.frames_per_step * task->model->window;
    kino_labels *own = KINO_NEW(arena, kino_labels, 1);
    for (size_t i = 0; i < item->labels->segments.count; i++) {
        const kino_segment action = kino_segment_in_frames(item->video, i);
        if (kino_signed_overlap(&action, &frames) <= 0)
            continue;
        KINO_PUSH(arena, &own->segments, item->labels->segments.items[i]);
        KINO_PUSH(arena, &window->actions,
                  (kino_segment){(action.start - frames.start) / length, .end = (action.end - frames.start) / length});
    }
    item->labels = own;
}

void kino_action_items(const void *self, kino_item whole, kino_arena *arena, kino_item_list *items)
{
    const kino_action_task *task = self;
    kino_action_window *window = KINO_NEW(arena, kino_action_window, 1);
    whole.detail = window;
    if (kino_rescales_videos(task))
        rescale_item(task, &whole, window, arena);
    else if (cuts_windows(task) && whole.labels)
        cut_labels(task, &whole, window, arena);
    KINO_PUSH(arena, items, whole);
}

void kino_retime_action_item(const void *self, kino_item *item, const int *sources __attribute__((unused)),
                             kino_arena *arena)
{
    const kino_action_task *task = self;
    if (!task->model->window || !item->labels)
        return;
    kino_action_window *window = kino_copy(arena, item->detail, 1, sizeof *window);
    const double lead = window->rescaled_steps ? 0 : task->rules.lead;
    window->actions = (kino_segments){0};
    for (size_t i = 0; i < item->labels->segments.count; i++) {
        const kino_segment *action = &item->labels->segments.items[i];
        const double start = kino_position_at(&item->timeline, action->start) + lead;
        const double end = kino_position_at(&item->timeline, action->end) + lead;
        KINO_PUSH(arena, &window->actions,
                  (kino_segment){start / task->model->window, .end = end / task->model->window});
    }
    item->detail = window;
}

/* BSN's rescaling. Row i lies at i + 0.5. A step is the mean of three points spread over the part of it that lies
 * between the first and the last row, each interpolated linearly; a step outside them is zero. */
static const float *rescale(const float *rows, int count, size_t width, int length, kino_arena *arena)
{
    float *const steps = KINO_NEW(arena, float, length *width), *out = steps;
    for (int t = 0; t < length; t++, out += width) {
        const double low = fmax((double)t * count / length - 0.5, 0);
        const double high = fmin((t + 1.0) * count / length - 0.5, count - 1);
        for (int sample = 0; sample < SAMPLES_PER_STEP && (low <= high || count == 1); sample++) {
            const double at = fmin(fmax(low + (high - low) * sample / (SAMPLES_PER_STEP - 1), 0), count - 1);
            const float *before = rows + (size_t)floor(at) * width, *after = rows + (size_t)ceil(at) * width;
            const float share = (float)(at - floor(at));
#pragma omp simd
            for (size_t c = 0; c < width; c++)
                out[c] += ((1 - share) * before[c] + share * after[c]) / SAMPLES_PER_STEP;
        }
    }
    return steps;
}

bool kino_read_action_item(const void *self __attribute__((unused)), kino_item *item, kino_arena *arena,
                           kino_error *err)
{
    const kino_action_window *window = item->detail;
    const kino_rows *rows = &item->video->features;
    const int length = item->timeline.steps, steps = window->rescaled_steps ? window->rescaled_steps : length;
    item->features = kino_read_rows(rows, item->first, steps, arena, err);
    if (item->features && steps != length)
        item->features = rescale(item->features, steps, rows->width, length, arena);
    return item->features;
}
