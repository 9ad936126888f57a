/* Moments with no model: a clip's score is CLIP's cosine of its frame and the query, and a moment is the run of clips
 * around a peak of those scores. */
#include "app/predict/builtin/tasks.h"
#include "base/blas.h"
#include "eval/metrics/ranking.h"
#include "train/tasks/answers.h"

typedef struct {
    int moments;
    double level;
} moments_task;

#define OPTION(field, ...) KINO_OPTION(moments_task, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(moments, .preset = "10", .range = "[1, 10000]", .help = "the most that are given"),
    OPTION(level, .preset = "0.5", .range = "(0, 1]",
           .help = "a moment ends where scores fall below this share of the way from their median to its peak"),
    {0},
};
static const kino_section sections[] = {{"eval", options, 0}, {0}};

static bool open_to_predict(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                            kino_input_format *format, kino_error *err __attribute__((unused)))
{
    *format = (kino_input_format){.video = {.unit_rows = true},
                                  .query = {.key = KINO_SENTENCE_KEY, .of_queries = true},
                                  .needs_query = true,
                                  .needs_duration = true};
    return true;
}

/* The slope of a higher peak is no peak, and nor is what lies at the median or below, unless all does. */
static void add_moments(const moments_task *task, kino_numbers scores, double duration, cJSON *answer)
{
    KINO_SCOPED_ARENA(scratch);
    const int clips = (int)scores.count;
    const double *score = scores.items;
    const int *order = kino_rank(score, sizeof *score, clips, KINO_EARLIER_FIRST, &scratch);
    const double median = (score[order[(clips - 1) / 2]] + score[order[clips / 2]]) / 2;
    bool *taken = KINO_NEW(&scratch, bool, clips);
    cJSON *moments = cJSON_AddArrayToObject(answer, "moments");
    for (int rank = 0, found = 0; rank < clips && found < task->moments; rank++) {
        const int peak = order[rank];
        if (rank && score[peak] <= median)
            break;
        if (taken[peak] || (peak > 0 && score[peak - 1] > score[peak]) ||
            (peak + 1 < clips && score[peak + 1] > score[peak]))
            continue;
        const double least = score[peak] - (1 - task->level) * (score[peak] - median);
        int first = peak, end = peak;
        while (first > 0 && !taken[first - 1] && score[first - 1] >= least)
            taken[--first] = true;
        while (end < clips && !taken[end] && score[end] >= least)
            taken[end++] = true;
        kino_add_span(moments, duration * first / clips, duration * end / clips, score[peak]);
        found++;
    }
}

static bool predict(void *self, kino_weights *weights __attribute__((unused)), const kino_question *question,
                    cJSON *answer, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t clips = kino_array_rows(&question->features), width = kino_array_width(&question->features);
    if (kino_array_size(&question->query_features) != width)
        return kino_fail(err, "%s: has %zu values, but a sentence vector for %s would have %zu", question->query,
                         kino_array_size(&question->query_features), question->video, width);
    float *sentence = kino_copy(&scratch, question->query_features.floats, width, sizeof *sentence);
    kino_unit_features(sentence, 1, width);
    const kino_numbers scores = {KINO_NEW(&scratch, double, clips), clips, clips};
    for (size_t clip = 0; clip < clips; clip++)
        scores.items[clip] = kino_precise_dot(question->features.floats + clip * width, sentence, (int)width);
    cJSON_AddNumberToObject(answer, "duration", question->duration);
    add_moments(self, scores, question->duration, answer);
    kino_add_highlights(answer, scores, question->duration);
    kino_add_best_steps(answer, scores, question->duration, question->budget ? question->budget : KINO_USUAL_BUDGET);
    return true;
}

const kino_task kino_moments_builtin = {
    .name = "moments",
    .summary = "CLIP's cosine of the query and each clip's frame",
    .recipe = "clip",
    .size = sizeof(moments_task),
    .sections = sections,
    .open_to_predict = open_to_predict,
    .predict = predict,
};
