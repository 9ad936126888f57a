/* QFVS: each of data.folds is a video, and a query is a pair of concepts whose curve is its oracle summary. A video
 * comes in segments, whose lengths, and then 0, are its `detail`. They are the items of an example. */
#include "eval/benchmarks/grounding/qfvs.h"

#include "data/features/features.h"
#include "data/formats/h5.h"
#include "data/formats/pickle.h"
#include "eval/metrics/ranking.h"
#include "train/roster.h"
#include "train/tasks/answers.h"
#include "train/tasks/grounding/grounding.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(struct grounding_qfvs, field, __VA_ARGS__)
const kino_option kino_qfvs_data_options[] = {
    OPTION(concept_queries, .preset = "false", .help = "On QFVS, also train on each concept alone, against its tags."),
    OPTION(loses_first_shot, .preset = "false", .published = "true", .reproduces_bug = true,
           .help = "On QFVS, the first shot that is tagged with a concept is missing from that concept's own query."),
    {0},
};

const kino_option kino_qfvs_train_options[] = {
    OPTION(concept_losses, .preset = "false", .help = "On QFVS, add the loss of each concept alone against its tags."),
    {0},
};

const kino_option kino_qfvs_eval_options[] = {
    OPTION(summary_share, .preset = "0.02", .range = "(0, 1]",
           .help = "On QFVS, a summary keeps this share of the shots."),
    OPTION(sum_concepts, .preset = "false",
           .help = "On QFVS, add the scores of each concept alone to those of the query."),
    {0},
};

/* A model sees each segment as the start of so many shots. */
enum { SPAN = 200 };

/* A query, and then each of its two concepts alone, lie side by side. */
enum { PARTS = 3 };

bool kino_begin_qfvs(grounding_task *task, kino_error *err)
{
    const struct grounding_qfvs *cfg = &task->qfvs;
    if (!task->traits->summarizes)
        return !(cfg->concept_losses || cfg->sum_concepts || cfg->concept_queries) ||
               kino_fail(err, "data.concept_queries, train.concept_losses and eval.sum_concepts are for QFVS alone");
    for (size_t i = 0; i <= task->train.count; i++)
        task->corpora[i].span = SPAN;
    task->shared.adds_curves = cfg->sum_concepts;
    return true;
}

typedef struct {
    const grounding_task *task;
    kino_dataset *dataset;
    kino_arena *arena;
    kino_annotations *truth;
    kino_json tokens; /* by concept */

    /* Of the video in hand. */
    kino_video *video;
    const kino_qfvs_tags *tags;
} loader;

static bool read_lengths(kino_h5 *file, const kino_array *features, kino_arena *arena, kino_video *video,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_array lengths;
    if (!kino_h5_read(file, "seg_len", KINO_AS_DOUBLE, &scratch, &lengths, err))
        return false;
    const size_t count = kino_array_size(&lengths), longest = KINO_MIN(features->shape[1], (size_t)SPAN);
    int *segments = KINO_NEW(arena, int, count + 1);
    video->detail = segments;
    for (size_t i = 0; i < count; i++) {
        const double length = lengths.doubles[i];
        if (i >= features->shape[0] || !(length >= 0 && length <= (double)longest) || (length && i && !segments[i - 1]))
            return kino_fail(err, "%s: seg_len: segment %zu cannot have %g shots in features of %s", kino_h5_path(file),
                             i, length, kino_array_shape_text(features, &scratch));
        video->features.count += segments[i] = (int)length;
    }
    return video->features.count || kino_fail(err, "%s: seg_len: there are no shots", kino_h5_path(file));
}

/* `features` is [segments, span, width], padded with zeros. */
static bool read_shots(const loader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *video = in->video;
    const size_t width = in->task->shared.video.width;
    kino_h5 *file = kino_h5_open(path, &scratch, err);
    kino_array features;
    if (!file || !kino_h5_read(file, "features", KINO_AS_FLOAT, &scratch, &features, err))
        return false;
    if (features.rank != 3 || features.shape[2] != width)
        return kino_fail(err, "%s: features: the shape is %s, not [segments, shots, %zu]", path,
                         kino_array_shape_text(&features, &scratch), width);
    if (!read_lengths(file, &features, in->arena, video, err))
        return false;
    float *values = kino_alloc(in->arena, video->features.count * width, sizeof *values), *next = values;
    const int *segments = video->detail;
    for (size_t i = 0; segments[i]; next += segments[i++] * width)
        memcpy(next, features.floats + i * features.shape[1] * width, segments[i] * width * sizeof *values);
    for (const float *value = values; value < next; value++)
        if (!isfinite(*value))
            return kino_fail(err, "%s: features: shot %zu is not finite", path, (value - values) / width);
    if (in->task->normalize_video)
        kino_unit_features(values, video->features.count, width);
    video->features.values = values;
    video->features.width = (int)width;
    in->dataset->fingerprint = kino_hash(in->dataset->fingerprint, values, (next - values) * sizeof *values);
    return true;
}

/* The concepts' tokens, one after the other. The second may be NULL. */
static const kino_rows *read_tokens(const loader *in, const char *first, const char *second, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = in->task->text_width;
    const cJSON *lists[2] = {0};
    if (!kino_json_list(&in->tokens, in->tokens.root, first, &lists[0], err) ||
        (second && !kino_json_list(&in->tokens, in->tokens.root, second, &lists[1], err)))
        return NULL;
    const int rows = cJSON_GetArraySize(lists[0]) + cJSON_GetArraySize(lists[1]);
    float *values = kino_alloc(in->arena, rows * width, sizeof *values), *next = values;
    double *token = KINO_NEW(&scratch, double, width);
    for (int i = 0; i < 2 && lists[i]; i++)
        for (const cJSON *row = lists[i]->child; row; row = row->next) {
            if (!kino_json_tuple(&in->tokens, row, NULL, (int)width, token, err))
                return NULL;
            for (size_t at = 0; at < width; at++)
                *next++ = (float)token[at];
        }
    if (!rows) {
        kino_json_set_error(&in->tokens, lists[0], err, "has no tokens");
        return NULL;
    }
    kino_unit_features(values, rows, width);
    in->dataset->fingerprint = kino_hash(in->dataset->fingerprint, values, rows * width * sizeof *values);
    return kino_copy(in->arena, &(kino_rows){values, .count = rows, .width = (int)width}, 1, sizeof(kino_rows));
}

/* Gives a query its tokens, and returns its curve to fill; or NULL. */
static float *start_query(const loader *in, const char *first, const char *second, kino_query *query, kino_error *err)
{
    float *curve = KINO_NEW(in->arena, float, in->tags->listed.count);
    const kino_query_detail detail = {in->task->corpora, .grades = curve, .clips = (int)in->tags->listed.count};
    query->detail = kino_copy(in->arena, &detail, 1, sizeof detail);
    query->tokens = read_tokens(in, kino_spoken_concept(first), second ? kino_spoken_concept(second) : NULL, err);
    return query->tokens ? curve : NULL;
}

/* A concept alone, against the shots that are tagged with it. Gives their number, or -1 after a failure. */
static int read_concept(const loader *in, const char *concept, bool loses_first, kino_query *query, kino_error *err)
{
    float *curve = start_query(in, concept, NULL, query, err);
    if (!curve)
        return -1;
    const int bit = kino_names_find(&in->tags->concepts, concept);
    int met = 0;
    for (size_t shot = 0; bit >= 0 && shot < in->tags->listed.count; shot++)
        if (in->tags->listed.items[shot] >> bit & 1)
            curve[shot] = met++ || !loses_first;
    return KINO_MAX(met - loses_first, 0);
}

static void add_example(const loader *in, const kino_query parts[PARTS])
{
    kino_dataset *dataset = in->dataset;
    kino_example example = {in->video, kino_copy(in->arena, parts, PARTS, sizeof *parts),
                            .steps = in->video->features.count};
    KINO_PUSH(in->arena, &dataset->examples[in->video->role], example);
    for (size_t i = 0; in->video->role == KINO_LABELLED && i < dataset->companions.count; i++) {
        example.query++;
        KINO_PUSH(in->arena, &dataset->companions.items[i], example);
    }
}

static bool add_oracle(const loader *in, const kino_query *oracle, kino_error *err)
{
    const char **concepts = kino_concepts_of(oracle->id, in->arena).items;
    kino_query parts[PARTS] = {{.id = oracle->id}};
    if (read_concept(in, concepts[0], false, &parts[1], err) < 0 ||
        read_concept(in, concepts[1], false, &parts[2], err) < 0)
        return false;
    float *curve = start_query(in, concepts[0], concepts[1], &parts[0], err);
    if (!curve)
        return false;
    for (size_t i = 0; i < oracle->labels.segments.count; i++) {
        const size_t shot = (size_t)(oracle->labels.segments.items[i].start / KINO_QFVS_SHOT_SECONDS);
        if (shot >= in->tags->listed.count)
            return kino_fail(err, "%s: %s has shot %zu, but %s.txt has the tags of only %zu", in->truth->path,
                             oracle->id, shot + 1, in->video->id, in->tags->listed.count);
        curve[shot] = 1;
    }
    add_example(in, parts);
    return true;
}

/* A concept with no shot left would teach nothing. */
static bool add_concepts(const loader *in, kino_error *err)
{
    for (size_t i = 0; i < in->tags->concepts.list.count; i++) {
        kino_query query = {0};
        const int shots =
            read_concept(in, in->tags->concepts.list.items[i], in->task->qfvs.loses_first_shot, &query, err);
        if (shots < 0)
            return false;
        if (shots)
            add_example(in, (kino_query[PARTS]){query, query, query});
    }
    return true;
}

static bool load_video(loader in, const char *id, kino_role role, kino_error *err)
{
    const grounding_task *task = in.task;
    const kino_video *annotated = kino_find_video(in.truth, id);
    if (!annotated)
        return kino_fail(err, "data.folds: %s is none of QFVS's videos, P01 to P04", id);
    in.tags = annotated->detail;
    in.video = kino_copy(in.arena, &(kino_video){id, .role = role}, 1, sizeof *in.video);
    const char *features = kino_fill_pattern(task->video.items[0], "{video}", id, in.arena);
    if (!read_shots(&in, kino_data_file(&task->common, features, in.arena), err))
        return false;
    for (const int *length = in.video->detail; *length; length++)
        in.dataset->longest_seen = KINO_MAX(in.dataset->longest_seen, *length);

    const size_t before = in.dataset->examples[role].count;
    for (const kino_query *query = in.truth->queries.items; query < in.truth->queries.items + in.truth->queries.count;
         query++)
        if (&in.truth->videos.items[query->video] == annotated && !add_oracle(&in, query, err))
            return false;
    if (in.dataset->examples[role].count == before)
        return kino_fail(err, "%s: has no oracle summaries of %s", in.truth->path, id);
    in.dataset->evaluators[role].truth = in.truth;
    in.dataset->evaluators[role].job.subset = id;
    return role != KINO_LABELLED || !task->qfvs.concept_queries || add_concepts(&in, err);
}

static kino_role split_of(const grounding_task *task, const char *video)
{
    return strcasecmp(video, task->fold) == 0 ? KINO_TEST : KINO_LABELLED;
}

static bool read_files(loader *in, kino_arena *scratch, kino_error *err)
{
    const grounding_task *task = in->task;
    kino_scoring job = kino_new_scoring(task->scorer, false, in->arena);
    const char *official_tags = kino_checkout_file(task, "eval/Tags.mat", in->arena);
    KINO_PUSH(in->arena, &job.truth, kino_data_file(&task->common, task->train.items[0], in->arena));
    if (official_tags)
        KINO_PUSH(in->arena, &job.truth, official_tags);
    return kino_read_truth(&job, in->arena, in->truth, err) &&
           kino_pickle_or_json_read(kino_data_file(&task->common, task->text.items[0], scratch), scratch, &in->tokens,
                                    err);
}

bool kino_load_qfvs(const grounding_task *task, const kino_request *request, kino_dataset *dataset, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings videos = task->folds;
    kino_roster *roster = dataset->roster;
    roster->official = true;
    if (dataset->batching.batch > 1)
        return kino_fail(err, "train.batch: a step of QFVS is one query, whose video's segments are the batch");
    if (task->train.count != 1 || task->streams.count != 1 || !strstr(task->video.items[0], "{video}"))
        return kino_fail(err, "QFVS takes one folder as data.train, one of data.streams, and a {video} in data.video");
    for (size_t i = 0; i < videos.count; i++)
        if (!kino_roster_add(roster, videos.items[i], "", split_of(task, videos.items[i]), err))
            return false;
    loader in = {task, dataset, request->arena, .truth = KINO_NEW(request->arena, kino_annotations, 1)};
    if (!kino_roster_draw(roster, err) || !read_files(&in, &scratch, err))
        return false;
    if (request->wanted[KINO_HELD_OUT] && roster->count[KINO_HELD_OUT] > 1)
        return kino_fail(err, "data.held_out: QFVS holds out one video at most");

    for (int part = 1; task->qfvs.concept_losses && part < PARTS; part++)
        KINO_PUSH(request->arena, &dataset->companions, (kino_examples){0});
    for (size_t i = 0; i < videos.count; i++) {
        const kino_role role = kino_roster_role(roster, videos.items[i], split_of(task, videos.items[i]));
        if (role != KINO_NO_ROLE && request->wanted[role] && !load_video(in, videos.items[i], role, err))
            return false;
    }
    const size_t *count = roster->count; /* the videos have as many queries each */
    dataset->with_every_label = dataset->examples[KINO_LABELLED].count *
                                (count[KINO_LABELLED] + count[KINO_UNLABELLED]) /
                                KINO_MAX(count[KINO_LABELLED], (size_t)1);
    return true;
}

static bool is_scored(const kino_video *video) { return video->role == KINO_HELD_OUT || video->role == KINO_TEST; }

void kino_add_qfvs_items(const grounding_task *task, kino_item item, kino_arena *arena, kino_item_list *items)
{
    const int parts = task->qfvs.sum_concepts && !item.labels && is_scored(item.video) ? PARTS : 1;
    for (int part = 0; part < parts; part++, item.query++) {
        item.first = 0;
        for (const int *length = item.video->detail; *length; item.first += *length++) {
            item.timeline.steps = *length;
            kino_add_query_item(task, item, arena, items);
        }
    }
}

/* The segments, and the concepts, add to one curve. The summary is the best of the shots that have tags. */
kino_labels kino_merge_qfvs(const grounding_task *task, const kino_item *items, const kino_labels *found, int count,
                            kino_arena *arena)
{
    const kino_query_detail *detail = items->detail;
    const int shots = items->video->features.count, tagged = KINO_MIN(detail->clips, shots);
    double *scores = KINO_NEW(arena, double, shots);
    for (int i = 0; i < count; i++)
        for (int shot = 0; shot < found[i].curve.steps; shot++)
            scores[items[i].first + shot] += found[i].curve.values[shot];
    kino_labels whole = {.curve = {scores, shots, .annotators = 1}};
    const int *best = kino_rank(scores, sizeof *scores, tagged, KINO_EARLIER_FIRST, arena);
    for (int i = 0; i < KINO_MIN((int)(task->qfvs.summary_share * detail->clips), tagged); i++)
        KINO_PUSH(arena, &whole.segments,
                  kino_span_of_steps(best[i], best[i] + 1, 1, KINO_QFVS_SHOT_SECONDS, scores[best[i]]));
    return whole;
}

/* A new video has no role, and its query no concepts. */
const kino_video *kino_in_qfvs_segments(const kino_new_video *input, kino_arena *arena)
{
    kino_video *video = kino_copy(arena, input->video, 1, sizeof *video);
    const int longest = input->window ? KINO_MIN(input->window, SPAN - 1) : SPAN - 1;
    video->detail = (int *)kino_even_parts(video->timeline.steps, longest, arena);
    video->role = KINO_NO_ROLE;
    return video;
}

/* The summary is single shots, the best first. */
void kino_answer_qfvs(const grounding_task *task, const kino_new_video *input, kino_curve scores, kino_arena *arena,
                      kino_answer *answer)
{
    const double share = input->budget ? input->budget : task->qfvs.summary_share;
    kino_add_highlights(answer, scores, input->video->timeline.duration, arena);
    answer->lists.items->name = "summary";
    answer->lists.items->segments.count = KINO_MAX((int)(share * scores.steps), 1);
}

/* QFVS's other videos are not missing but other folds, and have some of the same queries. */
void kino_as_qfvs_fold(kino_result *result)
{
    result->coverage.partial = result->coverage.missing.count > 0;
    for (size_t i = 0; i < result->units.count; i++)
        result->units.items[i] = (kino_unit){.name = kino_unit_label(&result->units.items[i], result->arena)};
}
