/* From what a model finds in each window of a video to the moments and highlights of a query. */
#include "eval/metrics/moments.h"
#include "train/inference.h"
#include "train/tasks/answers.h"
#include "train/tasks/grounding/grounding.h"

#include <math.h>

enum { USUAL_WINDOW = 512, SHORTEST_WINDOW = 32 };

static void shift(kino_segments moments, double seconds)
{
    for (size_t i = 0; i < moments.count; i++) {
        moments.items[i].start += seconds;
        moments.items[i].end += seconds;
    }
}

/* The best of one window's moments, which are rounded from its start. */
static kino_segments best_moments(const grounding_task *task, const kino_item *item, kino_segments moments,
                                  kino_arena *arena)
{
    const double start = kino_seconds_at(&item->timeline, 0);
    shift(moments, -start);
    moments = kino_tidy_moments(&moments, INFINITY, arena);
    if (task->round > 0)
        kino_snap_moments(&moments, task->round);
    moments = kino_suppress_moments(&moments, task->nms, task->moments, arena);
    shift(moments, start);
    return moments;
}

/* A clip's highlight is its mean over the windows, and their moments compete as those of one do. */
kino_labels kino_merge_moments(const void *self, const kino_item *items, const kino_labels *found, int count,
                               kino_arena *arena)
{
    const grounding_task *task = self;
    if (task->traits->summarizes)
        return kino_merge_qfvs(task, items, found, count, arena);
    kino_labels *parts = kino_copy(arena, found, count, sizeof *found);
    for (int i = 0; i < count; i++)
        parts[i].segments = best_moments(task, &items[i], found[i].segments, arena);
    kino_labels whole = kino_pool_predictions(items, parts, count, arena);
    if (count > 1) {
        const double end = kino_seconds_at(&items[count - 1].timeline, items[count - 1].timeline.steps);
        whole.segments = kino_tidy_moments(&whole.segments, end, arena);
        whole.segments = kino_suppress_moments(&whole.segments, task->nms, task->moments, arena);
    }
    return whole;
}

/* A model places moments as fractions of its input, so it is shown no more clips at once than it has seen.
 * Imported weights do not say how many that is. */
static int window_of(const grounding_task *task, const kino_new_video *input)
{
    if (input->window)
        return input->window;
    const int seen = input->longest_seen ? input->longest_seen : task->max_clips;
    if (seen)
        return KINO_MAX(seen, SHORTEST_WINDOW);
    return task->traits->clips ? task->traits->clips : USUAL_WINDOW;
}

kino_examples kino_grounding_windows(const void *self, const kino_new_video *input, kino_arena *arena)
{
    const grounding_task *task = self;
    const kino_query_detail detail = {.corpus = &task->corpora[task->train.count]};
    kino_query *query = kino_copy(arena, input->query, 1, sizeof *query);
    query->detail = kino_copy(arena, &detail, 1, sizeof detail);
    const kino_video *video = task->traits->summarizes ? kino_in_qfvs_segments(input, arena) : input->video;
    const kino_example whole = {video, query, .steps = video->timeline.steps};
    kino_examples windows = {0};
    kino_add_overlapping_windows(whole, task->traits->summarizes ? whole.steps : window_of(task, input), arena,
                                 &windows);
    return windows;
}

/* The model works in the clips of its training; the video's own duration only stretches its answer. */
bool kino_grounding_answer(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                           kino_answer *answer, kino_error *err __attribute__((unused)))
{
    const grounding_task *task = self;
    const kino_timeline *line = &input->video->timeline;
    if (task->traits->summarizes) {
        kino_answer_qfvs(task, input, found.curve, arena, answer);
        return true;
    }
    const double stretch = line->duration / (line->steps * task->shared.clip_seconds);
    for (size_t i = 0; i < found.segments.count; i++) {
        found.segments.items[i].start *= stretch;
        found.segments.items[i].end *= stretch;
    }
    if (task->traits->has_windows)
        kino_add_list(answer, "moments", found.segments, arena);
    if (found.curve.steps) {
        kino_add_highlights(answer, found.curve, line->duration, arena);
        kino_add_best_steps(answer, found.curve, line->duration, input->budget ? input->budget : KINO_USUAL_BUDGET,
                            arena);
    }
    return true;
}
