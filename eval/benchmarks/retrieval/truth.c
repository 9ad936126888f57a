/* Building a truth of retrieval, and looking ids up in it. */
#include "base/files.h"
#include "eval/benchmarks/retrieval/files.h"

kino_database *kino_start_truth(kino_annotations *truth, const kino_relevance_rule *rules)
{
    truth->detail = kino_copy(truth->arena, &(kino_database){.rules = rules}, 1, sizeof(kino_database));
    return truth->detail;
}

static kino_database_entry *entry_of(const kino_annotations *truth, int video)
{
    return &kino_database_of(truth)->entries.items[video];
}

static const char *key_of(const kino_annotations *truth, const char *id)
{
    return kino_database_of(truth)->bare_ids ? kino_base_name(id) : id;
}

int kino_find_entry(const kino_annotations *truth, const char *id)
{
    return kino_names_find(&truth->ids, key_of(truth, id));
}

int kino_add_entry(kino_annotations *truth, const char *id)
{
    const char *key = key_of(truth, id);
    const int video = kino_names_add(truth->arena, &truth->ids, key);
    if ((size_t)video == kino_database_of(truth)->entries.count) {
        const char *kept = key == id ? truth->ids.list.items[video] : kino_format(truth->arena, "%s", id);
        KINO_PUSH(truth->arena, &kino_database_of(truth)->entries, (kino_database_entry){kept, .query = -1});
    }
    return video;
}

int kino_add_to_database(kino_annotations *truth, const char *id)
{
    const int video = kino_add_entry(truth, id);
    entry_of(truth, video)->in_database = true;
    return video;
}

void kino_fill_database(kino_annotations *truth, kino_strings ids)
{
    enum { OUTSIDE = 1024 }; /* places for the queries and the labelled videos that are not in it */
    KINO_RESERVE(truth->arena, &kino_database_of(truth)->entries, ids.count + OUTSIDE);
    KINO_RESERVE(truth->arena, &truth->ids.list, ids.count + OUTSIDE);
    for (size_t i = 0; i < ids.count; i++)
        kino_add_to_database(truth, ids.items[i]);
}

bool kino_takes_part(const kino_annotations *truth, int video)
{
    return kino_database_of(truth)->open || entry_of(truth, video)->in_database || entry_of(truth, video)->query >= 0;
}

kino_query *kino_add_video_query(kino_annotations *truth, int video)
{
    kino_database_entry *entry = entry_of(truth, video);
    if (entry->query >= 0)
        return NULL;
    entry->query = (int)truth->queries.count;
    KINO_PUSH(truth->arena, &truth->queries, (kino_query){entry->id, .video = video, .annotated = true});
    return &truth->queries.items[entry->query];
}

int kino_find_video_query(const kino_annotations *truth, const char *id)
{
    const int video = kino_find_entry(truth, id);
    return video < 0 ? -1 : entry_of(truth, video)->query;
}

void kino_add_relation(kino_annotations *annotations, kino_labels *labels, int video, kino_relation relation)
{
    kino_add_segment(annotations, labels, (kino_segment){.video = video, .label = relation}, NULL);
}

bool kino_read_id_list(const kino_json *json, const cJSON *item, const char *key, kino_arena *arena, kino_strings *ids,
                       kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, item, key, &list, err))
        return false;
    for (const cJSON *entry = list->child; entry; entry = entry->next) {
        const char *id = entry->valuestring;
        if (!cJSON_IsString(entry) && !kino_json_id(json, entry, NULL, arena, &id, err))
            return false;
        KINO_PUSH(arena, ids, id);
    }
    return true;
}
