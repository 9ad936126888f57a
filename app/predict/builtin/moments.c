/* Moments with no model: a clip's score is CLIP's cosine of its frame and the query, and a moment is the run of clips
 * around a peak of those scores. */
#include "app/predict/builtin/tasks.h"
#include "base/blas.h"
#include "data/features/features.h"
#include "eval/metrics/ranking.h"
#include "train/tasks/answers.h"

typedef struct {
    int moments;
    double level;
} moments_task;

#define OPTION(field, ...) KINO_OPTION(moments_task, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(moments, .preset = "10", .range = "[1, 10000]", .help = "An answer has at most so many moments."),
    OPTION(level, .preset = "0.5", .range = "(0, 1]",
           .help = "A moment ends where scores fall below this share of the way from their median to its peak."),
    {0},
};
static const kino_section sections[] = {{"eval", options, 0}, {0}};

static bool open_to_predict(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                            kino_input_format *format, kino_error *err __attribute__((unused)))
{
    *format = (kino_input_format){
        .video = {.unit_rows = true}, .query = {.key = KINO_SENTENCE_KEY, .of_queries = true}, .needs_query = true};
    return true;
}

/* The slope of a higher peak is no peak, and nor is what lies at the median or below, unless all does. */
static kino_segments moments_of(const moments_task *task, kino_curve scores, double duration, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int clips = scores.steps;
    const double *score = scores.values;
    const int *order = kino_rank(score, sizeof *score, clips, KINO_EARLIER_FIRST, &scratch);
    const double median = (score[order[(clips - 1) / 2]] + score[order[clips / 2]]) / 2;
    bool *taken = KINO_NEW(&scratch, bool, clips);
    kino_segments moments = {0};
    for (int rank = 0; rank < clips && moments.count < (size_t)task->moments; rank++) {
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
        KINO_PUSH(arena, &moments, kino_span_of_steps(first, end, clips, duration, score[peak]));
    }
    return moments;
}

static bool answer_query(const void *self, const kino_new_video *input, kino_labels found __attribute__((unused)),
                         kino_arena *arena, kino_answer *answer, kino_error *err)
{
    const kino_rows *clips = &input->video->features, *query = input->query->tokens;
    const size_t width = clips->width;
    if ((size_t)query->count * query->width != width)
        return kino_fail(err, "%s: has %zu values, but a sentence vector for %s would have %zu", input->query->id,
                         (size_t)query->count * query->width, input->video->id, width);
    float *sentence = kino_copy(arena, query->values, width, sizeof *sentence);
    kino_unit_features(sentence, 1, width);
    double *cosines = KINO_NEW(arena, double, clips->count);
    for (int clip = 0; clip < clips->count; clip++)
        cosines[clip] = kino_precise_dot(clips->values + clip * width, sentence, (int)width);

    const kino_curve scores = {cosines, clips->count, .annotators = 1};
    const double duration = input->video->timeline.duration;
    kino_add_list(answer, "moments", moments_of(self, scores, duration, arena), arena);
    kino_add_highlights(answer, scores, duration, arena);
    kino_add_best_steps(answer, scores, duration, input->budget ? input->budget : KINO_USUAL_BUDGET, arena);
    return true;
}

const kino_task kino_moments_builtin = {
    .name = "moments",
    .summary = "CLIP's cosine of the query and each clip's frame",
    .recipe = "clip",
    .size = sizeof(moments_task),
    .sections = sections,
    .open_to_predict = open_to_predict,
    .answer = answer_query,
};
