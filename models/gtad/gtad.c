#include "models/gtad/gtad.h"

#include "kino/layers.h"
#include "layers/align.h"
#include "layers/boundary_matching.h"
#include "layers/neighbours.h"

#define SIZE(field, ...) KINO_OPTION(kino_gtad_config, field, .fixes_weights = true, __VA_ARGS__)
const kino_option kino_gtad_options[] = {
    SIZE(neighbours, .preset = "3", .range = "[1, 64]", .help = "gtad: semantic edges of a step, one to itself"),
    SIZE(paths, .preset = "32", .range = "[1, 1024]", .help = "gtad: groups in each branch of a block"),
    SIZE(path_width, .preset = "4", .range = "[1, 1024]", .help = "gtad: channels in such a group"),
    SIZE(context_bins, .preset = "4", .range = "[0, 128]", .help = "gtad: further bins, of the steps' neighbours"),
    SIZE(map_size, .preset = "1", .range = "[1, 7]", .help = "gtad: side of the two convolutions on the map; odd"),
    {0},
};

/* GCNeXt: relu(x + temporal + semantic). */
static kino_tensor *block(const kino_gtad_config *cfg, kino_tensor *x, const char *name)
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

static kino_tensor *base_of(const kino_backbone *net, kino_tensor *x)
{
    x = kino_relu(kino_conv(x, "backbone1.0", .out = net->cfg->hidden_1d, .size = 3, .groups = net->cfg->groups));
    return kino_name(block(net->own, x, "backbone1.2"), "base");
}

static kino_tensor *start_of(const kino_backbone *net, kino_tensor *base)
{
    return kino_sigmoid(kino_conv(block(net->own, base, "regu_s.0"), "regu_s.1", .out = 1));
}

static kino_tensor *end_of(const kino_backbone *net, kino_tensor *base)
{
    return kino_sigmoid(kino_conv(block(net->own, base, "regu_e.0"), "regu_e.1", .out = 1));
}

static kino_tensor *map_of(const kino_backbone *net, kino_tensor *base)
{
    const kino_bmn_config *sizes = net->cfg;
    const kino_gtad_config *cfg = net->own;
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

kino_backbone kino_gtad(const kino_bmn_config *sizes, const kino_gtad_config *cfg)
{
    return (kino_backbone){"G-TAD", base_of, start_of, end_of, map_of, .cfg = sizes, .own = cfg};
}
