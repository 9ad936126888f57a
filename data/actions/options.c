#include "data/actions.h"

#define OPTION(field, ...) KINO_OPTION(kino_action_config, field, __VA_ARGS__)
const kino_option kino_action_options[] = {
    OPTION(layout, .choices = "activitynet|thumos", .help = "rescale each video to one clip, or cut it into windows"),
    OPTION(features, .help = "streams to join, each an HDF5 file, a folder of a file per video, or a glob of them"),
    OPTION(width, .range = "[1, 1048576]", .fixes_weights = true, .help = "values in a step, over all streams"),
    OPTION(row_step, .preset = "1", .range = "[1, inf)", .help = "take every n-th row of the features as a step"),
    OPTION(frames_per_step, .preset = "5", .range = "(0, inf)", .help = "thumos: frames from one step to the next"),
    OPTION(frame_offset, .preset = "0", .help = "thumos: the frame of the first step"),
    OPTION(fps, .preset = "0", .range = "[0, inf)", .help = "thumos: the frame rate where no file gives a video's own"),
    OPTION(manifest, .preset = "", .help = "your own videos and actions, CSV or JSON lines, in place of the next two"),
    OPTION(train, .preset = "", .help = "annotations of the training videos, JSON or CSV"),
    OPTION(test, .preset = "", .help = "annotations of the test videos, JSON or CSV"),
    OPTION(train_subset, .preset = "", .help = "the subset of `train` to take; empty for the layout's usual one"),
    OPTION(test_subset, .preset = "", .help = "the subset of `test` to take; empty for the layout's usual one"),
    OPTION(video_info, .preset = "", .help = "files that add each video's subset, duration and frame rate"),
    OPTION(labelled_list, .preset = "",
           .help = "a table whose column labelled_<percent> decides the labelled videos, in place of the draw"),
    OPTION(unlabelled_list, .preset = "", .help = "a list of further videos, which have no labels"),
    OPTION(unlabelled_subset, .preset = "", .help = "a subset of `train` whose videos are added without labels"),
    OPTION(clamp_segments, .preset = "true", .help = "thumos: cut an action off at the ends of its window"),
    OPTION(output_span, .preset = "features", .published = "snippets", .choices = "features|snippets",
           .help = "activitynet: outputs span the frames that have features, as labels do, or the whole 16-frame "
                   "snippets"),
    OPTION(class_scores, .preset = "", .help = "an outside classifier's scores of the test videos, for detection"),
    OPTION(top_classes, .preset = "2", .range = "[1, inf)", .help = "classes that each proposal is given"),
    {0},
};
