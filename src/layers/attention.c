#include "kino/layers/layers.h"

#include <math.h>

kino_tensor *kino_attend(kino_tensor *scores, kino_tensor *v, kino_attention_args args)
{
    kino_tensor *p = kino_dropout(kino_softmax(scores, .parts = args.pairs.heads, .scale = args.scale), args.dropout);
    return args.by_columns ? kino_mix_transposed(p, v, kino_shape_of(v), args.pairs) : kino_mix(p, v, args.pairs);
}

kino_tensor *kino_attention_with(kino_tensor *q, kino_tensor *k, kino_tensor *v, kino_attention_args args)
{
    if (!args.scale)
        args.scale = sqrtf((float)KINO_MAX(args.pairs.heads, 1) / (float)kino_width(q));
    return kino_attend(kino_pair_scores(q, k, args.pairs), v, args);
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
