/* The data/ folder of the grounding configs: seven benchmarks and the three pretraining corpora. */
#include "grounding.h"

#include "base/files.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"

enum { SCENES = 3, SLOWFAST_WIDTH = 12 };
static const double SPARE_SECONDS = 0.5; /* of a video after its last whole clip */

void draw_clip(const char *stream, int width, int concept, double strength, kino_random *random, float *out)
{
    kino_random look = kino_random_stream(0, stream, (uint64_t) concept);
    for (int i = 0; i < width; i++)
        out[i] = (float)(strength * kino_random_normal(&look) + 0.5 * kino_random_normal(random));
}

kino_array draw_query(int concept, int words, kino_random *random, kino_arena *arena)
{
    const kino_array query = {2, {words, TEXT_WIDTH}, .floats = KINO_NEW(arena, float, (size_t)words *TEXT_WIDTH)};
    const size_t named = kino_random_below(random, words);
    for (size_t word = 0; word < (size_t)words; word++)
        draw_clip("words", TEXT_WIDTH, word == named ? concept : NO_CONCEPT, 2, random,
                  query.floats + word * TEXT_WIDTH);
    return query;
}

const char *dataset_folder(const char *parent, const char *dataset, const char *subfolder, kino_arena *arena,
                           kino_error *err)
{
    const char *folder = kino_format(arena, "%s/%s/%s", parent, dataset, subfolder);
    const char *mark = kino_format(arena, "%s/%s/GENERATED", parent, dataset);
    return kino_make_folder(folder, err) && (kino_exists(mark) || mark_generated(kino_folder_of(arena, mark), err))
               ? folder
               : NULL;
}

typedef struct {
    const char *parent, *dataset;
    const char *suffix; /* of its folders of videos */
    kino_random random;
    kino_arena *arena;
} writer;

typedef struct {
    int concept, first, end; /* clips */
} scene;

typedef struct {
    const char *name;
    int clips;
    scene scenes[SCENES];
} video;

static int between(writer *w, int low, int high) { return low + (int)kino_random_below(&w->random, high - low + 1); }

static bool write_array(const writer *w, const char *subfolder, const char *name, kino_named_array array,
                        kino_error *err)
{
    const char *folder = dataset_folder(w->parent, w->dataset, subfolder, w->arena, err);
    return folder && kino_npz_write(kino_format(w->arena, "%s/%s.npz", folder, name), &array, 1, err);
}

static bool write_text(writer *w, const char *subfolder, const char *id, int concept, kino_error *err)
{
    const kino_array tokens = draw_query(concept, between(w, 1, 3), &w->random, w->arena);
    return write_array(w, subfolder, id, (kino_named_array){"last_hidden_state", tokens}, err);
}

static bool shows(const scene *s, int clip) { return s->first <= clip && clip < s->end; }

static int concept_at(const video *v, int clip)
{
    for (const scene *s = v->scenes; s < v->scenes + SCENES; s++)
        if (shows(s, clip))
    return s->concept;
    return NO_CONCEPT;
}

static bool write_stream(writer *w, const video *v, const char *stream, int width, kino_error *err)
{
    const kino_array clips = {2, {v->clips, width}, .floats = KINO_NEW(w->arena, float, (size_t)v->clips *width)};
    for (int clip = 0; clip < v->clips; clip++)
        draw_clip(stream, width, concept_at(v, clip), 1, &w->random, clips.floats + (size_t)clip * width);
    return write_array(w, kino_format(w->arena, "vid_%s%s", stream, w->suffix), v->name,
                       (kino_named_array){"features", clips}, err);
}

/* One scene shows the concept `first`, and the others the concepts after it. */
static bool write_video(writer *w, const char *name, int first, int shortest, int longest, video *v, kino_error *err)
{
    int order[SCENES];
    kino_random_permutation(&w->random, order, SCENES);
    *v = (video){.name = name};
    for (int i = 0; i < SCENES; i++) {
        const int start = v->clips + between(w, 1, 4);
        v->clips = start + between(w, shortest, longest);
        v->scenes[order[i]] = (scene){(first + order[i]) % CONCEPTS, start, v->clips};
    }
    v->clips += between(w, 0, 3);
    return write_stream(w, v, "slowfast", SLOWFAST_WIDTH, err) && write_stream(w, v, "clip", CLIP_WIDTH, err);
}

static bool write_metadata(const writer *w, const char *name, const char *text, kino_error *err)
{
    const char *folder = dataset_folder(w->parent, w->dataset, "metadata", w->arena, err);
    return folder && kino_write_text(kino_join_path(w->arena, folder, name), text, err);
}

typedef enum { POINTS, INTERVALS, TEACHER_CURVES, MARKED_CURVES } labelling;

/* The teacher grades every clip; annotators mark those of the window. */
static void put_curve(FILE *rows, const video *v, const scene *s, bool marked)
{
    const int first = marked ? s->first : 0, end = marked ? s->end : v->clips;
    for (int clip = first; clip < end; clip++)
        fprintf(rows, "%s%d", clip == first ? ", \"relevant_clip_ids\": [" : ", ", clip);
    for (int clip = first; clip < end; clip++)
        fprintf(rows, "%s[%s]", clip == first ? "], \"saliency_scores\": [" : ", ",
                marked ? "4, 3, 4" : (const char *[]){"2", "5"}[shows(s, clip)]);
    fputc(']', rows);
}

typedef struct {
    const char *dataset, *suffix, *file, *texts;
    labelling kind;
    int videos, clip_seconds;
} corpus;

static void put_row(FILE *rows, int id, const video *v, const scene *s, const corpus *c)
{
    const double middle = c->clip_seconds * (s->first + s->end) / 2.0;
    const double reach = c->kind == POINTS ? 0.4 : c->clip_seconds * (s->end - s->first) / 2.0;
    fprintf(rows, "{\"qid\": %d, \"query\": \"concept %d\", \"duration\": %g, \"vid\": \"%s\"", id, s->concept,
            c->clip_seconds * v->clips + (c->kind == INTERVALS ? SPARE_SECONDS : 0), v->name);
    if (c->kind >= TEACHER_CURVES)
        put_curve(rows, v, s, c->kind == MARKED_CURVES);
    fprintf(rows, ", \"relevant_windows\": [[%g, %g]]}\n", middle - reach, middle + reach);
}

/* A narration's scene is short. The teacher's queries are the concepts themselves. */
static bool write_corpus(const char *parent, const corpus *c, int number, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    writer w = {parent, c->dataset, c->suffix, kino_random_stream(0, c->file, 0), &arena};
    kino_text text;
    FILE *rows = kino_text_open(&text);
    bool written = true;
    for (int i = 0; written && i < c->videos; i++) {
        video v;
        written = write_video(&w, kino_format(&arena, "video%d_%03d", number, i), i, c->kind == POINTS ? 1 : 3,
                              c->kind == POINTS ? 1 : 7, &v, err);
        for (int k = 0; written && k < SCENES; k++) {
            const int concept = v.scenes[k].concept;
            const int id = c->kind == TEACHER_CURVES ? concept : 1000 * number + SCENES * i + k;
            put_row(rows, id, &v, &v.scenes[k], c);
            written = write_text(&w, c->texts, kino_format(&arena, "%d", id), concept, err);
        }
    }
    const char *all = kino_text_close(&text, &arena);
    return written && write_metadata(&w, c->file, all, err);
}

/* TVSum's twenty marks from 1 to 5, or YouTube's one match. */
static cJSON *draw_marks(writer *w, bool shown, bool tvsum)
{
    if (!tvsum)
        return cJSON_CreateNumber(shown ? 1 : between(w, -1, 0));
    cJSON *marks = cJSON_CreateArray();
    for (int annotator = 0; annotator < 20; annotator++)
        cJSON_AddItemToArray(marks, cJSON_CreateNumber(shown ? between(w, 4, 5) : between(w, 1, 2)));
    return marks;
}

/* The highlights of a domain show its own concept. */
static bool write_highlights(const char *parent, const char *dataset, const char *const *domains, bool tvsum,
                             kino_error *err)
{
    enum { VIDEOS = 8, TESTED = 3 };
    KINO_SCOPED_ARENA(arena);
    writer w = {parent, dataset, "", kino_random_stream(0, dataset, 0), &arena};
    cJSON *videos = kino_json_new(&arena), *splits = kino_json_new(&arena);
    for (int d = 0; domains[d]; d++) {
        cJSON *split = cJSON_AddObjectToObject(splits, domains[d]);
        cJSON *train = cJSON_AddArrayToObject(split, "train"), *val = cJSON_AddArrayToObject(split, "val");
        for (int i = 0; i < VIDEOS; i++) {
            video v;
            if (!write_video(&w, kino_format(&arena, "%s%d", domains[d], i), d, 5, 9, &v, err) ||
                !write_text(&w, "txt_clip", v.name, d % CONCEPTS, err))
                return false;
            cJSON_AddItemToArray(i < TESTED ? val : train, cJSON_CreateString(v.name));
            cJSON *entry = cJSON_AddObjectToObject(videos, v.name);
            cJSON_AddStringToObject(entry, "domain", domains[d]);
            cJSON *marks = cJSON_AddArrayToObject(entry, tvsum ? "anno" : "match");
            for (int clip = 0; clip < v.clips; clip++)
                cJSON_AddItemToArray(marks, draw_marks(&w, shows(v.scenes, clip), tvsum));
        }
    }
    return write_metadata(&w, kino_format(&arena, "%s_anno.json", dataset), kino_json_text(videos, false, &arena),
                          err) &&
           write_metadata(&w, "splits.json", kino_json_text(splits, false, &arena), err);
}

bool write_grounding(const char *folder, kino_error *err)
{
    static const corpus corpora[] = {
        {"qvhighlights", "", "qvhighlights_train.jsonl", "txt_clip", MARKED_CURVES, 90, 2},
        {"qvhighlights", "", "qvhighlights_val.jsonl", "txt_clip", MARKED_CURVES, 30, 2},
        {"ego4d", "_point", "point_egoclip_wo_val.jsonl", "txt_clip_point", POINTS, 30, 2},
        {"videocc", "", "interval_900k.jsonl", "txt_clip", INTERVALS, 40, 2},
        {"videocc", "", "curve_5_window.jsonl", "txt_clip_concept", TEACHER_CURVES, 30, 2},
        {"qvhighlights", "", "highlight_test_with_gt.jsonl", "txt_clip", MARKED_CURVES, 6, 2},
        {"ego4d", "", "nlq_train.jsonl", "txt_clip", INTERVALS, 12, 2},
        {"ego4d", "", "nlq_val.jsonl", "txt_clip", INTERVALS, 6, 2},
        {"charades", "", "charades_train.jsonl", "txt_clip", INTERVALS, 12, 1},
        {"charades", "", "charades_test.jsonl", "txt_clip", INTERVALS, 6, 1},
        {"tacos", "", "train.jsonl", "txt_clip", INTERVALS, 20, 2},
        {"tacos", "", "val.jsonl", "txt_clip", INTERVALS, 6, 2},
        {"tacos", "", "test.jsonl", "txt_clip", INTERVALS, 6, 2},
    };
    static const char *const tvsum[] = {"BK", "BT", "DS", "FM", "GA", "MS", "PK", "PR", "VT", "VU", NULL};
    static const char *const youtube[] = {"dog", "surfing", "gymnastics", "parkour", "skating", "skiing", NULL};
    for (int i = 0; i < (int)KINO_COUNT(corpora); i++)
        if (!write_corpus(folder, &corpora[i], i, err))
            return false;
    return write_highlights(folder, "tvsum", tvsum, true, err) &&
           write_highlights(folder, "youtube", youtube, false, err) && write_qfvs(folder, err);
}
