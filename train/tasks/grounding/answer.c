#include "grounding.h"

#include "eval/metrics/moments.h"
#include "train/tasks/answers.h"

enum { QVHIGHLIGHTS_CLIPS = 75, USUAL_WINDOW = 512, SHORTEST_WINDOW = 32 };

bool kino_grounding_open_to_predict(void *self, const kino_request *request, kino_input_format *format, kino_error *err)
{
    grounding_task *task = self;
    format->needs_query = true;
    if (!kino_grounding_begin(task, request, err) ||
        !kino_grounding_formats(&task->data, request->arena, &format->video, &format->query, err))
        return false;
    task->video_width = format->video.width;
    return true;
}

/* A model places moments as fractions of its input, so it is shown no more clips at once than it has seen.
 * Imported weights do not say how many that is. */
static int window_of(const grounding_task *task, const kino_question *question)
{
    if (question->window)
        return question->window;
    if (grounding_is_qfvs(task))
        return KINO_QFVS_SPAN - 1;
    const int seen = question->longest_seen ? question->longest_seen : task->data.max_clips;
    if (seen)
        return KINO_MAX(seen, SHORTEST_WINDOW);
    return task->data.benchmark == KINO_GROUND_QVHIGHLIGHTS ? QVHIGHLIGHTS_CLIPS : USUAL_WINDOW;
}

/* QFVS has one window, which is cut into segments instead. */
static kino_grounding_queries windows_of(const grounding_task *task, const kino_question *question,
                                         kino_grounding_query whole, kino_ints *firsts, kino_arena *arena)
{
    const int clips = (int)question->features.shape[0], most = window_of(task, question);
    const int length = grounding_is_qfvs(task) ? clips : KINO_MIN(most, clips);
    *firsts = kino_overlapping_windows(clips, length, arena);
    kino_grounding_queries windows = {0};
    for (size_t w = 0; w < firsts->count; w++) {
        const kino_grounding_video video = {
            question->video,
            {.values = question->features.floats + (size_t)firsts->items[w] * task->video_width, .rows = length},
            grounding_is_qfvs(task) ? kino_even_parts(clips, KINO_MIN(most, KINO_QFVS_SPAN - 1), arena) : NULL};
        whole.video = kino_copy(arena, &video, 1, sizeof video);
        KINO_PUSH(arena, &windows, kino_copy(arena, &whole, 1, sizeof whole));
    }
    return windows;
}

/* A clip's highlight is its mean over the windows, and their moments compete as those of one do. */
static grounding_answer joined(const grounding_task *task, const grounding_answer *parts, kino_ints firsts, int clips,
                               double clip_seconds, kino_arena *arena)
{
    if (firsts.count == 1)
        return *parts;
    grounding_answer whole = {.highlights = {KINO_NEW(arena, double, clips), clips, clips}};
    int *votes = KINO_NEW(arena, int, clips);
    for (size_t w = 0; w < firsts.count; w++) {
        const int first = firsts.items[w];
        for (size_t i = 0; i < parts[w].highlights.count; i++) {
            double *mean = &whole.highlights.items[first + i];
            *mean += (parts[w].highlights.items[i] - *mean) / ++votes[first + i];
        }
        for (const kino_segment *m = parts[w].moments.items; m < parts[w].moments.items + parts[w].moments.count; m++)
            KINO_PUSH(
                arena, &whole.moments,
                (kino_segment){m->start + first * clip_seconds, m->end + first * clip_seconds, .score = m->score});
    }
    whole.moments = kino_tidy_moments(&whole.moments, clips * clip_seconds, arena);
    whole.moments = kino_suppress_moments(&whole.moments, task->decoding.nms, task->decoding.moments, arena);
    return whole;
}

/* QFVS's own summary: single shots, the best first. */
static void add_best_shots(kino_numbers scores, double duration, double share, cJSON *answer)
{
    KINO_SCOPED_ARENA(scratch);
    const int clips = (int)scores.count;
    const int *best = kino_rank(scores.items, sizeof(double), clips, KINO_EARLIER_FIRST, &scratch);
    cJSON *list = cJSON_AddArrayToObject(answer, "summary");
    for (const int *clip = best; clip < best + KINO_MAX((int)(share * clips), 1); clip++)
        kino_add_span(list, duration * *clip / clips, duration * (*clip + 1) / clips, scores.items[*clip]);
}

/* The model works in the clips of its training; a given duration only stretches its answer. */
static void report(const grounding_task *task, const kino_question *question, const grounding_answer *found,
                   double own_duration, cJSON *answer)
{
    const double duration = question->duration ? question->duration : own_duration, stretch = duration / own_duration;
    const double budget = question->budget;
    cJSON_AddNumberToObject(answer, "duration", duration);
    if (grounding_is_qfvs(task)) {
        add_best_shots(found->highlights, duration, budget ? budget : task->decoding.summary_share, answer);
        return;
    }
    cJSON *moments = grounding_has_moments(task) ? cJSON_AddArrayToObject(answer, "moments") : NULL;
    for (size_t i = 0; i < found->moments.count; i++) {
        const kino_segment *moment = &found->moments.items[i];
        kino_add_span(moments, moment->start * stretch, moment->end * stretch, moment->score);
    }
    kino_add_highlights(answer, found->highlights, duration);
    kino_add_best_steps(answer, found->highlights, duration, budget ? budget : KINO_USUAL_BUDGET);
}

bool kino_grounding_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_task *task = self;
    const kino_corpus *corpora = kino_grounding_corpora(&task->data, &scratch, err);
    if (!corpora)
        return false;
    kino_corpus uncut = corpora[task->data.train.count];
    uncut.max_clips = 0;
    const kino_grounding_rows tokens = {.values = question->query_features.floats,
                                        .rows = (int)question->query_features.shape[0]};
    kino_ints firsts = {0};
    const kino_grounding_queries windows =
        windows_of(task, question, (kino_grounding_query){.corpus = &uncut, .tokens = &tokens}, &firsts, &scratch);
    const grounding_answer *parts = kino_grounding_predict(task, weights, &windows, &scratch, err);
    if (!parts)
        return false;
    const int clips = (int)question->features.shape[0];
    const grounding_answer found = joined(task, parts, firsts, clips, uncut.clip_seconds, &scratch);
    report(task, question, &found, clips * uncut.clip_seconds, answer);
    return true;
}
