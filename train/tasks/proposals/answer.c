/* `kino predict`: a new video goes through the same windows, network and Soft-NMS as a test video. */
#include "proposals.h"

#include "eval/metrics/proposals.h"
#include "train/tasks/answers.h"

#include <math.h>

/* The layout activitynet resizes all that it is given to one clip, so it gets no more at once than it has seen. */
static int steps_at_once(const proposals_task *task, const kino_question *question, int steps, double step_seconds)
{
    static const double usual_seconds = 900; /* more than any video of ActivityNet */
    if (task->data.layout == KINO_LAYOUT_THUMOS)
        return steps;
    const double seen = question->longest_seen ? question->longest_seen : usual_seconds / step_seconds;
    return (int)fmin(question->window ? question->window : fmax(seen, task->bmn.length), steps);
}

/* Appends those of some steps, which begin at the second `start`, as if they were a whole video. */
static bool add_proposals(proposals_task task, kino_weights *weights, kino_action_video video, kino_array steps,
                          double start, kino_arena *arena, kino_segments *pool, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    task.set = kino_actions_of_video(&task.data, task.bmn.length, video, &steps, &scratch, err);
    const kino_segments *found =
        task.set ? kino_proposals_predict(&task, weights, KINO_SPLIT_TEST, &scratch, err) : NULL;
    if (!found)
        return false;
    const kino_action_clip *first_clip = task.set->videos.items->clips;
    for (const kino_segment *proposal = found->items; proposal < found->items + found->count; proposal++)
        KINO_PUSH(arena, pool,
                  (kino_segment){start + kino_actions_seconds(task.set, first_clip, rint(proposal->start)),
                                 start + kino_actions_seconds(task.set, first_clip, rint(proposal->end)),
                                 .score = proposal->score});
    return true;
}

bool kino_proposals_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const proposals_task *task = self;
    kino_action_video video = {.name = question->video, .role = KINO_TEST, .duration = question->duration};
    if (!(question->duration > 0 || task->data.fps > 0))
        return kino_fail_usage(err, "predict: proposals are in seconds, so they need --rate or --duration");
    kino_array part = question->features;
    const kino_action_set *whole = kino_actions_of_video(&task->data, task->bmn.length, video, &part, &scratch, err);
    if (!whole)
        return false;
    const int steps = (int)kino_array_rows(&part);
    const double duration = whole->videos.items->duration;
    const int length = steps_at_once(task, question, steps, duration / steps);
    const kino_ints firsts = kino_overlapping_windows(steps, length, &scratch);
    if (firsts.count > 1)
        video.duration = duration * length / steps;
    part.shape[0] = length;
    kino_segments found = {0};
    for (const int *first = firsts.items; first < firsts.items + firsts.count; first++) {
        part.floats = question->features.floats + *first * kino_array_width(&part);
        if (!add_proposals(*task, weights, video, part, duration * *first / steps, &scratch, &found, err))
            return false;
    }
    if (firsts.count > 1) {
        kino_rescale_segments(&found, 1 / video.duration, 0);
        found = kino_proposals_thin(&task->decoding, &found, task->decoding.proposals, &scratch);
        kino_rescale_segments(&found, video.duration, 0);
    }
    cJSON_AddNumberToObject(answer, "duration", duration);
    cJSON *rows = cJSON_AddArrayToObject(answer, "proposals");
    for (const kino_segment *proposal = found.items; proposal < found.items + found.count; proposal++)
        kino_add_span(rows, proposal->start, proposal->end, proposal->score);
    return true;
}
