#include "summarization.h"

#include "models/function.h"
#include "train/tasks/answers.h"
#include "train/tasks/shot_ends.h"

#include <string.h>

/* It takes one video at a time. */
static bool open_network(const summarization_task *task, kino_weights *weights, int longest, kino_arena *arena,
                         kino_function *net, kino_error *err)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_use_predicting_network(&task->semi, graph);
    kino_tensor *x = kino_vasnet_features(graph, 1, longest, task->data.width);
    kino_tensor *scores =
        task->own_model.network ? kino_apply_module(task->own_model, x, 1) : kino_vasnet(&task->model, x);
    return kino_compile_function(scores, net, err);
}

/* Of the features that have been filled in. */
static const float *run_network(const kino_function *net, const char *video, int steps, kino_arena *arena,
                                kino_error *err)
{
    kino_batch_integers(net->batch, "offsets")[1] = steps;
    const float *scores = kino_call_function(net);
    return kino_check_outputs(video, scores, steps, err) ? kino_copy(arena, scores, steps, sizeof *scores) : NULL;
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
static kino_kts_choice shots_within(const summarization_task *task, int longest)
{
    kino_kts_choice shots = kino_kts_choice_of(&task->scoring);
    if (shots.source != KINO_FIXED_SHOTS)
        shots.longest = longest;
    return shots;
}

bool kino_summarization_cut(const summarization_task *task, const float *features, int steps, kino_summary_video *video,
                            kino_arena *arena, kino_error *err)
{
    video->truth.timeline.frames = KINO_FRAMES_PER_STEP * steps;
    kino_pick_regular_steps(&video->truth.timeline, arena);
    const kino_kts_choice shots = shots_within(task, (int)(task->scoring.budget * steps));
    return kino_cut_into_shots(video, features, task->data.width, &shots, video->id, arena, err);
}

/* A long video is scored and cut into shots a window at a time. Fills scores [steps]. */
static bool score_windows(const summarization_task *task, kino_weights *weights, const kino_question *question,
                          double budget, float *scores, kino_ints *bounds, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = (int)kino_array_rows(&question->features);
    const size_t width = task->data.width;
    const int window = question->window ? question->window : KINO_MAX(question->longest_seen, KINO_KTS_WINDOW);
    kino_function net;
    if (!open_network(task, weights, KINO_MIN(window, steps), &scratch, &net, err))
        return false;
    KINO_PUSH(arena, bounds, 0);
    int first = 0;
    for (const int *part = kino_even_parts(steps, window, &scratch); *part; first += *part++) {
        memcpy(kino_batch_floats(net.batch, "features"), question->features.floats + first * width,
               sizeof(float) * *part * width);
        const float *found = run_network(&net, question->video, *part, &scratch, err);
        const kino_kts_choice shots = shots_within(task, KINO_MAX((int)(budget * *part), 1));
        if (!found || !kino_add_shot_ends(question, first, *part, shots, arena, bounds, err))
            return false;
        memcpy(scores + first, found, sizeof *found * *part);
    }
    return true;
}

/* One knapsack chooses among the shots of all windows. Its timeline has a frame for each step, to stay small. */
static void add_summary(const summarization_task *task, kino_ints bounds, const float *scores, double budget,
                        double duration, cJSON *answer)
{
    KINO_SCOPED_ARENA(scratch);
    const int shots = (int)bounds.count - 1, steps = bounds.items[shots];
    double *means = KINO_NEW(&scratch, double, shots);
    for (int s = 0; s < shots; s++) {
        for (int t = bounds.items[s]; t < bounds.items[s + 1]; t++)
            means[s] += scores[t];
        means[s] /= bounds.items[s + 1] - bounds.items[s];
    }
    const kino_summary_timeline timeline = {.frames = steps, .shots = shots, .bounds = bounds.items};
    const double share = (kino_summary_room(steps, budget) + 0.5) / steps;
    const kino_summary kept = kino_choose_shots(&timeline, means, task->scoring.knapsack, share, &scratch);
    cJSON_AddNumberToObject(answer, "shots", shots);
    cJSON *rows = cJSON_AddArrayToObject(answer, "summary");
    for (size_t s = 0, next = 0; next < kept.count; s++)
        if (bounds.items[s] == kept.items[next].start)
            kino_add_span(rows, duration * bounds.items[s] / steps, duration * kept.items[next++].end / steps,
                          means[s]);
}

bool kino_summarization_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                               kino_error *err)
{
    enum { MOST_STEPS = 200000 }; /* the knapsack's table grows with their square */
    KINO_SCOPED_ARENA(scratch);
    const summarization_task *task = self;
    if (kino_array_rows(&question->features) > MOST_STEPS)
        return kino_fail(err, "%s has %zu steps, over the limit of %d", question->video,
                         kino_array_rows(&question->features), MOST_STEPS);
    if (!(question->duration > 0) && !task->data.rate)
        return kino_fail(err, "%s does not record its times; give --rate or --duration", question->video);
    const int steps = (int)kino_array_rows(&question->features);
    const double budget = question->budget ? question->budget : task->scoring.budget;
    float *scores = KINO_NEW(&scratch, float, steps);
    kino_ints bounds = {0};
    if (!score_windows(task, weights, question, budget, scores, &bounds, &scratch, err))
        return false;
    const double duration = question->duration > 0 ? question->duration : steps / task->data.rate;
    cJSON_AddNumberToObject(answer, "duration", duration);
    add_summary(task, bounds, scores, budget, duration, answer);
    cJSON_AddItemToObject(answer, "scores", cJSON_CreateFloatArray(scores, steps));
    return true;
}
