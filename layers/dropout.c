/* Dropout of whole channels, and of whole residual branches. */
#include "kino/layers.h"

kino_tensor *kino_channel_dropout(kino_tensor *x, float rate)
{
    kino_tensor *ones = kino_full(kino_graph_of(x), kino_with_width(kino_per_item(x), kino_width(x)), 1);
    kino_tensor *mask = kino_dropout(ones, rate);
    return mask == ones ? x : kino_multiply(x, mask);
}

kino_drop_path kino_draw_drop_path(const kino_tensor *x, float rate)
{
    kino_tensor *all = kino_full(kino_graph_of(x), kino_per_item(x), 1), *mask = kino_dropout(all, rate);
    return (kino_drop_path){mask == all ? NULL : kino_select(mask), rate};
}

kino_tensor *kino_enter_branch(kino_drop_path path, kino_tensor *x) { return path.kept ? kino_take(x, path.kept) : x; }

kino_tensor *kino_leave_branch(kino_drop_path path, kino_tensor *branch, kino_shape shape)
{
    return path.kept ? kino_put(kino_scale(branch, 1 / (1 - path.rate)), path.kept, shape) : branch;
}
