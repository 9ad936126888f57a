/* A model of your own for temporal actions, with its own head, targets, loss and decoding. It is anchor-free: each step
 * gives a score for each class, and its distances to the start and the end of its action. The program is all of `kino`,
 * with the task "anchor-free".
 *
 *     cc own_head.c $(pkg-config --cflags --libs kino) -o own_head
 *     kino-demo-data data thumos14
 *     ./own_head train proposals/demo task=anchor-free data.root=data/thumos14 train.epochs=20 -o run
 */
#include <kino/kino.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    int window, hidden, layers;
    double dropout, nms;
} config;

#define OPTION(field, ...) KINO_OPTION(config, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(window, .preset = "0", .range = "[0, 4096]",
           .help = "The model sees so many steps at once; 0 for whole videos."),
    OPTION(hidden, .preset = "32", .range = "[1, 4096]", .fixes_weights = true, .help = "The width of the layers."),
    OPTION(layers, .preset = "4", .range = "[0, 64]", .fixes_weights = true,
           .help = "The number of residual convolutions."),
    OPTION(dropout, .preset = "0.1", .range = "[0, 1)", .help = "The share of units dropped in training."),
    OPTION(nms, .preset = "0.7", .range = "[0, 1]",
           .help = "Drop a segment whose IoU with a better one is above this."),
    {0},
};

enum { LOGITS, DISTANCES }; /* the outputs: [steps, classes] and [steps, 2] */
enum { UNIT = 8 };          /* a distance counts so many steps */

static bool open_model(kino_model_context *model, kino_error *err)
{
    (void)err;
    model->window = ((const config *)model->self)->window;
    model->classifies = true;
    return true;
}

static kino_tensor *encode(const kino_model_context *model, kino_tensor *x)
{
    const config *cfg = model->self;
    kino_tensor *h = kino_linear(x, "embed", .out = cfg->hidden);
    for (int i = 0; i < cfg->layers; i++) {
        const char *name = kino_format(kino_graph_arena(kino_graph_of(x)), "layers.%d", i);
        h = kino_add(h,
                     kino_dropout(kino_relu(kino_conv(h, name, .out = cfg->hidden, .size = 9)), (float)cfg->dropout));
    }
    return h;
}

static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    kino_tensor *h = encode(model, kino_batch_features(model, graph));
    kino_tensor *logits = kino_linear(h, "classes", .out = model->classes);
    return (kino_model_outputs){{logits, kino_softplus(kino_linear(h, "distances", .out = 2))}};
}

/* Cross-entropy for the classes, and 1 - IoU for the segments of the steps that lie in an action. */
static kino_tensor *loss(const kino_model_context *model, kino_model_outputs outputs)
{
    (void)model;
    kino_tensor *logits = outputs.at[LOGITS], *distances = outputs.at[DISTANCES];
    kino_tensor *classes = kino_input(kino_graph_of(logits), "true_classes", kino_shape_of(logits));
    kino_tensor *truth = kino_input(kino_graph_of(logits), "true_distances", kino_shape_of(distances));
    const kino_shape per_step = kino_per_row(logits);
    kino_tensor *iou = kino_divide(kino_sum_to(kino_minimum(distances, truth), per_step),
                                   kino_at_least(kino_sum_to(kino_maximum(distances, truth), per_step), 1e-6F));
    kino_tensor *total = kino_add_term(NULL, "classes", 1, kino_mean(kino_binary_cross_entropy(logits, classes)));
    return kino_add_term(total, "iou", 1, kino_mean_where(kino_one_minus(iou), kino_max_to(classes, per_step)));
}

/* Items lie one after another: each with its own steps, or padded to the window. */
static void targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                    kino_batch *batch)
{
    (void)progress;
    float *classes = kino_batch_floats(batch, "true_classes"), *distances = kino_batch_floats(batch, "true_distances");
    for (const kino_item *item = items; item < items + count; item++) {
        const size_t rows = model->window ? model->window : item->timeline.steps;
        memset(classes, 0, rows * model->classes * sizeof *classes);
        memset(distances, 0, rows * 2 * sizeof *distances);
        for (size_t i = 0; i < item->labels->segments.count; i++) {
            const kino_segment *action = &item->labels->segments.items[i];
            const double start = kino_position_at(&item->timeline, action->start);
            const double end = kino_position_at(&item->timeline, action->end);
            for (long t = 0; t < item->timeline.steps; t++) {
                const double middle = (double)t + 0.5;
                if (middle < start || middle > end)
                    continue;
                classes[t * model->classes + action->label] = 1;
                distances[2 * t] = (float)((middle - start) / UNIT);
                distances[2 * t + 1] = (float)((end - middle) / UNIT);
            }
        }
        classes += rows * model->classes;
        distances += rows * 2;
    }
}

/* The segment of step t, in seconds, with its best class. */
static kino_segment segment_at(const kino_item *item, const kino_values *outputs, long t)
{
    const float *logits = outputs[LOGITS].values + t * outputs[LOGITS].width;
    const float *distances = outputs[DISTANCES].values + 2 * t;
    int best = 0;
    for (int label = 1; label < outputs[LOGITS].width; label++)
        best = logits[label] > logits[best] ? label : best;
    const double middle = (double)t + 0.5;
    return (kino_segment){kino_seconds_at(&item->timeline, middle - UNIT * distances[0]),
                          kino_seconds_at(&item->timeline, middle + UNIT * distances[1]), logits[best], .label = best};
}

static int by_score(const void *a, const void *b)
{
    const double first = ((const kino_segment *)a)->score, second = ((const kino_segment *)b)->score;
    return (first < second) - (first > second);
}

static double iou_of(const kino_segment *a, const kino_segment *b)
{
    return (KINO_MIN(a->end, b->end) - KINO_MAX(a->start, b->start)) /
           (KINO_MAX(a->end, b->end) - KINO_MIN(a->start, b->start));
}

/* A segment for every step of a video's windows, and then plain NMS. Scores are logits; the task keeps the best. */
static kino_labels decode_windows(const kino_model_context *model, const kino_item *items,
                                  const kino_values *const *outputs, int count, kino_arena *arena)
{
    const config *cfg = model->self;
    kino_segments all = {0};
    for (int i = 0; i < count; i++)
        for (int t = 0; t < items[i].timeline.steps; t++)
            KINO_PUSH(arena, &all, segment_at(&items[i], outputs[i], t));
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_score);

    kino_segments kept = {0};
    for (size_t i = 0; i < all.count; i++) {
        bool is_new = true;
        for (size_t k = 0; is_new && k < kept.count; k++)
            is_new = iou_of(&all.items[i], &kept.items[k]) <= cfg->nms;
        if (is_new)
            KINO_PUSH(arena, &kept, all.items[i]);
    }
    return (kino_labels){.segments = kept};
}

static const kino_model anchor_free = {
    .name = "anchor-free",
    .size = sizeof(config),
    .sections = (const kino_section[]){{"model", options, 0}, {0}},
    .open = open_model,
    .forward = forward,
    .loss = loss,
    .targets = targets,
    .decode_windows = decode_windows,
    .encode = encode, /* only for the options pretext.* */
};

int main(int argc, char **argv)
{
    const kino_task task = kino_derive_task(&kino_proposals_task, .name = "anchor-free",
                                            .summary = "actions from an anchor-free head", .own_model = &anchor_free);
    return kino_main(argc, argv, (const kino_task *[]){&task, &kino_proposals_task, NULL});
}
