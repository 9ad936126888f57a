/* The sizes, the forward pass and the loss of a network with a boundary map (Lin et al., ICCV 2019). */
#include "models/boundary_map/boundary_map.h"

#include "autograd/watch.h"
#include "layers/boundary_matching.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_map_model, field, __VA_ARGS__)
#define SIZE(field, ...) OPTION(field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_map_options[] = {
    SIZE(length, .preset = "100", .range = "[3, 1024]", .may_be_auto = true, .help = "The steps in a window, T."),
    SIZE(durations, .preset = "100", .range = "[1, 1024]", .may_be_auto = true,
         .help = "The steps in the longest proposal, D."),
    SIZE(bins, .preset = "32", .range = "[1, 128]", .help = "A segment is described by so many bins, N."),
    SIZE(hidden_1d, .preset = "256", .range = "[1, 16384]", .help = "The width of the layers along time."),
    SIZE(hidden_3d, .preset = "512", .range = "[1, 16384]", .help = "The width of the layer over a segment's bins."),
    SIZE(hidden_2d, .preset = "128", .range = "[1, 16384]", .help = "The width of the layers on the map."),
    SIZE(groups, .preset = "4", .range = "[1, 16384]", .help = "The convolutions along time have so many groups."),
    OPTION(boundary_weight, .preset = "1", .range = "[0, inf)", .help = "The weight of the start and end losses."),
    OPTION(regression_weight, .preset = "10", .range = "[0, inf)", .help = "The weight of the map's regression loss."),
    OPTION(classification_weight, .preset = "1", .range = "[0, inf)",
           .help = "The weight of the map's classification loss."),
    OPTION(classification_damping, .preset = "0", .range = "[0, inf)",
           .help =
               "This is added to the counts of positive and of negative cells that divide the classification loss."),
    {0},
};

/* A map's cost grows with its durations, so the task is asked for steps at which about so many hold the actions. */
enum { USUAL_DURATIONS = 64, LEAST_DURATIONS = 16, MOST_DURATIONS = 256 };

static double next_eight(double steps) { return 8 * ceil(steps / 8); }

/* Windows overlap by half, so one that is twice as long as an action holds it whole. */
void kino_settle_map(const kino_model_context *model, const kino_data_sizes *sizes)
{
    const kino_map_model *cfg = model->self;
    const kino_window_rules *rules = model->task;
    if (rules->rescales) {
        kino_settle(model, "model.length", cfg->length, "whole videos are rescaled to it");
        kino_settle(model, "model.durations", cfg->length, "an action may last a whole video");
    }
    const double longest = next_eight(fmin(1.15 * sizes->long_segment, sizes->longest_segment));
    const double most = kino_is_auto(model, "model.length") ? MOST_DURATIONS : cfg->length;
    kino_settle(model, "model.durations", fmin(fmax(longest, LEAST_DURATIONS), most),
                "95%% of the actions last at most %.3g steps", sizes->long_segment);
    const double length = fmin(2 * cfg->durations, next_eight(sizes->longest_video));
    kino_settle(model, "model.length", fmax(length, cfg->durations), "twice model.durations, or the longest video");
}

static int longest_proposal(const kino_model_context *model)
{
    const kino_map_model *cfg = model->self;
    if (!kino_is_auto(model, "model.durations"))
        return cfg->longest ? KINO_MIN(cfg->longest, cfg->durations) : cfg->durations;
    return kino_is_auto(model, "model.length") ? USUAL_DURATIONS : KINO_MAX(cfg->length / 2, 1);
}

bool kino_open_map_model(kino_model_context *model, const kino_map_network *network, kino_error *err)
{
    kino_map_model *cfg = model->self;
    cfg->network = network;
    model->window = cfg->length;
    model->longest_segment = longest_proposal(model);
    const bool is_settled = !kino_is_auto(model, "model.length") && !kino_is_auto(model, "model.durations");
    if (is_settled && cfg->durations > cfg->length)
        return kino_fail(err, "model.durations: %d is more than a window's model.length of %d", cfg->durations,
                         cfg->length);
    if (model->width % cfg->groups || cfg->hidden_1d % cfg->groups)
        return kino_fail(err, "model.groups: %d must divide both data.width (%d) and model.hidden_1d (%d)", cfg->groups,
                         model->width, cfg->hidden_1d);
    return true;
}

kino_tensor *kino_map_base(const kino_model_context *model, kino_tensor *x)
{
    const kino_map_model *cfg = model->self;
    return model->trunk.network ? kino_apply_module(model->trunk, x, cfg->hidden_1d) : cfg->network->base(cfg, x);
}

kino_model_outputs kino_propose(const kino_model_context *model, kino_tensor *x)
{
    const kino_map_model *cfg = model->self;
    kino_tensor *base = kino_map_base(model, x);
    kino_model_outputs outputs = {0};
    for (int i = 0; i < KINO_MAP_OUTPUTS; i++)
        outputs.at[i] = cfg->network->heads[i](cfg, base);
    kino_label(outputs.at[KINO_START], "start");
    kino_label(outputs.at[KINO_END], "end");
    return outputs;
}

kino_model_outputs kino_map_forward(const kino_model_context *model, kino_graph *graph)
{
    return kino_propose(model, kino_batch_features(model, graph));
}

kino_model_outputs kino_map_target_inputs(const kino_model_context *model, kino_graph *graph)
{
    const kino_map_model *cfg = model->self;
    const kino_shape steps = kino_sequences(model->batch.labelled, cfg->length, 1);
    const kino_shape cells = kino_with_grid(steps, kino_valid_cells(graph, cfg->durations, cfg->length), 1);
    kino_tensor *start = kino_input(graph, "start", steps), *end = kino_input(graph, "end", steps);
    return (kino_model_outputs){{start, end, kino_input(graph, "iou", cells)}};
}

/* About `wanted` random cells of those with low < IoU <= high, or all of them if they are fewer. The input
 * "negative_noise" is uniform in [0, 1). */
static kino_tensor *draw_from_band(kino_tensor *iou, float low, float high, kino_tensor *wanted)
{
    kino_tensor *noise = kino_input(kino_graph_of(iou), "negative_noise", kino_shape_of(iou));
    kino_tensor *band = kino_subtract(kino_above(iou, low), kino_above(iou, high));
    kino_tensor *share = kino_divide(wanted, kino_at_least(kino_sum(band), 1));
    return kino_multiply(band, kino_greater(noise, kino_one_minus(share)));
}

/* Every count and mean is over the whole batch. */
kino_tensor *kino_map_loss(const kino_model_context *model, kino_model_outputs outputs)
{
    const kino_map_model *cfg = model->self;
    kino_tensor *start = kino_name(outputs.at[KINO_START], "predicted_start");
    kino_tensor *end = kino_name(outputs.at[KINO_END], "predicted_end");
    kino_tensor *map = kino_name(outputs.at[KINO_MAP], "predicted_map");
    const kino_model_outputs targets = kino_map_target_inputs(model, kino_graph_of(map));
    kino_tensor *starts = kino_balanced_log_loss(start, kino_above(targets.at[KINO_START], 0.5F), 0);
    kino_tensor *ends = kino_balanced_log_loss(end, kino_above(targets.at[KINO_END], 0.5F), 0);
    kino_tensor *loss = kino_add_term(NULL, "boundary", cfg->boundary_weight, kino_add(starts, ends));

    /* The regression sees every cell of high IoU, and as many again of middle and of low IoU. */
    kino_tensor *iou = targets.at[KINO_MAP], *chosen = kino_above(iou, 0.7F), *high = kino_sum(chosen);
    chosen = kino_add(chosen, draw_from_band(iou, 0.3F, 0.7F, high));
    chosen = kino_add(chosen, draw_from_band(iou, 0, 0.3F, high));
    kino_tensor *error = kino_mean_where(kino_squared_error(kino_columns(map, 0, 1), iou), chosen);
    loss = kino_add_term(loss, "regression", cfg->regression_weight, kino_scale(error, 0.5F));

    kino_tensor *matches = kino_above(iou, 0.9F);
    return kino_add_term(loss, "classification", cfg->classification_weight,
                         kino_balanced_log_loss(kino_columns(map, 1, 1), matches, cfg->classification_damping));
}
