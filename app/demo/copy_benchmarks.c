/* FIVR's generated labels, restated in the files of the other retrieval benchmarks. */
#include "copies.h"

#include "base/files.h"

static cJSON *copy_of(const cJSON *object, const char *key)
{
    return cJSON_Duplicate(kino_json_find(object, key), true);
}

/* The queries, then the database. */
static kino_names all_videos(const cJSON *split, kino_arena *arena)
{
    kino_names videos = {0};
    for (const cJSON *list = split->child; list; list = list->next)
        for (const cJSON *id = list->child; id; id = id->next)
            kino_names_add(arena, &videos, id->valuestring);
    return videos;
}

static void put_ids(FILE *file, const void *content)
{
    const kino_strings *ids = content;
    for (size_t i = 0; i < ids->count; i++)
        fprintf(file, "%s\n", ids->items[i]);
}

static const cJSON *fivr(const cJSON *annotation, const cJSON *split, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena);
    cJSON_AddItemToObject(root, "annotation", cJSON_Duplicate(annotation, true));
    cJSON_AddItemToObject(root, "5k", cJSON_Duplicate(split, true));
    return root;
}

/* A query's weakest match counts as no copy, and the cleaning drops it. */
static const cJSON *cc_web_video(const cJSON *annotation, const cJSON *split, const kino_names *videos,
                                 kino_arena *arena)
{
    cJSON *root = kino_json_new(arena), *index = cJSON_AddObjectToObject(root, "index");
    cJSON *truth = cJSON_AddArrayToObject(root, "ground_truth"), *excluded = cJSON_AddArrayToObject(root, "excluded");
    cJSON_AddItemToObject(root, "queries", copy_of(split, "queries"));
    for (size_t i = 0; i < videos->list.count; i++)
        cJSON_AddNumberToObject(index, videos->list.items[i], (double)i);
    for (const cJSON *query = annotation->child; query; query = query->next) {
        cJSON *labels = kino_json_append(truth);
        int number = kino_names_find(videos, query->string);
        cJSON_AddStringToObject(labels, kino_format(arena, "%d", number), "E");
        for (const cJSON *list = query->child; list; list = list->next) {
            number = kino_names_find(videos, list->child->valuestring);
            cJSON_AddStringToObject(labels, kino_format(arena, "%d", number), list->next ? "S" : "X");
        }
        cJSON_AddItemToArray(excluded, cJSON_CreateIntArray(&number, 1));
    }
    return root;
}

/* Each query is an event of its own, with no nulls. */
static const cJSON *evve(const cJSON *annotation, const cJSON *split, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena), *events = cJSON_AddObjectToObject(root, "annotation");
    cJSON_AddItemToObject(root, "queries", copy_of(split, "queries"));
    cJSON_AddItemToObject(root, "database", copy_of(split, "database"));
    for (const cJSON *query = annotation->child; query; query = query->next) {
        cJSON *event = cJSON_AddArrayToObject(events, kino_format(arena, "event_of_%s", query->string));
        cJSON *positives = cJSON_CreateArray();
        for (const cJSON *list = query->child; list; list = list->next)
            cJSON_AddItemToArray(positives, cJSON_Duplicate(list->child, false));
        cJSON_AddItemToArray(event, cJSON_CreateStringArray((const char *[]){query->string}, 1));
        cJSON_AddItemToArray(event, positives);
        cJSON_AddItemToArray(event, cJSON_CreateArray());
    }
    return root;
}

bool write_benchmarks(const char *folder, const cJSON *annotation, const cJSON *split, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const kino_names videos = all_videos(split, &arena);
    return kino_write_file(kino_join_path(&arena, folder, "youtube_ids.txt"), put_ids, &videos.list, err) &&
           write_pickle(folder, "fivr.pickle", fivr(annotation, split, &arena), err) &&
           write_pickle(folder, "cc_web_video.pickle", cc_web_video(annotation, split, &videos, &arena), err) &&
           write_pickle(folder, "evve.pickle", evve(annotation, split, &arena), err);
}
