/* Restoring masked steps, and telling whether a video's halves were swapped. Unlike SSTAP's own heads, these take items
 * of any length. They are training state, and no part of the trained model. */
#include "train/pretext.h"

#define OPTION(field, ...) KINO_OPTION(kino_pretext_config, field, __VA_ARGS__)
const kino_option kino_pretext_options[] = {
    OPTION(reconstruction, .preset = "0", .range = "[0, inf)",
           .help = "The weight of a loss for restoring masked steps."),
    OPTION(mask_rate, .preset = "0.2", .range = "(0, 1)",
           .help = "The share of the steps that pretext.reconstruction masks."),
    OPTION(order, .preset = "0", .range = "[0, inf)",
           .help = "The weight of a loss for telling whether the halves of a video were swapped."),
    {0},
};

#define HEAD(name) KINO_MODEL_STATE "pretext." name

/* A column that is 0 in that share of its rows, and whose mean is 1. */
static kino_tensor *random_mask(kino_tensor *like, kino_shape column, double rate)
{
    return kino_dropout(kino_full(kino_graph_of(like), column, 1), (float)rate);
}

/* The error counts every step, masked or not. */
static kino_tensor *reconstruction_loss(const kino_setup *setup, const kino_model_context *context, kino_tensor *x)
{
    kino_tensor *masked = kino_multiply(x, random_mask(x, kino_per_row(x), setup->pretext.mask_rate));
    kino_tensor *h = setup->model->encode(context, masked);
    h = kino_relu(kino_conv(h, HEAD("restore.0"), .out = kino_width(h), .size = 3));
    return kino_mean(kino_squared_error(kino_conv(h, HEAD("restore.2"), .out = kino_width(x), .size = 3), x));
}

/* Step t of n gets step (t + floor(n / 2)) mod n. */
static kino_tensor *swap_halves(kino_tensor *x)
{
    kino_graph *graph = kino_graph_of(x);
    kino_tensor *lengths = kino_item_lengths(graph, kino_shape_of(x));
    kino_tensor *later = kino_add(kino_row_places(graph, kino_shape_of(x)), kino_floor(kino_scale(lengths, 0.5F)));
    return kino_rows_at(x, kino_where(kino_greater(lengths, later), later, kino_subtract(later, lengths)));
}

static kino_tensor *order_loss(const kino_setup *setup, const kino_model_context *context, kino_tensor *x)
{
    kino_tensor *in_order = kino_above(random_mask(x, kino_per_item(x), 0.5), 0);
    kino_tensor *h = setup->model->encode(context, kino_where(in_order, x, swap_halves(x)));
    h = kino_relu(kino_conv(h, HEAD("order.0"), .out = kino_width(h), .size = 3));
    h = kino_max_to(h, kino_with_width(kino_per_item(h), kino_width(h)));
    return kino_cross_entropy(kino_linear(h, HEAD("order.2"), .out = 2), in_order);
}

kino_tensor *kino_add_pretext_losses(const kino_setup *setup, const kino_model_context *context, kino_tensor *loss)
{
    const kino_pretext_config *cfg = &setup->pretext;
    if (!kino_has_pretext(setup) || !setup->loop.epochs) /* a run without steps has no use for the heads */
        return loss;
    kino_tensor *x = kino_batch_features(context, kino_graph_of(loss));
    if (cfg->reconstruction)
        loss = kino_add_term(loss, "reconstruction", cfg->reconstruction, reconstruction_loss(setup, context, x));
    if (cfg->order)
        loss = kino_add_term(loss, "order", cfg->order, order_loss(setup, context, x));
    return loss;
}
