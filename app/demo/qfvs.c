/* QFVS as its config reads it. An oracle takes the shots that show either of its concepts most clearly. */
#include "grounding.h"

#include "base/files.h"
#include "data/formats/h5.h"

#include <string.h>

enum { VIDEOS = 4, SEGMENTS = 5, SPAN = 200, SHOTS = 300, CLEAR_SHOTS = 3, WORDS = 2 };
static const float segment_lengths[SEGMENTS] = {50, 70, 40, 80, 60};
static const char *const names[CONCEPTS] = {"Beach", "Book", "Car", "Cupglass", "Food", "Tree"};
static const char *const spoken[CONCEPTS] = {"Beach", "Book", "Car", "Glass", "Food", "Tree"};

/* A shot's rank decides what it shows: the first ranks are the clear shots, and half show no concept. */
static int concept_of(int rank) { return rank < SHOTS / 2 ? rank % CONCEPTS : NO_CONCEPT; }
static bool is_clear(int rank) { return rank < CLEAR_SHOTS * CONCEPTS; }

static bool write_features(const char *path, const int *ranks, kino_random *random, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    float(*features)[SPAN][CLIP_WIDTH] = kino_alloc(&arena, SEGMENTS, sizeof *features);
    for (int segment = 0; segment < SEGMENTS; segment++)
        for (int shot = 0; shot < (int)segment_lengths[segment]; shot++, ranks++)
            draw_clip("clip", CLIP_WIDTH, concept_of(*ranks), is_clear(*ranks) ? 3 : 1, random,
                      features[segment][shot]);
    const kino_named_array datasets[] = {{"features", {3, {SEGMENTS, SPAN, CLIP_WIDTH}, .floats = (float *)features}},
                                         {"seg_len", {1, {SEGMENTS}, .floats = (float *)segment_lengths}}};
    return kino_h5_write(path, datasets, KINO_COUNT(datasets), err);
}

static bool write_oracles(const char *folder, const int *ranks, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    for (int a = 0; a < CONCEPTS; a++)
        for (int b = a + 1; b < CONCEPTS; b++) {
            const char *shots = "";
            for (int shot = 0; shot < SHOTS; shot++)
                if (is_clear(ranks[shot]) && (concept_of(ranks[shot]) == a || concept_of(ranks[shot]) == b))
                    shots = kino_format(&arena, "%s%d\n", shots, shot + 1);
            if (!kino_write_text(kino_format(&arena, "%s/%s_%s_oracle.txt", folder, names[a], names[b]), shots, err))
                return false;
        }
    return true;
}

static void put_tags(FILE *file, const void *content)
{
    const int *ranks = content;
    for (int shot = 0; shot < SHOTS; shot++)
        fprintf(file, "%s\n", concept_of(ranks[shot]) == NO_CONCEPT ? "" : names[concept_of(ranks[shot])]);
}

/* A dict of float32 arrays, in pickle's protocol 3. */
static void put_tokens(FILE *file, const void *content __attribute__((unused)))
{
    static const char start[] = "cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85"
                                "C\1b\x87R(K\1";
    static const char type[] = "cnumpy\ndtype\nX\2\0\0\0f4\x89\x88\x87R(K\3X\1\0\0\0<NNNJ\xff\xff\xff\xff"
                               "J\xff\xff\xff\xffK\0tb\x89";
    KINO_SCOPED_ARENA(arena);
    kino_random random = kino_random_stream(0, "concepts", 0);
    fputs("\x80\3}(", file);
    for (int concept = 0; concept < CONCEPTS; concept ++) {
        fprintf(file, "X%c%c%c%c%s", (int)strlen(spoken[concept]), 0, 0, 0, spoken[concept]);
        fwrite(start, 1, sizeof start - 1, file);
        fprintf(file, "K%cK%c\x86", WORDS, TEXT_WIDTH);
        fwrite(type, 1, sizeof type - 1, file);
        fprintf(file, "C%c", (int)sizeof(float) * WORDS * TEXT_WIDTH);
        fwrite(draw_query(concept, WORDS, &random, &arena).floats, sizeof(float), (size_t)WORDS * TEXT_WIDTH, file);
        fputs("tb", file);
    }
    fputs("u.", file);
}

static bool write_video(const char *parent, const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_random random = kino_random_stream(0, name, 0);
    int ranks[SHOTS];
    kino_random_permutation(&random, ranks, SHOTS);
    const char *origin = kino_format(&arena, "%s/qfvs/metadata/origin_data", parent);
    const char *tags = kino_format(&arena, "%s/Dense_per_shot_tags/%s", origin, name);
    const char *oracles = kino_format(&arena, "%s/Query-Focused_Summaries/Oracle_Summaries/%s", origin, name);
    const char *processed = dataset_folder(parent, "qfvs", "processed", &arena, err);
    return processed && write_features(kino_format(&arena, "%s/%s_fps1.h5", processed, name), ranks, &random, err) &&
           kino_make_folder(tags, err) &&
           kino_write_file(kino_format(&arena, "%s/%s.txt", tags, name), put_tags, ranks, err) &&
           kino_make_folder(oracles, err) && write_oracles(oracles, ranks, err);
}

bool write_qfvs(const char *parent, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    for (int video = 1; video <= VIDEOS; video++)
        if (!write_video(parent, kino_format(&arena, "P0%d", video), err))
            return false;
    const char *texts = dataset_folder(parent, "qfvs", "txt_clip", &arena, err);
    return texts && kino_write_file(kino_join_path(&arena, texts, "query.pkl"), put_tokens, NULL, err);
}
