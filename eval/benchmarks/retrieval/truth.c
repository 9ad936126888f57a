#include "base/files.h"
#include "eval/benchmarks/retrieval/files.h"

static const char *key_of(const kino_retrieval_truth *truth, const char *id)
{
    return truth->bare_keys ? kino_base_name(id) : id;
}

int kino_find_entry(const kino_retrieval_truth *truth, const char *id)
{
    return kino_names_find(&truth->keys, key_of(truth, id));
}

int kino_add_entry(kino_retrieval_truth *truth, const char *id)
{
    const char *key = key_of(truth, id);
    const int video = kino_names_add(truth->arena, &truth->keys, key);
    if ((size_t)video == truth->videos.count) {
        const char *kept = key == id ? truth->keys.list.items[video] : kino_format(truth->arena, "%s", id);
        KINO_PUSH(truth->arena, &truth->videos, (kino_catalogue_entry){kept, .query = -1});
    }
    return video;
}

int kino_add_to_database(kino_retrieval_truth *truth, const char *id)
{
    const int video = kino_add_entry(truth, id);
    truth->videos.items[video].in_database = true;
    return video;
}

kino_retrieval_query *kino_add_retrieval_query(kino_retrieval_truth *truth, int video)
{
    if (truth->videos.items[video].query >= 0)
        return NULL;
    truth->videos.items[video].query = (int)truth->queries.count;
    KINO_PUSH(truth->arena, &truth->queries, (kino_retrieval_query){.video = video});
    return &truth->queries.items[truth->queries.count - 1];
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

void kino_add_labels(kino_retrieval_truth *truth, const kino_strings *ids, kino_relation relation,
                     kino_relevance_labels *labels)
{
    for (size_t i = 0; i < ids->count; i++)
        KINO_PUSH(truth->arena, labels, (kino_relevance_label){kino_add_entry(truth, ids->items[i]), relation});
}
