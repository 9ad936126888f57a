/* The files that say which videos copy which. VCDB comes in three parts: the copied segments, ndvr-dml's list of videos
 * and overlaps, and ViSiL's negatives. FIVR's labels can serve too. */
#include "base/files.h"
#include "data/formats/table.h"
#include "eval/benchmarks/retrieval/copies.h"
#include "eval/benchmarks/retrieval/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Distractors 6171 and 97284 copy core videos, so they are no negatives. */
static bool is_false_distractor(const char *id)
{
    return strcmp(id, "WFhe331Zv84") == 0 || strcmp(id, "jFos_pNZPTE") == 0;
}

enum { FIRST_VIDEO, FIRST_TIME = 2 };

static bool read_time(const kino_table *table, size_t row, int column, double *seconds, kino_error *err)
{
    const char *text = kino_table_text(table, row, column);
    *seconds = 0;
    for (int part = 0, at = 0; part < 3; part++, at++) {
        char *end;
        const double value = strtod(text + at, &end);
        if (end == text + at || !(value >= 0 && value < 1e6) || *end != (part < 2 ? ':' : 0))
            return kino_table_fail(table, row, err, "'%.40s' is no time such as 00:01:30", text);
        *seconds = 60 * *seconds + value;
        at = (int)(end - text);
    }
    return true;
}

static bool read_copied_part(const kino_table *table, size_t row, kino_annotations *copies, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_segment sides[2] = {0};
    for (int side = 0; side < 2; side++) {
        const char *file;
        if (!kino_table_name(table, row, FIRST_VIDEO + side, &file, err) ||
            !read_time(table, row, FIRST_TIME + 2 * side, &sides[side].start, err) ||
            !read_time(table, row, FIRST_TIME + 2 * side + 1, &sides[side].end, err))
            return false;
        sides[side].video = kino_names_add(copies->arena, &copies->ids, kino_file_stem(file, &scratch));
    }
    if (sides[0].video == sides[1].video)
        return true;
    kino_query *pair = kino_add_pair(copies, sides[0].video, sides[1].video);
    const int own = pair->video == sides[0].video ? 0 : 1;
    kino_add_segment(copies, &pair->labels, sides[own], NULL);
    kino_add_segment(copies, &pair->labels, sides[1 - own], NULL);
    return true;
}

static bool read_topic(const char *path, kino_annotations *copies, kino_error *err)
{
    static const kino_column columns[] = {{.names = "video_a"},
                                          {.names = "video_b"},
                                          {.names = "start_a"},
                                          {.names = "end_a"},
                                          {.names = "start_b"},
                                          {.names = "end_b"},
                                          {0}};
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_OPTIONAL, &scratch, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++)
        if (!read_copied_part(&table, row, copies, err))
            return false;
    return true;
}

static bool read_topics(const char *folder, kino_annotations *copies, kino_error *err)
{
    kino_strings files;
    bool any = false;
    if (!kino_list_folder(folder, copies->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        if (!kino_has_extension(files.items[i], ".txt"))
            continue;
        if (!read_topic(kino_join_path(copies->arena, folder, files.items[i]), copies, err))
            return false;
        any = true;
    }
    return any || kino_fail(err, "%s: has none of VCDB's annotation files, <topic>.txt", folder);
}

/* A pickle names videos by the keys of its index: numbers, or in TCA's the ids themselves. */
typedef struct {
    kino_json json;
    kino_names keys;
    kino_ints video_of_key; /* -1 for one that is left out */
    kino_annotations *copies;
    kino_arena *scratch;
} document;

static bool read_index(document *doc, kino_error *err)
{
    const cJSON *index = kino_json_find(doc->json.root, "index");
    if (!cJSON_IsObject(index) && !kino_json_list(&doc->json, doc->json.root, "index", &index, err))
        return false;
    int place = 0;
    for (const cJSON *item = index->child; item; item = item->next, place++) {
        const char *id;
        if (!kino_json_id(&doc->json, item, NULL, doc->scratch, &id, err))
            return false;
        const char *key = item->string ? item->string : kino_format(doc->scratch, "%d", place);
        if ((size_t)kino_names_add(doc->scratch, &doc->keys, key) < doc->video_of_key.count)
            return kino_json_fail(&doc->json, item, err, "this number comes twice");
        KINO_PUSH(doc->scratch, &doc->video_of_key,
                  is_false_distractor(id) ? -1 : kino_names_add(doc->copies->arena, &doc->copies->ids, id));
    }
    return true;
}

static bool read_video(const document *doc, const cJSON *item, const char *member, int *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *name;
    if (!kino_json_id(&doc->json, item, member, &scratch, &name, err))
        return false;
    const int key = kino_names_find(&doc->keys, name);
    *video = key >= 0 ? doc->video_of_key.items[key] : kino_names_find(&doc->copies->ids, name);
    return key >= 0 || *video >= 0 || kino_json_fail(&doc->json, item, err, "%s is not in the index", name);
}

static bool read_two_videos(const document *doc, const cJSON *entry, const char *member, int videos[2], kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(&doc->json, entry, member, &list, err))
        return false;
    if (cJSON_GetArraySize(list) != 2)
        return kino_json_fail(&doc->json, list, err, "a pair needs two videos");
    return read_video(doc, list->child, NULL, &videos[0], err) &&
           read_video(doc, list->child->next, NULL, &videos[1], err);
}

static bool is_pair(const int videos[2]) { return videos[0] >= 0 && videos[1] >= 0 && videos[0] != videos[1]; }

static bool read_overlap(const document *doc, const cJSON *entry, kino_error *err)
{
    int videos[2];
    double shares[2];
    if (!read_two_videos(doc, entry, "videos", videos, err) ||
        !kino_json_tuple(&doc->json, entry, "overlap", 2, shares, err))
        return false;
    if (is_pair(videos))
        kino_partner(kino_add_pair(doc->copies, videos[0], videos[1]))->score = fmin(shares[0], shares[1]);
    return true;
}

static bool read_negatives(const document *doc, const cJSON *entry, const int videos[2], kino_error *err)
{
    kino_query listed = {.video = videos[0]};
    kino_add_relation(doc->copies, &listed.labels, videos[1], KINO_RELEVANT);
    const cJSON *list;
    if (!kino_json_list(&doc->json, entry, "hard_negatives", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        int video;
        if (!read_video(doc, item, NULL, &video, err))
            return false;
        if (video >= 0)
            kino_add_relation(doc->copies, &listed.labels, video, KINO_JUDGED);
    }
    KINO_PUSH(doc->copies->arena, &kino_copies_detail_of(doc->copies)->listed, listed);
    return true;
}

static bool read_listed_pair(const document *doc, const cJSON *entry, kino_error *err)
{
    int videos[2];
    if (!read_two_videos(doc, entry, "positive_pair", videos, err))
        return false;
    if (!is_pair(videos))
        return true;
    kino_add_pair(doc->copies, videos[0], videos[1]);
    return read_negatives(doc, entry, videos, err);
}

static bool read_listed_video(const document *doc, const cJSON *entry, kino_error *err)
{
    int video;
    return read_video(doc, entry, "video", &video, err) &&
           (video < 0 || read_negatives(doc, entry, (int[]){video, video}, err));
}

static bool read_each(const document *doc, const char *member,
                      bool (*read)(const document *, const cJSON *, kino_error *), kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(&doc->json, doc->json.root, member, &list, err))
        return false;
    for (const cJSON *entry = list->child; entry; entry = entry->next)
        if (!read(doc, entry, err))
            return false;
    return true;
}

static const char *const fivr_labels[] = {"ND", "DS", "CS", "IS"};

static bool has_fivr_labels(const cJSON *root)
{
    for (const cJSON *query = cJSON_IsObject(root) ? root->child : NULL; query; query = query->next)
        for (size_t i = 0; i < KINO_COUNT(fivr_labels); i++)
            if (cJSON_IsArray(kino_json_find(query, fivr_labels[i])))
                return true;
    return false;
}

/* The query makes a pair with each video that has this label. */
static bool read_fivr_label(const document *doc, const cJSON *query, const char *label, kino_error *err)
{
    kino_annotations *copies = doc->copies;
    kino_strings ids = {0};
    if (!kino_json_find(query, label))
        return true;
    if (!kino_read_id_list(&doc->json, query, label, doc->scratch, &ids, err))
        return false;
    const int first = kino_names_add(copies->arena, &copies->ids, query->string);
    for (size_t i = 0; i < ids.count; i++)
        if (strcmp(ids.items[i], query->string) != 0)
            kino_add_pair(copies, first, kino_names_add(copies->arena, &copies->ids, ids.items[i]));
    return true;
}

static bool read_fivr_pairs(const document *doc, kino_error *err)
{
    for (const cJSON *query = doc->json.root->child; query; query = query->next)
        for (size_t i = 0; i < KINO_COUNT(fivr_labels); i++)
            if (!read_fivr_label(doc, query, fivr_labels[i], err))
                return false;
    return true;
}

bool kino_holds_copies(const cJSON *root)
{
    return has_fivr_labels(root) || kino_json_find(root, "video_pairs") || kino_json_find(root, "pool1");
}

bool kino_read_copies(const char *path, kino_annotations *copies, kino_error *err)
{
    if (kino_is_folder(path))
        return read_topics(path, copies, err);
    if (!kino_has_any_extension(path, KINO_DOCUMENT_EXTENSIONS))
        return read_topic(path, copies, err);
    KINO_SCOPED_ARENA(scratch);
    document doc = {.copies = copies, .scratch = &scratch};
    if (!kino_pickle_or_json_read(path, &scratch, &doc.json, err))
        return false;
    if (has_fivr_labels(doc.json.root))
        return read_fivr_pairs(&doc, err);
    if (!read_index(&doc, err))
        return false;
    if (!kino_json_find(doc.json.root, "pool1"))
        return read_each(&doc, "video_pairs", read_overlap, err);
    return read_each(&doc, "pool1", read_listed_pair, err) && read_each(&doc, "pool2", read_listed_video, err);
}

static bool read_frame_rate(const char *path, double *fps, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    return kino_json_read(path, &scratch, &json, err) && kino_json_number(&json, json.root, "fps", fps, err) &&
           (*fps > 0 || kino_fail(err, "%s: fps: must be above 0", path));
}

bool kino_read_frame_rates(const char *folder, const kino_annotations *copies, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *videos = copies->videos.items;
    kino_strings files;
    if (!kino_list_folder(folder, &scratch, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *id = kino_file_stem(kino_file_stem(files.items[i], &scratch), &scratch), *dot = strrchr(id, '.');
        const int video = kino_names_find(&copies->ids, dot ? dot + 1 : id);
        if (video >= 0 && kino_has_extension(files.items[i], ".json") &&
            !read_frame_rate(kino_join_path(&scratch, folder, files.items[i]), &videos[video].fps, err))
            return false;
    }
    for (size_t v = 0; v < copies->videos.count; v++)
        if (videos[v].group && videos[v].fps == 0)
            return kino_fail(err, "%s: has no file for the video %s", folder, videos[v].id);
    return true;
}
