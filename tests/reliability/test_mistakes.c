/* The property that no ordinary mistake in a data set gives a wrong result. For each task a sound set is generated, and
 * one mistake is made in it. Training must then give the sound set's figures, or stop before its first step; and
 * `kino inspect` must foretell which. KINO_TEST_SEED chooses other data and other victims. */
#include "base/text.h"
#include "data/formats/npy.h"
#include "support/graphs.h"
#include "support/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VIDEOS = 16, TRAINING = 10, WIDTH = 8, RATE = 2 };

typedef struct {
    const char *id, *file, *split, *query, *sentence;
    double start, end, duration;
    kino_array features;
    int rows; /* in the manifest */
    bool is_file_cut;
} video;

typedef enum { ACTIONS = 1, SUMMARIES = 2, QUERIES = 4, COPIES = 8, TIMED = 7, ANY = 15 } manifest_kind;

typedef struct {
    manifest_kind kind;
    const char *config;
    const char *rate_key; /* that states the rate; or NULL */
    bool states_seconds;  /* of a row, and not rows in a second */
} task;

static int seed(void)
{
    const char *given = getenv("KINO_TEST_SEED");
    return given ? (int)strtol(given, NULL, 10) : 0;
}

/* From 0 to `count` - 1, by the seed and the purpose. */
static int draw(const char *purpose, int number, int count)
{
    return (int)(kino_hash((uint64_t)seed() * VIDEOS + number, purpose, strlen(purpose)) % count);
}

static video sound_video(int number)
{
    const int steps = 64 + draw("steps", number, 32), length = 8 + draw("length", number, 8);
    const int first = 2 + draw("first", number, steps - length - 4);
    const char *id = kino_format(arena, "clip%02d", number);
    float *values = random_floats(kino_format(arena, "%s of %d", id, seed()), (size_t)steps * WIDTH);
    for (int step = first; step < first + length; step++)
        values[step * WIDTH + number % 2] += 3;
    return (video){id,
                   id,
                   number < TRAINING ? "train" : "test",
                   kino_format(arena, "q%d", number),
                   kino_format(arena, "she opens door %d", number),
                   (double)first / RATE,
                   (double)(first + length) / RATE,
                   (double)steps / RATE,
                   .rows = 1,
                   .features = {2, {(size_t)steps, WIDTH}, values, NULL}};
}

/* The mistakes. Each alters one video; `other` is a sound one of the other split. */
#define MISTAKE(name) \
    static void name(video *v, const video *other __attribute__((unused)), double by __attribute__((unused)))

MISTAKE(scale_times)
{
    v->start *= by;
    v->end *= by;
}
MISTAKE(scale_duration) { v->duration *= by; }
MISTAKE(scale_both)
{
    scale_times(v, other, by);
    scale_duration(v, other, by);
}
MISTAKE(swap_times)
{
    const double start = v->start;
    v->start = v->end;
    v->end = start;
}
MISTAKE(resample)
{
    const size_t steps = (size_t)((double)v->features.shape[0] * by);
    float *values = KINO_NEW(arena, float, steps *WIDTH);
    for (size_t step = 0; step < steps; step++)
        memcpy(values + step * WIDTH, v->features.floats + (size_t)((double)step / by) * WIDTH, WIDTH * sizeof *values);
    v->features = (kino_array){2, {steps, WIDTH}, values, NULL};
}
MISTAKE(cut_features) { v->features.shape[0] = (size_t)((double)v->features.shape[0] * by); }
MISTAKE(cut_file) { v->is_file_cut = true; }
MISTAKE(repeat_row) { v->rows = 2; }
MISTAKE(reuse_query_id) { v->query = other->query; }
MISTAKE(add_extension) { v->id = kino_format(arena, "%s.mp4", v->id); }
MISTAKE(add_folder) { v->id = kino_format(arena, "%s/%s", v->split, v->id); }
MISTAKE(rename_file) { v->file = kino_format(arena, "%s (1)", v->file); }
MISTAKE(misspell_split) { v->split = kino_format(arena, "%ss", v->split); }
MISTAKE(copy_features)
{
    const video own = *v;
    *v = *other;
    v->id = v->file = own.id;
    v->split = own.split;
    v->query = own.query;
}
MISTAKE(copy_name)
{
    copy_features(v, other, by);
    v->id = v->file = other->id;
}
MISTAKE(copy_name_with_extension)
{
    copy_name(v, other, by);
    add_extension(v, other, by);
}
MISTAKE(copy_to_held_out)
{
    copy_features(v, other, by);
    v->split = "val";
}

/* Which videos a mistake touches. */
enum { ONE = 1, TRAIN = 2, TEST = 4, ALL = 8, SPLITS = TRAIN | TEST | ALL, EACH = ONE | SPLITS };
static const char *const scope_names[] = {
    [ONE] = "one video", [TRAIN] = "the training videos", [TEST] = "the test videos", [ALL] = "all videos"};

static const struct {
    const char *name;
    void (*make)(video *v, const video *other, double by);
    double by;
    int kinds, scopes;
    bool needs_rate; /* without a stated one, the spoilt files are a sound set of other videos */
} mistakes[] = {
    {"times in milliseconds", scale_times, 1000, TIMED, EACH, false},
    {"times in frames", scale_times, 25, TIMED, EACH, false},
    {"times in minutes", scale_times, 1 / 60., TIMED, SPLITS, false},
    {"durations in milliseconds", scale_duration, 1000, TIMED, EACH, false},
    {"durations in frames", scale_duration, 25, TIMED, EACH, false},
    {"durations in minutes", scale_duration, 1 / 60., TIMED, EACH, false},
    {"times and durations in frames", scale_both, 25, TIMED, ONE | TEST, false},
    {"times and durations in milliseconds", scale_both, 1000, TIMED, ALL, true},
    {"starts for ends", swap_times, 0, TIMED, ONE | ALL, false},
    {"features at twice the rate", resample, 2, TIMED, TRAIN | TEST, false},
    {"features at twice the rate", resample, 2, TIMED, ONE | ALL, true},
    {"features at 24 for 30 frames", resample, 0.8, TIMED, SPLITS, true},
    {"features at half the rate", resample, 0.5, TIMED, ONE | TRAIN | TEST, false},
    {"features at four times the rate", resample, 4, TIMED, ONE | TRAIN | TEST, false},
    {"features cut to a third", cut_features, 1 / 3., TIMED, ONE | TRAIN | TEST, false},
    {"features cut to a half", cut_features, 0.5, TIMED, ONE | TRAIN | TEST, false},
    {"features cut by a quarter", cut_features, 0.75, TIMED, EACH, true},
    {"features cut to nothing", cut_features, 0, ANY, ONE, false},
    {"a file cut short", cut_file, 0, ANY, ONE, false},
    {"repeated rows", repeat_row, 0, ANY, ONE | ALL, false},
    {"query ids that restart", reuse_query_id, 0, QUERIES, ONE | TEST, false},
    {"ids with an extension", add_extension, 0, ANY, ONE | ALL, false},
    {"ids with a folder", add_folder, 0, ANY, TEST, false},
    {"a renamed file", rename_file, 0, ANY, ONE, false},
    {"a misspelt split", misspell_split, 0, ANY, ONE | TEST, false},
    {"copies under other names", copy_features, 0, ANY, ONE | TEST, false},
    {"one name in two splits", copy_name, 0, ANY, ONE, false},
    {"one file in two splits", copy_name_with_extension, 0, ANY, ONE | TEST, false},
    {"held-out copies", copy_to_held_out, 0, ANY, TEST, false},
};

static const char *labels_of(const video *v, int number, manifest_kind kind)
{
    if (kind == COPIES)
        return kino_format(arena, "g%d", number / 2);
    const char *times = kino_format(arena, "%.17g,%.17g,%.17g", v->start, v->end, v->duration);
    if (kind == QUERIES)
        return kino_format(arena, "%s,%s,%s", times, v->query, v->sentence);
    return kind == ACTIONS ? kino_format(arena, "%s,%s", times, number % 2 ? "serve" : "smash") : times;
}

static const char *save(const char *folder, const char *name, const kino_array *array)
{
    const char *path = scratch_path(kino_format(arena, "data/%s/%s.npy", folder, name));
    assert_ok(kino_make_folder(kino_folder_of(arena, path), &err) && kino_npy_write(path, array, &err));
    return path;
}

static void write_set(const video *videos, manifest_kind kind)
{
    static const char *const headers[] = {[ACTIONS] = "start,end,duration,label",
                                          [SUMMARIES] = "start,end,duration",
                                          [QUERIES] = "start,end,duration,query_id,query",
                                          [COPIES] = "group"};
    kino_remove_folder(scratch_path("data"));
    kino_remove_folder(scratch_path("run"));
    const char *manifest = kino_format(arena, "video,split,%s\n", headers[kind]);
    for (int number = 0; number < VIDEOS; number++) {
        const video *v = &videos[number];
        const char *path = save("features", v->file, &v->features);
        if (v->is_file_cut)
            assert_int_equal(truncate(path, 40 * sizeof(float[WIDTH])), 0);
        if (kind == QUERIES)
            save("text", v->query, &(kino_array){2, {3, WIDTH}, random_floats(v->query, (size_t)3 * WIDTH), NULL});
        for (int row = 0; row < v->rows; row++)
            manifest = kino_format(arena, "%s%s,%s,%s\n", manifest, v->id, v->split, labels_of(v, number, kind));
    }
    scratch_file(kind == QUERIES ? "data/queries.csv" : "data/manifest.csv", manifest);
}

/* `rate` is the one to state, or 0. */
static const char *overrides_for(const task *of, double rate)
{
    return rate ? kino_format(arena, "threads=1 %s=%g", of->rate_key, of->states_seconds ? 1 / rate : rate)
                : "threads=1";
}

static outcome kino(const char *arguments, const char *overrides)
{
    return run("cd %s && kino %s %s", scratch_path(""), arguments, overrides);
}

#define TRAIN_IT "train small.yaml data.root=data -o run --json"

/* The figures as text, or NULL for a refusal. */
static const char *figures_of(const task *of, double rate, const char *place)
{
    const outcome ran = kino(TRAIN_IT, overrides_for(of, rate));
    const outcome seen = kino("inspect data --config small.yaml", overrides_for(of, rate));
    if (ran.status > 1 || seen.status != ran.status)
        fail_at(__FILE__, __LINE__, "%s: train has status %d, inspect %d: %s%s", place, ran.status, seen.status,
                ran.err, seen.out);
    if (ran.status && kino_exists(scratch_path("run")))
        fail_at(__FILE__, __LINE__, "%s: refused too late: %s", place, ran.err);
    return ran.status ? NULL : kino_json_text(item_at(json_of(ran), "metrics"), false, arena);
}

static void spoil(video *videos, size_t mistake, int scope)
{
    const int victim = draw(mistakes[mistake].name, 0, VIDEOS);
    for (int number = 0; number < VIDEOS; number++) {
        const bool trains = number < TRAINING;
        const video other = sound_video(trains ? TRAINING + number % (VIDEOS - TRAINING) : number - TRAINING);
        videos[number] = sound_video(number);
        if (scope == ALL || scope == (trains ? TRAIN : TEST) || (scope == ONE && number == victim))
            mistakes[mistake].make(&videos[number], &other, mistakes[mistake].by);
    }
}

static void write_again(video *videos, manifest_kind kind, void (*change)(video *v, int number))
{
    for (int number = 0; number < VIDEOS; number++) {
        videos[number] = sound_video(number);
        change(&videos[number], number);
    }
    write_set(videos, kind);
}

static void swap_split(video *v, int number) { v->split = number < TRAINING ? "test" : "train"; }
static void swap_split_and_rename(video *v, int number)
{
    swap_split(v, number);
    v->id = v->file = kino_format(arena, "new%02d", number);
}
static void swap_split_and_film_anew(video *v, int number)
{
    swap_split(v, number);
    v->features.floats[0]++;
}
static void replace_one(video *v, int number) { v->features.floats[WIDTH] += (float)(number == 12); }

/* Mistakes between two runs. The sound set's run becomes the first. The third has seen its videos only through it. */
static void check_later_runs(const task *of, const char *overrides)
{
    video videos[VIDEOS];
    assert_int_equal(rename(scratch_path("run"), scratch_path("first")), 0);
    assert_null(strstr(kino("eval first", "").out, "have changed"));
    json_of(kino("train small.yaml data.root=data train.init=first -o second --json", overrides));
    write_again(videos, of->kind, replace_one);
    assert_contains(kino("eval first", "").out, "features have changed since the run was trained: 1, such as clip12.");

    write_again(videos, of->kind, swap_split_and_rename);
    assert_refused(kino(TRAIN_IT " train.init=first", overrides),
                   "first: was trained on clip00, which these options would score as new00 (10 such");
    assert_refused(kino("eval first", ""), "was trained on clip00");
    write_again(videos, of->kind, swap_split_and_film_anew);
    assert_contains(kino(TRAIN_IT " train.init=first", overrides).out, "such as clip00, but other features");
    assert_int_equal(rename(scratch_path("run"), scratch_path("third")), 0);
    write_again(videos, of->kind, swap_split_and_rename);
    assert_refused(kino(TRAIN_IT " train.init=third/model.safetensors", overrides), "third: was trained on clip00");

    assert_int_equal(unlink(scratch_path("first/digests.txt")), 0); /* as in a run of Kino 0.1 */
    write_again(videos, of->kind, swap_split);
    assert_refused(kino(TRAIN_IT " train.init=first", overrides), "first: was trained on clip00");
}

/* `rate` is the one that the config states, or 0 where the durations alone give it. */
static void check_task(task of, double rate)
{
    video videos[VIDEOS];
    scratch_file("small.yaml", of.config);
    spoil(videos, 0, 0);
    write_set(videos, of.kind);
    const char *sound = figures_of(&of, rate, "the sound set"), *wrong = "";
    assert_non_null(sound);
    check_later_runs(&of, overrides_for(&of, rate));
    for (size_t i = 0; rate && i < 3; i++) {
        const double wrong_rate = rate * (double[]){0.5, 1.25, 15}[i];
        write_set(videos, of.kind);
        const char *figures = figures_of(&of, wrong_rate, "a wrong rate");
        if (figures && strcmp(figures, sound) != 0)
            wrong = kino_format(arena, "%s\n  a rate of %g", wrong, wrong_rate);
    }
    for (size_t m = 0; m < KINO_COUNT(mistakes); m++)
        for (int scope = ONE; scope <= ALL; scope *= 2) {
            if (!(mistakes[m].kinds & of.kind) || !(mistakes[m].scopes & scope) || (mistakes[m].needs_rate && !rate))
                continue;
            spoil(videos, m, scope);
            write_set(videos, of.kind);
            const char *place = kino_format(arena, "%s, in %s", mistakes[m].name, scope_names[scope]);
            const char *figures = figures_of(&of, rate, place);
            if (figures && strcmp(figures, sound) != 0)
                wrong = kino_format(arena, "%s\n  %s", wrong, place);
        }
    if (*wrong)
        fail_at(__FILE__, __LINE__, "other figures, and no refusal, with seed %d for:%s", seed(), wrong);
}

#define FEW_STEPS "train: {epochs: 1, max_steps: 1, batch: 2, warmup_epochs: 0}\n"

TEST(proposals)
{
    check_task(
        (task){
            ACTIONS,
            "base: proposals/own-data\n" FEW_STEPS
            "model: {length: 32, durations: 16, bins: 2, hidden_1d: 8, hidden_3d: 8, hidden_2d: 8, shift_divisor: 4}\n",
            .rate_key = "data.fps"},
        0);
}

TEST(detection)
{
    check_task((task){ACTIONS, "base: detection/own-data\n" FEW_STEPS "model: {width: 16}\n", .rate_key = "data.fps"},
               RATE);
}

TEST(summarization)
{
    check_task((task){SUMMARIES,
                      "base: summarization/own-data\ndata: {width: 8}\nmodel: {hidden: 8}\neval: {draws: 2}\n"
                      "train: {epochs: 1, max_steps: 2}\n",
                      .rate_key = "data.rate"},
               RATE);
}

TEST(grounding)
{
    check_task((task){QUERIES,
                      "base: grounding/own-data\n" FEW_STEPS "data: {streams: \"features:8\", text_width: 8}\n"
                      "model: {width: 8, ffn: 8, heads: 2, layers: 1}\n",
                      "data.clip_seconds", .states_seconds = true},
               RATE);
}

TEST(retrieval)
{
    check_task(
        (task){COPIES, .config =
                           "base: retrieval/vrag-own-data\ntrain: {epochs: 1, max_steps: 2, batch: 2, triplets: 4}\n"
                           "model: {hidden: 8, keys: 8, layers: 2, embedding: 8}\n"},
        0);
}

RUN_TESTS(CASE(proposals), CASE(detection), CASE(summarization), CASE(grounding), CASE(retrieval))
