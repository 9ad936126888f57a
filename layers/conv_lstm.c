/* conv([x, h]) is conv(x) + conv(h), each under its share of the filters. The first needs no state, so all frames go
 * through it at once; the second is left out while h is zero. The filters learn from the whole convolution of all
 * frames, in one product. */
#include "autograd/recurrence.h"
#include "kino/layers.h"
#include "layers/affine.h"

#include <math.h>

enum { INPUT_GATE, FORGET_GATE, OUTPUT_GATE, CANDIDATE, GATES };

static const char FRAME_COUNT[] = "recurrence.frames", LAST[] = "recurrence.last";

typedef struct {
    const char *count, *now, *carried;
} step_inputs;

static step_inputs inputs_of_step(int step, kino_arena *arena)
{
    return (step_inputs){kino_format(arena, "recurrence.%d.count", step), kino_format(arena, "recurrence.%d.now", step),
                         kino_format(arena, "recurrence.%d.carried", step)};
}

kino_recurrence kino_recurrence_inputs(kino_graph *graph, int videos, int steps)
{
    kino_arena *arena = kino_graph_arena(graph);
    kino_recurrence recurrence = {.frames = kino_counted(graph, FRAME_COUNT, kino_matrix(videos * steps, 1))};
    recurrence.last = kino_integer_input(graph, LAST, kino_matrix(videos, 1));
    for (int step = 0; step < steps; step++) {
        const step_inputs names = inputs_of_step(step, arena);
        const kino_shape running = kino_counted(graph, names.count, kino_matrix(videos, 1));
        KINO_PUSH(arena, &recurrence.now, kino_integer_input(graph, names.now, running));
        KINO_PUSH(arena, &recurrence.carried, kino_integer_input(graph, names.carried, running));
    }
    return recurrence;
}

void kino_feed_recurrence(const int *lengths, int videos, int steps, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    int *last = kino_batch_integers(batch, LAST), frames = 0;
    for (int video = 0; video < videos; video++) {
        frames += lengths[video];
        last[video] = frames - 1;
    }
    *kino_batch_integers(batch, FRAME_COUNT) = frames;
    for (int step = 0; step < steps; step++) {
        const step_inputs names = inputs_of_step(step, &scratch);
        int *now = kino_batch_integers(batch, names.now), *carried = kino_batch_integers(batch, names.carried);
        int running = 0, running_before = 0;
        for (int video = 0; video < videos; video++) {
            if (lengths[video] > step) {
                now[running] = last[video] + 1 - lengths[video] + step;
                carried[running] = running_before;
                running++;
            }
            if (lengths[video] >= step)
                running_before++;
        }
        *kino_batch_integers(batch, names.count) = running;
    }
}

/* The filters of `count` of the `channels` inputs, from `first` on. */
static kino_tensor *share_of(kino_tensor *filters, int channels, int first, int count)
{
    KINO_SCOPED_ARENA(scratch);
    const int total = (int)kino_shape_of(filters).rows / channels * count;
    int *rows = KINO_NEW(&scratch, int, total);
    for (int i = 0; i < total; i++)
        rows[i] = i / count * channels + first + i % count;
    return kino_gather(filters, kino_integer_constant(kino_graph_of(filters), kino_matrix(total, 1), rows));
}

static kino_init gate_biases(kino_graph *graph, int hidden, long fan_in)
{
    float *centers = KINO_NEW(kino_graph_arena(graph), float, (size_t)GATES *hidden);
    for (int i = 0; i < hidden; i++)
        centers[FORGET_GATE * hidden + i] = 1;
    return (kino_init){.values = centers, .bound = 1 / sqrtf((float)fan_in)};
}

static kino_tensor *gate(kino_tensor *gates, int which)
{
    const int hidden = kino_width(gates) / GATES;
    kino_tensor *own = kino_columns(gates, which * hidden, hidden);
    return which == CANDIDATE ? kino_tanh(own) : kino_sigmoid(own);
}

/* A NULL `previous_c` is zero. */
static kino_lstm_state cell(kino_tensor *gates, kino_tensor *previous_c)
{
    kino_tensor *input_gate = gate(gates, INPUT_GATE), *c = kino_multiply(input_gate, gate(gates, CANDIDATE));
    if (previous_c)
        c = kino_add(kino_multiply(gate(gates, FORGET_GATE), previous_c), c);
    kino_tensor *output_gate = gate(gates, OUTPUT_GATE);
    return (kino_lstm_state){kino_multiply(output_gate, kino_tanh(c)), c};
}

static kino_lstm_state take_state(kino_lstm_state state, kino_tensor *numbers)
{
    return (kino_lstm_state){kino_take(state.h, numbers), kino_take(state.c, numbers)};
}

kino_lstm_state kino_conv_lstm_with(kino_tensor *x, const kino_recurrence *recurrence, const char *name,
                                    kino_conv_lstm_args args)
{
    kino_graph *graph = kino_graph_of(x);
    kino_arena *arena = kino_graph_arena(graph);
    const int in = kino_width(x), channels = in + args.hidden;
    kino_tensor *filters = kino_filters(graph, name, channels, GATES * args.hidden, args.size, true);
    kino_tensor *from_h = share_of(kino_detach(filters), channels, in, args.hidden);
    const long fan_in = kino_shape_of(filters).rows;
    const kino_init biases = gate_biases(graph, args.hidden, fan_in);
    kino_tensor *from_x = kino_convolve(x, share_of(kino_detach(filters), channels, 0, in), .size = args.size);
    kino_tensor **whole = KINO_NEW(arena, kino_tensor *, 1);
    const kino_tensors input_terms =
        kino_split_items(kino_twinned(kino_add_bias(from_x, name, fan_in, &biases), whole), recurrence->now);

    kino_lstm_state state = args.first;
    kino_tensors all_h = {0}, all_c = {0}, earlier_h = {0}, places = {0};
    for (size_t step = 0; step < input_terms.count; step++) {
        kino_tensor *gates = input_terms.items[step];
        if (state.h) {
            state = take_state(state, recurrence->carried.items[step]);
            gates = kino_add(gates, kino_convolve(state.h, from_h, .size = args.size));
            KINO_PUSH(arena, &earlier_h, state.h);
            KINO_PUSH(arena, &places, recurrence->now.items[step]);
        }
        state = cell(gates, state.c);
        KINO_PUSH(arena, &all_h, state.h);
        KINO_PUSH(arena, &all_c, state.c);
    }
    const kino_shape frames = kino_with_width(kino_shape_of(x), args.hidden);
    kino_tensor *h = places.count ? kino_merge_items(earlier_h, places, frames) : kino_full(graph, frames, 0);
    *whole = kino_convolve(kino_detach(kino_join_columns(x, h)), filters, .size = args.size);
    return (kino_lstm_state){kino_merge_items(all_h, recurrence->now, frames),
                             kino_merge_items(all_c, recurrence->now, frames)};
}

kino_lstm_state kino_last_state(kino_lstm_state states, const kino_recurrence *recurrence)
{
    return take_state(states, recurrence->last);
}
