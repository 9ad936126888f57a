/* Additive attention's scores, s[i, j] = sum_d m[d] t[i, j, d] with t = tanh(q[i, d] + k[j, d]). The cube t is never
 * stored: the gradient computes it again, once for all three inputs. */
#include "autograd/node.h"

static const kino_op backward_op = {"additive scores backward", .kernel = KINO_ADDITIVE_BACKWARD};

static void additive_gradient(kino_tensor *s, kino_tensor *ds)
{
    kino_tensor *q = s->input[0], *k = s->input[1], *m = s->input[2];
    const int d = kino_width(q);
    kino_tensor *sums = kino_record(s->graph, &backward_op, kino_with_width(q->shape, 3 * d), .input = {q, k, ds});
    kino_add_gradient(q, kino_multiply(kino_columns(sums, 0, d), m));
    kino_add_gradient(k, kino_multiply(kino_columns(sums, d, d), m));
    kino_add_gradient(m, kino_columns(sums, 2 * d, d));
}

static const kino_op additive_op = {"additive scores", KINO_ADDITIVE, .gradient = additive_gradient};

kino_tensor *kino_additive_scores(kino_tensor *queries, kino_tensor *keys, kino_tensor *m)
{
    if (!kino_same_shape(queries->shape, keys->shape) || !kino_same_shape(m->shape, kino_matrix(1, kino_width(keys))))
        return kino_reject(keys->graph, "cannot add the pairs of %s and %s under the weights %s",
                           kino_describe(queries), kino_describe(keys), kino_describe(m));
    return kino_record(keys->graph, &additive_op, kino_with_width(queries->shape, keys->shape.longest),
                       .input = {queries, keys, m}, .settings.pairs.fill = KINO_NO_SCORE);
}
