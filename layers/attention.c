/* Scaled dot-product attention with its masks, and attention pooling. */
#include "autograd/watch.h"
#include "kino/layers.h"

#include <math.h>

/* Each score's query and key, as places in their item, in shapes that broadcast to the scores. */
typedef struct {
    kino_tensor *query, *key;
} places;

static places places_of(const kino_tensor *scores, int heads)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_of(scores);
    const kino_shape shape = kino_shape_of(scores);
    float *keys = KINO_NEW(&scratch, float, shape.width);
    for (int column = 0; column < shape.width; column++)
        keys[column] = (float)(column % KINO_MAX(shape.width / heads, 1));
    return (places){kino_row_places(graph, shape), kino_constant(graph, kino_matrix(1, shape.width), keys)};
}

static kino_tensor *without_later_keys(kino_tensor *scores, kino_pairing pairs)
{
    kino_graph *graph = kino_graph_of(scores);
    if (pairs.block)
        return kino_reject(graph, "attention in a band cannot be causal");
    const places at = places_of(scores, KINO_MAX(pairs.heads, 1));
    return kino_where(kino_greater(at.key, at.query), kino_scalar(graph, KINO_NO_SCORE), scores);
}

kino_tensor *kino_attend(kino_tensor *scores, kino_tensor *v, kino_attention_args args)
{
    if (args.bias)
        scores = kino_add(scores, args.bias);
    if (args.causal)
        scores = without_later_keys(scores, args.pairs);
    kino_tensor *p = kino_label(kino_softmax(scores, .parts = args.pairs.heads, .scale = args.scale), "attention");
    p = kino_dropout(p, args.dropout);
    return args.by_columns ? kino_mix_transposed(p, v, kino_shape_of(v), args.pairs) : kino_mix(p, v, args.pairs);
}

kino_tensor *kino_attention_with(kino_tensor *q, kino_tensor *k, kino_tensor *v, kino_attention_args args)
{
    if (!args.scale)
        args.scale = sqrtf((float)KINO_MAX(args.pairs.heads, 1) / (float)kino_width(q));
    return kino_attend(kino_pair_scores(q, k, args.pairs), v, args);
}

/* Half of KINO_NO_SCORE, so that a step that is left with no pair still gives no weight to keys that are not there. */
kino_tensor *kino_keep_distances(kino_tensor *scores, int least, int limit)
{
    if (!least && !limit)
        return scores;
    const places at = places_of(scores, 1);
    kino_tensor *distance = kino_abs(kino_subtract(at.query, at.key));
    kino_tensor *excluded =
        kino_add(kino_below(distance, least), kino_above(distance, limit ? limit - 1.0F : INFINITY));
    return kino_add(scores, kino_scale(excluded, KINO_NO_SCORE / 2));
}

kino_tensor *kino_item_softmax(kino_tensor *logits)
{
    const kino_shape per_item = kino_with_width(kino_per_item(logits), kino_width(logits));
    kino_tensor *e = kino_exp(kino_subtract(logits, kino_detach(kino_max_to(logits, per_item))));
    return kino_divide(e, kino_sum_to(e, per_item));
}

/* A transposed mix into one key for each item, so that the weighted rows are never stored. */
kino_tensor *kino_pool(kino_tensor *x, kino_tensor *weights)
{
    return kino_mix_transposed(weights, x, kino_per_item(x), (kino_pairing){0});
}
