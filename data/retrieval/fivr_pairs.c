#include "data/retrieval/fivr_pairs.h"

static const char *const related_labels[] = {"ND", "DS", "CS", "IS"};

bool kino_has_fivr_labels(const cJSON *root)
{
    for (const cJSON *query = cJSON_IsObject(root) ? root->child : NULL; query; query = query->next)
        for (size_t i = 0; i < KINO_COUNT(related_labels); i++)
            if (cJSON_IsArray(kino_json_find(query, related_labels[i])))
                return true;
    return false;
}

static bool add_label(const kino_json *json, const cJSON *query, const char *label, kino_arena *arena,
                      kino_copies *copies, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *list;
    if (!kino_json_list(json, query, label, &list, err))
        return false;
    const int first = kino_names_add(arena, &copies->videos, query->string);
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *id;
        if (!kino_json_id(json, item, NULL, &scratch, &id, err))
            return false;
        const int second = kino_names_add(arena, &copies->videos, id);
        if (second != first)
            kino_add_pair(copies, first, second, arena);
    }
    return true;
}

bool kino_add_fivr_pairs(const kino_json *json, kino_arena *arena, kino_copies *copies, kino_error *err)
{
    for (const cJSON *query = json->root->child; query; query = query->next)
        for (size_t i = 0; i < KINO_COUNT(related_labels); i++)
            if (kino_json_find(query, related_labels[i]) &&
                !add_label(json, query, related_labels[i], arena, copies, err))
                return false;
    return true;
}
