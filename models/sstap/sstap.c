#include "models/sstap/sstap.h"

#include "kino/layers.h"
#include "layers/boundary_matching.h"

#define OPTION(field, ...) KINO_OPTION(kino_sstap_config, field, __VA_ARGS__)
#define RATE(field, ...) OPTION(field, .range = "[0, 1)", __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
const kino_option kino_sstap_options[] = {
    OPTION(mean_teacher, .preset = "true", .help = "hold the student to a moving average of itself"),
    OPTION(shift, .preset = "true", .help = "S: shift some of the student's channels in time; goes with the teacher"),
    OPTION(flip, .preset = "true", .help = "F: also show the student reversed time; goes with the teacher"),
    OPTION(reconstruction, .preset = "true", .help = "R: restore masked steps"),
    OPTION(order, .preset = "true", .help = "C: tell whether a clip's halves were swapped"),
    RATE(teacher_dropout, .preset = "0.05", .help = "share of the teacher's input values dropped"),
    RATE(student_dropout, .preset = "0.2", .help = "share of the student's input channels dropped"),
    RATE(flip_dropout, .preset = "0.1", .help = "the same in the flip pass"),
    RATE(order_dropout, .preset = "0.5", .help = "dropout in the order head"),
    RATE(mask_rate, .preset = "0.2", .help = "share of steps masked for reconstruction"),
    OPTION(shift_divisor, .preset = "64", .range = "[2, inf)", .help = "one channel in so many shifts each way"),
    OPTION(sharpen, .preset = "0.9", .range = "(0.5, 1]",
           .help = "a teacher this sure of a boundary counts as certain"),
    OPTION(gate, .preset = "0.6", .range = "[0, 1]", .help = "an unlabelled video needs a start and an end above this"),
    OPTION(flip_swaps_boundaries, .preset = "true", .published = "false", .help = "a reversed start is an end"),
    WEIGHT(consistency_weight, .preset = "6", .help = "final weight of the teacher's terms"),
    OPTION(ramp_epochs, .preset = "5", .range = "(0, inf)", .help = "epochs until that weight is reached"),
    WEIGHT(flip_weight, .preset = "0.1", .help = "weight of the flip term among them"),
    WEIGHT(reconstruction_weight, .preset = "0.0005", .help = "weight of the reconstruction loss"),
    WEIGHT(order_weight, .preset = "0.01", .help = "weight of the order loss"),
    {0},
};

bool kino_sstap_uses_unlabelled(const kino_sstap_config *cfg)
{
    return cfg->mean_teacher || cfg->reconstruction || cfg->order;
}

/* [videos, 1] */
static kino_tensor *by_kind(const kino_sstap *model, kino_graph *graph, float if_labelled, float if_unlabelled)
{
    const int videos = model->labelled + model->unlabelled;
    float *values = KINO_NEW(kino_graph_arena(graph), float, videos);
    for (int video = 0; video < videos; video++)
        values[video] = video < model->labelled ? if_labelled : if_unlabelled;
    return kino_constant(graph, kino_matrix(videos, 1), values);
}

/* What the teacher has to teach. A video that its gate shuts out would add nothing, so it is left out of every map. */
typedef struct {
    kino_tensor *videos; /* the labelled ones, then the unlabelled ones that pass the gate */
    kino_bmn_prediction target;
    kino_tensor *weight; /* makes a sum over `videos` the mean over the former plus the mean over the latter */
} lesson;

static kino_tensor *sharpened(kino_tensor *p, double sure)
{
    return kino_where(kino_below(p, sure), kino_multiply(p, kino_above(p, 1 - sure)), kino_scalar(kino_graph_of(p), 1));
}

static lesson teach(const kino_sstap *model, kino_tensor *x)
{
    const kino_sstap_config *cfg = model->cfg;
    const kino_backbone *net = model->net;
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *labelled = by_kind(model, graph, 1, 0);

    kino_set_scope(graph, KINO_TEACHER);
    kino_tensor *base = net->base(net, kino_dropout(x, cfg->teacher_dropout));
    kino_tensor *boundaries[] = {net->start(net, base), NULL};
    boundaries[1] = net->end(net, base);

    kino_tensor *gate = kino_one_minus(labelled);
    for (int i = 0; i < 2; i++) {
        boundaries[i] = kino_detach(kino_where(labelled, boundaries[i], sharpened(boundaries[i], cfg->sharpen)));
        gate = kino_multiply(gate, kino_above(kino_max_to(boundaries[i], kino_per_item(x)), cfg->gate));
    }
    kino_tensor *weight = kino_divide(gate, kino_at_least(kino_sum(gate), 1));
    weight = kino_add(weight, by_kind(model, graph, 1.0F / model->labelled, 0));
    kino_tensor *videos = kino_select(cfg->run_gated ? by_kind(model, graph, 1, 1) : weight);

    kino_tensor *map = kino_detach(net->map(net, kino_take(base, videos)));
    kino_set_scope(graph, "");
    return (lesson){
        videos, {kino_take(boundaries[0], videos), kino_take(boundaries[1], videos), map}, kino_take(weight, videos)};
}

/* MSE(start) + MSE(end) + MSE(map), where the map's mean counts its invalid cells too, as zeros. */
static kino_tensor *distance(const kino_bmn_config *bmn, kino_bmn_prediction a, kino_bmn_prediction b,
                             kino_tensor *weight)
{
    const float valid_share = (float)kino_shape_of(a.map).length / (float)(bmn->durations * bmn->length);
    kino_tensor *sum = kino_scale(kino_item_mse(a.map, b.map), valid_share);
    sum = kino_add(sum, kino_item_mse(a.start, b.start));
    sum = kino_add(sum, kino_item_mse(a.end, b.end));
    return kino_sum(kino_multiply(sum, weight));
}

/* "shift" [videos, channels] is 1 where a channel reads t + 1, and -1 where it reads t - 1. */
static kino_tensor *shifted(kino_tensor *x)
{
    kino_tensor *by = kino_input(kino_graph_of(x), "shift", kino_with_width(kino_per_item(x), kino_width(x)));
    kino_tensor *moved = kino_where(kino_above(by, 0), kino_shift_time(x, 1), kino_shift_time(x, -1));
    return kino_where(by, moved, x);
}

/* The student on reversed time should see the teacher's prediction mirrored. With no unlabelled videos, the
 * boundaries to mirror are the labels'. */
static kino_tensor *flip_loss(const kino_sstap *model, kino_tensor *x, lesson taught, kino_bmn_labels labels)
{
    kino_tensor *start =
        kino_reverse_time(model->unlabelled ? taught.target.start : kino_take(labels.start, taught.videos));
    kino_tensor *end = kino_reverse_time(model->unlabelled ? taught.target.end : kino_take(labels.end, taught.videos));
    const bool swap = model->cfg->flip_swaps_boundaries;
    const kino_bmn_prediction mirrored = {swap ? end : start, swap ? start : end, kino_mirror_map(taught.target.map)};

    x = kino_take(kino_channel_dropout(kino_reverse_time(x), model->cfg->flip_dropout), taught.videos);
    return distance(model->net->cfg, kino_propose(model->net, x), mirrored, taught.weight);
}

/* The supervised loss too is taken on the student's perturbed view. */
static kino_tensor *mean_teacher_loss(const kino_sstap *model, kino_tensor *x, kino_bmn_labels labels)
{
    const kino_sstap_config *cfg = model->cfg;
    const lesson taught = teach(model, x);
    kino_tensor *view = kino_channel_dropout(cfg->shift ? shifted(x) : x, cfg->student_dropout);
    const kino_bmn_prediction student = kino_propose(model->net, kino_take(view, taught.videos));

    kino_tensor *consistency =
        kino_add_term(NULL, "shift", 1, distance(model->net->cfg, student, taught.target, taught.weight));
    if (cfg->flip)
        consistency = kino_add_term(consistency, "flip", cfg->flip_weight, flip_loss(model, x, taught, labels));
    consistency = kino_ramp_up(consistency, cfg->consistency_weight, cfg->ramp_epochs);

    const int n = model->labelled;
    const kino_bmn_prediction labelled = {kino_items(student.start, 0, n), kino_items(student.end, 0, n),
                                          kino_items(student.map, 0, n)};
    return kino_add(kino_bmn_loss(model->net->cfg, labelled, labels), consistency);
}

/* "time_keep" [T, 1] is 0 at the masked steps. The error counts every step, masked or not. */
static kino_tensor *reconstruction_loss(const kino_sstap *model, kino_tensor *x)
{
    const kino_bmn_config *bmn = model->net->cfg;
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *keep = kino_scale(kino_input(graph, "time_keep", kino_per_row(x)), 1 / (1 - model->cfg->mask_rate));
    kino_tensor *h = model->net->base(model->net, kino_multiply(x, keep));
    h = kino_relu(kino_conv(h, "recons.0", .out = bmn->hidden_1d, .size = 3, .groups = bmn->groups));
    h = kino_conv(h, "recons.2", .out = kino_width(x), .size = 3, .groups = bmn->groups);
    kino_tensor *weight = by_kind(model, graph, 1.0F / model->labelled, 1.0F / KINO_MAX(model->unlabelled, 1));
    return kino_sum(kino_multiply(kino_item_mse(h, x), weight));
}

/* "in_order" [videos, 1] is 0 where the halves are swapped, and is the class to predict. */
static kino_tensor *order_loss(const kino_sstap *model, kino_tensor *x)
{
    const int length = model->net->cfg->length;
    kino_tensor *in_order = kino_input(kino_graph_of(x), "in_order", kino_per_item(x));
    kino_tensor *h = model->net->base(model->net, kino_where(in_order, x, kino_roll_time(x, length / 2)));
    h = kino_dropout(kino_relu(kino_conv(h, "clip_order.0", .out = 1, .size = 3)), model->cfg->order_dropout);
    return kino_cross_entropy(kino_linear(kino_reshape(h, length), "clip_order_linear", .out = 2), in_order);
}

kino_tensor *kino_sstap_loss(const kino_sstap *model, kino_graph *graph)
{
    const kino_sstap_config *cfg = model->cfg;
    const kino_bmn_config *bmn = model->net->cfg;
    const kino_shape videos = kino_sequences(model->labelled + model->unlabelled, bmn->length, model->channels);
    const kino_bmn_labels labels = kino_bmn_label_inputs(bmn, graph, model->labelled);
    kino_tensor *x = kino_input(graph, "features", videos);

    kino_tensor *loss = cfg->mean_teacher
                            ? mean_teacher_loss(model, x, labels)
                            : kino_bmn_loss(bmn, kino_propose(model->net, kino_items(x, 0, model->labelled)), labels);
    if (cfg->reconstruction)
        loss = kino_add_term(loss, "reconstruction", cfg->reconstruction_weight, reconstruction_loss(model, x));
    if (cfg->order)
        loss = kino_add_term(loss, "order", cfg->order_weight, order_loss(model, x));
    return loss;
}
