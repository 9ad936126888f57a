/* ResNets under the names of torchvision, timm or Hugging Face, and the ways to pool their maps. */
#include "models/backbones/backbones.h"

#include "kino/layers.h"

static const double EPS = 1e-5;

/* The modules' names. A stage's is `stages`, its number and `blocks`; a block's adds its number from 0. */
typedef struct {
    kino_conv_unit stem;
    const char *stages, *blocks;
    int first_stage;
    kino_conv_unit units[3], shortcut;
} naming;

static const naming TORCHVISION = {{"conv1", "bn1"},
                                   "layer",
                                   ".",
                                   1,
                                   {{"conv1", "bn1"}, {"conv2", "bn2"}, {"conv3", "bn3"}},
                                   {"downsample.0", "downsample.1"}};

#define HUGGING_FACE_UNIT(name)                    \
    {                                              \
        name ".convolution", name ".normalization" \
    }
static const naming HUGGING_FACE = {
    HUGGING_FACE_UNIT("embedder.embedder"),
    "encoder.stages.",
    ".layers.",
    0,
    {HUGGING_FACE_UNIT("layer.0"), HUGGING_FACE_UNIT("layer.1"), HUGGING_FACE_UNIT("layer.2")},
    HUGGING_FACE_UNIT("shortcut")};

static const char *block_name(const kino_frozen *frozen, const naming *names, int stage, int number)
{
    return kino_key(frozen, "%s%d%s%d.", names->stages, names->first_stage + stage, names->blocks, number);
}

static const char *mark_of(const kino_frozen *frozen, const naming *names)
{
    return kino_key(frozen, "%s%s.weight", block_name(frozen, names, 0, 0), names->units->conv);
}

static kino_tensor *conv(kino_frozen *frozen, kino_tensor *x, const char *block, kino_conv_unit unit, int size,
                         int stride)
{
    unit = (kino_conv_unit){kino_key(frozen, "%s%s", block, unit.conv), kino_key(frozen, "%s%s", block, unit.norm)};
    return kino_frozen_units(frozen, x, {unit}, size, stride, EPS);
}

/* A bottleneck, with its stride on the 3 x 3; or the two 3 x 3 of ResNet-18 and 34. */
static kino_tensor *residual(kino_frozen *frozen, const naming *names, kino_tensor *x, const char *block, int stride)
{
    if (!kino_frozen_has(frozen, kino_key(frozen, "%s%s", block, names->units[2].norm))) {
        x = kino_relu(conv(frozen, x, block, names->units[0], 3, stride));
        return conv(frozen, x, block, names->units[1], 3, 1);
    }
    x = kino_relu(conv(frozen, x, block, names->units[0], 1, 1));
    x = kino_relu(conv(frozen, x, block, names->units[1], 3, stride));
    return conv(frozen, x, block, names->units[2], 1, 1);
}

/* y = relu(F(x) + x), where x is projected if F changes its shape. */
static kino_tensor *block_of(kino_frozen *frozen, const naming *names, kino_tensor *x, const char *block, int stride)
{
    kino_tensor *change = residual(frozen, names, x, block, stride);
    if (stride > 1 || kino_width(change) != kino_width(x))
        x = conv(frozen, x, block, names->shortcut, 1, stride);
    return kino_relu(kino_add(change, x));
}

kino_resnet_stages kino_resnet(kino_frozen *frozen, kino_tensor *pictures)
{
    const naming *names = kino_frozen_locate(frozen, mark_of(frozen, &HUGGING_FACE)) ? &HUGGING_FACE : &TORCHVISION;
    if (!kino_frozen_locate(frozen, mark_of(frozen, names)))
        kino_frozen_reject(frozen, mark_of(frozen, names),
                           "there is no such tensor, so these are not a ResNet's weights");

    kino_tensor *x = kino_relu(conv(frozen, pictures, "", names->stem, 7, 2));
    x = kino_max_pool(x, .size = 3, .stride = 2, .padding = 1);
    kino_resnet_stages stages;
    for (int stage = 0; stage < KINO_RESNET_STAGES; stage++) {
        x = block_of(frozen, names, x, block_name(frozen, names, stage, 0), stage ? 2 : 1);
        for (int number = 1; !frozen->problem && kino_frozen_has(frozen, block_name(frozen, names, stage, number));
             number++)
            x = block_of(frozen, names, x, block_name(frozen, names, stage, number), 1);
        stages.maps[stage] = x;
    }
    kino_frozen_expect_read(frozen, names->stages);
    return stages;
}

kino_tensor *kino_resnet_pooled(kino_resnet_stages stages)
{
    kino_tensor *last = stages.maps[KINO_RESNET_STAGES - 1];
    return kino_mean_to(last, kino_with_width(kino_per_item(last), kino_width(last)));
}

static kino_tensor *unit_length(kino_tensor *x) { return kino_unit_rows(x, 1e-12F); }

static kino_tensor *regions(kino_resnet_stages stages, const kino_max_pool_args *windows, bool each_of_unit_length)
{
    kino_tensor *joined = NULL;
    for (int stage = 0; stage < KINO_RESNET_STAGES; stage++) {
        kino_tensor *pooled = kino_max_pool_with(stages.maps[stage], windows[stage]);
        pooled = each_of_unit_length ? unit_length(pooled) : pooled;
        joined = joined ? kino_join_columns(joined, pooled) : pooled;
    }
    return joined;
}

/* The third stage's windows never reach its last two lines and columns, as in ViSiL's code. */
kino_tensor *kino_visil_regions(kino_resnet_stages stages)
{
    static const kino_max_pool_args windows[] = {
        {28, .stride = 14}, {14, .stride = 7}, {6, .stride = 3}, {3, .stride = 2}};
    return unit_length(regions(stages, windows, true));
}

kino_tensor *kino_vrag_regions(kino_resnet_stages stages)
{
    static const kino_max_pool_args windows[] = {
        {24, .stride = 16}, {12, .stride = 8}, {6, .stride = 4}, {3, .stride = 2}};
    return regions(stages, windows, false);
}
