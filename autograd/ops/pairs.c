/* The three products of attention, inside each item and head: S = q k', c = P v and c = P' v. Each one's gradients are
 * the other two. */
#include "autograd/node.h"

static kino_pairing pairing_of(const kino_tensor *y)
{
    return (kino_pairing){y->settings.pairs.heads, y->settings.pairs.block, y->settings.pairs.reach};
}

static kino_settings settings_for(kino_pairing pairing, bool transposed, float fill)
{
    return (kino_settings){
        .pairs = {KINO_MAX(pairing.heads, 1), pairing.block, pairing.reach, transposed, .fill = fill}};
}

/* The width of the scores. */
static int all_spans(kino_pairing pairing, kino_shape keys)
{
    return KINO_MAX(pairing.heads, 1) * (pairing.block ? (2 * pairing.reach + 1) * pairing.block : keys.longest);
}

static bool splits_into_heads(const kino_tensor *x, kino_pairing pairing)
{
    return kino_width(x) % KINO_MAX(pairing.heads, 1) == 0;
}

static void pair_gradient(kino_tensor *s, kino_tensor *ds)
{
    kino_tensor *q = s->input[0], *k = s->input[1];
    kino_add_gradient(q, kino_mix(ds, k, pairing_of(s)));
    kino_add_gradient(k, kino_mix_transposed(ds, q, k->shape, pairing_of(s)));
}

static const kino_op pair_op = {"pair scores", KINO_PAIR, .gradient = pair_gradient};

static kino_tensor *pair(kino_tensor *queries, kino_tensor *keys, kino_pairing pairing, float fill)
{
    if (!kino_same_items(queries->shape, keys->shape) || kino_width(queries) != kino_width(keys) ||
        !splits_into_heads(keys, pairing))
        return kino_reject(keys->graph, "cannot pair %s with %s in %d heads", kino_describe(queries),
                           kino_describe(keys), pairing.heads);
    return kino_record(keys->graph, &pair_op, kino_with_width(queries->shape, all_spans(pairing, keys->shape)),
                       .input = {queries, keys}, .settings = settings_for(pairing, false, fill));
}

kino_tensor *kino_pair_scores(kino_tensor *queries, kino_tensor *keys, kino_pairing pairing)
{
    return pair(queries, keys, pairing, KINO_NO_SCORE);
}

static void mix_gradient(kino_tensor *c, kino_tensor *dc)
{
    kino_tensor *p = c->input[0], *v = c->input[1];
    const kino_pairing pairing = pairing_of(c);
    const bool transposed = c->settings.pairs.transposed;
    kino_add_gradient(p, transposed ? pair(v, dc, pairing, 0) : pair(dc, v, pairing, 0));
    kino_add_gradient(v, transposed ? kino_mix(p, dc, pairing) : kino_mix_transposed(p, dc, v->shape, pairing));
}

static const kino_op mix_op = {"mix", KINO_MIX, .gradient = mix_gradient};

static kino_tensor *mix(kino_tensor *weights, kino_tensor *values, kino_shape keys, kino_pairing pairing,
                        bool transposed)
{
    if (!kino_same_items(weights->shape, keys) || kino_width(weights) != all_spans(pairing, keys) ||
        !splits_into_heads(values, pairing) || (transposed && !kino_same_rows(weights->shape, values->shape)))
        return kino_reject(values->graph, "cannot mix %s by %s in %d heads", kino_describe(values),
                           kino_describe(weights), pairing.heads);
    return kino_record(values->graph, &mix_op, kino_with_width(transposed ? keys : weights->shape, kino_width(values)),
                       .input = {weights, values}, .settings = settings_for(pairing, transposed, 0));
}

kino_tensor *kino_mix(kino_tensor *weights, kino_tensor *values, kino_pairing pairing)
{
    return mix(weights, values, values->shape, pairing, false);
}

kino_tensor *kino_mix_transposed(kino_tensor *weights, kino_tensor *values, kino_shape keys, kino_pairing pairing)
{
    return mix(weights, values, keys, pairing, true);
}
