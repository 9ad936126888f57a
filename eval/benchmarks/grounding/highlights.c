/* Highlight detection on TVSum and YouTube Highlights. One model serves one domain, so predictions cover a part. */
#include "eval/metrics/highlights.h"

#include "base/files.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/moment_files.h"
#include "eval/coverage.h"
#include "eval/showcase.h"

#include <strings.h>

typedef struct {
    const char *marks_key; /* in UniVTG's file of annotations */
    int annotators;
    double (*ap)(const kino_clip_marks *truth, const double *scores, int count);
} task;

typedef struct {
    const char *domain;
    kino_clip_marks marks;
    bool predicted;
    kino_numbers scores;
} video;

typedef struct {
    const task *task;
    kino_result *result;
    kino_names ids, tested; /* `tested` is empty without a file of splits */
    KINO_LIST(video) videos;
} reader;

static bool read_marks(const reader *in, const kino_json *json, const cJSON *item, const char *key,
                       kino_clip_marks *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_marked_clips clips;
    if (!kino_read_all_marks(json, item, key, in->task->annotators, &scratch, &clips, err))
        return false;
    *out = kino_spread_marks(&clips, (int)clips.count, in->task->annotators, in->result->arena);
    return clips.count || kino_json_fail(json, item, err, "%s: has no clips", key);
}

/* Both layouts of one benchmark may lie in a folder, so a video may come twice if its marks agree. */
static bool add_video(reader *in, const kino_json *json, const cJSON *item, const char *id, const char *key,
                      kino_error *err)
{
    kino_arena *arena = in->result->arena;
    video added = {0};
    if (!read_marks(in, json, item, key, &added.marks, err) ||
        !kino_json_id(json, item, "domain", arena, &added.domain, err))
        return false;
    const size_t number = kino_names_add(arena, &in->ids, id);
    if (number == in->videos.count) {
        KINO_PUSH(arena, &in->videos, added);
        return true;
    }
    const kino_clip_marks *known = &in->videos.items[number].marks;
    bool same = known->clips == added.marks.clips;
    for (int i = 0; same && i < known->clips * known->annotators; i++)
        same = KINO_MAX(known->marks[i], 0) == KINO_MAX(added.marks.marks[i], 0);
    return same || kino_json_fail(json, item, err, "%s comes twice, with different marks", id);
}

static bool add_split(reader *in, const kino_json *json, const cJSON *domain, kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, domain, "val", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *id;
        if (!kino_json_string(json, item, NULL, &id, err))
            return false;
        kino_names_add(in->result->arena, &in->tested, id);
    }
    return true;
}

/* One video of CG-DETR's JSON lines, or a whole file of UniVTG's: its videos, or its splits by domain. */
static bool read_truth(const kino_json *json, void *context, kino_error *err)
{
    reader *in = context;
    const cJSON *all;
    const char *id;
    if (kino_json_find(json->root, "pred")) /* predictions that share the truth's folder */
        return true;
    if (kino_json_find(json->root, "vid"))
        return kino_json_id(json, json->root, "vid", in->result->arena, &id, err) &&
               add_video(in, json, json->root, id, "label", err);
    if (!kino_json_object(json, json->root, NULL, &all, err))
        return false;
    for (const cJSON *item = all->child; item; item = item->next)
        if (kino_json_find(item, "val") ? !add_split(in, json, item, err)
                                        : !add_video(in, json, item, item->string, in->task->marks_key, err))
            return false;
    return true;
}

static bool read_truth_file(reader *in, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_has_extension(path, ".json"))
        return kino_json_walk_lines(path, read_truth, in, err);
    return kino_json_read(path, &scratch, &json, err) && read_truth(&json, in, err);
}

static bool is_tested(const reader *in, const char *id)
{
    return !in->tested.list.count || kino_names_find(&in->tested, id) >= 0;
}

static bool read_prediction(const kino_json *row, void *context, kino_error *err)
{
    reader *in = context;
    const char *id;
    kino_numbers scores;
    if (!kino_json_id(row, row->root, "vid", in->result->arena, &id, err) ||
        !kino_json_numbers(row, row->root, "pred", in->result->arena, &scores, err))
        return false;
    const int number = kino_names_find(&in->ids, id);
    if (number < 0 || !is_tested(in, id)) {
        kino_tally_add(in->result, &in->result->coverage.unknown, id);
        return true;
    }
    video *own = &in->videos.items[number];
    if (own->predicted)
        return kino_json_fail(row, row->root, err, "%s comes twice", id);
    if (scores.count > (size_t)own->marks.clips)
        return kino_json_fail(row, row->root, err, "pred has %zu scores, but %s has only %d annotated clips",
                              scores.count, id, own->marks.clips);
    own->predicted = true;
    own->scores = scores;
    return true;
}

static bool read_files(const kino_scoring *job, reader *in, kino_error *err)
{
    kino_strings truth, predictions = {0};
    if (!kino_gather_truth(job, ".json .jsonl", &truth, err) ||
        !kino_gather_files(job->pred, ".json .jsonl", job->arena, &predictions, err))
        return false;
    for (size_t i = 0; i < truth.count; i++)
        if (!read_truth_file(in, truth.items[i], err))
            return false;
    if (!in->videos.count)
        return kino_fail(err, "%s: has no annotated videos", job->truth.items[0]);
    for (size_t i = 0; i < predictions.count; i++)
        if (!kino_json_walk_lines(predictions.items[i], read_prediction, in, err))
            return false;
    return true;
}

static void show_video(const void *data, int unit, kino_showcase *showcase)
{
    const reader *in = data;
    const video *own = &in->videos.items[kino_names_find(&in->ids, in->result->units.items[unit].name)];
    showcase->axis = "clips";
    kino_show_marks(showcase, &own->marks, 1);
    kino_show_curve(showcase, "scores", KINO_PREDICTED_TRACK, own->scores.items, own->scores.count, 1);
}

static bool score_highlights(const kino_scoring *job, kino_result *result, kino_error *err)
{
    reader in = {.task = job->benchmark->variant, .result = result};
    if (!read_files(job, &in, err))
        return false;
    kino_numbers ap = {0};
    kino_tally shorter = {0};
    for (size_t v = 0; v < in.videos.count; v++) {
        const video *own = &in.videos.items[v];
        const kino_unit unit = {in.ids.list.items[v], .group = own->domain};
        const bool chosen = !job->subset || strcasecmp(job->subset, own->domain) == 0;
        result->coverage.partial |= !chosen;
        if (!chosen || !is_tested(&in, unit.name) ||
            kino_cover(result, unit, kino_presence_of(kino_is_skipped(job, unit.name, NULL), own->predicted, true)) < 0)
            continue;
        KINO_PUSH(job->arena, &ap, 100 * in.task->ap(&own->marks, own->scores.items, (int)own->scores.count));
        if (own->scores.count < (size_t)own->marks.clips)
            kino_tally_add(result, &shorter, unit.name);
    }
    if (job->subset && !kino_coverage_total(&result->coverage))
        return kino_fail(err, "%s: has no domain \"%s\"; one is %s", job->truth.items[0], job->subset,
                         in.videos.items->domain);
    result->mean_of_groups = true;
    kino_add_metric(result, (kino_metric){"mAP", .of_unit = ap.items});
    kino_add_showcases(result, "mAP", show_video, &in);
    kino_add_count(result, "domains", (long)result->groups.list.count);
    if (shorter.count)
        kino_add_note(result, "Videos with fewer scores than clips: %ld, such as %s. Only the scored clips are ranked.",
                      shorter.count, shorter.first[0]);
    return true;
}

#define HIGHLIGHTS(file)                                                                                               \
    .truth = file ", with splits.json to keep to the test videos; or JSON lines with vid, domain and label",           \
    .pred = "JSON lines with vid and pred [a score for each clip]; or a folder of such files", .subset = "one domain", \
    .units = "videos", .score_files = score_highlights

const kino_benchmark kino_tvsum_highlights = {
    .name = "tvsum-highlights",
    .figures = "top-5 mAP, averaged over domains",
    .variant = &(const task){"anno", 20, kino_top5_ap},
    HIGHLIGHTS("tvsum_anno.json"),
};

const kino_benchmark kino_youtube_highlights = {
    .name = "youtube-highlights",
    .figures = "mAP, averaged over domains",
    .variant = &(const task){"match", 1, kino_highlight_ap},
    HIGHLIGHTS("youtube_anno.json"),
};
