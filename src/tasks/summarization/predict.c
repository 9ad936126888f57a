#include "summarization.h"

#include "kino/tasks/inference.h"

#include <math.h>
#include <string.h>

/* It takes one video at a time. */
static bool open_network(const summarization_task *task, kino_weights *weights, int longest, kino_arena *arena,
                         kino_function *net, kino_error *err)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_use_predicting_network(&task->semi, graph);
    kino_tensor *x = kino_vasnet_features(graph, 1, longest, task->data.width);
    return kino_compile_function(kino_vasnet(&task->model, x), net, err);
}

/* Of the features that have been filled in. */
static const float *run_network(const kino_function *net, const char *video, int steps, kino_arena *arena,
                                kino_error *err)
{
    kino_batch_integers(net->batch, "offsets")[1] = steps;
    const float *scores = kino_call_function(net);
    for (int t = 0; t < steps; t++)
        if (!isfinite(scores[t])) {
            kino_set_error(err, KINO_STATUS_FAILED,
                           "%s: the model's scores are not finite; its weights or these features are too large", video);
            return NULL;
        }
    return kino_copy(arena, scores, steps, sizeof *scores);
}

const float **kino_summarization_scores(const summarization_task *task, kino_weights *weights,
                                        summarization_videos videos, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_function net;
    if (!open_network(task, weights, kino_summarization_longest(videos), &scratch, &net, err))
        return NULL;
    const float **scores = KINO_NEW(arena, const float *, videos.count);
    for (size_t i = 0; i < videos.count; i++) {
        const kino_summaries_video *video = videos.items[i];
        if (kino_summaries_read(video, kino_batch_floats(net.batch, "features"), err))
            scores[i] = run_network(&net, video->name, video->steps, arena, err);
        if (!scores[i])
            return NULL;
    }
    return scores;
}

/* An automatic count leaves no shot longer than the summary, since that could never be chosen. */
bool kino_summarization_cut(const summarization_task *task, const float *features, int steps, kino_summary_video *video,
                            kino_arena *arena, kino_error *err)
{
    video->truth.timeline.frames = KINO_FRAMES_PER_STEP * steps;
    kino_pick_regular_steps(&video->truth.timeline, arena);
    kino_kts_choice shots = kino_kts_choice_of(&task->scoring);
    if (shots.source != KINO_FIXED_SHOTS)
        shots.longest = (int)(task->scoring.budget * steps);
    return kino_cut_into_shots(video, features, task->data.width, &shots, video->id, arena, err);
}

static void add_summary(const kino_summary *summary, const float *scores, double seconds_per_step, cJSON *answer)
{
    cJSON *rows = cJSON_AddArrayToObject(answer, "summary");
    for (const kino_excerpt *shot = summary->items; shot < summary->items + summary->count; shot++) {
        const int first = shot->start / KINO_FRAMES_PER_STEP, end = shot->end / KINO_FRAMES_PER_STEP;
        double sum = 0;
        for (int t = first; t < end; t++)
            sum += scores[t];
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(rows, row);
        cJSON_AddNumberToObject(row, "start", first * seconds_per_step);
        cJSON_AddNumberToObject(row, "end", end * seconds_per_step);
        cJSON_AddNumberToObject(row, "score", sum / (end - first));
    }
}

bool kino_summarization_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                               kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_task *task = self;
    const kino_array *features = &question->features;
    if (kino_array_rows(features) > KINO_MOST_SUMMARY_STEPS)
        return kino_fail(err, "%s has %zu steps, over the limit of %d", question->video, kino_array_rows(features),
                         KINO_MOST_SUMMARY_STEPS);
    const int steps = (int)kino_array_rows(features);
    kino_summary_video video = {.id = question->video};
    kino_function net;
    if (!kino_summarization_cut(task, features->floats, steps, &video, &scratch, err) ||
        !open_network(task, weights, steps, &scratch, &net, err))
        return false;
    memcpy(kino_batch_floats(net.batch, "features"), features->floats, sizeof(float) * kino_array_size(features));
    const float *scores = run_network(&net, video.id, steps, &scratch, err);
    if (!scores)
        return false;

    const kino_timeline *timeline = &video.truth.timeline;
    const kino_summary summary =
        kino_summarize(timeline, scores, task->scoring.knapsack, task->scoring.budget, &scratch);
    const double duration = question->duration > 0 ? question->duration : steps / task->data.rate;
    cJSON_AddNumberToObject(answer, "duration", duration);
    cJSON_AddNumberToObject(answer, "shots", timeline->shots);
    add_summary(&summary, scores, duration / steps, answer);
    cJSON_AddItemToObject(answer, "scores", cJSON_CreateFloatArray(scores, steps));
    return true;
}
