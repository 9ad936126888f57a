/* Query-focused video summarization: four long videos, P01 to P04, whose shots are tagged with concepts. */
#include "base/files.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/qfvs_truth.h"
#include "eval/coverage.h"
#include "eval/metrics/highlights.h"
#include "eval/showcase.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const kino_qfvs_video *video;
    const kino_ints *oracle, *chosen; /* shots; `chosen` is NULL for a miss */
} pair;

typedef struct {
    const kino_scoring *job;
    kino_result *result;
    kino_qfvs_video videos[KINO_QFVS_VIDEOS];
    const kino_ints **chosen[KINO_QFVS_VIDEOS]; /* each oracle's prediction; NULL for a video that has no file */
    KINO_LIST(pair) pairs;                      /* one for each unit */
} scorer;

static bool read_query(const kino_json *row, const char *concepts[2], kino_error *err)
{
    return kino_json_string(row, row->root, "concept1", &concepts[0], err) &&
           kino_json_string(row, row->root, "concept2", &concepts[1], err);
}

/* The number of the video's oracle for two concepts, in their order or else the other way round; or -1. */
static int find_oracle(const kino_qfvs_video *video, const char *const concepts[2], kino_arena *arena)
{
    for (int first = 0; first < 2; first++) {
        const char *name = kino_format(arena, "%s_%s", kino_concept_name(concepts[first], KINO_DICTIONARY_NAME),
                                       kino_concept_name(concepts[!first], KINO_DICTIONARY_NAME));
        for (size_t i = 0; i < video->oracles.count; i++)
            if (strcasecmp(video->oracles.items[i].query, name) == 0)
                return (int)i;
    }
    return -1;
}

/* A file does not say which video it is for, but the videos share few queries. */
static bool guess_video(const scorer *s, const char *path, const kino_json_rows *rows, int *video, kino_error *err)
{
    int most = 0;
    for (int v = 0; v < KINO_QFVS_VIDEOS; v++) {
        int known = 0;
        for (size_t i = 0; i < rows->count; i++) {
            const char *concepts[2];
            if (!read_query(&rows->items[i], concepts, err))
                return false;
            known += find_oracle(&s->videos[v], concepts, s->job->arena) >= 0;
        }
        *video = known > most ? v : known == most ? -1 : *video;
        most = KINO_MAX(most, known);
    }
    return *video >= 0 ||
           kino_fail(err, "%s: its queries do not tell which video it is for; put P01 to P04 in its name", path);
}

static bool read_shots(const kino_json *row, const kino_qfvs_video *video, kino_arena *arena, kino_ints *shots,
                       kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(row, row->root, "top_pred", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        int shot;
        if (!kino_json_int(row, item, NULL, &shot, err))
            return false;
        if (shot < 0 || shot >= (int)video->tags.count)
            return kino_json_fail(row, item, err, "there is no shot %d: those of %s count from 0 to %zu", shot,
                                  video->name, video->tags.count - 1);
        KINO_PUSH(arena, shots, shot);
    }
    return shots->count <= video->tags.count ||
           kino_json_fail(row, list, err, "lists more shots than %s has", video->name);
}

static bool read_summary(scorer *s, int v, const kino_json *row, kino_error *err)
{
    kino_arena *arena = s->job->arena;
    const kino_qfvs_video *video = &s->videos[v];
    const char *concepts[2];
    if (!read_query(row, concepts, err))
        return false;
    const int oracle = find_oracle(video, concepts, arena);
    const char *name = kino_format(arena, "%s/%s_%s", video->name, concepts[0], concepts[1]);
    if (oracle < 0) {
        kino_tally_add(s->result, &s->result->coverage.unknown, name);
        return true;
    }
    if (s->chosen[v][oracle])
        return kino_json_fail(row, row->root, err, "%s comes twice", name);
    kino_ints *shots = KINO_NEW(arena, kino_ints, 1);
    s->chosen[v][oracle] = shots;
    return read_shots(row, video, arena, shots, err);
}

/* The file's video is the one in its name; else `otherwise`; or if that is -1, the one that has its queries. */
static bool read_predictions(scorer *s, const char *path, int otherwise, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json_rows rows;
    int v = kino_qfvs_video_in(basename(path));
    v = v < 0 ? otherwise : v;
    if (!kino_json_read_lines(path, &scratch, &rows, err) || (v < 0 && !guess_video(s, path, &rows, &v, err)))
        return false;
    if (!s->chosen[v])
        s->chosen[v] = KINO_NEW(s->job->arena, const kino_ints *, s->videos[v].oracles.count);
    for (size_t i = 0; i < rows.count; i++)
        if (!read_summary(s, v, &rows.items[i], err))
            return false;
    return true;
}

static const uint64_t *tags_of(const kino_qfvs_video *video, const kino_ints *shots, kino_arena *arena)
{
    uint64_t *tags = KINO_NEW(arena, uint64_t, shots->count);
    for (size_t i = 0; i < shots->count; i++)
        tags[i] = video->tags.items[shots->items[i]];
    return tags;
}

/* Appends F, P and R of each of the video's queries that takes part. */
static void score_video(scorer *s, int v, kino_numbers figures[3])
{
    kino_arena *arena = s->job->arena;
    const kino_qfvs_video *video = &s->videos[v];
    for (size_t i = 0; i < video->oracles.count; i++) {
        const kino_ints *oracle = &video->oracles.items[i].shots, *chosen = s->chosen[v] ? s->chosen[v][i] : NULL;
        const kino_unit unit = {video->oracles.items[i].query, .group = video->name};
        if (kino_cover(s->result, unit,
                       kino_presence_of(kino_is_skipped(s->job, video->name, NULL), chosen, !s->chosen[v])) < 0)
            continue;
        KINO_PUSH(arena, &s->pairs, (pair){video, oracle, chosen});
        const kino_shot_match match = chosen ? kino_match_shots(tags_of(video, chosen, arena), (int)chosen->count,
                                                                tags_of(video, oracle, arena), (int)oracle->count)
                                             : (kino_shot_match){0};
        KINO_PUSH(arena, &figures[0], 100 * match.f);
        KINO_PUSH(arena, &figures[1], 100 * match.precision);
        KINO_PUSH(arena, &figures[2], 100 * match.recall);
    }
}

static void show_shots(kino_showcase *showcase, const char *name, kino_track_kind kind, const kino_ints *shots)
{
    KINO_SCOPED_ARENA(scratch);
    kino_segments segments = {0};
    for (size_t i = 0; shots && i < shots->count; i++)
        KINO_PUSH(&scratch, &segments, (kino_segment){shots->items[i], .end = shots->items[i] + 1});
    kino_show_segments(showcase, name, kind, &segments);
}

static void show_query(const void *data, int unit, kino_showcase *showcase)
{
    const pair *both = &((const scorer *)data)->pairs.items[unit];
    showcase->axis = "shots";
    showcase->length = (double)both->video->tags.count;
    show_shots(showcase, "oracle", KINO_TRUE_TRACK, both->oracle);
    show_shots(showcase, "summary", KINO_PREDICTED_TRACK, both->chosen);
}

static bool score_qfvs(const kino_scoring *job, kino_result *result, kino_error *err)
{
    scorer s = {.job = job, .result = result};
    kino_strings files = {0};
    const int subset = job->subset ? kino_qfvs_video_in(job->subset) : -1;
    if (job->subset && subset < 0)
        return kino_fail_usage(err, "--subset: %s is none of P01, P02, P03 and P04", job->subset);
    if (!kino_read_qfvs_truth(job, s.videos, result, err) ||
        !kino_gather_files(job->pred, ".jsonl .json", job->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_predictions(&s, files.items[i], kino_is_folder(job->pred) ? -1 : subset, err))
            return false;
    kino_numbers figures[3] = {0};
    for (int v = 0; v < KINO_QFVS_VIDEOS; v++)
        if (subset < 0 || subset == v)
            score_video(&s, v, figures);
    result->mean_of_groups = true;
    result->coverage.partial |= result->groups.list.count < KINO_QFVS_VIDEOS;
    kino_add_metric(result, (kino_metric){"F", .of_unit = figures[0].items});
    kino_add_metric(result, (kino_metric){"P", .of_unit = figures[1].items});
    kino_add_metric(result, (kino_metric){"R", .of_unit = figures[2].items});
    kino_add_showcases(result, "F", show_query, &s);
    kino_add_count(result, "videos", (long)result->groups.list.count);
    return true;
}

const kino_benchmark kino_qfvs = {
    .name = "qfvs",
    .figures = "F, P and R of the matching of shots, averaged over videos",
    .truth = "Tags.mat and the folder Oracle_Summaries, or a folder above both",
    .pred = "JSON lines of one video with concept1, concept2 and top_pred [shots from 0]; or a folder of such files",
    .subset = "one video: P01, P02, P03 or P04",
    .units = "queries",
    .score_files = score_qfvs,
};
