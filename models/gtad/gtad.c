/* G-TAD (Xu et al., CVPR 2020): graph convolutions over a video's steps, under a boundary map. */
#include "layers/align.h"
#include "layers/boundary_matching.h"
#include "layers/neighbours.h"
#include "models/sstap/sstap.h"

#include <math.h>

typedef struct {
    kino_sstap sstap;
    int neighbours, paths, path_width, context_bins, map_size;
    bool gtad_loader;
} gtad_config;

#define SIZE(field, ...) KINO_OPTION(gtad_config, field, .fixes_weights = true, __VA_ARGS__)
static const kino_option options[] = {
    SIZE(neighbours, .preset = "3", .range = "[1, 64]",
         .help = "Each step has so many semantic edges, of which one leads to itself."),
    SIZE(paths, .preset = "32", .range = "[1, 1024]", .help = "Each branch of a block has so many groups."),
    SIZE(path_width, .preset = "4", .range = "[1, 1024]",
         .help = "Each group of a block's branch has so many channels."),
    SIZE(context_bins, .preset = "4", .range = "[0, 128]",
         .help = "A segment has so many further bins, which describe its steps' semantic neighbours."),
    SIZE(map_size, .preset = "1", .range = "[1, 7]",
         .help = "The side of the two convolutions on the map, which must be odd."),
    {0},
};

static const kino_option loader_options[] = {
    KINO_OPTION(gtad_config, gtad_loader, .preset = "false", .published = "true", .learned = true,
                .help = "Cut, label and time the windows as the authors' code does."),
    {0},
};

static const kino_section sections[] = {KINO_SSTAP_SECTIONS, {"model", options, 0}, {"data", loader_options, 0}, {0}};

/* GCNeXt: relu(x + temporal + semantic). */
static kino_tensor *block(const gtad_config *cfg, kino_tensor *x, const char *name)
{
    const int width = cfg->paths * cfg->path_width;
    /* Temporal edges join each step to the two beside it. */
    kino_tensor *t = kino_relu(kino_conv(x, kino_subname(x, name, "tconvs.0"), .out = width));
    t = kino_relu(kino_conv(t, kino_subname(x, name, "tconvs.2"), .out = width, .size = 3, .groups = cfg->paths));
    t = kino_conv(t, kino_subname(x, name, "tconvs.4"), .out = kino_width(x));
    /* Semantic edges join it to the steps most like it. */
    kino_tensor *s = kino_relu(kino_edge_conv(x, kino_subname(x, name, "sconvs.0"), width, cfg->neighbours));
    s = kino_relu(kino_conv(s, kino_subname(x, name, "sconvs.2"), .out = width, .groups = cfg->paths));
    s = kino_max_over_edges(kino_conv(s, kino_subname(x, name, "sconvs.4"), .out = kino_width(x)));
    return kino_relu(kino_add(kino_add(t, x), s));
}

static kino_tensor *base_of(const void *self, kino_tensor *x)
{
    const kino_map_model *sizes = self;
    x = kino_relu(kino_conv(x, "backbone1.0", .out = sizes->hidden_1d, .size = 3, .groups = sizes->groups));
    return kino_name(block(self, x, "backbone1.2"), "base");
}

static kino_tensor *start_of(const void *self, kino_tensor *base)
{
    return kino_sigmoid(kino_conv(block(self, base, "regu_s.0"), "regu_s.1", .out = 1));
}

static kino_tensor *end_of(const void *self, kino_tensor *base)
{
    return kino_sigmoid(kino_conv(block(self, base, "regu_e.0"), "regu_e.1", .out = 1));
}

static kino_tensor *map_of(const void *self, kino_tensor *base)
{
    const kino_map_model *sizes = self;
    const gtad_config *cfg = self;
    kino_tensor *h = block(cfg, base, "backbone2.0");
    /* SGAlign: a segment is its own steps in some bins, and their neighbours' mean in some more. */
    kino_tensor *y = kino_align(h, kino_mean_of_nearest(h, cfg->neighbours), "localization.0", .out = sizes->hidden_3d,
                                .durations = sizes->durations, .bins = sizes->bins, .context_bins = cfg->context_bins,
                                .reach = 2 * (cfg->map_size / 2));
    y = kino_conv(kino_relu(y), "localization.2", .out = sizes->hidden_2d);
    y = kino_conv(kino_relu(y), "localization.4", .out = sizes->hidden_2d, .size = cfg->map_size);
    y = kino_conv(kino_relu(y), "localization.6", .out = sizes->hidden_2d, .size = cfg->map_size);
    y = kino_conv(kino_relu(y), "localization.8", .out = 2);
    return kino_name(kino_sigmoid(kino_crop_map(y)), "map");
}

/* The authors' THUMOS'14 loader centres a step on its frame, so that a window starts half a step early. */
static const double LEAD = 0.5;

/* That loader holds a boundary against one step, wherever it lies, and starts the map at a whole frame. */
static void label(const kino_map_model *sizes, const kino_item *item, kino_segment action, float *const *targets)
{
    const kino_action_window *window = item->detail;
    if (!((const gtad_config *)sizes)->gtad_loader || window->rescaled_steps) {
        kino_label_action(sizes, item, action, targets);
        return;
    }
    const kino_timeline *line = &item->video->timeline;
    const double first = line->first_frame + line->frames_per_step * (item->first - LEAD);
    const double shift = (first - trunc(first)) / (line->frames_per_step * sizes->length);
    kino_raise_boundaries(sizes, action, 0, targets);
    kino_raise_iou(sizes, (kino_segment){fmax(action.start + shift, 0), .end = fmin(action.end + shift, 1)}, targets);
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    static const kino_map_network network = {base_of, {start_of, end_of, map_of}, label};
    const gtad_config *cfg = model->self;
    const int length = cfg->sstap.map.length;
    if (cfg->neighbours > length)
        return kino_fail(err, "model.neighbours: %d is more than a window's model.length of %d", cfg->neighbours,
                         length);
    if (cfg->map_size % 2 == 0)
        return kino_fail(err, "model.map_size: %d is not odd", cfg->map_size);
    if (cfg->gtad_loader) {
        kino_window_rules *rules = model->task;
        rules->lead = LEAD;
        rules->uncovered = length / 5;
        rules->trains_on_ambiguous = rules->trusts_frames = rules->outputs_span_duration = true;
    }
    return kino_open_sstap(model, "G-TAD", &network, err);
}

/* Shapes show only the sum of model.bins and model.context_bins, and the ratio of data.width to model.groups. */
static bool study(const kino_model_context *model, kino_incoming *in, kino_error *err __attribute__((unused)))
{
    const kino_map_model *sizes = model->self;
    const int path_width = kino_stored_size(in, "backbone1.2.tconvs.2.weight", 1);
    kino_study_sstap(in);
    kino_imply_size(in, "model.hidden_1d", kino_stored_size(in, "backbone1.0.weight", 0));
    kino_imply_size(in, "data.width", (int)((long)sizes->groups * kino_stored_size(in, "backbone1.0.weight", 1)));
    kino_imply_size(in, "model.path_width", path_width);
    kino_imply_size(in, "model.paths",
                    path_width ? kino_stored_size(in, "backbone1.2.tconvs.2.weight", 0) / path_width : 0);
    kino_imply_size(in, "model.hidden_3d", kino_stored_size(in, "localization.0.weight", 0));
    kino_imply_size(in, "model.hidden_2d", kino_stored_size(in, "localization.2.weight", 0));
    kino_imply_size(in, "model.map_size", kino_stored_size(in, "localization.4.weight", 2));
    if (in->foreign) /* its authors' weights have learned their loader's times */
        kino_imply(in, "data.gtad_loader=true");
    return true;
}

const kino_model kino_gtad_model = {
    .name = "gtad",
    .summary = "graph convolutions under a boundary map, alone or under SSTAP",
    .size = sizeof(gtad_config),
    .sections = sections,
    .open = open_model,
    KINO_SSTAP_METHOD,
    .checkpoints = &(const kino_checkpoint_names){study, .prepare = kino_export_plain_network},
};
