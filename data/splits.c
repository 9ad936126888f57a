#include "data/splits.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/json.h"
#include "data/formats/yaml.h"

#include <string.h>

static kino_split_key parse_key(const char *key, kino_arena *arena)
{
    const char *slash = strrchr(key, '/');
    return slash ? (kino_split_key){kino_copy_text(arena, key, slash - key), slash + 1} : (kino_split_key){"", key};
}

static bool read_keys(const kino_json *json, const cJSON *fold, const char *name, kino_arena *arena,
                      kino_split_keys *out, kino_error *err)
{
    const cJSON *list;
    if (!kino_json_list(json, fold, name, &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        const char *key;
        if (!kino_json_string(json, item, NULL, &key, err))
            return false;
        KINO_PUSH(arena, out, parse_key(key, arena));
    }
    return true;
}

static bool read_json(const char *path, kino_arena *arena, kino_folds *out, kino_error *err)
{
    kino_json json;
    const cJSON *folds;
    if (!kino_json_read(path, arena, &json, err) || !kino_json_list(&json, json.root, NULL, &folds, err))
        return false;
    for (const cJSON *item = folds->child; item; item = item->next) {
        kino_fold fold = {0};
        if (!read_keys(&json, item, "test_keys", arena, &fold.test, err) ||
            (kino_json_find(item, "train_keys") && !read_keys(&json, item, "train_keys", arena, &fold.train, err)))
            return false;
        KINO_PUSH(arena, out, fold);
    }
    return true;
}

static bool read_yaml_keys(const kino_yaml *list, kino_arena *arena, kino_split_keys *out, kino_error *err)
{
    if (list->kind != KINO_YAML_LIST)
        return kino_fail(err, "line %d: expected a list of videos", list->line);
    for (size_t i = 0; i < list->children.count; i++) {
        const kino_yaml *key = &list->children.items[i];
        if (key->kind != KINO_YAML_TEXT)
            return kino_fail(err, "line %d: expected a video's key", key->line);

        KINO_PUSH(arena, out, parse_key(key->text, arena));
    }
    return true;
}

static bool read_yaml(const char *path, kino_arena *arena, kino_folds *out, kino_error *err)
{
    kino_yaml root;

    if (!kino_yaml_read(path, arena, &root, err))
        return false;
    for (size_t f = 0; root.kind == KINO_YAML_LIST && f < root.children.count; f++) {
        const kino_yaml *lists = &root.children.items[f];
        kino_fold fold = {0};
        if (lists->kind != KINO_YAML_MAP)
            return kino_fail(err, "%s: line %d: expected train_keys and test_keys", path, lists->line);
        for (size_t i = 0; i < lists->children.count; i++) {
            const kino_yaml *list = &lists->children.items[i];
            const bool test = strcmp(list->key, "test_keys") == 0;
            if ((test || strcmp(list->key, "train_keys") == 0) &&
                !read_yaml_keys(list, arena, test ? &fold.test : &fold.train, err))
                return kino_fail_at(err, "%s", path);
        }
        KINO_PUSH(arena, out, fold);
    }
    return true;
}

static kino_split_keys split_at_commas(const char *dataset, const char *text, kino_arena *arena)
{
    kino_split_keys keys = {0};
    const kino_strings videos = kino_split_words(text, ",; \t", arena);
    for (size_t i = 0; i < videos.count; i++)
        KINO_PUSH(arena, &keys, (kino_split_key){dataset, videos.items[i]});
    return keys;
}

static bool read_lines(const char *path, kino_arena *arena, kino_folds *out, kino_error *err)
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
        KINO_PUSH(arena, out,
                  (kino_fold){split_at_commas(dataset, train, arena), split_at_commas(dataset, test, arena)});
    }
    return true;
}

bool kino_read_splits(const char *path, kino_arena *arena, kino_folds *out, kino_error *err)
{
    *out = (kino_folds){0};
    const bool json = kino_has_extension(path, ".json"), lines = kino_has_extension(path, ".txt");
    if (!(json ? read_json : lines ? read_lines : read_yaml)(path, arena, out, err))
        return false;
    for (size_t i = 0; i < out->count; i++)
        if (!out->items[i].test.count)
            return kino_fail(err, "%s: fold %zu has no test videos", path, i);
    return out->count || kino_fail(err, "%s: has no folds", path);
}
