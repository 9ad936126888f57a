#include "grounding.h"

#include "base/progress.h"
#include "eval/metrics/moments.h"
#include "kino/layers.h"
#include "models/function.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(grounding_decoding, field, __VA_ARGS__)
const kino_option kino_grounding_decoding_options[] = {
    OPTION(batch, .preset = "32", .range = "[1, 4096]", .help = "queries at once"),
    OPTION(scale_by_duration, .preset = "false", .published = "true",
           .help = "windows are fractions of the duration, although their labels were of clips x clip_seconds"),
    OPTION(padded_windows, .preset = "false", .published = "true",
           .help = "without model.mask_padding, the rows that pad a video give windows too, of score 0"),
    OPTION(latest, .preset = "0", .published = "150", .range = "[0, inf)",
           .help = "moment-detr on QVHighlights: windows may pass a shorter video's end, up to this second"),
    OPTION(round, .preset = "0", .range = "[0, inf)", .help = "round windows to multiples of this; 0 for no"),
    OPTION(nms, .preset = "0.7", .range = "[0, 1]", .help = "drop windows with a higher IoU to a better one"),
    OPTION(moments, .preset = "10", .range = "[1, 1000]", .help = "the windows that are kept for a query"),
    OPTION(highlight, .preset = "sum", .choices = "sum|saliency|foreground", .help = "what scores a clip"),
    OPTION(rounded_scores, .preset = "false", .published = "true",
           .help = "saliency in 16 bits and the foreground as a 32-bit probability, which makes ties"),
    OPTION(summary_share, .preset = "0.02", .range = "(0, 1]", .help = "QFVS: share of the shots in a summary"),
    OPTION(sum_concepts, .preset = "false", .help = "QFVS: add the scores of each concept alone"),
    OPTION(criterion, .preset = "mIoU", .help = "the metric by which train.keep chooses"),
    {0},
};

/* A sample's rows of the outputs. */
typedef struct {
    const float *logit, *window, *saliency;
    const float *padded_reach; /* [padding, 2] */
    int candidates, clips, padding;
} raw_answer;

static double sigmoid(double logit) { return 1 / (1 + exp(-logit)); }

/* Eleven significant bits, and none below 2^-24. */
static double as_half(double value)
{
    int exponent;
    frexp(value, &exponent);
    const double step = ldexp(1, KINO_MAX(exponent - 11, -24));
    return rint(value / step) * step;
}

/* A foreground that stands alone ranks by its logit, which never saturates. */
static double highlight_score(const grounding_decoding *cfg, raw_answer raw, int clip)
{
    const double saliency = cfg->rounded_scores ? as_half(raw.saliency[clip]) : raw.saliency[clip];
    if (cfg->highlight == GROUNDING_BY_SALIENCY)
        return saliency;
    if (cfg->highlight == GROUNDING_BY_FOREGROUND && !cfg->rounded_scores && !cfg->sum_concepts)
        return raw.logit[clip];
    const double score = sigmoid(raw.logit[clip]) + (cfg->highlight == GROUNDING_BY_SUM ? saliency : 0);
    return cfg->rounded_scores ? (float)score : score;
}

static kino_segments moments_of(const grounding_task *task, const kino_clip_timeline *timeline, raw_answer raw,
                                kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const grounding_decoding *cfg = &task->decoding;
    const bool may_pass_end =
        task->choice.network == GROUNDING_MOMENT_DETR && task->data.benchmark == KINO_GROUND_QVHIGHLIGHTS;
    const double seconds = cfg->scale_by_duration ? timeline->duration : timeline->clips * timeline->clip_seconds;
    kino_segments windows = {0};
    for (size_t i = 0; i < (size_t)raw.candidates; i++)
        KINO_PUSH(&scratch, &windows,
                  (kino_segment){raw.window[2 * i] * seconds, raw.window[2 * i + 1] * seconds,
                                 .score = sigmoid(raw.logit[i])});
    for (size_t i = 0; i < (size_t)raw.padding; i++) /* whose anchors are 0 */
        KINO_PUSH(&scratch, &windows, (kino_segment){.end = raw.padded_reach[2 * i + 1] * seconds});
    windows = kino_tidy_moments(&windows, fmax(timeline->duration, may_pass_end ? cfg->latest : 0), &scratch);
    if (cfg->round > 0)
        kino_snap_moments(&windows, cfg->round);
    return kino_suppress_moments(&windows, cfg->nms, cfg->moments, arena);
}

/* A query's segments, and its concepts, add to the same highlights. */
static bool decode(const grounding_task *task, grounding_origin origin, raw_answer raw, grounding_answer *answer,
                   kino_arena *arena, kino_error *err)
{
    const kino_clip_timeline timeline = kino_query_timeline(origin.query);
    const char *video = origin.query->video->name;
    if (!kino_check_outputs(video, raw.logit, raw.candidates, err) ||
        !kino_check_outputs(video, raw.window, 2 * (size_t)raw.candidates, err) ||
        !kino_check_outputs(video, raw.saliency, raw.clips, err))
        return false;
    if (!answer->highlights.count)
        answer->highlights = (kino_numbers){KINO_NEW(arena, double, timeline.clips), timeline.clips, timeline.clips};
    for (int clip = 0; clip < raw.clips; clip++)
        answer->highlights.items[origin.first + clip] += highlight_score(&task->decoding, raw, clip);
    if (grounding_has_moments(task))
        answer->moments = moments_of(task, &timeline, raw, arena);
    return true;
}

typedef struct {
    const grounding_task *task;
    kino_grounding_room room;
    kino_function function;
    kino_grounding_prediction outputs;
    kino_arena *arena; /* of the answers */
} predictor;

static bool decode_batch(const predictor *p, const grounding_examples *examples, grounding_answer *answers,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_sample *samples = examples->samples.items;
    const int count = (int)examples->samples.count, longest = kino_most_clips(samples, count);
    const int fixed = kino_shape_of(p->outputs.logit).length;
    const float *reach = p->outputs.reach ? kino_copy_output(&p->function, p->outputs.reach, &scratch) : NULL;
    raw_answer raw = {kino_copy_output(&p->function, p->outputs.logit, &scratch),
                      kino_copy_output(&p->function, p->outputs.window, &scratch),
                      .saliency = kino_copy_output(&p->function, p->outputs.saliency, &scratch)};
    for (int i = 0; i < count; i++) {
        const grounding_origin origin = examples->origins.items[i];
        answers += i && !origin.first;
        raw.clips = samples[i].clips;
        raw.candidates = fixed ? fixed : raw.clips;
        if (reach) {
            raw.padding = kino_grounding_rows_of(&p->room, &samples[i], longest) - raw.clips;
            raw.padded_reach = reach + 2 * (size_t)raw.clips;
            reach = raw.padded_reach + 2 * (size_t)raw.padding;
        }
        if (!decode(p->task, origin, raw, answers, p->arena, err))
            return false;
        raw.logit += raw.candidates;
        raw.window += 2 * (size_t)raw.candidates;
        raw.saliency += raw.clips;
    }
    return true;
}

static bool predict_batch(const predictor *p, kino_grounding_query *const *queries, int count, int part,
                          grounding_answer *answers, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    grounding_examples examples = {.arena = &scratch};
    for (int i = 0; i < count; i++)
        if (!kino_grounding_add_examples(p->task, grounding_part(queries[i], part), &examples, err))
            return false;
    kino_fill_grounding(&p->room, examples.samples.items, (int)examples.samples.count, p->function.batch);
    kino_call_function(&p->function);
    return decode_batch(p, &examples, answers, err);
}

/* Where nobody reads the windows, zeros stand in for them, and their head is not computed. */
static bool compile(predictor *p, kino_weights *weights, kino_arena *arena, kino_error *err)
{
    const bool padded_windows = p->task->decoding.padded_windows && p->room.padding && grounding_has_moments(p->task);
    if (padded_windows)
        p->room.padding = KINO_UNIVTG_DISTINCT_PADDING;
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_use_predicting_network(&p->task->semi, graph);
    kino_grounding_prediction out = p->task->network->predict(p->task, kino_grounding_inputs(&p->room, graph));
    if (!grounding_has_moments(p->task))
        out.window = kino_full(graph, kino_shape_of(out.window), 0);
    p->outputs = (kino_grounding_prediction){kino_output(out.logit, "logit"), kino_output(out.window, "window"),
                                             kino_output(out.saliency, "saliency"),
                                             padded_windows ? kino_output(out.reach, "reach") : NULL};
    return kino_compile_function(p->outputs.logit, &p->function, err);
}

grounding_answer *kino_grounding_predict(const grounding_task *task, kino_weights *weights,
                                         const kino_grounding_queries *queries, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const long count = (long)queries->count;
    const int batch = (int)KINO_MIN(task->decoding.batch, count);
    predictor p = {task, kino_grounding_room_for(task, "", queries, batch), .arena = arena};
    p.room.shares_videos = true;
    if (!compile(&p, weights, &scratch, err))
        return NULL;

    grounding_answer *answers = KINO_NEW(arena, grounding_answer, count);
    const int parts = task->decoding.sum_concepts && queries->items[0]->concepts[0] ? GROUNDING_MOST_PARTS : 1;
    kino_progress_bar progress = kino_progress_start("predict", 0, count);
    for (long first = 0; first < count; first += batch) {
        kino_progress_show(&progress, first, "");
        for (int part = 0; part < parts; part++)
            if (!predict_batch(&p, queries->items + first, (int)KINO_MIN(batch, count - first), part, answers + first,
                               err))
                return NULL;
    }
    kino_progress_clear();
    return answers;
}

kino_ints kino_grounding_summary(const grounding_task *task, const grounding_answer *answer, int clips,
                                 kino_arena *arena)
{
    const int scored = KINO_MIN(clips, (int)answer->highlights.count);
    const size_t count = KINO_MIN((int)(task->decoding.summary_share * clips), scored);
    return (kino_ints){kino_rank(answer->highlights.items, sizeof(double), scored, KINO_EARLIER_FIRST, arena), count,
                       count};
}
