#include "data/summaries.h"

#define OPTION(field, ...) KINO_OPTION(kino_summaries_config, field, __VA_ARGS__)
const kino_option kino_summaries_options[] = {
    OPTION(dataset, .help = "the videos to test on: an HDF5 file in the eccv16 layout, or a manifest"),
    OPTION(benchmark, .preset = "summe", .choices = "summe|tvsum",
           .help = "whose rules score them: F against the best annotator, or the mean over all"),
    OPTION(ratings, .preset = "", .help = "TVSum's raw ratings, for tau and rho; used if the file is there"),
    OPTION(features, .preset = "", .help = "a manifest's features: HDF5 files or folders, joined side by side"),
    OPTION(width, .preset = "1024", .range = "[2, 65536]", .fixes_weights = true, .help = "values in a step"),
    OPTION(rate, .preset = "2", .range = "[0, 1000]",
           .help = "steps a second, where the features have no times; 0 if unknown"),
    OPTION(setting, .preset = "canonical", .fixes_weights = true, .choices = "canonical|augmented|transfer",
           .help = "train on data.dataset, on it and data.others, or on data.others alone"),
    OPTION(others, .preset = "", .help = "further files in the eccv16 layout, which only train"),
    OPTION(splits, .preset = "drawn", .published = "released", .fixes_weights = true,
           .help = "drawn: a partition; released: VASNet's file in splits/; or any split file"),
    OPTION(folds, .preset = "5", .range = "[2, 1000]", .fixes_weights = true, .help = "parts of a drawn partition"),
    OPTION(fold_seed, .preset = "0", .range = "[0, inf)", .fixes_weights = true, .help = "decides that partition"),
    OPTION(fold, .preset = "-1", .range = "[-1, inf)", .fixes_weights = true,
           .help = "the one to train, from 0; -1 for each in turn"),
    {0},
};
