/* The options that every dataset has, and the files that they lead to. */
#include "train/roster.h"

#include "base/files.h"
#include "base/limits.h"
#include "data/manifest_files.h"
#include "data/video_names.h"

#define OPTION(field, ...) KINO_OPTION(kino_data_config, field, __VA_ARGS__)
const kino_option kino_data_options[] = {
    OPTION(root, .is_path = true, .may_change = true, .help = "The folder that the other file names start from."),
    OPTION(skip, .preset = "", .help = "Leave out these videos, or those that these .txt and .csv files list."),
    OPTION(labelled_fraction, .preset = "1", .range = "(0, 1]",
           .help = "The share of the training videos that keep their labels."),
    OPTION(held_out, .preset = "0", .range = "[0, 1)",
           .help = "The share of the training videos kept aside for tuning."),
    OPTION(split_seed, .preset = "0", .range = "[0, inf)",
           .help =
               "The seed that draws the held-out and the labelled videos, and the test ones if a manifest names none."),
    OPTION(draw, .preset = "exact", .choices = "exact|per_class",
           .help = "With per_class, videos are drawn as in Kino 0.1, which gave every class a labelled video whatever "
                   "the fraction."),
    KINO_LAYOUT_OPTIONS("", offsetof(kino_data_config, manifest)),
    OPTION(transposed, .preset = "false", .help = "The videos' features are stored as [width, time]."),
    OPTION(cache, .preset = "0.4", .range = "[0, 1)", .may_change = true,
           .help = "The share of memory for features; the rest are read from disk each time."),
    {0},
};

/* Enough for all of ActivityNet's public features. It is part of the fingerprint's definition. */
static const size_t scan_bytes = (size_t)4 << 30;

const char *kino_data_file(const kino_data_config *config, const char *name, kino_arena *arena)
{
    return kino_plain_or_gzipped(arena, kino_join_path(arena, config->root, name));
}

bool kino_data_is_generated(const kino_data_config *config)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_exists(kino_join_path(&scratch, config->root, "GENERATED"));
}

kino_feature_config kino_data_features(const kino_data_config *config, kino_strings streams, int width)
{
    return (kino_feature_config){.root = config->root,
                                 .streams = streams,
                                 .width = width,
                                 .transposed = config->transposed,
                                 .cache_bytes = (size_t)(config->cache * kino_memory_limit()),
                                 .scan_bytes = scan_bytes,
                                 .recipes = config->recipes};
}

bool kino_data_read_list(const kino_data_config *config, const char *name, kino_arena *arena, kino_names *videos,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_read_id_table(kino_data_file(config, name, &scratch), arena, videos, err);
}
