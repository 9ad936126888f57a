#include "models/bmn/bmn.h"

#include "kino/layers.h"
#include "layers/boundary_matching.h"

#define OPTION(field, ...) KINO_OPTION(kino_bmn_config, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_bmn_options[] = {
    SIZE(length, .preset = "100", .range = "[3, 1024]", .help = "steps in a clip, T"),
    SIZE(durations, .preset = "100", .range = "[1, 1024]", .help = "steps in the longest proposal, D"),
    SIZE(bins, .preset = "32", .range = "[1, 128]", .help = "bins that describe a segment, N"),
    SIZE(samples_per_bin, .preset = "3", .range = "[1, 8]", .help = "points averaged in a bin"),
    SIZE(hidden_1d, .preset = "256", .range = "[1, 16384]", .help = "width of the layers along time"),
    SIZE(hidden_3d, .preset = "512", .range = "[1, 16384]", .help = "width of the layer over a segment's bins"),
    SIZE(hidden_2d, .preset = "128", .range = "[1, 16384]", .help = "width of the layers on the map"),
    SIZE(groups, .preset = "4", .range = "[1, 16384]", .help = "groups of the layers along time"),
    OPTION(boundary_weight, .preset = "1", .range = "[0, inf)", .help = "weight of the start and end losses"),
    OPTION(regression_weight, .preset = "10", .range = "[0, inf)", .help = "weight of the map's regression loss"),
    OPTION(classification_weight, .preset = "1", .range = "[0, inf)",
           .help = "weight of the map's classification loss"),
    OPTION(classification_damping, .preset = "0", .range = "[0, inf)",
           .help = "added to the counts of positive and of negative cells that divide it"),
    {0},
};

static kino_tensor *base_of(const kino_backbone *net, kino_tensor *x)
{
    const kino_bmn_config *cfg = net->cfg;
    x = kino_relu(kino_conv(x, "x_1d_b.0", .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    x = kino_relu(kino_conv(x, "x_1d_b.2", .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    return kino_name(x, "base");
}

static kino_tensor *boundary(const kino_bmn_config *cfg, kino_tensor *base, const char *hidden, const char *last)
{
    kino_tensor *h = kino_relu(kino_conv(base, hidden, .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    return kino_sigmoid(kino_conv(h, last, .out = 1));
}

static kino_tensor *start_of(const kino_backbone *net, kino_tensor *base)
{
    return boundary(net->cfg, base, "x_1d_s.0", "x_1d_s.2");
}

static kino_tensor *end_of(const kino_backbone *net, kino_tensor *base)
{
    return boundary(net->cfg, base, "x_1d_e.0", "x_1d_e.2");
}

static kino_tensor *map_of(const kino_backbone *net, kino_tensor *base)
{
    const kino_bmn_config *cfg = net->cfg;
    kino_tensor *p = kino_relu(kino_conv(base, "x_1d_p.0", .out = cfg->hidden_1d, .size = 3));
    kino_tensor *y =
        kino_boundary_matching(p, "x_3d_p.0", .out = cfg->hidden_3d, .durations = cfg->durations, .bins = cfg->bins,
                               .samples_per_bin = cfg->samples_per_bin, .convolutions = 2);
    y = kino_conv(kino_relu(y), "x_2d_p.0", .out = cfg->hidden_2d);
    y = kino_conv(kino_relu(y), "x_2d_p.2", .out = cfg->hidden_2d, .size = 3);
    y = kino_conv(kino_relu(y), "x_2d_p.4", .out = cfg->hidden_2d, .size = 3);
    y = kino_conv(kino_relu(y), "x_2d_p.6", .out = 2);
    return kino_name(kino_sigmoid(kino_crop_map(y)), "map");
}

kino_backbone kino_bmn(const kino_bmn_config *cfg)
{
    return (kino_backbone){"BMN", base_of, start_of, end_of, map_of, .cfg = cfg};
}

static kino_tensor *other_base_of(const kino_backbone *net, kino_tensor *x)
{
    return kino_apply_module(net->other_base, x, net->cfg->hidden_1d);
}

kino_backbone kino_with_base(kino_backbone net, kino_module base)
{
    net.other_base = base;
    net.base = base.network ? other_base_of : net.base;
    return net;
}

kino_bmn_prediction kino_propose(const kino_backbone *net, kino_tensor *x)
{
    kino_tensor *base = net->base(net, x);
    kino_tensor *start = net->start(net, base), *end = net->end(net, base);
    return (kino_bmn_prediction){start, end, net->map(net, base)};
}

kino_bmn_labels kino_bmn_label_inputs(const kino_bmn_config *cfg, kino_graph *graph, int videos)
{
    const kino_shape steps = kino_sequences(videos, cfg->length, 1);
    const kino_shape cells = kino_with_grid(steps, kino_valid_cells(graph, cfg->durations, cfg->length), 1);
    kino_tensor *start = kino_input(graph, "start", steps), *end = kino_input(graph, "end", steps);
    kino_tensor *iou = kino_input(graph, "iou", cells);
    return (kino_bmn_labels){start, end, iou, kino_input(graph, "negative_noise", cells)};
}

/* About `wanted` random cells of those with low < IoU <= high, or all of them if they are fewer. */
static kino_tensor *draw_from_band(kino_bmn_labels labels, float low, float high, kino_tensor *wanted)
{
    kino_tensor *band = kino_subtract(kino_above(labels.iou, low), kino_above(labels.iou, high));
    kino_tensor *share = kino_divide(wanted, kino_at_least(kino_sum(band), 1));
    return kino_multiply(band, kino_greater(labels.noise, kino_one_minus(share)));
}

/* Every count and mean is over the whole batch. */
kino_tensor *kino_bmn_loss(const kino_bmn_config *cfg, kino_bmn_prediction prediction, kino_bmn_labels labels)
{
    kino_name(prediction.start, "predicted_start");
    kino_name(prediction.end, "predicted_end");
    kino_name(prediction.map, "predicted_map");
    kino_tensor *starts = kino_balanced_log_loss(prediction.start, kino_above(labels.start, 0.5F), 0);
    kino_tensor *ends = kino_balanced_log_loss(prediction.end, kino_above(labels.end, 0.5F), 0);
    kino_tensor *loss = kino_add_term(NULL, "boundary", cfg->boundary_weight, kino_add(starts, ends));

    /* The regression sees every cell of high IoU, and as many again of middle and of low IoU. */
    kino_tensor *chosen = kino_above(labels.iou, 0.7F), *high = kino_sum(chosen);
    chosen = kino_add(chosen, draw_from_band(labels, 0.3F, 0.7F, high));
    chosen = kino_add(chosen, draw_from_band(labels, 0, 0.3F, high));
    kino_tensor *error = kino_mean_where(kino_squared_error(kino_columns(prediction.map, 0, 1), labels.iou), chosen);
    loss = kino_add_term(loss, "regression", cfg->regression_weight, kino_scale(error, 0.5F));

    kino_tensor *matches = kino_above(labels.iou, 0.9F);
    return kino_add_term(
        loss, "classification", cfg->classification_weight,
        kino_balanced_log_loss(kino_columns(prediction.map, 1, 1), matches, cfg->classification_damping));
}
