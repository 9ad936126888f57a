/* Makes up videos that copy each other's scenes, and writes VCDB's and FIVR's annotations of them. */
#include "copies.h"

#include "base/files.h"
#include "data/formats/h5.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { TOPICS = 100, COPIES = 3, DISTRACTORS = 100, QUERIES = 30, TEST_DISTRACTORS = 120 };
enum { NEGATIVES = 4, SHORTEST_SHOT = 3, LONGEST_SHOT = 6 };

typedef struct {
    kino_arena *arena;
    demo_copies *videos;
    int scenes; /* so far */
    bool is_test;
} generator;

/* Its first `shared` shots show the scenes of `original`, for other lengths. Returns its number. */
static int add_video(generator *s, const char *kind, int original, int shared)
{
    const int number = (int)s->videos->count;
    kino_random random = kino_random_stream(0, "copies", (uint64_t)number);
    demo_copy video = {kino_format(s->arena, "%s_%04d", kind, number), s->is_test, .steps = 0};
    for (int shot = 0; shot < SHOTS; shot++) {
        video.scenes[shot] = shot < shared ? s->videos->items[original].scenes[shot] : s->scenes++;
        video.lengths[shot] = SHORTEST_SHOT + (int)kino_random_below(&random, LONGEST_SHOT - SHORTEST_SHOT + 1);
        video.steps += video.lengths[shot];
    }
    KINO_PUSH(s->arena, s->videos, video);
    return number;
}

static void add_pair(const generator *s, int a, int b, cJSON *pairs, FILE *rows)
{
    const demo_copy *first = &s->videos->items[a], *second = &s->videos->items[b];
    cJSON *pair = kino_json_append(pairs);
    cJSON_AddItemToObject(pair, "videos", cJSON_CreateIntArray((const int[]){a, b}, 2));
    cJSON_AddItemToObject(pair, "overlap", cJSON_CreateIntArray((const int[]){1, 1}, 2));
    fprintf(rows, "%s.flv,%s.mp4,00:00:00,00:00:%02d,00:00:00,00:00:%02d\n", first->name, second->name, first->steps,
            second->steps);
}

bool write_link(const char *target, const char *link, kino_error *err)
{
    return symlink(target, link) == 0 || errno == EEXIST || kino_fail(err, "%s: %s", link, strerror(errno));
}

static cJSON *add_pool_entry(cJSON *pool)
{
    cJSON *entry = cJSON_CreateObject(), *negatives = cJSON_AddArrayToObject(entry, "hard_negatives");
    kino_random random = kino_random_stream(0, pool->string, (uint64_t)cJSON_GetArraySize(pool));
    for (int i = 0; i < NEGATIVES; i++)
        cJSON_AddItemToArray(negatives,
                             cJSON_CreateNumber(TOPICS * COPIES + (int)kino_random_below(&random, DISTRACTORS)));
    cJSON_AddItemToArray(pool, entry);
    return entry;
}

/* ViSiL's file, with distractors drawn at random for its hard negatives. */
static const cJSON *triplets(const generator *s)
{
    cJSON *root = kino_json_new(s->arena), *index = cJSON_AddObjectToObject(root, "index");
    cJSON *pairs = cJSON_AddArrayToObject(root, "pool1"), *singles = cJSON_AddArrayToObject(root, "pool2");
    for (size_t i = 0; i < s->videos->count; i++)
        cJSON_AddStringToObject(index, kino_format(s->arena, "%zu", i), s->videos->items[i].name);
    for (int original = 0; original < TOPICS * COPIES; original += COPIES) {
        cJSON_AddItemToObject(add_pool_entry(pairs), "positive_pair",
                              cJSON_CreateIntArray((const int[]){original, original + 1}, 2));
        cJSON_AddNumberToObject(add_pool_entry(singles), "video", original);
    }
    return root;
}

static bool write_vcdb(generator *s, const char *folder, kino_error *err)
{
    kino_text text;
    FILE *rows = kino_text_open(&text);
    cJSON *root = kino_json_new(s->arena), *index = cJSON_AddArrayToObject(root, "index");
    cJSON *pairs = cJSON_AddArrayToObject(root, "video_pairs");
    for (int topic = 0; topic < TOPICS; topic++) {
        const int original = add_video(s, "core", 0, 0);
        for (int copy = 1; copy < COPIES; copy++) {
            add_video(s, "core", original, SHOTS);
            for (int earlier = 0; earlier < copy; earlier++)
                add_pair(s, original + earlier, original + copy, pairs, rows);
        }
    }
    for (int i = 0; i < DISTRACTORS; i++)
        add_video(s, "distractor", 0, 0);
    for (size_t i = 0; i < s->videos->count; i++)
        cJSON_AddItemToArray(index, cJSON_CreateString(s->videos->items[i].name));
    const char *segments = kino_text_close(&text, s->arena),
               *topics = kino_join_path(s->arena, folder, "vcdb/annotation");
    return kino_make_folder(topics, err) &&
           kino_write_text(kino_join_path(s->arena, topics, "generated.txt"), segments, err) &&
           kino_json_write(kino_join_path(s->arena, folder, "vcdb.json"), root, err) &&
           write_pickle(folder, "vcdb.pickle", root, err) && write_pickle(folder, "triplets.pk", triplets(s), err);
}

static void list_video(const generator *s, int video, cJSON *list)
{
    cJSON_AddItemToArray(list, cJSON_CreateString(s->videos->items[video].name));
}

/* The weaker a label, the fewer scenes its videos share with the query. */
static bool write_fivr(generator *s, const char *folder, kino_error *err)
{
    static const char *const labels[SHOTS] = {"ND", "DS", "CS", "IS"};
    cJSON *annotation = kino_json_new(s->arena), *split = kino_json_new(s->arena);
    cJSON *queries = cJSON_AddArrayToObject(split, "queries"), *database = cJSON_AddArrayToObject(split, "database");
    s->is_test = true;
    for (int q = 0; q < QUERIES; q++) {
        const int query = add_video(s, "query", 0, 0);
        cJSON *lists = cJSON_AddObjectToObject(annotation, s->videos->items[query].name);
        list_video(s, query, queries);
        for (int label = 0; label < SHOTS; label++) {
            const int video = add_video(s, "video", query, SHOTS - label);
            list_video(s, video, cJSON_AddArrayToObject(lists, labels[label]));
            list_video(s, video, database);
        }
    }
    for (int i = 0; i < TEST_DISTRACTORS; i++)
        list_video(s, add_video(s, "video", 0, 0), database);
    return kino_json_write(kino_join_path(s->arena, folder, "annotation.json"), annotation, err) &&
           kino_json_write(kino_join_path(s->arena, folder, "fivr_5k.json"), split, err) &&
           write_benchmarks(folder, annotation, split, err);
}

bool write_copy_labels(const char *folder, kino_arena *arena, demo_copies *videos, kino_error *err)
{
    generator s = {.arena = arena, .videos = videos};
    return write_vcdb(&s, folder, err) && write_fivr(&s, folder, err);
}

bool write_copies(const char *folder, demo_copy_drawer *draw, const char *suffix, kino_error *err)
{
    static const char *const others[] = {"fivr_200k", "cc_web_video", "evve"};
    KINO_SCOPED_ARENA(arena);
    demo_copies videos = {0};
    KINO_LIST(kino_named_array) dumps[2] = {0};
    if (!write_copy_labels(folder, &arena, &videos, err))
        return false;
    for (size_t i = 0; i < videos.count; i++)
        KINO_PUSH(&arena, &dumps[videos.items[i].is_test],
                  (kino_named_array){videos.items[i].name, draw(&videos.items[i], i, &arena)});
    const char *test = kino_format(&arena, "fivr_5k%s", suffix);
    for (size_t i = 0; i < KINO_COUNT(others); i++)
        if (!write_link(test, kino_format(&arena, "%s/%s%s", folder, others[i], suffix), err))
            return false;
    return kino_h5_write(kino_format(&arena, "%s/vcdb%s", folder, suffix), dumps[0].items, dumps[0].count, err) &&
           kino_h5_write(kino_join_path(&arena, folder, test), dumps[1].items, dumps[1].count, err);
}
