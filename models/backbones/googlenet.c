/* GoogLeNet up to its last pooling, under torchvision's names. */
#include "models/backbones/backbones.h"

static const double EPS = 1e-3;

static kino_conv_unit unit_of(const kino_frozen *frozen, const char *block, const char *branch)
{
    return (kino_conv_unit){kino_key(frozen, "%s%s.conv", block, branch), kino_key(frozen, "%s%s.bn", block, branch)};
}

static kino_tensor *conv(kino_frozen *frozen, kino_tensor *x, kino_conv_unit unit, int size, int stride)
{
    return kino_relu(kino_frozen_units(frozen, x, {unit}, size, stride, EPS));
}

static kino_tensor *halve(kino_tensor *x, int size)
{
    return kino_max_pool(x, .size = size, .stride = 2, .round_up = true);
}

/* Four branches side by side. The published weights have a 3 x 3 in the third, where the paper has a 5 x 5. */
static kino_tensor *inception(kino_frozen *frozen, kino_tensor *x, const char *name)
{
    const char *block = kino_key(frozen, "inception%s.", name);
    const kino_conv_unit direct = unit_of(frozen, block, "branch1"), reduce_2 = unit_of(frozen, block, "branch2.0"),
                         reduce_3 = unit_of(frozen, block, "branch3.0");
    kino_tensor *heads = kino_relu(kino_frozen_units(frozen, x, {direct, reduce_2, reduce_3}, .size = 1, .eps = EPS));
    const int second = kino_unit_width(frozen, direct), third = second + kino_unit_width(frozen, reduce_2);

    kino_tensor *b1 = kino_columns(heads, 0, second);
    kino_tensor *b2 = kino_columns(heads, second, third - second);
    kino_tensor *b3 = kino_columns(heads, third, kino_width(heads) - third);
    b2 = conv(frozen, b2, unit_of(frozen, block, "branch2.1"), 3, 1);
    b3 = conv(frozen, b3, unit_of(frozen, block, "branch3.1"), 3, 1);
    kino_tensor *b4 = kino_max_pool(x, .size = 3, .stride = 1, .padding = 1);
    b4 = conv(frozen, b4, unit_of(frozen, block, "branch4.1"), 1, 1);
    return kino_join_columns(kino_join_columns(b1, b2), kino_join_columns(b3, b4));
}

kino_tensor *kino_googlenet(kino_frozen *frozen, kino_tensor *pictures)
{
    const char *mark = "inception3a.branch1.conv.weight";
    if (!kino_frozen_locate(frozen, mark))
        return kino_frozen_reject(frozen, mark, "there is no such tensor, so these are not GoogLeNet's weights");

    kino_tensor *x = halve(conv(frozen, pictures, unit_of(frozen, "", "conv1"), 7, 2), 3);
    x = conv(frozen, x, unit_of(frozen, "", "conv2"), 1, 1);
    x = halve(conv(frozen, x, unit_of(frozen, "", "conv3"), 3, 1), 3);
    x = inception(frozen, x, "3a");
    x = halve(inception(frozen, x, "3b"), 3);
    x = inception(frozen, x, "4a");
    x = inception(frozen, x, "4b");
    x = inception(frozen, x, "4c");
    x = inception(frozen, x, "4d");
    x = halve(inception(frozen, x, "4e"), 2);
    x = inception(frozen, x, "5a");
    x = inception(frozen, x, "5b");
    kino_frozen_expect_read(frozen, "inception");
    return kino_mean_to(x, kino_with_width(kino_per_item(x), kino_width(x)));
}
