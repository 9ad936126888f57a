/* VCDB comes in three parts: the copied segments, ndvr-dml's list of videos and overlaps, and ViSiL's negatives. */
#include "base/files.h"
#include "data/copies.h"
#include "data/formats/pickle.h"
#include "data/formats/table.h"
#include "data/retrieval/fivr_pairs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Distractors 6171 and 97284 copy core videos, so they are no negatives. */
static bool is_false_distractor(const char *id)
{
    return strcmp(id, "WFhe331Zv84") == 0 || strcmp(id, "jFos_pNZPTE") == 0;
}

enum { FIRST_VIDEO, FIRST_TIME = 2, TIMES = 4 };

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

static bool read_segment(const kino_table *table, size_t row, kino_arena *arena, kino_copies *copies, kino_error *err)
{
    int videos[2];
    double times[TIMES];
    for (int side = 0; side < 2; side++) {
        const char *file;
        if (!kino_table_name(table, row, FIRST_VIDEO + side, &file, err))
            return false;
        videos[side] = kino_names_add(arena, &copies->videos, kino_file_stem(file, arena));
    }
    for (int i = 0; i < TIMES; i++)
        if (!read_time(table, row, FIRST_TIME + i, &times[i], err))
            return false;
    if (videos[0] == videos[1])
        return true;
    kino_copy_pair *pair = kino_add_pair(copies, videos[0], videos[1], arena);
    const double *a = times + (pair->videos[0] == videos[0] ? 0 : 2), *b = a == times ? times + 2 : times;
    KINO_PUSH(arena, &pair->segments, (kino_copied_segment){{a[0], b[0]}, {a[1], b[1]}});
    return true;
}

static bool read_topic(const char *path, kino_arena *arena, kino_copies *copies, kino_error *err)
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
        if (!read_segment(&table, row, arena, copies, err))
            return false;
    return true;
}

static bool read_topics(const char *folder, kino_arena *arena, kino_copies *copies, kino_error *err)
{
    kino_strings files;
    bool any = false;
    if (!kino_list_folder(folder, arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        if (!kino_has_extension(files.items[i], ".txt"))
            continue;
        if (!read_topic(kino_join_path(arena, folder, files.items[i]), arena, copies, err))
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
    kino_copies *copies;
    kino_arena *arena, *scratch;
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
                  is_false_distractor(id) ? -1 : kino_names_add(doc->arena, &doc->copies->videos, id));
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
    *video = key >= 0 ? doc->video_of_key.items[key] : kino_names_find(&doc->copies->videos, name);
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
        kino_add_pair(doc->copies, videos[0], videos[1], doc->arena)->overlap = fmin(shares[0], shares[1]);
    return true;
}

static bool read_negatives(const document *doc, const cJSON *entry, kino_listed_negatives listed, kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(&doc->json, entry, "hard_negatives", &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        int video;
        if (!read_video(doc, item, NULL, &video, err))
            return false;
        if (video >= 0)
            KINO_PUSH(doc->arena, &listed.negatives, video);
    }
    KINO_PUSH(doc->arena, &doc->copies->listed, listed);
    return true;
}

static bool read_listed_pair(const document *doc, const cJSON *entry, kino_error *err)
{
    kino_listed_negatives listed = {0};
    if (!read_two_videos(doc, entry, "positive_pair", listed.videos, err))
        return false;
    if (!is_pair(listed.videos))
        return true;
    kino_add_pair(doc->copies, listed.videos[0], listed.videos[1], doc->arena);
    return read_negatives(doc, entry, listed, err);
}

static bool read_listed_video(const document *doc, const cJSON *entry, kino_error *err)
{
    int video;
    return read_video(doc, entry, "video", &video, err) &&
           (video < 0 || read_negatives(doc, entry, (kino_listed_negatives){.videos = {video, video}}, err));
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

bool kino_read_copies(const char *path, kino_arena *arena, kino_copies *copies, kino_error *err)
{
    if (kino_is_folder(path))
        return read_topics(path, arena, copies, err);
    if (!kino_has_any_extension(path, ".json " KINO_PICKLE_EXTENSIONS))
        return read_topic(path, arena, copies, err);
    KINO_SCOPED_ARENA(scratch);
    document doc = {.copies = copies, .arena = arena, .scratch = &scratch};
    if (!kino_pickle_or_json_read(path, &scratch, &doc.json, err))
        return false;
    if (kino_has_fivr_labels(doc.json.root))
        return kino_add_fivr_pairs(&doc.json, arena, copies, err);
    if (!read_index(&doc, err))
        return false;
    if (!kino_json_find(doc.json.root, "pool1"))
        return read_each(&doc, "video_pairs", read_overlap, err);
    return read_each(&doc, "pool1", read_listed_pair, err) && read_each(&doc, "pool2", read_listed_video, err);
}
