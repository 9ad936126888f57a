/* The network takes the examples a batch at a time. Decoding and merging, which can take longer than it does, take a
 * video for each thread, and so wait until the outputs of many have gathered. */
#include "train/inference.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "models/function.h"
#include "train/items.h"

enum { EXAMPLES_FOR_A_THREAD = 128 };
/* Attention's memory grows with a batch's items times the square of its longest. Up to this many such pairs of steps, a
 * batch is as large as eval.batch asks. */
enum { PAIRS_IN_A_BATCH = 1 << 25 };

typedef struct {
    const kino_setup *setup;
    kino_model_context context;
    kino_function function;
    int outputs;
    kino_tensor *values[KINO_MAX_OUTPUTS], *lengths[KINO_MAX_OUTPUTS]; /* the second has each item's rows */
} network;

/* The items of some examples, with their outputs. */
typedef struct {
    kino_arena *arena;
    kino_item_list items;
    KINO_LIST(kino_values) outputs; /* [items, the network's outputs] */
    kino_ints ends;                 /* where the items of each video and query end */
} gathered;

kino_graph *kino_inference_graph(const kino_setup *setup, kino_weights *weights, kino_arena *arena)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_set_scope(graph, setup->eval.network == KINO_TEACHER_PREDICTS ? KINO_TEACHER : "");
    return graph;
}

size_t kino_end_of_windows(const kino_examples *examples, size_t first)
{
    const kino_example *all = examples->items;
    size_t end = first + 1;
    while (end < examples->count && all[end].video == all[first].video && all[end].query == all[first].query)
        end++;
    return end;
}

static bool compile(network *net, kino_weights *weights, const kino_examples *examples, int batch, kino_arena *arena,
                    kino_error *err)
{
    net->context.batch = (kino_capacity){.prefix = "", .may_be_short = batch > 1, .predicts = true};
    kino_fit_capacity(net->setup, examples, batch, &net->context.batch);
    kino_graph *graph = kino_inference_graph(net->setup, weights, arena);
    const kino_model_outputs found = net->setup->model->forward(&net->context, graph);
    for (; net->outputs < KINO_MAX_OUTPUTS && found.at[net->outputs]; net->outputs++) {
        kino_tensor *output = found.at[net->outputs];
        net->values[net->outputs] = kino_output(output, kino_format(arena, "output %d", net->outputs));
        kino_tensor *lengths = kino_sum_to(kino_full(graph, kino_per_row(output), 1), kino_per_item(output));
        net->lengths[net->outputs] = kino_output(lengths, kino_format(arena, "rows of output %d", net->outputs));
    }
    net->context.outputs = net->outputs;
    if (!net->outputs)
        return kino_fail(err, "the model %s has no outputs", net->setup->model->name);
    return kino_compile_function(net->values[0], &net->function, err) || kino_blame_longest(net->setup, examples, err);
}

/* Runs the items from `first` on as one batch. */
static bool run_batch(const network *net, size_t first, gathered *all, kino_error *err)
{
    KINO_SCOPED_ARENA(features);
    kino_item *items = all->items.items + first;
    const int count = (int)(all->items.count - first);
    if (!kino_fill_inputs(net->setup, &net->context, items, count, &features, net->function.batch, err))
        return false;
    kino_call_function(&net->function);
    if (!kino_guest_goes_on(err))
        return false;

    const float *values[KINO_MAX_OUTPUTS], *lengths[KINO_MAX_OUTPUTS];
    for (int o = 0; o < net->outputs; o++) {
        values[o] = kino_copy_output(&net->function, net->values[o], all->arena);
        lengths[o] = kino_copy_output(&net->function, net->lengths[o], &features);
    }
    for (int i = 0; i < count; i++) {
        items[i].features = items[i].tokens = NULL;
        for (int o = 0; o < net->outputs; o++) {
            const kino_values own = {values[o], (int)lengths[o][i], kino_width(net->values[o])};
            const size_t size = (size_t)own.rows * own.width;
            if (!kino_check_outputs(items[i].video->id, own.values, size, err))
                return false;
            KINO_PUSH(all->arena, &all->outputs, own);
            values[o] += size;
        }
    }
    return true;
}

static bool gather(const network *net, const kino_examples *examples, size_t first, size_t end, int batch,
                   gathered *all, kino_error *err)
{
    size_t batch_start = 0, windows_end = first;
    for (size_t e = first; e < end; e++) {
        if (e == windows_end)
            windows_end = kino_end_of_windows(examples, e);
        kino_add_items(net->setup, &examples->items[e], false, all->arena, &all->items);
        if (e + 1 == windows_end)
            KINO_PUSH(all->arena, &all->ends, (int)all->items.count);
        if ((e + 1 - first) % batch == 0 || e + 1 == end) {
            if (!run_batch(net, batch_start, all, err))
                return false;
            batch_start = all->items.count;
        }
    }
    return true;
}

kino_labels kino_pool_predictions(const kino_item *items, const kino_labels *found, int count, kino_arena *arena)
{
    if (count == 1 && items->first == 0)
        return *found;
    kino_labels whole = {0};
    for (int i = 0; i < count; i++) {
        for (size_t s = 0; s < found[i].segments.count; s++)
            KINO_PUSH(arena, &whole.segments, found[i].segments.items[s]);
        if (found[i].curve.steps)
            whole.curve.steps = KINO_MAX(whole.curve.steps, items[i].first + found[i].curve.steps);
    }
    double *means = KINO_NEW(arena, double, whole.curve.steps);
    int *votes = KINO_NEW(arena, int, whole.curve.steps);
    for (int i = 0; i < count; i++)
        for (int t = 0; t < found[i].curve.steps; t++) {
            const int step = items[i].first + t;
            votes[step]++;
            means[step] += (found[i].curve.values[t] - means[step]) / votes[step];
        }
    if (whole.curve.steps)
        whole.curve = (kino_curve){means, whole.curve.steps, .annotators = 1};
    return whole;
}

kino_labels kino_copy_labels(kino_labels labels, kino_arena *arena)
{
    kino_segments *segments = &labels.segments;
    segments->items = kino_copy(arena, segments->items, segments->count, sizeof *segments->items);
    segments->capacity = segments->count;
    if (labels.curve.values)
        labels.curve.values = kino_copy(arena, labels.curve.values, labels.curve.steps,
                                        KINO_MAX(labels.curve.annotators, 1) * sizeof(double));
    return labels;
}

/* The prediction for one video and query, whose items are those from `first` on. */
static kino_labels decode_items(const network *net, const gathered *all, size_t first, int count, kino_arena *arena)
{
    const kino_setup *setup = net->setup;
    const kino_item *items = all->items.items + first;
    const kino_values **outputs = KINO_NEW(arena, const kino_values *, count);
    for (int i = 0; i < count; i++)
        outputs[i] = all->outputs.items + (first + i) * net->outputs;
    if (setup->model->decode_windows)
        return setup->model->decode_windows(&net->context, items, outputs, count, arena);

    kino_labels *found = KINO_NEW(arena, kino_labels, count);
    for (int i = 0; i < count; i++)
        found[i] = setup->model->decode(&net->context, &items[i], outputs[i], arena);
    return setup->task->merge ? setup->task->merge(setup->self, items, found, count, arena)
                              : kino_pool_predictions(items, found, count, arena);
}

static void decode_and_merge(const network *net, const gathered *all, kino_labels *merged, kino_arena *arena)
{
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t n = 0; n < all->ends.count; n++) {
        KINO_SCOPED_ARENA(scratch);
        const size_t first = n ? all->ends.items[n - 1] : 0;
        const kino_labels whole = decode_items(net, all, first, all->ends.items[n] - (int)first, &scratch);
#pragma omp critical(kino_predictions_arena)
        merged[n] = kino_copy_labels(whole, arena);
    }
}

/* Examples that are short enough for batches of one size. */
typedef struct {
    int batch;
    kino_examples examples;
    kino_ints places; /* of each video and query among the predictions */
} length_class;

typedef KINO_LIST(length_class) length_classes;

/* Class c has eval.batch halved c times, so that a long video takes no memory for neighbours as long as itself. */
static length_classes sort_by_length(const kino_setup *setup, const kino_examples *examples, kino_arena *arena)
{
    length_classes classes = {0};
    for (int batch = setup->eval.batch; batch > 1; batch /= 2)
        KINO_PUSH(arena, &classes, (length_class){.batch = batch});
    KINO_PUSH(arena, &classes, (length_class){.batch = 1});
    int place = 0;
    for (size_t first = 0, end; first < examples->count; first = end) {
        end = kino_end_of_windows(examples, first);
        kino_capacity own = {0};
        kino_fit_capacity(setup, &(kino_examples){examples->items + first, .count = end - first}, 1, &own);
        length_class *class = classes.items;
        while (class->batch > 1 && (double)class->batch * own.steps * own.steps > PAIRS_IN_A_BATCH)
            class ++;
        for (size_t e = first; e < end; e++)
            KINO_PUSH(arena, &class->examples, examples->items[e]);
        KINO_PUSH(arena, &class->places, place++);
    }
    for (length_class *class = classes.items; class < classes.items + classes.count; class ++)
        class->batch = (int)KINO_MIN((size_t) class->batch, class->examples.count);
    return classes;
}

static kino_labels *predict_in_batches(const kino_setup *setup, kino_weights *weights, const kino_examples *examples,
                                       int batch, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(compiled);
    network net = {setup, .context = setup->context};
    if (!compile(&net, weights, examples, batch, &compiled, err))
        return NULL;

    /* Whole batches, so that an example's neighbours in its batch do not depend on the number of threads. */
    const size_t at_once = (size_t)(EXAMPLES_FOR_A_THREAD * kino_threads() + batch - 1) / batch * batch;
    kino_labels *merged = KINO_NEW(arena, kino_labels, examples->count), *next = merged;
    kino_progress_bar bar = kino_progress_start("predict", 0, (long)examples->count);
    for (size_t first = 0, end; first < examples->count; first = end) {
        KINO_SCOPED_ARENA(scratch);
        gathered all = {.arena = &scratch};
        end = kino_end_of_windows(examples, KINO_MIN(first + at_once, examples->count) - 1);
        kino_progress_show(&bar, (long)first, "");
        if (!gather(&net, examples, first, end, batch, &all, err))
            return NULL;
        decode_and_merge(&net, &all, next, arena);
        if (!kino_guest_goes_on(err))
            return NULL;
        next += all.ends.count;
    }
    kino_progress_clear();
    return merged;
}

kino_labels *kino_predict_examples(const kino_setup *setup, kino_weights *weights, const kino_examples *examples,
                                   kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const length_classes classes = sort_by_length(setup, examples, &scratch);
    kino_labels *all = KINO_NEW(arena, kino_labels, examples->count);
    for (const length_class *class = classes.items; class < classes.items + classes.count; class ++) {
        if (!class->batch)
            continue;
        const kino_labels *found = predict_in_batches(setup, weights, &class->examples, class->batch, arena, err);
        if (!found)
            return NULL;
        for (size_t i = 0; i < class->places.count; i++)
            all[class->places.items[i]] = found[i];
    }
    return all;
}

bool kino_check_predictable(const kino_setup *setup, kino_weights *weights, kino_error *err)
{
    for (kino_role split = KINO_HELD_OUT; setup->model->forward && split <= KINO_TEST; split++) {
        KINO_SCOPED_ARENA(scratch);
        const length_classes classes = sort_by_length(setup, &setup->dataset.examples[split], &scratch);
        for (const length_class *class = classes.items; class < classes.items + classes.count; class ++) {
            KINO_SCOPED_ARENA(compiled);
            network net = {setup, .context = setup->context};
            if (class->batch && !compile(&net, weights, &class->examples, class->batch, &compiled, err))
                return false;
        }
    }
    return true;
}
