/* The folds of SumMe and TVSum: lists of keys in JSON or YAML, or text with a line for each fold. */
#include "base/files.h"
#include "base/text.h"
#include "data/formats/json.h"
#include "data/formats/yaml.h"
#include "eval/benchmarks/summarization/summarization.h"

#include <string.h>

const char *kino_dataset_of_key(const char *key, kino_arena *arena)
{
    return strchr(key, '/') ? kino_folder_of(arena, key) : "";
}

static bool read_json_keys(const kino_json *json, const cJSON *fold, const char *name, kino_arena *arena,
                           kino_strings *keys, kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, fold, name, &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *key;
        if (!kino_json_string(json, item, NULL, &key, err))
            return false;
        KINO_PUSH(arena, keys, key);
    }
    return true;
}

static bool read_json(const char *path, kino_arena *arena, kino_folds *folds, kino_error *err)
{
    kino_json json;
    const cJSON *list;
    if (!kino_json_read(path, arena, &json, err) || !kino_json_list(&json, json.root, NULL, &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        kino_fold fold = {0};
        if (!read_json_keys(&json, item, "test_keys", arena, &fold.test, err) ||
            (kino_json_find(item, "train_keys") && !read_json_keys(&json, item, "train_keys", arena, &fold.train, err)))
            return false;
        KINO_PUSH(arena, folds, fold);
    }
    return true;
}

static bool read_yaml_keys(const kino_yaml *fold, const char *name, kino_arena *arena, kino_strings *keys,
                           kino_error *err)
{
    if (fold->kind != KINO_YAML_MAP)
        return kino_fail(err, "line %d: expected train_keys and test_keys", fold->line);
    for (const kino_yaml *list = fold->children.items; list < fold->children.items + fold->children.count; list++) {
        if (strcmp(list->key, name) != 0)
            continue;
        if (list->kind != KINO_YAML_LIST || list->height > 1)
            return kino_fail(err, "line %d: expected a list of videos", list->line);
        for (size_t i = 0; i < list->children.count; i++)
            KINO_PUSH(arena, keys, list->children.items[i].text);
    }
    return true;
}

static bool read_yaml(const char *path, kino_arena *arena, kino_folds *folds, kino_error *err)
{
    kino_yaml root;
    if (!kino_yaml_read(path, arena, &root, err))
        return false;
    for (size_t f = 0; root.kind == KINO_YAML_LIST && f < root.children.count; f++) {
        kino_fold fold = {0};
        if (!read_yaml_keys(&root.children.items[f], "test_keys", arena, &fold.test, err) ||
            !read_yaml_keys(&root.children.items[f], "train_keys", arena, &fold.train, err))
            return kino_fail_at(err, "%s", path);
        KINO_PUSH(arena, folds, fold);
    }
    return true;
}

static kino_strings keys_of(const char *dataset, const char *videos, kino_arena *arena)
{
    const kino_strings keys = kino_split_words(videos, ",; \t", arena);
    for (size_t i = 0; i < keys.count; i++)
        keys.items[i] = kino_format(arena, "%s/%s", dataset, keys.items[i]);
    return keys;
}

static bool read_lines(const char *path, kino_arena *arena, kino_folds *folds, kino_error *err)
{
    kino_bytes text;
    if (!kino_read_text(path, arena, &text, err))
        return false;
    char *rest;
    for (int line = 1; (rest = kino_next_line(&text.data)); line++) {
        if (!rest[strspn(rest, " \t")])
            continue;
        const kino_strings fields = kino_split_text(rest, "/", arena);
        if (fields.count != 4)
            return kino_fail(err, "%s: line %d: expected SET/FOLD/TRAIN KEYS/TEST KEYS", path, line);
        const char *dataset = fields.items[0], *train = fields.items[2], *test = fields.items[3];
        KINO_PUSH(arena, folds, (kino_fold){keys_of(dataset, train, arena), keys_of(dataset, test, arena)});
    }
    return true;
}

bool kino_read_splits(const char *path, kino_arena *arena, kino_folds *folds, kino_error *err)
{
    *folds = (kino_folds){0};
    const bool json = kino_has_extension(path, ".json"), lines = kino_has_extension(path, ".txt");
    if (!(json ? read_json : lines ? read_lines : read_yaml)(path, arena, folds, err))
        return false;
    for (size_t i = 0; i < folds->count; i++)
        if (!folds->items[i].test.count)
            return kino_fail(err, "%s: fold %zu has no test videos", path, i);
    return folds->count || kino_fail(err, "%s: has no folds", path);
}
