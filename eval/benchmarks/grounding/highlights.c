/* Highlight detection on TVSum and YouTube Highlights. Each video is one query, whose curve is its annotators' marks.
 * One model serves one domain, so predictions cover a part. */
#include "eval/metrics/highlights.h"

#include "base/files.h"
#include "data/check.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/queries.h"
#include "eval/coverage.h"
#include "eval/drawn_examples.h"

#include <string.h>
#include <strings.h>

typedef struct {
    kino_grounding_traits traits;
    const char *marks_key;   /* in the file of annotations */
    const char *splits_name; /* in the Python source that has the splits */
    int annotators;
    double (*ap)(const kino_curve *truth, const double *scores, int count);
} variant;

typedef struct {
    const variant *benchmark;
    const kino_annotations *truth;
    kino_annotations *out;
} reader;

static bool marks_agree(const kino_curve *a, const kino_curve *b)
{
    bool same = a->steps == b->steps && a->annotators == b->annotators;
    for (int i = 0; same && i < a->steps * a->annotators; i++)
        same = KINO_MAX(a->values[i], 0) == KINO_MAX(b->values[i], 0);
    return same;
}

/* The query is TVSum's title, or else the domain. Both layouts of one benchmark may lie in a folder, so a video may
 * come twice if its marks agree. */
static bool add_video(const reader *in, const kino_json *json, const cJSON *item, const char *id, const char *key,
                      kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video video = {.id = id};
    kino_query query = {id, .annotated = true};
    if (!kino_read_marks(json, item, key, &scratch, &query.labels.curve, err) ||
        !kino_json_id(json, item, "domain", &scratch, &video.group, err))
        return false;
    query.text = kino_json_find(item, "title") ? kino_json_text_at(item, "title") : video.group;
    const kino_query *known = kino_find_query(in->out, id);
    if (!known)
        return kino_keep_query(in->out, &video, &query, err);
    return marks_agree(&known->labels.curve, &query.labels.curve) ||
           kino_json_fail(json, item, err, "%s comes twice, with different marks", id);
}

static bool add_split(const reader *in, const kino_json *json, const cJSON *domain, kino_role split, kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, domain, split == KINO_TEST ? "val" : "train", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        kino_video video = {.split = split};
        if (!kino_json_id(json, item, NULL, in->out->arena, &video.id, err))
            return false;
        KINO_PUSH(in->out->arena, &kino_index_of(in->out)->listed, video);
    }
    return true;
}

static bool add_member(const reader *in, const kino_json *json, const cJSON *item, kino_error *err)
{
    if (kino_json_find(item, "train") && !add_split(in, json, item, KINO_LABELLED, err))
        return false;
    if (kino_json_find(item, "train") || kino_json_find(item, "val"))
        return add_split(in, json, item, KINO_TEST, err);
    return add_video(in, json, item, item->string, in->benchmark->marks_key, err);
}

/* A row of JSON lines, which is one video; or a whole file, whose members are videos or each domain's splits. */
static bool read_true_value(const kino_json *json, void *context, kino_error *err)
{
    const reader *in = context;
    const cJSON *all;
    const char *id;
    if (kino_json_find(json->root, "pred")) /* predictions that share the truth's folder */
        return true;
    if (kino_json_find(json->root, "vid"))
        return kino_json_id(json, json->root, "vid", in->out->arena, &id, err) &&
               add_video(in, json, json->root, id, "label", err);
    if (!kino_json_object(json, json->root, NULL, &all, err))
        return false;
    for (const cJSON *item = all->child; item; item = item->next)
        if (!add_member(in, json, item, err))
            return false;
    return true;
}

/* The Python dict, which ends at a brace that starts a line, is JSON but for its quotes. What stands before it is
 * blanked, so that a message has the file's own line. */
static bool read_dict(const char *path, const char *name, kino_arena *arena, kino_json *dict, kino_error *err)
{
    kino_bytes source;
    if (!kino_read_text(path, arena, &source, err))
        return false;
    const char *start = strstr(source.data, kino_format(arena, "%s = {", name));
    char *end = start ? strstr(start, "\n}") : NULL;
    if (!end)
        return kino_fail(err, "%s: has no %s = { ... }", path, name);
    start = strchr(start, '{');
    end[strlen("\n}")] = '\0';
    for (char *at = source.data; *at; at++)
        if (at < start && *at != '\n')
            *at = ' ';
        else if (*at == '\'')
            *at = '"';
    return kino_json_parse(path, source.data, arena, dict, err);
}

static bool read_true_file(reader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (kino_has_extension(path, ".py"))
        return read_dict(path, in->benchmark->splits_name, &scratch, &json, err) && read_true_value(&json, in, err);
    if (kino_has_extension(path, ".json"))
        return kino_json_read(path, &scratch, &json, err) && read_true_value(&json, in, err);
    return kino_json_walk_lines(path, read_true_value, in, err);
}

/* With splits, a video that they do not list for the test is one of training. They name some that were never annotated.
 */
static bool read_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    reader in = {job->benchmark->variant, .out = truth};
    kino_strings files;
    if (!kino_gather_truth(job, ".json .jsonl", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_true_file(&in, files.items[i], err))
            return false;
    const kino_query_index *index = kino_index_of(truth);
    for (size_t v = 0; v < truth->videos.count; v++)
        truth->videos.items[v].split = index->listed.count ? KINO_LABELLED : KINO_TEST;
    for (size_t i = 0; i < index->listed.count; i++) {
        const kino_query *query = kino_find_query(truth, index->listed.items[i].id);
        if (query && index->listed.items[i].split == KINO_TEST)
            truth->videos.items[query->video].split = KINO_TEST;
    }
    return truth->videos.count || kino_fail(err, "%s: has no annotated videos", truth->path);
}

static bool read_predicted_row(const kino_json *row, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const reader *in = context;
    const char *id;
    kino_numbers scores;
    if (!kino_json_id(row, row->root, "vid", &scratch, &id, err) ||
        !kino_json_numbers(row, row->root, "pred", &scratch, &scores, err))
        return false;
    const kino_query *asked = kino_find_query(in->truth, id);
    const bool is_scored = asked && in->truth->videos.items[asked->video].split != KINO_LABELLED;
    if (is_scored && scores.count > (size_t)asked->labels.curve.steps)
        return kino_json_fail(row, row->root, err, "pred has %zu scores, but %s has only %d annotated clips",
                              scores.count, id, asked->labels.curve.steps);
    const kino_query query = {id, .labels.curve = {scores.items, (int)scores.count, .annotators = 1}};
    return kino_keep_query(in->out, &(kino_video){.id = id}, &query, err) || kino_fail_at_row(row, err);
}

static bool read_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                             kino_error *err)
{
    return kino_walk_predictions(job, read_predicted_row, &(reader){.truth = truth, .out = predictions}, err);
}

static void put_prediction(const kino_scoring *job __attribute__((unused)), const kino_video *video,
                           const kino_query *query, cJSON *row)
{
    cJSON_AddStringToObject(row, "vid", video->id);
    kino_json_add_numbers(row, "pred", query->labels.curve.values, query->labels.curve.steps);
}

static bool write_predictions(const kino_scoring *job, const kino_annotations *truth,
                              const kino_annotations *predictions, const char *folder, kino_error *err)
{
    return kino_write_queries(job, truth, predictions, put_prediction, folder, err);
}

/* A unit of the result. */
typedef struct {
    const kino_curve *marks, *scores;
} pair;

static void show_video(const void *pairs, int unit, kino_drawn_example *example)
{
    const pair *both = (const pair *)pairs + unit;
    example->axis = "clips";
    kino_show_marks(example, both->marks, 1);
    kino_show_curve(example, "scores", KINO_PREDICTED_TRACK, both->scores->values, both->scores->steps, 1);
}

/* The mean over 100 draws of random scores. */
static double random_ap(const variant *benchmark, const kino_curve *marks)
{
    enum { DRAWS = 100 };
    KINO_SCOPED_ARENA(scratch);
    kino_random random = kino_random_stream((uint64_t)marks->steps, "random highlights", 0);
    double *scores = KINO_NEW(&scratch, double, marks->steps), sum = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        for (int clip = 0; clip < marks->steps; clip++)
            scores[clip] = kino_random_uniform(&random);
        sum += benchmark->ap(marks, scores, marks->steps);
    }
    return sum / DRAWS;
}

static void add_chance(const variant *benchmark, const pair *pairs, kino_result *result)
{
    double *ap = kino_unit_values(result);
    for (size_t unit = 0; unit < result->units.count; unit++)
        ap[unit] = 100 * random_ap(benchmark, pairs[unit].marks);
    kino_add_baseline(result, "random", "mAP", ap);
}

static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const variant *benchmark = job->benchmark->variant;
    const kino_query **found = kino_match_queries(truth, predictions, result, &scratch);
    KINO_LIST(pair) pairs = {0};
    kino_numbers ap = {0};
    kino_tally shorter = {0};
    for (size_t q = 0; q < truth->queries.count; q++) {
        const kino_video *video = &truth->videos.items[truth->queries.items[q].video];
        const kino_curve *marks = &truth->queries.items[q].labels.curve;
        if (!video->group || marks->annotators != benchmark->annotators ||
            truth->queries.items[q].labels.segments.count)
            return kino_fail(err, "%s: %s needs a domain, and a label of %d marks for each clip", truth->path,
                             video->id, benchmark->annotators);
        const bool chosen = !job->subset || strcasecmp(job->subset, video->group) == 0;
        result->coverage.partial |= !chosen;
        if (video->split == KINO_LABELLED && found[q])
            kino_tally_add(result, &result->coverage.unknown, video->id);
        if (video->split == KINO_LABELLED || !chosen)
            continue;
        const kino_unit unit = {kino_format(job->arena, "%s", video->id),
                                .group = kino_format(job->arena, "%s", video->group)};
        if (kino_cover(result, unit, kino_presence_of(kino_is_skipped(job, unit.name, NULL), found[q], true)) < 0)
            continue;
        const kino_curve *scores = &found[q]->labels.curve;
        if (job->pred && !job->published && kino_falls_short(scores->steps, marks->steps))
            return kino_fail(err, "%s: %s has %d scores for %d clips; --published ranks those clips alone", job->pred,
                             video->id, scores->steps, marks->steps);
        KINO_PUSH(&scratch, &pairs, (pair){marks, scores});
        KINO_PUSH(job->arena, &ap, 100 * benchmark->ap(marks, scores->values, KINO_MIN(scores->steps, marks->steps)));
        if (scores->steps < marks->steps)
            kino_tally_add(result, &shorter, unit.name);
    }
    if (job->subset && !kino_coverage_total(&result->coverage))
        return kino_fail(err, "%s: has no domain \"%s\"; one is %s", truth->path, job->subset,
                         truth->videos.items->group);
    result->mean_of_groups = true;
    kino_add_metric(result, (kino_metric){"mAP", .of_unit = ap.items});
    if (!job->only && pairs.count)
        add_chance(benchmark, pairs.items, result);
    kino_draw_examples(result, "mAP", show_video, pairs.items);
    kino_add_count(result, "domains", (long)result->groups.list.count);
    if (shorter.count)
        kino_add_note(result, "Videos with fewer scores than clips: %ld, such as %s. Only the scored clips are ranked.",
                      shorter.count, shorter.first[0]);
    return true;
}

#define HIGHLIGHTS(file)                                                                                               \
    .truth = file ", with splits.json to keep to the test videos; or JSON lines with vid, domain and label",           \
    .pred = "JSON lines with vid and pred [a score for each clip]; or a folder of such files", .subset = "one domain", \
    .units = "videos", .read_truth = read_truth, .read_predictions = read_predictions,                                 \
    .write_predictions = write_predictions, .score = score

const kino_benchmark kino_tvsum_highlights = {
    .name = "tvsum-highlights",
    .figures = "top-5 mAP, averaged over domains",
    .variant = &(const variant){{.official = true}, "anno", "TVSUM_SPLITS", 20, kino_top5_ap},
    HIGHLIGHTS("tvsum_anno.json"),
};

const kino_benchmark kino_youtube_highlights = {
    .name = "youtube-highlights",
    .figures = "mAP, averaged over domains",
    .variant = &(const variant){{.official = true}, "match", "YOUTUBE_SPLITS", 1, kino_highlight_ap},
    HIGHLIGHTS("youtube_anno.json"),
};
