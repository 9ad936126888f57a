/* Applies a user's network in the place of a model's trunk. */
#include "kino/layers.h"

kino_tensor *kino_apply_module(kino_module module, kino_tensor *x, int width)
{
    kino_tensor *y = module.network(module.options, x);
    const kino_shape in = kino_shape_of(x), out = kino_shape_of(y);
    if (out.rows == in.rows && out.length == in.length && out.width == width)
        return y;
    return kino_reject(kino_graph_of(x), "the model %s gives %s for %s, but must keep the rows and give a width of %d",
                       module.name, kino_describe(y), kino_describe(x), width);
}
