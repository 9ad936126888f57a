#include "grounding.h"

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

/* A model of QFVS has seen no longer segments than its span. */
static const int *even_segments(int clips, kino_arena *arena)
{
    const long count = (clips - 1) / (KINO_QFVS_SPAN - 1) + 1;
    int *lengths = KINO_NEW(arena, int, count + 1);
    for (long i = 0; i < count; i++)
        lengths[i] = (int)(clips * (i + 1) / count - clips * i / count);
    return lengths;
}

static void add_span(cJSON *list, double start, double end, double score)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    cJSON_AddNumberToObject(item, "start", start);
    cJSON_AddNumberToObject(item, "end", end);
    cJSON_AddNumberToObject(item, "score", score);
}

/* The highlights are every clip, the best first; a summary is the best few. */
static void report(const grounding_task *task, const grounding_answer *found, double own_duration, double given,
                   cJSON *answer)
{
    KINO_SCOPED_ARENA(scratch);
    const int clips = (int)found->highlights.count;
    const double duration = given ? given : own_duration, stretch = duration / own_duration;
    cJSON_AddNumberToObject(answer, "duration", duration);
    cJSON *moments = grounding_has_moments(task) ? cJSON_AddArrayToObject(answer, "moments") : NULL;
    for (size_t i = 0; i < found->moments.count; i++) {
        const kino_segment *moment = &found->moments.items[i];
        add_span(moments, moment->start * stretch, moment->end * stretch, moment->score);
    }

    const kino_ints best = kino_grounding_summary(task, found, clips, &scratch);
    const int count = grounding_is_qfvs(task) ? KINO_MAX((int)best.count, 1) : clips;
    cJSON *list = cJSON_AddArrayToObject(answer, grounding_is_qfvs(task) ? "summary" : "highlights");
    for (const int *clip = best.items; clip < best.items + count; clip++)
        add_span(list, duration * *clip / clips, duration * (*clip + 1) / clips, found->highlights.items[*clip]);
}

/* The model works in the clips of its training; a given duration only stretches its answer. */
bool kino_grounding_answer(void *self, kino_weights *weights, const kino_question *question, cJSON *answer,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_task *task = self;
    const int clips = (int)question->features.shape[0];
    const kino_grounding_video video = {question->video,
                                        {.values = question->features.floats, .rows = clips},
                                        grounding_is_qfvs(task) ? even_segments(clips, &scratch) : NULL};
    const kino_grounding_rows tokens = {.values = question->query_features.floats,
                                        .rows = (int)question->query_features.shape[0]};
    const kino_corpus *corpora = kino_grounding_corpora(&task->data, &scratch, err);
    if (!corpora)
        return false;
    kino_corpus uncut = corpora[task->data.train.count];
    uncut.max_clips = 0;
    kino_grounding_query query = {.corpus = &uncut, .video = &video, .tokens = &tokens};
    const grounding_answer *found = kino_grounding_predict(
        task, weights, &(kino_grounding_queries){(kino_grounding_query *[]){&query}, 1, 1}, &scratch, err);
    if (found)
        report(task, found, kino_query_timeline(&query).duration, question->duration, answer);
    return found;
}
