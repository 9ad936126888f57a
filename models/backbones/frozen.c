/* Finds a checkpoint's tensors by key, checks their shapes, and folds batch norms into convolutions. */
#include "models/backbones/frozen.h"

#include "autograd/weights.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

kino_frozen kino_frozen_new(kino_graph *graph, kino_weight_list tensors, kino_arena *arena)
{
    return (kino_frozen){graph, tensors, arena, "", .read = KINO_NEW(arena, bool, tensors.count)};
}

kino_tensor *kino_frozen_reject(kino_frozen *frozen, const char *key, const char *cause)
{
    if (!frozen->problem)
        frozen->problem = kino_key(frozen, "%s%s: %s", frozen->prefix, key, cause);
    return kino_reject(frozen->graph, "%s", frozen->problem);
}

/* NULL for a tensor outside the prefix. */
static const char *key_of(const kino_frozen *frozen, size_t i)
{
    return kino_after(frozen->tensors.items[i].name, frozen->prefix);
}

static const kino_weight *find(kino_frozen *frozen, const char *key)
{
    for (size_t i = 0; i < frozen->tensors.count; i++)
        if (key_of(frozen, i) && strcmp(key_of(frozen, i), key) == 0) {
            frozen->read[i] = true;
            return &frozen->tensors.items[i];
        }
    kino_frozen_reject(frozen, key, "there is no such tensor");
    return NULL;
}

bool kino_frozen_locate(kino_frozen *frozen, const char *key)
{
    const char *found = NULL, *other = NULL;
    for (size_t i = 0; i < frozen->tensors.count; i++) {
        const char *name = frozen->tensors.items[i].name;
        const ptrdiff_t start = (ptrdiff_t)strlen(name) - (ptrdiff_t)strlen(key);
        if (start < 0 || strcmp(name + start, key) != 0 || (start && name[start - 1] != '.'))
            continue;
        other = found;
        found = name;
    }
    frozen->prefix = "";
    if (other)
        kino_frozen_reject(frozen, found, kino_key(frozen, "%s belongs to a second such model; keep only one", other));
    if (found)
        frozen->prefix = kino_copy_text(frozen->arena, found, strlen(found) - strlen(key));
    return found;
}

bool kino_frozen_has(const kino_frozen *frozen, const char *start)
{
    for (size_t i = 0; i < frozen->tensors.count; i++)
        if (kino_after(key_of(frozen, i), start))
            return true;
    return false;
}

/* A batch norm's count of its batches plays no part in its output. */
void kino_frozen_expect_read(kino_frozen *frozen, const char *start)
{
    for (size_t i = 0; i < frozen->tensors.count; i++) {
        const char *key = key_of(frozen, i);
        if (!frozen->read[i] && kino_after(key, start) && !strstr(key, ".num_batches_tracked"))
            kino_frozen_reject(frozen, key,
                               "the network has no place for this tensor, so these are another one's weights");
    }
}

static void reject_shape(kino_frozen *frozen, const char *key, const kino_weight *tensor, const char *needed)
{
    const char *shape = kino_describe_dims(frozen->arena, tensor->dims);
    kino_frozen_reject(frozen, key, kino_key(frozen, "has the shape %s, but the network needs %s", shape, needed));
}

int kino_frozen_size(kino_frozen *frozen, const char *key, int axis)
{
    const kino_weight *tensor = find(frozen, key);
    if (tensor && axis >= kino_weight_rank(tensor->dims))
        reject_shape(frozen, key, tensor, "more axes");
    return tensor && !frozen->problem ? tensor->dims[axis] : 1;
}

const float *kino_frozen_values_with(kino_frozen *frozen, const char *key, const int dims[KINO_MAX_AXES])
{
    const kino_weight *tensor = find(frozen, key);
    if (tensor && memcmp(tensor->dims, dims, sizeof tensor->dims) != 0)
        reject_shape(frozen, key, tensor, kino_describe_dims(frozen->arena, dims));
    return tensor && !frozen->problem ? tensor->values : NULL;
}

kino_tensor *kino_frozen_tensor_with(kino_frozen *frozen, const char *key, const int dims[KINO_MAX_AXES])
{
    const float *values = kino_frozen_values_with(frozen, key, dims);
    const int width = dims[kino_weight_rank(dims) - 1];
    return kino_name(
        kino_lent_constant(frozen->graph, kino_matrix((int)(kino_weight_size(dims) / width), width), values), key);
}

/* from [out, in, taps], each output times its gain, to [taps, in, out] in rows of `width`. */
static void copy_filters(const float *from, const float *gains, int in, int out, int taps, float *to, size_t width)
{
    enum { BLOCK = 16 }; /* outputs at a time: a cache line of `to` */
    const size_t depth = (size_t)in * taps;
#pragma omp parallel for schedule(static) num_threads(depth *out < 1 << 16 ? 1 : kino_threads())
    for (int channel = 0; channel < in; channel += BLOCK)
        for (int left = 0; left < out; left += BLOCK)
            for (size_t c = channel; c < (size_t)KINO_MIN(channel + BLOCK, in); c++)
                for (size_t tap = 0; tap < (size_t)taps; tap++)
                    for (int o = left; o < KINO_MIN(left + BLOCK, out); o++)
                        to[(tap * in + c) * width + o] = from[o * depth + c * taps + tap] * (gains ? gains[o] : 1);
}

kino_tensor *kino_frozen_filters(kino_frozen *frozen, const char *key, int in, int out, int size)
{
    const float *stored = kino_frozen_values(frozen, key, out, in, size, size);
    if (!stored)
        return kino_scalar(frozen->graph, 0);
    const kino_shape shape = kino_matrix(size * size * in, out);
    float *filters = KINO_NEW(frozen->arena, float, shape.rows *out);
    copy_filters(stored, NULL, in, out, size * size, filters, out);
    return kino_name(kino_lent_constant(frozen->graph, shape, filters), key);
}

int kino_unit_width(kino_frozen *frozen, kino_conv_unit unit)
{
    return kino_frozen_size(frozen, kino_key(frozen, "%s.running_var", unit.norm), 0);
}

typedef struct {
    int width;
    const float *filters, *weight, *bias, *mean, *variance;
} stored_unit;

static bool read_unit(kino_frozen *frozen, kino_conv_unit unit, int in, int size, stored_unit *stored)
{
    const int out = kino_unit_width(frozen, unit);
    stored->width = out;
    stored->filters = kino_frozen_values(frozen, kino_key(frozen, "%s.weight", unit.conv), out, in, size, size);
    stored->weight = kino_frozen_values(frozen, kino_key(frozen, "%s.weight", unit.norm), out);
    stored->bias = kino_frozen_values(frozen, kino_key(frozen, "%s.bias", unit.norm), out);
    stored->mean = kino_frozen_values(frozen, kino_key(frozen, "%s.running_mean", unit.norm), out);
    stored->variance = kino_frozen_values(frozen, kino_key(frozen, "%s.running_var", unit.norm), out);
    return stored->filters && stored->weight && stored->bias && stored->mean && stored->variance;
}

/* The norm is gain x + shift, with gain = weight / sqrt(variance + eps) and shift = bias - gain mean. */
static void fold_norm(stored_unit unit, double eps, float *gains, float *shifts)
{
    for (int o = 0; o < unit.width; o++) {
        const double gain = unit.weight[o] / sqrt(unit.variance[o] + eps);
        gains[o] = (float)gain;
        shifts[o] = (float)(unit.bias[o] - gain * unit.mean[o]);
    }
}

kino_tensor *kino_frozen_units_with(kino_frozen *frozen, kino_tensor *x, kino_units_args args)
{
    const int in = kino_width(x), taps = args.size * args.size;
    stored_unit units[KINO_MAX_UNITS];
    int count = 0, width = 0;
    for (; count < KINO_MAX_UNITS && args.units[count].conv; width += units[count++].width)
        if (!read_unit(frozen, args.units[count], in, args.size, &units[count]))
            return x;

    const kino_shape shape = kino_matrix(taps * in, width);
    float *filters = KINO_NEW(frozen->arena, float, shape.rows *width);
    float *gains = KINO_NEW(frozen->arena, float, width), *shifts = KINO_NEW(frozen->arena, float, width);
    for (int i = 0, left = 0; i < count; left += units[i++].width) {
        fold_norm(units[i], args.eps, gains + left, shifts + left);
        copy_filters(units[i].filters, gains + left, in, units[i].width, taps, filters + left, width);
    }
    kino_tensor *folded = kino_name(kino_lent_constant(frozen->graph, shape, filters), args.units->conv);
    x = kino_convolve(x, folded, .size = args.size, .stride = args.stride);
    return kino_add(x, kino_lent_constant(frozen->graph, kino_matrix(1, width), shifts));
}

kino_tensor *kino_frozen_layer_norm(kino_frozen *frozen, kino_tensor *x, const char *name, float eps)
{
    kino_tensor *gain = kino_frozen_tensor(frozen, kino_key(frozen, "%s.weight", name), kino_width(x));
    kino_tensor *shift = kino_frozen_tensor(frozen, kino_key(frozen, "%s.bias", name), kino_width(x));
    return kino_add(kino_multiply(kino_normalize(x, .eps = eps), gain), shift);
}
