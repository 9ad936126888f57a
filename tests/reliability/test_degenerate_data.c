/* Data at the edge of what is valid, through `kino train` for every model and `kino score` for every benchmark: each
 * loss is finite and each figure defined. */
#include "base/text.h"
#include "data/formats/h5.h"
#include "data/formats/npy.h"
#include "support/graphs.h"
#include "support/report.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum { VIDEOS = 12, TRAINING = 8, WIDTH = 8, USUAL_ROWS = 24 };

/* These are null where they do not exist: a correlation with a constant, and a range of lengths without windows. */
#define CORRELATIONS "*@(tau|rho)"
#define RANGES "*-@(short|middle|long)"

typedef struct {
    const char *name;
    int one_frame_every; /* video */
    float scale, offset; /* of the features */
    bool sparse_labels;  /* some videos have none, and the others a moment in ten times the rows */
    const char *overrides;
} edge;

static const edge edges[] = {
    {"some videos of one frame", 2, 1, 0, false, ""},
    {"all videos of one frame", 1, 1, 0, false, ""},
    {"features of zeros", 0, 0, 0, false, ""},
    {"constant features", 0, 0, 1, false, ""},
    {"huge features", 0, 1e6F, 0, false, "train.divergence=0"},
    {"huge weights", 0, 1, 0, false, "train.lr=3 train.divergence=0"},
    {"mostly background", 0, 1, 0, true, ""},
};

typedef struct {
    const char *config, *overrides, *header;
    kino_array frame; /* the shape of a video of one row */
    const char *(*labels)(int video, double seconds, bool sparse);
    const char *may_lack; /* a pattern of figures, or NULL */
} model;

static void write_array(const char *path, kino_array array, const edge *data)
{
    const size_t count = array.shape[0] * kino_array_width(&array);
    array.floats = random_floats(path, count); /* pixels have four axes, and stay below 1 */
    for (size_t i = 0; i < count; i++)
        array.floats[i] =
            data->offset + (array.rank == 4 ? fminf(data->scale, 1) : data->scale) * fabsf(array.floats[i]);
    assert_ok(kino_make_folder(kino_folder_of(arena, scratch_path(path)), &err) &&
              kino_npy_write(scratch_path(path), &array, &err));
}

/* A row of features is one second. */
static void write_data(const model *of, const edge *data)
{
    const char *manifest = kino_format(arena, "video,split,%s\n", of->header);
    for (int video = 0; video < VIDEOS; video++) {
        kino_array features = of->frame;
        const bool one_frame = data->one_frame_every && video % data->one_frame_every == 0;
        features.shape[0] = one_frame ? 1 : USUAL_ROWS * (data->sparse_labels ? 10 : 1);
        write_array(kino_format(arena, "data/clip/v%d.npy", video), features, data);
        write_array(kino_format(arena, "data/text/q%d.npy", video),
                    (kino_array){2, {one_frame ? 1 : 3, WIDTH}, NULL, NULL}, data);
        manifest = kino_format(arena, "%sv%d,%s,%s\n", manifest, video, video < TRAINING ? "train" : "test",
                               of->labels(video, (double)features.shape[0], data->sparse_labels));
    }
    scratch_file("data/manifest.csv", manifest);
}

static void assert_defined(const cJSON *figures, const char *may_lack, const char *place)
{
    assert_non_null(figures->child);
    for (const cJSON *figure = figures->child; figure; figure = figure->next)
        if (!cJSON_IsNumber(figure) && (!may_lack || fnmatch(may_lack, figure->string, FNM_EXTMATCH) != 0))
            fail_at(__FILE__, __LINE__, "%s: %s is undefined", place, figure->string);
}

static void check_model(model of)
{
    for (const edge *data = edges; data < edges + KINO_COUNT(edges); data++) {
        run("rm -rf %s %s", scratch_path("data"), scratch_path("run"));
        write_data(&of, data);
        const outcome ran = run("kino train configs/%s data.root=%s threads=1 train.epochs=2 train.steps_per_epoch=2 "
                                "train.log_every=1 %s %s -o %s --json",
                                of.config, scratch_path("data"), of.overrides, data->overrides, scratch_path("run"));
        if (data->scale == 0 && of.frame.rank < 4) { /* pixels may well be constant */
            assert_contains(ran.err, "the features are the same at every step");
            continue;
        }
        if (ran.status != 0)
            fail_at(__FILE__, __LINE__, "%s: %s", data->name, ran.err);
        assert_null(strstr(file_text(scratch_path("run/metrics.jsonl")), "null"));
        assert_defined(item_at(json_of(ran), "metrics"), of.may_lack, data->name);
        assert_string_equal(
            run("grep -rliwE 'nan|inf|infinity' %s --exclude=*.h5 --exclude=*.safetensors --exclude=events.*",
                scratch_path("run"))
                .out,
            "");
    }
}

static const char *action(int video, double seconds, bool sparse)
{
    if (sparse && video % 2)
        return kino_format(arena, ",,%g", seconds);
    return sparse ? "100,108,240" : kino_format(arena, "0,%g,%g", seconds / 2, seconds);
}

static const char *kept_part(int video, double seconds, bool sparse)
{
    if (sparse)
        return video % 2 ? "100 100.1" : "100 101";
    return kino_format(arena, "0 %g", ceil(seconds / 8));
}

static const char *window(int video, double seconds, bool sparse)
{
    return kino_format(arena, "q%d,%d,%g,%g", video, sparse ? 100 : 0, sparse ? 100.6 : seconds / 2, seconds);
}

static const char *group(int video, double seconds __attribute__((unused)), bool sparse)
{
    return video % 4 == 3 || (sparse && video % TRAINING > 1) ? "" : kino_format(arena, "g%d", video / 4);
}

#define ROWS                      \
    {                             \
        2, {1, WIDTH}, NULL, NULL \
    }

static void check_proposals(const char *overrides)
{
    check_model((model){
        "proposals/own-data.yaml",
        kino_format(
            arena,
            "data.features=clip data.width=8 model.length=16 model.durations=8 model.bins=2 model.hidden_1d=8 "
            "model.hidden_3d=8 model.hidden_2d=8 model.shift_divisor=4 train.batch=2 train.unlabelled_batch=2 %s",
            overrides),
        "start,end,duration", ROWS, action, NULL});
}

TEST(sstap) { check_proposals("data.labelled_fraction=0.5"); }
TEST(gtad)
{
    check_proposals("data.layout=activitynet model.network=gtad model.paths=2 model.path_width=2 model.context_bins=2");
}

TEST(actionformer)
{
    check_model((model){"detection/own-data.yaml", "data.features=clip model.width=8 train.warmup_epochs=0",
                        "start,end,duration", ROWS, action, NULL});
}

TEST(vasnet)
{
    check_model((model){"summarization/own-data.yaml",
                        "data.features=clip data.width=8 data.rate=1 model.hidden=8 eval.draws=2 "
                        "data.labelled_fraction=0.5 model.mean_teacher=true",
                        "keep", ROWS, kept_part, CORRELATIONS});
}

static void check_grounding(const char *config)
{
    check_model((model){config,
                        "data.manifest=manifest.csv data.benchmark=charades data.train= data.test= data.video={stream} "
                        "data.text=text data.streams=clip:8 data.text_width=8 data.clip_seconds=1 model.width=8 "
                        "model.heads=2 model.ffn=8 model.layers=1 train.batch=4 train.warmup_epochs=0",
                        "query_id,start,end,duration", ROWS, window, RANGES});
}

TEST(univtg) { check_grounding("grounding/own-data.yaml"); }
TEST(moment_detr) { check_grounding("grounding/moment-detr.yaml"); }

TEST(vrag)
{
    check_model((model){"retrieval/vrag-own-data.yaml",
                        "data.features=clip model.hidden=8 model.keys=8 model.layers=2 model.embedding=8 train.batch=2 "
                        "train.triplets=4 eval.level=shot",
                        "group",
                        {3, {1, 2, WIDTH}, NULL, NULL},
                        group,
                        NULL});
}

TEST(multi_embedding)
{
    check_model((model){"retrieval/multi-embed-own-data.yaml",
                        "data.features=clip data.white=1 model.high=8 model.low=4 model.stem_1=4 model.stem_2=4 "
                        "model.hidden=4 model.scorer_width=8 train.batch=4 "
                        "autoencoder.epochs=1 autoencoder.steps_per_epoch=2",
                        "group",
                        {4, {1, 8, 8, 3}, NULL, NULL},
                        group,
                        NULL});
}

#define SEGMENTS                                                                                               \
    "{'database': {'a': {'subset': 'test', 'annotations': [{'segment': [0, 1], 'label': 'x'}]}, "              \
    "'b': {'subset': 'test', 'annotations': []}, 'c': {'subset': 'test', 'annotations': [{'segment': [2, 2], " \
    "'label': 'y'}]}}}"
#define DETECTIONS                                                                                                \
    "{'results': {'a': [{'segment': [0, 1], 'score': @, 'label': 'x'}, {'segment': [1, 1], 'score': @, 'label': " \
    "'y'}], 'c': []}}"
#define MOMENTS                                                                                                        \
    "{'qid': 1, 'vid': 'a', 'duration': 2, 'relevant_windows': [[0, 2]], 'relevant_clip_ids': [0], "                   \
    "'saliency_scores': [[4, 4, 4]]}\n"                                                                                \
    "{'qid': 2, 'vid': 'b', 'duration': 4, 'relevant_windows': [[1, 1]], 'relevant_clip_ids': [], 'saliency_scores': " \
    "[]}\n"
#define WINDOWS                                                                                  \
    "{'qid': 1, 'pred_relevant_windows': [[0, 2, @], [1, 1, @]], 'pred_saliency_scores': [@]}\n" \
    "{'qid': 2, 'pred_relevant_windows': [], 'pred_saliency_scores': [@, @]}\n"
#define MARKS "[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]"
#define CLIPS "{'vid': 'a', 'pred': [@]}\n{'vid': 'b', 'pred': [@, @]}\n"
#define EIGHT(rows) rows rows rows rows rows rows rows rows
#define MATCHES "{'q': {'a': @, 'b': @}, 'r': {}}"

/* Each has items of one step or of no length, and one with no label. `@` stands for every score. */
static const struct {
    const char *benchmarks, *truth_file, *truth, *pred_file, *pred, *may_lack;
} scorings[] = {
    {"activitynet-proposals activitynet-detection thumos-detection", "t.json", SEGMENTS, "p.json", DETECTIONS, NULL},
    {"thumos-proposals", "t.csv", "video-name,t-init,t-end,f-init,f-end,label-idx\na,0,0,0,0,1\n", "p.csv",
     "video-name,f-init,f-end,score\n" EIGHT(EIGHT("a,0,0,@\n")), NULL},
    {"qvhighlights charades tacos nlq", "t.jsonl", MOMENTS, "p.jsonl", WINDOWS, RANGES},
    {"tvsum-highlights", "t.json",
     "{'a': {'domain': 'BK', 'anno': [" MARKS "]}, 'b': {'domain': 'BK', 'anno': [" MARKS ", " MARKS "]}}", "p.jsonl",
     CLIPS, NULL},
    {"youtube-highlights", "t.json",
     "{'a': {'domain': 'dog', 'match': [1]}, 'b': {'domain': 'dog', 'match': [-1, -1]}}", "p.jsonl", CLIPS, NULL},
    {"fivr", "annotation.json", "{'q': {'ND': ['a'], 'DA': ['b']}, 'r': {}}", "p.json", MATCHES, NULL},
    {"evve", "event.dat", "q 1 query\nr 1 query\na 1 database\nb 0 database\n", "p.json", MATCHES, NULL},
    {"cc-web-video", "GT_1.rst", "1\tE\n2\tS\n3\tX\n", "p.json", "{'1': {'2': @, '3': @}}", "*_c*"},
    {"retrieval", "t.csv", "video,split,group\nq,test,g\na,test,g\nb,test,\n", "p.json",
     "{'q': {'a': @, 'b': @}, 'a': {}}", NULL},
};
static const char *const constant_scores[] = {"0", "1", "-1e30", "1e30"};

static const char *filled_in(const char *name, const char *text, const char *score)
{
    const char *path = scratch_file(name, text);
    assert_int_equal(run("sed -i \"s/'/\\\"/g; s/@/%s/g\" %s", score, path).status, 0);
    return path;
}

TEST(constant_and_saturated_scores_give_defined_figures)
{
    for (size_t i = 0; i < KINO_COUNT(scorings); i++) {
        const kino_strings benchmarks = kino_split_words(scorings[i].benchmarks, " ", arena);
        for (size_t b = 0; b < benchmarks.count; b++)
            for (size_t s = 0; s < KINO_COUNT(constant_scores); s++) {
                const char *benchmark = benchmarks.items[b];
                const outcome ran = run("kino score %s --truth %s --pred %s --interval --json", benchmark,
                                        filled_in(scorings[i].truth_file, scorings[i].truth, ""),
                                        filled_in(scorings[i].pred_file, scorings[i].pred, constant_scores[s]));
                assert_defined(item_at(json_of(ran), "metrics"), scorings[i].may_lack, benchmark);
            }
    }
}

TEST(constant_and_saturated_scores_give_a_defined_summary)
{
    float one[] = {1}, zeros[] = {0, 0}, half[] = {1, 0, 0, 0, 0, 0, 0, 0}, shots[] = {0, 0, 1, 7};
    const kino_named_array truth[] = {
        {"video_1/user_summary", {2, {1, 1}, one, NULL}},   {"video_1/change_points", {2, {1, 2}, zeros, NULL}},
        {"video_2/user_summary", {2, {1, 8}, half, NULL}},  {"video_2/change_points", {2, {2, 2}, shots, NULL}},
        {"video_3/user_summary", {2, {1, 1}, zeros, NULL}}, {"video_3/change_points", {2, {1, 2}, zeros, NULL}},
    };
    assert_ok(kino_h5_write(scratch_path("t.h5"), truth, KINO_COUNT(truth), &err));
    for (size_t s = 0; s < 2 * KINO_COUNT(constant_scores); s++) {
        filled_in("p.json", "{'video_1': [@], 'video_2': [@], 'video_3': [@]}", constant_scores[s / 2]);
        const cJSON *scored =
            score_report(scratch_path("."), "%s --truth t.h5 --pred p.json", s % 2 ? "summe" : "tvsum");
        assert_defined(item_at(scored, "metrics"), CORRELATIONS, constant_scores[s / 2]);
    }
}

RUN_TESTS(CASE(sstap), CASE(gtad), CASE(actionformer), CASE(vasnet), CASE(univtg), CASE(moment_detr), CASE(vrag),
          CASE(multi_embedding), CASE(constant_and_saturated_scores_give_defined_figures),
          CASE(constant_and_saturated_scores_give_a_defined_summary))
