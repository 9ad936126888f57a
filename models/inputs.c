/* The usual inputs of a model: "features" and "tokens", with the offsets and the count that say how they are packed. */
#include "models/inputs.h"

const char *kino_input_name(const kino_model_context *model, const char *input, kino_arena *arena)
{
    return kino_format(arena, "%s%s", model->batch.prefix ? model->batch.prefix : "", input);
}

kino_tensor *kino_model_input(const kino_model_context *model, kino_graph *graph, const char *name, kino_shape shape)
{
    return kino_input(graph, kino_input_name(model, name, kino_graph_arena(graph)), shape);
}

kino_tensor *kino_model_integer_input(const kino_model_context *model, kino_graph *graph, const char *name,
                                      kino_shape shape)
{
    return kino_integer_input(graph, kino_input_name(model, name, kino_graph_arena(graph)), shape);
}

float *kino_model_floats(const kino_model_context *model, kino_batch *batch, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_batch_floats(batch, kino_input_name(model, name, &scratch));
}

int *kino_model_integers(const kino_model_context *model, kino_batch *batch, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_batch_integers(batch, kino_input_name(model, name, &scratch));
}

static kino_tensor *batch_input(const kino_model_context *model, kino_graph *graph, const char *name, kino_shape shape)
{
    if (model->batch.may_be_short)
        shape = kino_counted(graph, kino_input_name(model, "items", kino_graph_arena(graph)), shape);
    return kino_model_input(model, graph, name, shape);
}

kino_shape kino_packed_items(const kino_model_context *model, kino_graph *graph, const char *offsets, int longest,
                             int width)
{
    const int items = model->batch.items;
    return kino_packed(graph, kino_input_name(model, offsets, kino_graph_arena(graph)), items, items * longest, longest,
                       width);
}

kino_tensor *kino_batch_features(const kino_model_context *model, kino_graph *graph)
{
    const kino_shape shape = model->window
                                 ? kino_sequences(model->batch.items, model->window, model->width)
                                 : kino_packed_items(model, graph, "offsets", model->batch.steps, model->width);
    return batch_input(model, graph, "features", shape);
}

kino_tensor *kino_batch_tokens(const kino_model_context *model, kino_graph *graph)
{
    const kino_shape shape = kino_packed_items(model, graph, "token_offsets", model->batch.words, model->text_width);
    return batch_input(model, graph, "tokens", shape);
}

/* An item that is shorter than the model's window is padded with zeros. */
static void fill_windows(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const char *name = kino_input_name(model, "features", &scratch);
    for (int i = 0; i < count; i++) {
        const int steps = items[i].timeline.steps, padding = model->window - steps, row = i * model->window;
        kino_batch_put(batch, name,
                       (kino_piece){items[i].features, steps, model->width, row, .lasting = items[i].lasting});
        if (padding > 0) {
            const float *zeros = kino_alloc(&scratch, padding, model->width * sizeof *zeros);
            kino_batch_put(batch, name, (kino_piece){zeros, padding, model->width, .row = row + steps});
        }
    }
}

static void fill_packed(const kino_model_context *model, const kino_item *items, int count, bool tokens,
                        kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const char *name = kino_input_name(model, tokens ? "tokens" : "features", &scratch);
    int *offsets = kino_model_integers(model, batch, tokens ? "token_offsets" : "offsets");
    if (!offsets)
        return;
    for (int i = 0; i < count; i++) {
        kino_piece piece = {items[i].features, items[i].timeline.steps, model->width, offsets[i], 0, items[i].lasting};
        if (tokens)
            piece = (kino_piece){items[i].tokens, items[i].words, model->text_width, offsets[i], 0, items[i].lasting};
        kino_batch_put(batch, name, piece);
        offsets[i + 1] = offsets[i] + piece.rows;
    }
    for (int i = count; i < model->batch.items; i++)
        offsets[i + 1] = offsets[i];
}

void kino_fill_usual_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    int *used = kino_model_integers(model, batch, "items");
    if (used)
        *used = count;
    if (model->window)
        fill_windows(model, items, count, batch);
    else
        fill_packed(model, items, count, false, batch);
    fill_packed(model, items, count, true, batch);
}
