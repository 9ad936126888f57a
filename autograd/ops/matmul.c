/* The matrix product. */
#include "autograd/node.h"

/* c = a b, so da = dc b' and db = a' dc; a transposed factor gets the transpose of its formula. */
static void matmul_gradient(kino_tensor *c, kino_tensor *dc)
{
    kino_tensor *a = c->input[0], *b = kino_plain_weights(c);
    const bool flip_a = c->settings.gemm.transpose_a, flip_b = c->settings.gemm.transpose_b;
    kino_tensor *da = flip_a ? kino_matmul(b, dc, .transpose_b = true) : kino_matmul(dc, b, .transpose_b = !flip_b);
    kino_tensor *db = flip_b ? kino_matmul(dc, a, .transpose_a = true) : kino_matmul(a, dc, .transpose_a = !flip_a);
    kino_add_gradient(a, da);
    kino_add_gradient(b, kino_same_shape(db->shape, b->shape) ? db : kino_view_as(db, b->shape));
}

static const kino_op matmul_op = {"matmul", KINO_GEMM, .gradient = matmul_gradient};

kino_tensor *kino_matmul_with(kino_tensor *a, kino_tensor *b, kino_matmul_args args)
{
    const kino_shape left = a->shape, right = b->shape;
    const bool fits = args.transpose_a
                          ? !args.transpose_b && kino_same_rows(left, right)
                          : kino_is_fixed(right) && left.width == (args.transpose_b ? right.width : right.rows);
    if (!fits)
        return kino_reject(a->graph, "cannot multiply %s%s by %s%s", kino_describe(a), args.transpose_a ? "'" : "",
                           kino_describe(b), args.transpose_b ? "'" : "");
    const kino_shape shape = args.transpose_a ? kino_matrix(left.width, right.width)
                                              : kino_with_width(left, args.transpose_b ? right.rows : right.width);
    const kino_tensor node = {
        a->graph, &matmul_op, {a, b}, shape, .settings.gemm = {args.transpose_a, args.transpose_b}};
    /* Weights that change are best packed by the product itself, a block at a time. */
    return b->frozen && !args.transpose_a ? kino_record_product_node(node) : kino_record_node(node);
}
