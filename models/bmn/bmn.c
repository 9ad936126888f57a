/* BMN, the Boundary-Matching Network (Lin et al., ICCV 2019), in the geometry and with the keys of SSTAP's code. */
#include "layers/boundary_matching.h"
#include "models/sstap/sstap.h"

typedef struct {
    kino_sstap sstap;
    int samples_per_bin;
} bmn_config;

static const kino_option options[] = {
    KINO_OPTION(bmn_config, samples_per_bin, .preset = "3", .range = "[1, 8]", .fixes_weights = true,
                .help = "Each bin of a segment is the mean of so many points."),
    {0},
};

static const kino_section sections[] = {KINO_SSTAP_SECTIONS, {"model", options, 0}, {0}};

static kino_tensor *base_of(const void *self, kino_tensor *x)
{
    const kino_map_model *cfg = self;
    x = kino_relu(kino_conv(x, "x_1d_b.0", .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    x = kino_relu(kino_conv(x, "x_1d_b.2", .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    return kino_name(x, "base");
}

static kino_tensor *boundary(const kino_map_model *cfg, kino_tensor *base, const char *hidden, const char *last)
{
    kino_tensor *h = kino_relu(kino_conv(base, hidden, .out = cfg->hidden_1d, .size = 3, .groups = cfg->groups));
    return kino_sigmoid(kino_conv(h, last, .out = 1));
}

static kino_tensor *start_of(const void *self, kino_tensor *base)
{
    return boundary(self, base, "x_1d_s.0", "x_1d_s.2");
}

static kino_tensor *end_of(const void *self, kino_tensor *base) { return boundary(self, base, "x_1d_e.0", "x_1d_e.2"); }

static kino_tensor *map_of(const void *self, kino_tensor *base)
{
    const bmn_config *bmn = self;
    const kino_map_model *cfg = &bmn->sstap.map;
    kino_tensor *p = kino_relu(kino_conv(base, "x_1d_p.0", .out = cfg->hidden_1d, .size = 3));
    kino_tensor *y =
        kino_boundary_matching(p, "x_3d_p.0", .out = cfg->hidden_3d, .durations = cfg->durations, .bins = cfg->bins,
                               .samples_per_bin = bmn->samples_per_bin, .convolutions = 2);
    y = kino_conv(kino_relu(y), "x_2d_p.0", .out = cfg->hidden_2d);
    y = kino_conv(kino_relu(y), "x_2d_p.2", .out = cfg->hidden_2d, .size = 3);
    y = kino_conv(kino_relu(y), "x_2d_p.4", .out = cfg->hidden_2d, .size = 3);
    y = kino_conv(kino_relu(y), "x_2d_p.6", .out = 2);
    return kino_name(kino_sigmoid(kino_crop_map(y)), "map");
}

static bool open_model(kino_model_context *model, kino_error *err)
{
    static const kino_map_network network = {base_of, {start_of, end_of, map_of}, kino_label_action};
    return kino_open_sstap(model, "BMN", &network, err);
}

static int ratio(int whole, int part) { return part ? whole / part : 0; }

static bool study(const kino_model_context *model __attribute__((unused)), kino_incoming *in,
                  kino_error *err __attribute__((unused)))
{
    kino_study_sstap(in);
    const int hidden = kino_stored_size(in, "x_1d_b.2.weight", 0), bins = kino_stored_size(in, "x_3d_p.0.weight", 2);
    const int groups = ratio(hidden, kino_stored_size(in, "x_1d_b.2.weight", 1));
    kino_imply_size(in, "model.hidden_1d", hidden);
    kino_imply_size(in, "model.groups", groups);
    kino_imply_size(in, "data.width", (int)((long)groups * kino_stored_size(in, "x_1d_b.0.weight", 1)));
    kino_imply_size(in, "model.bins", bins);
    kino_imply_size(in, "model.hidden_3d", kino_stored_size(in, "x_3d_p.0.weight", 0));
    kino_imply_size(in, "model.hidden_2d", kino_stored_size(in, "x_2d_p.0.weight", 0));

    /* The authors store the sampling matrix, [T, N D T], which follows from those sizes. */
    const int length = kino_stored_size(in, "sample_mask", 0);
    kino_imply_size(in, "model.length", length);
    kino_imply_size(in, "model.durations", ratio(ratio(kino_stored_size(in, "sample_mask", 1), length), bins));
    kino_move_tensors(&in->file, "sample_mask", NULL, in->arena);
    kino_move_tensors(&in->file, KINO_TEACHER "sample_mask", NULL, in->arena);
    return true;
}

/* In PyTorch there is SSTAP with all of its parts, and the plain network. */
static void prepare(const kino_model_context *model, kino_outgoing *out)
{
    const kino_sstap *cfg = model->self;
    out->keeps_teacher = model->teacher.mean_teacher && cfg->reconstruction && cfg->order;
    if (!out->keeps_teacher)
        kino_export_plain_network(model, out);
}

const kino_model kino_bmn_model = {
    .name = "bmn",
    .summary = "the Boundary-Matching Network, alone or under SSTAP",
    .size = sizeof(bmn_config),
    .sections = sections,
    .open = open_model,
    KINO_SSTAP_METHOD,
    .checkpoints = &(const kino_checkpoint_names){study, .prepare = prepare},
};
