/* Query-focused video summarization: four long videos, P01 to P04, whose shots are tagged with concepts. */
#include "eval/benchmarks/grounding/qfvs.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/mat.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/grounding/queries.h"
#include "eval/coverage.h"
#include "eval/drawn_examples.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ORACLE_ENDING "_oracle.txt"

enum { VIDEOS = 4, MOST_SHOTS = 10000, MOST_CONCEPTS = 64 };

/* The truth has them all, in this order. */
static const char *const video_names[VIDEOS] = {"P01", "P02", "P03", "P04"};

/* 0 to 3 for a text that has "P01" to "P04" in it; else -1. */
static int video_in(const char *text)
{
    for (int v = 0; v < VIDEOS; v++)
        for (const char *at = text; (at = strcasestr(at, video_names[v])); at++)
            if ((at == text || !isalpha((unsigned char)at[-1])) && !isdigit((unsigned char)at[strlen(video_names[v])]))
                return v;
    return -1;
}

kino_strings kino_concepts_of(const char *id, kino_arena *arena)
{
    return kino_split_text(kino_format(arena, "%s_", kino_base_name(id)), "_", arena);
}

const char *kino_spoken_concept(const char *concept)
{
    static const char *const names[][2] = {
        {"Cupglass", "Glass"}, {"Musicalinstrument", "Instrument"}, {"Petsanimal", "Animal"}};
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        if (strcasecmp(concept, names[i][0]) == 0)
            return names[i][1];
    return concept;
}

/* The official metric takes Tags.mat, so the text file serves only without it. */
static const kino_shot_tags *scored_tags(const kino_video *video)
{
    const kino_qfvs_tags *tags = video->detail;
    return tags->official.count ? &tags->official : &tags->listed;
}

static kino_segment segment_of(long shot)
{
    return (kino_segment){(double)shot * KINO_QFVS_SHOT_SECONDS, .end = (double)(shot + 1) * KINO_QFVS_SHOT_SECONDS};
}

static int shot_of(const kino_segment *segment) { return (int)(segment->start / KINO_QFVS_SHOT_SECONDS); }

/* Tags [1, 4] is a struct array whose field Bin_Vecs has a cell for each shot: a 0 or 1 for each concept. */
static bool read_tag_matrix(const char *path, kino_arena *arena, kino_qfvs_tags *tags, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_mat variable;
    if (!kino_mat_read(path, (const char *[]){"Tags", NULL}, &scratch, &variable, err))
        return false;
    const kino_mat *field = kino_mat_find(&variable, "Bin_Vecs");
    if (!field || field->count != VIDEOS)
        return kino_fail(err, "%s: has no Tags.Bin_Vecs for %d videos", path, VIDEOS);
    for (int v = 0; v < VIDEOS; v++)
        for (size_t shot = 0; shot < field->items[v].count; shot++) {
            const kino_array *flags = &field->items[v].items[shot].array;
            if (!flags->doubles || kino_array_size(flags) > MOST_CONCEPTS)
                return kino_fail(err, "%s: Tags(%d).Bin_Vecs{%zu}: expected up to %d zeros and ones", path, v + 1,
                                 shot + 1, MOST_CONCEPTS);
            uint64_t bits = 0;
            for (size_t c = 0; c < kino_array_size(flags); c++)
                bits |= (uint64_t)(flags->doubles[c] != 0) << c;
            KINO_PUSH(arena, &tags[v].official, bits);
        }
    return true;
}

/* A line of concepts for each shot; an empty line is a shot without tags. */
static bool read_tag_lines(const char *path, kino_arena *arena, kino_qfvs_tags *tags, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_text(path, &scratch, &file, err))
        return false;
    for (char *line; (line = kino_next_line(&file.data));) {
        uint64_t bits = 0;
        const kino_strings words = kino_split_words(line, ",; \t", &scratch);
        for (size_t i = 0; i < words.count; i++) {
            const int concept = kino_names_add(arena, &tags->concepts, words.items[i]);
            if (concept >= MOST_CONCEPTS)
                return kino_fail(err, "%s: line %zu: over %d concepts", path, tags->listed.count + 1, MOST_CONCEPTS);
            bits |= (uint64_t)1 << concept;
        }
        KINO_PUSH(arena, &tags->listed, bits);
    }
    return true;
}

/* Of several files with the same tags, the first counts. Beside Tags.mat, only training needs the text files. */
static bool read_tags(const kino_scoring *job, const char *path, kino_arena *arena, kino_qfvs_tags *tags,
                      kino_error *err)
{
    if (kino_has_extension(path, ".mat"))
        return tags->official.count || read_tag_matrix(path, arena, tags, err);
    const int v = video_in(kino_base_name(path));
    if (v < 0 || !kino_has_extension(path, ".txt") || (job->pred && tags[v].official.count))
        return true;
    return tags[v].listed.count || read_tag_lines(path, arena, &tags[v], err);
}

/* A shot on each line, counted from 1, of a video that has `count`. */
static bool read_oracle_shots(const char *path, size_t count, kino_arena *arena, kino_segments *shots, kino_error *err)
{
    kino_bytes file;
    if (!kino_read_text(path, arena, &file, err))
        return false;
    for (int number = 1; *file.data; number++) {
        char *line = kino_next_line(&file.data), *rest;
        const long shot = strtol(line, &rest, 10);
        if (!line[strspn(line, " \t")])
            continue;
        if (rest[strspn(rest, " \t")] || shot < 1 || shot > (long)count)
            return kino_fail(err, "%s: line %d: expected a shot from 1 to %zu", path, number, count);
        KINO_PUSH(arena, shots, segment_of(shot - 1));
    }
    return (shots->count && shots->count <= count) ||
           kino_fail(err, "%s: lists %zu shots of %zu", path, shots->count, count);
}

/* P01/Book_Street_oracle.txt */
static bool read_oracle(const char *path, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int v = video_in(kino_base_name(kino_folder_of(&scratch, path)));
    if (v < 0)
        return kino_fail(err, "%s: an oracle summary must lie in a folder named P01, P02, P03 or P04", path);
    const kino_video *video = &truth->videos.items[v];
    const size_t shots = scored_tags(video)->count;
    if (!shots)
        return kino_fail(err, "%s: the truth has no tags for %s; add Tags.mat as another --truth", path, video->id);
    if (shots > MOST_SHOTS)
        return kino_fail(err, "%s: %s has more than the limit of %d shots", path, video->id, MOST_SHOTS);
    const char *name = kino_base_name(path);
    const int length = (int)(strcasestr(name, ORACLE_ENDING) - name);
    kino_query query = {kino_format(&scratch, "%s/%.*s", video->id, length, name), .annotated = true};
    return read_oracle_shots(path, shots, &scratch, &query.labels.segments, err) &&
           (kino_keep_query(truth, video, &query, err) || kino_fail_at(err, "%s", path));
}

static bool read_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    if (job->subset && video_in(job->subset) < 0)
        return kino_fail_usage(err, "--subset: %s is none of P01, P02, P03 and P04", job->subset);
    kino_qfvs_tags *tags = KINO_NEW(truth->arena, kino_qfvs_tags, VIDEOS);
    for (int v = 0; v < VIDEOS; v++)
        kino_add_video(truth, video_names[v])->detail = &tags[v];
    kino_strings files;
    if (!kino_gather_truth(job, "Tags.mat P01.txt P02.txt P03.txt P04.txt " ORACLE_ENDING, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_tags(job, files.items[i], truth->arena, tags, err))
            return false;
    for (size_t i = 0; i < files.count; i++)
        if (kino_has_extension(files.items[i], ORACLE_ENDING) && !read_oracle(files.items[i], truth, err))
            return false;
    return truth->queries.count || kino_fail(err,
                                             "%s: the truth has no file like P01/Book_Street" ORACLE_ENDING
                                             "; add the folder Oracle_Summaries as another --truth",
                                             truth->path);
}

static bool is_concept(const char *name, const char *other)
{
    return strcasecmp(kino_spoken_concept(name), kino_spoken_concept(other)) == 0;
}

/* The id of a row's query about the video v: the truth's, if that has the two concepts in either order. */
static bool read_id(const kino_annotations *truth, int v, const kino_json *row, kino_arena *arena, const char **id,
                    kino_error *err)
{
    const char *asked[2];
    if (!kino_json_string(row, row->root, "concept1", &asked[0], err) ||
        !kino_json_string(row, row->root, "concept2", &asked[1], err))
        return false;
    for (int first = 0; first < 2; first++)
        for (const kino_query *query = truth->queries.items; query < truth->queries.items + truth->queries.count;
             query++) {
            KINO_SCOPED_ARENA(scratch);
            if (query->video != v)
                continue;
            const char **concepts = kino_concepts_of(query->id, &scratch).items;
            *id = query->id;
            if (is_concept(concepts[0], asked[first]) && is_concept(concepts[1], asked[!first]))
                return true;
        }
    *id = kino_format(arena, "%s/%s_%s", video_names[v], asked[0], asked[1]);
    return true;
}

/* A file does not say which video it is for, but the videos share few queries. */
static bool guess_video(const kino_annotations *truth, const char *path, const kino_json_rows *rows, int *video,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    int most = 0;
    for (int v = 0; v < VIDEOS; v++) {
        int known = 0;
        for (size_t i = 0; i < rows->count; i++) {
            const char *id;
            if (!read_id(truth, v, &rows->items[i], &scratch, &id, err))
                return false;
            known += kino_find_query(truth, id) != NULL;
        }
        *video = known > most ? v : known == most ? -1 : *video;
        most = KINO_MAX(most, known);
    }
    return *video >= 0 ||
           kino_fail(err, "%s: its queries do not tell which video it is for; put P01 to P04 in its name", path);
}

static bool read_shots(const kino_json *row, const kino_video *video, kino_arena *arena, kino_segments *shots,
                       kino_error *err)
{
    const size_t count = scored_tags(video)->count;
    const cJSON *list;
    if (!kino_json_list(row, row->root, "top_pred", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        int shot;
        if (!kino_json_int(row, item, NULL, &shot, err))
            return false;
        if (shot < 0 || shot >= (int)count)
            return kino_json_fail(row, item, err, "there is no shot %d: those of %s count from 0 to %zu", shot,
                                  video->id, count - 1);
        KINO_PUSH(arena, shots, segment_of(shot));
    }
    return shots->count <= count || kino_json_fail(row, list, err, "lists more shots than %s has", video->id);
}

/* The file's video is the one in its name; else `otherwise`; or if that is -1, the one that has its queries. */
static bool read_predicted_file(const kino_annotations *truth, const char *path, int otherwise,
                                kino_annotations *predictions, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json_rows rows;
    int v = video_in(kino_base_name(path));
    v = v < 0 ? otherwise : v;
    if (!kino_json_read_lines(path, &scratch, &rows, err) || (v < 0 && !guess_video(truth, path, &rows, &v, err)))
        return false;
    const kino_video *video = &truth->videos.items[v];
    kino_add_video(predictions, video->id);
    for (const kino_json *row = rows.items; row < rows.items + rows.count; row++) {
        kino_query query = {0};
        if (!read_id(truth, v, row, &scratch, &query.id, err) ||
            (kino_find_query(truth, query.id) && !read_shots(row, video, &scratch, &query.labels.segments, err)))
            return false;
        if (!kino_keep_query(predictions, video, &query, err))
            return kino_fail_at_row(row, err);
    }
    return true;
}

static bool read_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                             kino_error *err)
{
    const int otherwise = job->subset && !kino_is_folder(job->pred) ? video_in(job->subset) : -1;
    kino_strings files = {0};
    if (!kino_gather_files(job->pred, ".jsonl .json", job->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_predicted_file(truth, files.items[i], otherwise, predictions, err))
            return false;
    return true;
}

static void put_prediction(const kino_scoring *job, const kino_video *video __attribute__((unused)),
                           const kino_query *query, cJSON *row)
{
    const kino_strings concepts = kino_concepts_of(query->id, job->arena);
    cJSON_AddStringToObject(row, "concept1", kino_spoken_concept(concepts.items[0]));
    cJSON_AddStringToObject(row, "concept2", kino_spoken_concept(concepts.items[1]));
    cJSON *shots = cJSON_AddArrayToObject(row, "top_pred");
    for (size_t i = 0; i < query->labels.segments.count; i++)
        cJSON_AddItemToArray(shots, cJSON_CreateNumber(shot_of(&query->labels.segments.items[i])));
}

static bool write_predictions(const kino_scoring *job, const kino_annotations *truth __attribute__((unused)),
                              const kino_annotations *predictions, const char *folder, kino_error *err)
{
    return kino_write_queries(job, NULL, predictions, put_prediction, folder, err);
}

/* A unit of the result. A missing prediction is an empty one. */
typedef struct {
    const kino_shot_tags *tags;
    kino_segments oracle, chosen;
} pair;

/* A shot that has no tags matches nothing. */
static const uint64_t *tags_of(const kino_shot_tags *tags, kino_segments shots, kino_arena *arena)
{
    uint64_t *own = KINO_NEW(arena, uint64_t, shots.count);
    for (size_t i = 0; i < shots.count; i++)
        if ((size_t)shot_of(&shots.items[i]) < tags->count)
            own[i] = tags->items[shot_of(&shots.items[i])];
    return own;
}

static void show_shots(kino_drawn_example *example, const char *name, kino_track_kind kind, kino_segments shots)
{
    KINO_SCOPED_ARENA(scratch);
    kino_segments segments = {0};
    for (const kino_segment *shot = shots.items; shot < shots.items + shots.count; shot++)
        KINO_PUSH(&scratch, &segments, (kino_segment){shot_of(shot), .end = shot_of(shot) + 1});
    kino_show_segments(example, name, kind, &segments);
}

static void show_query(const void *pairs, int unit, kino_drawn_example *example)
{
    const pair *both = (const pair *)pairs + unit;
    example->axis = "shots";
    example->length = (double)both->tags->count;
    show_shots(example, "oracle", KINO_TRUE_TRACK, both->oracle);
    show_shots(example, "summary", KINO_PREDICTED_TRACK, both->chosen);
}

static void add_figures(const pair *pairs, kino_result *result)
{
    double *f = kino_unit_values(result), *precision = kino_unit_values(result), *recall = kino_unit_values(result);
    for (size_t u = 0; u < result->units.count; u++) {
        KINO_SCOPED_ARENA(scratch);
        const pair *both = &pairs[u];
        kino_shot_match match = {0};
        if (both->chosen.count)
            match = kino_match_shots(tags_of(both->tags, both->chosen, &scratch), (int)both->chosen.count,
                                     tags_of(both->tags, both->oracle, &scratch), (int)both->oracle.count);
        f[u] = 100 * match.f;
        precision[u] = 100 * match.precision;
        recall[u] = 100 * match.recall;
    }
    kino_add_metric(result, (kino_metric){"F", .of_unit = f});
    kino_add_metric(result, (kino_metric){"P", .of_unit = precision});
    kino_add_metric(result, (kino_metric){"R", .of_unit = recall});
}

/* A video of which nothing is predicted is left out. */
static bool score(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                  kino_result *result, kino_error *err __attribute__((unused)))
{
    KINO_SCOPED_ARENA(scratch);
    const kino_query **found = kino_match_queries(truth, predictions, result, &scratch);
    pair *pairs = KINO_NEW(&scratch, pair, truth->queries.count);
    for (int v = 0; v < VIDEOS; v++)
        for (size_t q = 0; q < truth->queries.count; q++) {
            const kino_query *asked = &truth->queries.items[q];
            if (asked->video != v || (job->subset && video_in(job->subset) != v))
                continue;
            const kino_unit unit = {kino_format(job->arena, "%s", kino_base_name(asked->id)), .group = video_names[v]};
            const bool skipped = kino_is_skipped(job, unit.group, NULL);
            const int u = kino_cover(result, unit,
                                     kino_presence_of(skipped, found[q], !kino_find_video(predictions, unit.group)));
            if (u >= 0)
                pairs[u] = (pair){scored_tags(&truth->videos.items[v]), asked->labels.segments,
                                  found[q] ? found[q]->labels.segments : (kino_segments){0}};
        }
    const kino_qfvs_tags *tags = truth->videos.items->detail;
    if (!tags->official.count)
        kino_add_note(result,
                      "The tags are from text files. The official figures use Tags.mat, which differs in a few shots.");
    result->mean_of_groups = true;
    result->coverage.partial |= result->groups.list.count < VIDEOS;
    add_figures(pairs, result);
    kino_draw_examples(result, "F", show_query, pairs);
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
    .variant = &(const kino_grounding_traits){.summarizes = true, .official = true},
    .read_truth = read_truth,
    .read_predictions = read_predictions,
    .write_predictions = write_predictions,
    .score = score,
};
