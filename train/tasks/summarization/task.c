/* Video summarization: a model scores each step of a video, and a knapsack keeps the best shots. An example is a whole
 * video. docs/tasks/summarization.md has the files. */
#include "summarization.h"

#define OPTION(field, ...) KINO_OPTION(summarization_config, field, __VA_ARGS__)
static const kino_option data_options[] = {
    OPTION(dataset, .help = "The videos to test on: an HDF5 file in the eccv16 layout, or a manifest."),
    OPTION(benchmark, .preset = "summe", .choices = "summe|tvsum",
           .help = "F is taken against the best annotator (summe), or as the mean over all (tvsum)."),
    OPTION(ratings, .preset = "", .help = "TVSum's raw ratings, for tau and rho; used if the file is there."),
    OPTION(features, .preset = "", .help = "A manifest's features: HDF5 files or folders, joined side by side."),
    OPTION(width, .preset = "1024", .range = "[2, 65536]", .fixes_weights = true, .may_be_auto = true,
           .help = "The values in a step."),
    OPTION(rate, .preset = "2", .range = "[0, 1000]",
           .help = "The steps in a second, where the features have no times; 0 if that is unknown."),
    OPTION(setting, .preset = "canonical", .fixes_weights = true, .choices = "canonical|augmented|transfer",
           .help = "Train on data.dataset, on it and data.others, or on data.others alone."),
    OPTION(others, .preset = "", .help = "Further files in the eccv16 layout, which only train."),
    OPTION(splits, .preset = "drawn", .published = "released", .fixes_weights = true,
           .help = "The folds are drawn, are those of the authors' file in splits/ (released), or are those of any "
                   "split file."),
    OPTION(folds, .preset = "5", .range = "[2, 1000]", .fixes_weights = true,
           .help = "Drawn folds divide the videos into so many parts."),
    OPTION(fold_seed, .preset = "0", .range = "[0, inf)", .fixes_weights = true,
           .help = "The seed that draws the folds."),
    OPTION(fold, .preset = "-1", .range = "[-1, inf)", .fixes_weights = true,
           .help = "The fold to train, counted from 0; -1 trains each in turn."),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(summarization_config, common)},
    {"data", data_options, 0},
    {"eval", kino_summary_options, offsetof(summarization_config, scoring)},
    {0},
};

static bool list_folds(void *self, kino_arena *arena, kino_subruns *folds, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_config *config = self;
    kino_roster roster;
    kino_annotations videos;
    int count;
    if (config->fold >= 0)
        return true;
    if (!kino_roster_open(&config->common, &scratch, &roster, err) ||
        !kino_list_summary_videos(config, true, &roster, &videos, &count, err))
        return false;
    for (int fold = 0; count > 1 && fold < count; fold++) {
        kino_subrun run = {.name = kino_format(arena, "fold%d", fold)};
        KINO_PUSH(arena, &run.overrides, kino_format(arena, "data.fold=%d", fold));
        KINO_PUSH(arena, folds, run);
    }
    return true;
}

static bool open_to_predict(void *self, const kino_request *request, kino_input_format *format,
                            kino_error *err __attribute__((unused)))
{
    const summarization_config *config = self;
    format->video.width = request->model->width = config->width;
    format->rate = kino_summary_rate(config);
    format->most_steps = 200000; /* the knapsack's table grows with their square */
    return true;
}

const kino_task kino_summarization_task = {
    .name = "summarization",
    .summary = "video summaries, from a score for each step",
    .size = sizeof(summarization_config),
    .sections = sections,
    .defaults = (const char *const[]){"train.batch=1", "train.unlabelled_batch=1", "eval.criterion=F", NULL},
    .folds = list_folds,
    .open = kino_open_summaries,
    .open_to_predict = open_to_predict,
    .windows = kino_summary_windows,
    .answer = kino_answer_with_summary,
};
