/* `kino predict`: a new video goes through the same windows, network and Soft-NMS as a test video. */
#include "proposals.h"

#include "kino/tasks/answers.h"

#include <math.h>

bool kino_proposals_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    proposals_task task = *(const proposals_task *)self;
    const kino_action_video video = {.name = question->video, .role = KINO_TEST, .duration = question->duration};
    if (!(question->duration > 0 || task.data.fps > 0))
        return kino_fail_usage(err, "predict: proposals are in seconds, so they need --rate or --duration");
    task.set = kino_actions_of_video(&task.data, task.bmn.length, video, &question->features, &scratch, err);
    const kino_segments *found =
        task.set ? kino_proposals_predict(&task, weights, KINO_SPLIT_TEST, &scratch, err) : NULL;
    if (!found)
        return false;

    const kino_action_clip *first_clip = task.set->videos.items->clips;
    cJSON_AddNumberToObject(answer, "duration", task.set->videos.items->duration);
    cJSON *rows = cJSON_AddArrayToObject(answer, "proposals");
    for (const kino_segment *proposal = found->items; proposal < found->items + found->count; proposal++)
        kino_add_span(rows, kino_actions_seconds(task.set, first_clip, rint(proposal->start)),
                      kino_actions_seconds(task.set, first_clip, rint(proposal->end)), proposal->score);
    return true;
}
