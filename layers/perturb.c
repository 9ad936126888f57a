#include "kino/layers.h"

kino_tensor *kino_channel_dropout(kino_tensor *x, float rate)
{
    kino_tensor *ones = kino_full(kino_graph_of(x), kino_with_width(kino_per_item(x), kino_width(x)), 1);
    kino_tensor *mask = kino_dropout(ones, rate);
    return mask == ones ? x : kino_multiply(x, mask);
}

/* Step t reads step first + direction t. */
static kino_tensor *walk_time(kino_tensor *x, int first, int direction, bool wrap)
{
    KINO_SCOPED_ARENA(scratch);
    const int length = kino_shape_of(x).length;
    kino_taps taps = {0};
    for (int t = 0; t < length; t++) {
        const int step = first + direction * t, source = wrap ? (step % length + length) % length : step;
        if (source >= 0 && source < length)
            KINO_PUSH(&scratch, &taps, (kino_tap){t, source, 1});
    }
    return kino_sample(x, kino_shape_of(x), taps);
}

kino_tensor *kino_shift_time(kino_tensor *x, int by) { return walk_time(x, by, 1, false); }
kino_tensor *kino_roll_time(kino_tensor *x, int by) { return walk_time(x, by, 1, true); }
kino_tensor *kino_reverse_time(kino_tensor *x) { return walk_time(x, kino_shape_of(x).length - 1, -1, false); }
