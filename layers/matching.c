/* Set prediction's pairs of predictions and targets, and their Hungarian matching. */
#include "layers/matching.h"

#include "base/assignment.h"

#include <math.h>

/* Each row `run` times in a row, and all of that `times` times. */
static kino_tensor *repeated(kino_tensor *x, int run, int times)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_shape shape = kino_shape_of(x);
    kino_taps taps = {0};
    for (int row = 0; row < shape.length * run * times; row++)
        KINO_PUSH(&scratch, &taps, (kino_tap){row, row / run % shape.length, 1});
    return kino_sample(x, kino_with_length(shape, (int)taps.count, shape.width), taps);
}

kino_tensor *kino_pair_predictions(kino_tensor *predictions, int targets) { return repeated(predictions, targets, 1); }
kino_tensor *kino_pair_targets(kino_tensor *targets, int predictions) { return repeated(targets, 1, predictions); }

/* The solver needs finite costs. Any other comes with a loss that is not finite, which stops the run. */
static void assign(void *context __attribute__((unused)), const kino_host_input *inputs, void *out)
{
    const size_t width = inputs[0].width;
    for (int item = 0; item < inputs[0].items; item++) {
        KINO_SCOPED_ARENA(scratch);
        const size_t first = inputs[0].starts[item], rows = inputs[0].starts[item + 1] - first;
        const size_t used = (size_t)((const float *)inputs[1].values)[item];
        double *costs = KINO_NEW(&scratch, double, rows *used);
        for (size_t i = 0; i < rows * used; i++) {
            const float cost = ((const float *)inputs[0].values)[(first + i / used) * width + i % used];
            costs[i] = isfinite(cost) ? cost : 0;
        }
        int *target_of = KINO_NEW(&scratch, int, rows);
        kino_assign(costs, (int)rows, (int)used, target_of);
        for (size_t row = 0; row < rows; row++)
            if (target_of[row] >= 0)
                ((float *)out)[(first + row) * width + target_of[row]] = 1;
    }
}

kino_tensor *kino_match(kino_tensor *costs, int targets, kino_tensor *used)
{
    kino_tensor *table = kino_reshape(costs, targets);
    return kino_reshape(kino_on_host(kino_shape_of(table), .compute = assign, .inputs = {table, used}), 1);
}
