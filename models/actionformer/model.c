/* ActionFormer's options, whose defaults are the authors' for THUMOS'14, and the sizes that follow from them. */
#include "models/actionformer/actionformer.h"

#include <math.h>

enum { MOST_LEVELS = 16 };
enum { FEWEST_LEVELS = 3 }; /* that `auto` gives */

#define OPTION(field, ...) KINO_OPTION(kino_actionformer, field, __VA_ARGS__)
#define FIXED(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
static const kino_option network_options[] = {
    FIXED(blocks, .preset = "transformer", .choices = "transformer|conv", .help = "The kind of the pyramid's blocks."),
    FIXED(width, .preset = "512", .range = "[2, 16384]", .help = "The channels of every layer."),
    FIXED(heads, .preset = "4", .range = "[1, 256]", .help = "The number of attention heads."),
    FIXED(stem, .preset = "2", .range = "[0, 64]", .of_trunk = true,
          .help = "The number of blocks before the pyramid's first level."),
    FIXED(ranges, .preset = "[0, 4, 4, 8, 8, 16, 16, 32, 32, 64, 64, 10000]", .range = "[0, inf)", .may_be_auto = true,
          .help =
              "Two numbers for each level: the least and the most steps from its points to an action's farther end."),
    OPTION(
        windows, .preset = "[19]", .range = "[0, 4095]",
        .help =
            "The steps that attention sees at each level, or 0 for all; the last number serves the remaining levels."),
    FIXED(norms, .preset = "true", .help = "A layer norm follows each convolution of the embedding and the heads."),
    FIXED(positions, .preset = "false", .of_trunk = true,
          .help = "Sinusoids of the steps' positions are added to the embedding."),
    OPTION(length, .preset = "2304", .range = "[1, 1048576]", .learned = true,
           .help = "The steps in the table of positions, and to which model.mask_padding=false pads a video."),
    OPTION(mask_padding, .preset = "true", .published = "false", .learned = true, .reproduces_bug = true,
           .help = "With false, convolutions read the padding after a video, which the norms have filled."),
    OPTION(input_dropout, .preset = "0", .range = "[0, 1)", .of_trunk = true,
           .help = "The share of the features' channels dropped in training."),
    OPTION(drop_path, .preset = "0.1", .range = "[0, 1)",
           .help = "The share of the videos that skip a branch in training."),
    OPTION(first_gain, .preset = "0.0001", .help = "The first value of the learned factor on each branch."),
    OPTION(prior, .preset = "0.01", .range = "(0, 1)", .may_be_auto = true,
           .help = "The first probability of each class at each point."),
    OPTION(first_offset, .preset = "0", .range = "[0, inf)",
           .help = "The first distance to an action's ends, in strides."),
    OPTION(radius, .preset = "1.5", .range = "[0, inf)",
           .help = "A positive point lies within so many strides of its action's centre; 0 for anywhere inside."),
    OPTION(smoothing, .preset = "0", .range = "[0, 1)",
           .help = "The share of a target that is spread over all classes."),
    OPTION(regression_weight, .preset = "1", .range = "[0, inf)", .help = "The weight of the distance-IoU loss."),
    OPTION(first_normalizer, .preset = "100", .range = "[1, inf)",
           .help = "The first value of the average count of positive points, which divides the loss."),
    {0},
};

static const kino_option decoding_options[] = {
    OPTION(candidates, .preset = "2000", .range = "[1, 1000000]",
           .help = "Each level of the pyramid keeps so many pairs of a point and a class as candidates."),
    OPTION(min_score, .preset = "0.001", .range = "[0, 1)",
           .help = "The least score of a candidate and of a detection."),
    OPTION(shortest, .preset = "0.05", .range = "[0, inf)", .help = "A candidate must be longer than so many steps."),
    OPTION(nms_sigma, .preset = "0.5", .range = "(0, inf)",
           .help = "Soft-NMS decays a score by exp(-IoU^2 / sigma) for each better detection of its class."),
    OPTION(voting, .preset = "0", .range = "[0, 1]",
           .help =
               "A detection moves to the mean of its class's candidates that have this IoU with it; 0 for no voting."),
    {0},
};

int kino_level_window(const kino_actionformer *cfg, int level)
{
    return (int)cfg->windows.items[KINO_MIN((size_t)level, cfg->windows.count - 1)];
}

/* A longer video is padded until the authors' attention can cut each level into blocks of a window less one step. */
int kino_padded_steps(const kino_actionformer *cfg, int steps)
{
    if (steps <= cfg->length || cfg->mask_padding)
        return KINO_MAX(steps, cfg->length);
    int unit = 1;
    for (int level = 0; level < kino_pyramid_levels(cfg); level++)
        unit = KINO_MAX(unit, KINO_MAX(kino_level_window(cfg, level) - 1, 1) << level);
    return ((steps - 1) / unit + 1) * unit;
}

bool kino_is_padded(const kino_actionformer *cfg, int steps, int level)
{
    return !cfg->mask_padding && kino_level_points(steps, level) < ldexp(kino_padded_steps(cfg, steps), -level);
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    const kino_actionformer *cfg = model->self;
    const size_t levels = cfg->ranges.count / 2;
    model->title = "ActionFormer";
    if (cfg->width % cfg->heads)
        return kino_fail(err, "model.heads: %d does not divide model.width, which is %d", cfg->heads, cfg->width);
    if (levels < 1 || levels > MOST_LEVELS || cfg->ranges.count % 2)
        return kino_fail(err, "model.ranges: needs two numbers for each of 1 to %d levels, but has %zu", MOST_LEVELS,
                         cfg->ranges.count);
    for (const double *range = cfg->ranges.items; range < cfg->ranges.items + cfg->ranges.count; range += 2)
        if (range[0] >= range[1])
            return kino_fail(err, "model.ranges: a level's range from %g to %g is empty", range[0], range[1]);
    if (cfg->windows.count < 1 || cfg->windows.count > levels)
        return kino_fail(err, "model.windows: has %zu numbers, but model.ranges has %zu levels", cfg->windows.count,
                         levels);
    for (const double *window = cfg->windows.items; window < cfg->windows.items + cfg->windows.count; window++)
        if (*window != 0 && (*window < 3 || fmod(*window, 2) != 1))
            return kino_fail(err, "model.windows: %g is neither 0 nor an odd number from 3 on", *window);
    return true;
}

/* The ranges overlap, as the authors' do for EPIC-Kitchens: a level finds the actions whose farther end is one to four
 * strides away. So an action of eight strides still fits, and the last level takes all longer ones too. */
static void settle_options(const kino_model_context *model, const kino_data_sizes *sizes)
{
    const char *ranges = "0";
    int stride = 1;
    for (int levels = 1; levels < FEWEST_LEVELS || (8 * stride < sizes->long_segment && levels < MOST_LEVELS);
         levels++, stride *= 2)
        ranges = kino_format(model->arena, "%s,%d,%d", ranges, 4 * stride, 2 * stride);
    kino_settle_text(model, "model.ranges", kino_format(model->arena, "%s,1e6", ranges),
                     "95%% of the actions last at most %.3g steps", sizes->long_segment);
    const int classes = model->classifies ? KINO_MAX(model->classes, 1) : 1;
    kino_settle(model, "model.prior", fmin(ceil(2000.0 / classes) / 10000, 0.01), "the model has %d class%s", classes,
                classes == 1 ? "" : "es");
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    return kino_actionformer_loss(model, kino_actionformer_near_positives(model, graph));
}

const kino_model kino_actionformer_model = {
    .name = "actionformer",
    .summary = "a pyramid of local attention whose points name and bound actions (Zhang et al., 2022)",
    .task = "detection",
    .size = sizeof(kino_actionformer),
    .sections = (const kino_section[]){{"model", network_options, 0}, {"eval", decoding_options, 0}, {0}},
    .has_trunk = true,
    .open = open_model,
    .settle = settle_options,
    .forward = kino_actionformer_forward,
    .inputs = kino_actionformer_inputs,
    .loss = kino_actionformer_loss,
    .targets = kino_actionformer_targets,
    .objective = objective,
    .consistency = kino_actionformer_consistency,
    .encode = kino_actionformer_encode,
    .decode_windows = kino_actionformer_decode,
    .checkpoints = &kino_actionformer_checkpoints,
};
