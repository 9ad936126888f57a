/* Hidden labels never reach training. Each task trains twice, and in between the labels of the videos that the first
 * run did not keep are scrambled: their times, their number and their classes. The weights must be the same. */
#include "support/backbones.h"
#include "support/report.h"

#include "data/formats/npy.h"

#include <string.h>

enum { TRAINING = 12, VIDEOS = 16, ROWS = 48, WIDTH = 8 };

/* A video's rows of the manifest; `start` is "NAME,SPLIT". */
typedef const char *row_writer(const char *start, int video, bool scrambled);

/* Two videos are alike, as retrieval needs. */
static int family_of(int video) { return video < TRAINING ? video % (TRAINING / 2) : video / 2; }

static void write_noise(const char *name, const char *family, size_t rows)
{
    const kino_array array = {2, {rows, WIDTH}, .floats = kino_alloc(arena, rows * WIDTH, sizeof(float))};
    for (size_t i = 0; i < rows * WIDTH; i++)
        array.floats[i] = (float)(synthetic_noise(family, i % WIDTH) + 0.2 * synthetic_noise(name, i));
    assert_ok(kino_npy_write(scratch_file(kino_format(arena, "data/%s.npy", name), ""), &array, &err));
}

/* `labelled` names the videos that keep their true labels; or is NULL for all. */
static void write_manifest(const char *header, row_writer *rows_of, const char *labelled)
{
    const char *text = header;
    for (int v = 0; v < VIDEOS; v++) {
        const char *name = kino_format(arena, "v%02d", v);
        const char *start = kino_format(arena, "%s,%s", name, v < TRAINING ? "train" : "test");
        text =
            kino_format(arena, "%s\n%s", text, rows_of(start, v, labelled && v < TRAINING && !strstr(labelled, name)));
    }
    scratch_file("data/manifest.csv", text);
}

static void train(const char *command, const char *folder)
{
    json_of(
        run("kino train %s data.root=%s threads=1 data.labelled_fraction=0.5 train.self_training=true train.epochs=2 "
            "-o %s --json",
            command, scratch_path("data"), scratch_path(folder)));
}

static bool is_same_in_both(const char *file)
{
    return run("cd %s && cmp true/%s scrambled/%s", scratch_path(""), file, file).status == 0;
}

static void assert_hidden_labels_stay_hidden(const char *command, const char *header, row_writer *rows_of)
{
    for (int v = 0; v < VIDEOS; v++) {
        const char *family = kino_format(arena, "family %d", family_of(v));
        write_noise(kino_format(arena, "features/v%02d", v), family, ROWS);
        write_noise(kino_format(arena, "text/q%d", v), family, 3);
    }
    write_manifest(header, rows_of, NULL);
    train(command, "true");
    write_manifest(header, rows_of, strstr(file_text(scratch_path("true/run.json")), "labelled_ids"));
    train(command, "scrambled");

    assert_true(is_same_in_both("config.yaml")); /* which has the values of the `auto` options */
    assert_true(is_same_in_both("model.safetensors"));
    /* There were pseudo-labels, and their measure alone has noticed the change. */
    assert_true(figure_at(json_of(run("grep -m1 pseudo_labels %s", scratch_path("true/metrics.jsonl"))), "count") > 0);
    assert_false(is_same_in_both("metrics.jsonl"));
}

/* The class of a video's first action stays, since that decides which videos are drawn. */
static const char *actions(const char *start, int video, bool scrambled)
{
    if (scrambled)
        return kino_format(arena, "%s,0,1,a,48\n%s,2,40,c,48\n%s,41,42,c,48\n%s,44,46,c,48", start, start, start,
                           start);
    return kino_format(arena, "%s,%d,%d,a,48\n%s,28,%d,%s,48", start, video, video + 9, start, 34 + video % 5,
                       video % 3 ? "b" : "c");
}

TEST(hidden_actions_reach_no_method_of_detection)
{
    assert_hidden_labels_stay_hidden(
        "detection/captaincook data.width=8 data.row_step=1 data.frames_per_step=1 data.frame_offset=0 "
        "data.standardize=channels "
        "model.width=8 model.first_offset=4 train.steps_per_epoch=2 eval.candidates=50 pseudo.context=2 "
        "model.mean_teacher=true pretext.order=1 pretext.reconstruction=1 pseudo.teacher_epochs=10 train.lr=0.02",
        "video,split,start,end,label,duration", actions);
}

/* With train.epoch_over=all, the number of windows that hold an action would set the length of an epoch. */
TEST(hidden_actions_settle_no_option_of_proposals)
{
    assert_hidden_labels_stay_hidden("proposals/own-data train.epoch_over=labelled pseudo.filter=share model.bins=2 "
                                     "model.hidden_1d=4 model.hidden_3d=4 model.hidden_2d=4",
                                     "video,split,start,end,label,duration", actions);
}

static const char *moments(const char *start, int video, bool scrambled)
{
    return kino_format(arena, "%s,q%d,%d,%d,48", start, video, scrambled ? 1 : video, scrambled ? 3 : video + 30);
}

TEST(hidden_moments_never_train)
{
    assert_hidden_labels_stay_hidden(
        "grounding/own-data data.manifest=manifest.csv data.streams=features:8 data.text_width=8 data.clip_seconds=1 "
        "data.standardize=global model.width=8 model.heads=2 model.ffn=8 model.layers=1 train.batch=4 "
        "model.mean_teacher=true pseudo.filter=threshold pseudo.threshold=0.1",
        "video,split,query_id,start,end,duration", moments);
}

static const char *summary(const char *start, int video, bool scrambled)
{
    return kino_format(arena, "%s,%d,%d", start, scrambled ? 20 : video, scrambled ? 46 : video + 7);
}

TEST(hidden_summaries_never_train)
{
    assert_hidden_labels_stay_hidden(
        "summarization/own-data data.width=8 data.rate=1 model.hidden=8 model.mean_teacher=true eval.draws=1",
        "video,split,start,end", summary);
}

/* The hidden families exchange their second videos, which leaves the draw as it is. */
static const char *copies(const char *start, int video, bool scrambled)
{
    static int first_hidden, second_hidden;
    int group = family_of(video);
    if (scrambled)
        group = 100 + (video < TRAINING / 2 ? first_hidden++ : ++second_hidden) % (TRAINING / 4);
    return kino_format(arena, "%s,g%d", start, group);
}

TEST(hidden_copies_never_train)
{
    assert_hidden_labels_stay_hidden("retrieval/vrag-own-data model.hidden=8 model.keys=8 model.layers=1 "
                                     "model.embedding=8 train.batch=2 train.triplets=4 train.lr=0.001 pseudo.share=1",
                                     "video,split,group", copies);
}

RUN_TESTS(CASE(hidden_actions_reach_no_method_of_detection), CASE(hidden_actions_settle_no_option_of_proposals),
          CASE(hidden_moments_never_train), CASE(hidden_summaries_never_train), CASE(hidden_copies_never_train))
