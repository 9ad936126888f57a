/* The options of the grounding task, and what follows from them before any data is read. */
#include "base/files.h"
#include "train/tasks/grounding/grounding.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define OPTION(field, ...) KINO_OPTION(grounding_task, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(benchmark, .preset = "moments",
           .choices = "moments|qvhighlights|charades|tacos|nlq|tvsum-highlights|youtube-highlights|qfvs",
           .help = "How predictions are written and scored; moments is for your own data."),
    OPTION(train, .preset = "[]", .help = "The annotations to train on, a file for each corpus."),
    OPTION(validation, .preset = "", .help = "The annotations that are held out."),
    OPTION(test, .preset = "", .help = "The annotations to score."),
    OPTION(splits, .preset = "", .help = "Each domain's train and val videos, if data.train is one object of videos."),
    OPTION(
        manifest, .preset = "",
        .help =
            "Your own queries with their splits, in place of data.train, data.validation, data.test and data.splits."),
    OPTION(checkout, .preset = "",
           .help = "A checkout of showlab/UniVTG, for the splits and tags that its data lacks."),
    OPTION(folds, .preset = "[]", .help = "The domains that each get a model; for QFVS, the videos tested in turn."),
    OPTION(fold, .preset = "", .help = "Train only this one of data.folds."),
    OPTION(streams, .preset = "[slowfast:2304, clip:512]", .fixes_weights = true, .binds_init = true,
           .may_be_auto = true,
           .help = "Each kind of video features as name:width, in the order in which they are joined."),
    OPTION(video, .preset = "vid_{stream}",
           .help = "The folder or HDF5 file of a stream; for all corpora, or for each."),
    OPTION(text, .preset = "txt_clip",
           .help = "The folder or HDF5 file of the queries' tokens; for all corpora, or for each."),
    OPTION(text_width, .preset = "512", .range = "[1, 65536]", .fixes_weights = true, .may_be_auto = true,
           .help = "The values in a token."),
    OPTION(row_step, .preset = "1", .range = "[1, inf)", .may_be_auto = true,
           .help = "The rows of a video's features that are averaged into one clip."),
    OPTION(text_prefix, .preset = "", .help = "What stands before a query's id in the name of its features."),
    OPTION(max_clips, .preset = "0", .range = "[0, inf)",
           .help = "A dataset's videos are cut to so many clips; 0 for no cut."),
    OPTION(max_words, .preset = "0", .range = "[0, inf)", .help = "A query is cut to so many tokens; 0 for no cut."),
    OPTION(normalize_video, .preset = "true", .fixes_weights = true, .help = "Give each stream's clips unit length."),
    OPTION(zero_video, .preset = "false", .help = "Replace the video's features by zeros, to measure the prior alone."),
    OPTION(clip_seconds, .preset = "2", .range = "(0, inf)", .may_be_auto = true,
           .help = "The seconds in a clip, for all corpora or for each; [] is 2, if the data bear that out."),
    OPTION(min_seconds, .preset = "0", .range = "[0, inf)",
           .help = "Shorter training windows are widened to so many seconds; for all corpora, or for each."),
    OPTION(kinds, .preset = "interval",
           .help = "Each corpus's kind of labels, for train.labels=native: point, interval or curve."),
    OPTION(one_clip_length, .preset = "false", .published = "true", .reproduces_bug = true,
           .help = "The first of data.clip_seconds serves all corpora."),
    {0},
};

static const kino_option train_options[] = {
    OPTION(reshuffle_corpora, .preset = "true", .published = "false", .reproduces_bug = true,
           .help = "Several corpora get a new order in each epoch, as a single one does."),
    {0},
};

static const kino_option eval_options[] = {
    OPTION(round, .preset = "0", .range = "[0, inf)",
           .help = "Round the windows to multiples of so many seconds; 0 leaves them."),
    OPTION(nms, .preset = "0.7", .range = "[0, 1]", .help = "Drop a window whose IoU with a better one is above this."),
    OPTION(moments, .preset = "10", .range = "[1, 1000]", .help = "So many windows are kept for each query."),
    {0},
};

const kino_section kino_grounding_sections[] = {
    {"data", kino_data_options, offsetof(grounding_task, common)},      {"data", data_options, 0},
    {"data", kino_qfvs_data_options, offsetof(grounding_task, qfvs)},   {"train", train_options, 0},
    {"train", kino_qfvs_train_options, offsetof(grounding_task, qfvs)}, {"eval", eval_options, 0},
    {"eval", kino_qfvs_eval_options, offsetof(grounding_task, qfvs)},   {0},
};

enum { MOST_WIDTH = 1 << 20 };

static bool parse_stream(const char *text, kino_arena *arena, kino_named_stream *stream, kino_error *err)
{
    const char *colon = strchr(text, ':');
    char *end = NULL;
    const long width = colon ? strtol(colon + 1, &end, 10) : 0;
    if (width < 1 || width > MOST_WIDTH || *end || colon == text)
        return kino_fail(err, "data.streams: '%s' is not a name and a width, such as clip:512", text);
    *stream = (kino_named_stream){kino_copy_text(arena, text, colon - text), (int)width};
    return true;
}

/* How the videos and the queries' tokens are read, but for where they lie. */
static bool set_formats(grounding_task *task, kino_arena *arena, kino_error *err)
{
    kino_feature_config *video = &task->shared.video, *text = &task->tokens;
    *video = *text = kino_data_features(&task->common, (kino_strings){0}, 0);
    text->transposed = false;
    for (size_t i = 0; i < task->streams.count; i++) {
        kino_named_stream stream;
        if (!parse_stream(task->streams.items[i], arena, &stream, err))
            return false;
        KINO_PUSH(arena, &video->named, stream);
        video->width += stream.width;
    }
    video->unit_rows = task->normalize_video;
    video->row_step = task->row_step;
    video->average_rows = true;
    KINO_PUSH(arena, &text->named, (kino_named_stream){"text", task->text_width});
    text->width = task->text_width;
    text->key = "last_hidden_state|features";
    text->unit_rows = text->of_queries = true;
    return video->width || kino_fail(err, "data.streams names no stream");
}

static bool check_counts(const grounding_task *task, const kino_model_context *model, kino_error *err)
{
    const struct {
        const char *key;
        size_t count;
    } lists[] = {{"video", task->video.count},
                 {"text", task->text.count},
                 {"kinds", task->kinds.count},
                 {"clip_seconds", KINO_MAX(task->clip_seconds.count, 1)},
                 {"min_seconds", task->min_seconds.count}};
    for (size_t i = 0; i < KINO_COUNT(lists); i++)
        if (lists[i].count != 1 && lists[i].count != task->train.count + 1)
            return kino_fail(err,
                             "data.%s has %zu values; give one, or one for each of the %zu files of data.train "
                             "and a last for data.test",
                             lists[i].key, lists[i].count, task->train.count);
    const bool has_streams = task->streams.count > 1 && !kino_is_auto(model, "data.streams");
    for (size_t i = 0; has_streams && i < task->video.count; i++)
        if (!strstr(task->video.items[i], "{stream}"))
            return kino_fail(err, "data.video: '%s' needs a {stream} to tell the %zu streams apart",
                             task->video.items[i], task->streams.count);
    return true;
}

double kino_clip_seconds(const grounding_task *task, size_t corpus)
{
    return task->clip_seconds.count ? GROUNDING_OF_CORPUS(task->clip_seconds, corpus) : 2;
}

static bool set_corpora(grounding_task *task, kino_arena *arena, kino_error *err)
{
    static const kino_option kind = KINO_OPTION(kino_corpus, kind, .choices = "point|interval|curve");
    task->corpora = KINO_NEW(arena, kino_corpus, task->train.count + 1);
    for (size_t i = 0; i <= task->train.count; i++) {
        task->corpora[i].clip_seconds = kino_clip_seconds(task, task->one_clip_length ? 0 : i);
        task->corpora[i].min_seconds = GROUNDING_OF_CORPUS(task->min_seconds, i);
        if (!kino_option_set(&kind, GROUNDING_OF_CORPUS(task->kinds, i), &task->corpora[i], arena, err))
            return kino_fail_at(err, "data.kinds");
    }
    return true;
}

bool kino_begin_grounding(void *self, kino_model_context *model, kino_error *err)
{
    grounding_task *task = self;
    kino_grounding_data *shared = &task->shared;
    if (!check_counts(task, model, err) || !set_formats(task, model->arena, err) ||
        !set_corpora(task, model->arena, err))
        return false;
    model->width = shared->video.width;
    model->text_width = task->text_width;

    shared->benchmark = kino_option_show(&data_options[0], task, model->arena).items[0];
    task->scorer = kino_find_benchmark(shared->benchmark, err);
    task->traits = task->scorer->variant;
    if (task->row_step > 1 && !task->traits->has_windows)
        return kino_fail(err, "data.row_step: the labels of %s are of single rows, so it must be 1", shared->benchmark);
    shared->has_windows = task->traits->has_windows;
    shared->summarizes = task->traits->summarizes;
    shared->clip_seconds = task->corpora[task->train.count].clip_seconds;
    shared->folds = (int)task->folds.count;
    shared->fold = shared->folds - 1;
    while (shared->fold >= 0 && strcasecmp(task->folds.items[shared->fold], task->fold) != 0)
        shared->fold--;
    return kino_begin_qfvs(task, err);
}

const char *kino_fill_pattern(const char *pattern, const char *gap, const char *word, kino_arena *arena)
{
    const char *at = strstr(pattern, gap);
    return at ? kino_format(arena, "%.*s%s%s", (int)(at - pattern), pattern, word, at + strlen(gap)) : pattern;
}

const char *kino_checkout_file(const grounding_task *task, const char *name, kino_arena *arena)
{
    const char *path = kino_data_file(&task->common, kino_join_path(arena, task->checkout, name), arena);
    return *task->checkout && kino_exists(path) ? path : NULL;
}
