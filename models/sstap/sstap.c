/* SSTAP's options and the loss of its step. A batch has the labelled videos first. */
#include "models/sstap/sstap.h"

#include "layers/boundary_matching.h"

#define OPTION(field, ...) KINO_OPTION(kino_sstap, field, __VA_ARGS__)
#define RATE(field, ...) OPTION(field, .range = "[0, 1)", __VA_ARGS__)
#define WEIGHT(field, ...) OPTION(field, .range = "[0, inf)", __VA_ARGS__)
const kino_option kino_sstap_options[] = {
    OPTION(shift, .preset = "true", .help = "The mean teacher's student has some of its channels shifted in time (S)."),
    OPTION(flip, .preset = "true", .help = "The mean teacher's student also sees time reversed (F)."),
    OPTION(reconstruction, .preset = "true", .help = "Add a loss for restoring masked steps (R)."),
    OPTION(order, .preset = "true", .help = "Add a loss for telling whether a window's halves were swapped (C)."),
    RATE(teacher_dropout, .preset = "0.05", .help = "The share of the teacher's input values dropped."),
    RATE(student_dropout, .preset = "0.2", .help = "The share of the student's input channels dropped."),
    RATE(flip_dropout, .preset = "0.1", .help = "The share of the student's input channels dropped in the flip pass."),
    RATE(order_dropout, .preset = "0.5", .help = "The share of units that the order head drops in training."),
    RATE(mask_rate, .preset = "0.2", .help = "The share of steps masked for reconstruction."),
    OPTION(shift_divisor, .preset = "64", .range = "[2, inf)", .help = "One channel in so many shifts each way."),
    OPTION(sharpen, .preset = "0.9", .range = "(0.5, 1]",
           .help = "A teacher this sure of a boundary counts as certain."),
    OPTION(gate, .preset = "0.6", .range = "[0, 1]",
           .help = "An unlabelled video trains only if the teacher finds a start and an end above this in it."),
    OPTION(flip_swaps_boundaries, .preset = "true", .published = "false", .reproduces_bug = true,
           .help = "The flip loss takes a reversed start for an end."),
    WEIGHT(flip_weight, .preset = "0.1", .help = "The weight of the flip term within the mean teacher's loss."),
    WEIGHT(reconstruction_weight, .preset = "0.0005", .help = "The weight of the reconstruction loss."),
    WEIGHT(order_weight, .preset = "0.01", .help = "The weight of the order loss."),
    {0},
};

const char *const kino_sstap_defaults[] = {"model.mean_teacher=true", "model.consistency_weight=6",
                                           "model.ramp_epochs=5",     "eval.criterion=loss",
                                           "eval.batch=16",           NULL};

bool kino_open_sstap(kino_model_context *model, const char *name, const kino_map_network *network, kino_error *err)
{
    const kino_sstap *cfg = model->self;
    const bool taught = model->teacher.mean_teacher;
    model->uses_unlabelled = cfg->reconstruction || cfg->order;
    model->title = kino_format(model->arena, "%s%s%s%s%s%s", name, taught ? " + mean teacher" : "",
                               taught && cfg->shift ? " + shift" : "", taught && cfg->flip ? " + flip" : "",
                               cfg->reconstruction ? " + reconstruction" : "", cfg->order ? " + order" : "");
    return kino_open_map_model(model, network, err);
}

static int unlabelled_in(const kino_model_context *model) { return model->batch.items - model->batch.labelled; }

/* [videos, 1] */
static kino_tensor *by_kind(const kino_model_context *model, kino_graph *graph, float if_labelled, float if_unlabelled)
{
    float *values = KINO_NEW(kino_graph_arena(graph), float, model->batch.items);
    for (int video = 0; video < model->batch.items; video++)
        values[video] = video < model->batch.labelled ? if_labelled : if_unlabelled;
    return kino_constant(graph, kino_matrix(model->batch.items, 1), values);
}

/* What the teacher has to teach. A video that its gate shuts out would add nothing, so it is left out of every map. */
typedef struct {
    kino_tensor *videos; /* the labelled ones, then the unlabelled ones that pass the gate */
    kino_model_outputs target;
    kino_tensor *weight; /* makes a sum over `videos` the mean over the former plus the mean over the latter */
} lesson;

static kino_tensor *sharpened(kino_tensor *p, double sure)
{
    return kino_where(kino_below(p, sure), kino_multiply(p, kino_above(p, 1 - sure)), kino_scalar(kino_graph_of(p), 1));
}

static lesson teach(const kino_model_context *model, kino_tensor *x)
{
    const kino_sstap *cfg = model->self;
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *labelled = by_kind(model, graph, 1, 0);

    kino_set_scope(graph, KINO_TEACHER);
    kino_tensor *base = kino_map_base(model, kino_dropout(x, cfg->teacher_dropout));
    kino_tensor *boundaries[] = {cfg->map.network->heads[KINO_START](cfg, base), NULL};
    boundaries[KINO_END] = cfg->map.network->heads[KINO_END](cfg, base);

    kino_tensor *gate = kino_one_minus(labelled);
    for (int i = KINO_START; i <= KINO_END; i++) {
        boundaries[i] = kino_detach(kino_where(labelled, boundaries[i], sharpened(boundaries[i], cfg->sharpen)));
        gate = kino_multiply(gate, kino_above(kino_max_to(boundaries[i], kino_per_item(x)), cfg->gate));
    }
    kino_tensor *weight = kino_divide(gate, kino_at_least(kino_sum(gate), 1));
    weight = kino_add(weight, by_kind(model, graph, 1.0F / model->batch.labelled, 0));
    kino_tensor *videos = kino_select(cfg->run_gated ? by_kind(model, graph, 1, 1) : weight);

    kino_tensor *map = kino_detach(cfg->map.network->heads[KINO_MAP](cfg, kino_take(base, videos)));
    kino_set_scope(graph, "");
    return (lesson){
        videos, {{kino_take(boundaries[0], videos), kino_take(boundaries[1], videos), map}}, kino_take(weight, videos)};
}

/* MSE(start) + MSE(end) + MSE(map), where the map's mean counts its invalid cells too, as zeros. */
static kino_tensor *distance(const kino_map_model *cfg, kino_model_outputs a, kino_model_outputs b, kino_tensor *weight)
{
    const float valid_share = (float)kino_map_cells(cfg) / (float)(cfg->durations * cfg->length);
    kino_tensor *sum = kino_scale(kino_item_mse(a.at[KINO_MAP], b.at[KINO_MAP]), valid_share);
    sum = kino_add(sum, kino_item_mse(a.at[KINO_START], b.at[KINO_START]));
    sum = kino_add(sum, kino_item_mse(a.at[KINO_END], b.at[KINO_END]));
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
static kino_tensor *flip_loss(const kino_model_context *model, kino_tensor *x, lesson taught)
{
    const kino_sstap *cfg = model->self;
    const kino_model_outputs labels = kino_map_target_inputs(model, kino_graph_of(x));
    kino_model_outputs mirrored = {0};
    for (int i = KINO_START; i <= KINO_END; i++) {
        kino_tensor *boundary = unlabelled_in(model) ? taught.target.at[i] : kino_take(labels.at[i], taught.videos);
        mirrored.at[cfg->flip_swaps_boundaries ? KINO_END - i : i] = kino_reverse_time(boundary);
    }
    mirrored.at[KINO_MAP] = kino_mirror_map(taught.target.at[KINO_MAP]);

    x = kino_take(kino_channel_dropout(kino_reverse_time(x), cfg->flip_dropout), taught.videos);
    return distance(&cfg->map, kino_propose(model, x), mirrored, taught.weight);
}

/* The supervised loss too is taken on the student's perturbed view. */
static kino_tensor *mean_teacher_loss(const kino_model_context *model, kino_tensor *x)
{
    const kino_sstap *cfg = model->self;
    const lesson taught = teach(model, x);
    kino_tensor *view = kino_channel_dropout(cfg->shift ? shifted(x) : x, cfg->student_dropout);
    kino_model_outputs student = kino_propose(model, kino_take(view, taught.videos));

    kino_tensor *consistency =
        kino_add_term(NULL, "shift", 1, distance(&cfg->map, student, taught.target, taught.weight));
    if (cfg->flip)
        consistency = kino_add_term(consistency, "flip", cfg->flip_weight, flip_loss(model, x, taught));
    consistency = kino_ramp_up(consistency, model->teacher.consistency_weight, model->teacher.ramp_epochs);

    for (int i = 0; i < KINO_MAP_OUTPUTS; i++)
        student.at[i] = kino_items(student.at[i], 0, model->batch.labelled);
    return kino_add(kino_map_loss(model, student), consistency);
}

/* "time_keep" [T, 1] is 0 at the masked steps. The error counts every step, masked or not. */
static kino_tensor *reconstruction_loss(const kino_model_context *model, kino_tensor *x)
{
    const kino_sstap *cfg = model->self;
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *keep = kino_scale(kino_input(graph, "time_keep", kino_per_row(x)), 1 / (1 - cfg->mask_rate));
    kino_tensor *h = kino_map_base(model, kino_multiply(x, keep));
    h = kino_relu(kino_conv(h, "recons.0", .out = cfg->map.hidden_1d, .size = 3, .groups = cfg->map.groups));
    h = kino_conv(h, "recons.2", .out = kino_width(x), .size = 3, .groups = cfg->map.groups);
    kino_tensor *weight = by_kind(model, graph, 1.0F / model->batch.labelled, 1.0F / KINO_MAX(unlabelled_in(model), 1));
    return kino_sum(kino_multiply(kino_item_mse(h, x), weight));
}

/* "in_order" [videos, 1] is 0 where the halves are swapped, and is the class to predict. */
static kino_tensor *order_loss(const kino_model_context *model, kino_tensor *x)
{
    const kino_sstap *cfg = model->self;
    kino_tensor *in_order = kino_input(kino_graph_of(x), "in_order", kino_per_item(x));
    kino_tensor *h = kino_map_base(model, kino_where(in_order, x, kino_roll_time(x, cfg->map.length / 2)));
    h = kino_dropout(kino_relu(kino_conv(h, "clip_order.0", .out = 1, .size = 3)), cfg->order_dropout);
    return kino_cross_entropy(kino_linear(kino_reshape(h, cfg->map.length), "clip_order_linear", .out = 2), in_order);
}

kino_tensor *kino_sstap_objective(const kino_model_context *model, kino_graph *graph)
{
    const kino_sstap *cfg = model->self;
    kino_tensor *x = kino_batch_features(model, graph);
    kino_tensor *loss = model->teacher.mean_teacher
                            ? mean_teacher_loss(model, x)
                            : kino_map_loss(model, kino_propose(model, kino_items(x, 0, model->batch.labelled)));
    if (cfg->reconstruction)
        loss = kino_add_term(loss, "reconstruction", cfg->reconstruction_weight, reconstruction_loss(model, x));
    if (cfg->order)
        loss = kino_add_term(loss, "order", cfg->order_weight, order_loss(model, x));
    return loss;
}

void kino_study_sstap(kino_incoming *in)
{
    kino_imply_switch(in, "model.reconstruction", kino_has_tensors(&in->file, "recons."));
    kino_imply_switch(in, "model.order", kino_has_tensors(&in->file, "clip_order"));
    kino_imply_size(in, "model.length", kino_stored_size(in, "clip_order_linear.weight", 1));
}

void kino_export_plain_network(const kino_model_context *model, kino_outgoing *out)
{
    kino_move_tensors(&out->file, "recons.", NULL, out->arena);
    kino_move_tensors(&out->file, "clip_order", NULL, out->arena);
    if (model->teacher.mean_teacher || model->uses_unlabelled)
        KINO_PUSH(out->arena, &out->notes,
                  "This choice of SSTAP's parts has no counterpart in PyTorch, so the file is of the plain network, "
                  "which predicts the same.");
}
