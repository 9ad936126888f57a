/* Set prediction: in each item, predictions are paired with targets. A pair is a row; the targets' number runs fastest.
 */
#pragma once

#include "kino/ops.h"

/* For every pair, the row of its prediction; and of its target. */
kino_tensor *kino_pair_predictions(kino_tensor *predictions, int targets);
kino_tensor *kino_pair_targets(kino_tensor *targets, int predictions);

/* The Hungarian matching of each item's predictions with the first `used` [items, 1] of its `targets`: 1 at the pairs
 * of the least total of the costs [pairs, 1], and 0 elsewhere. It runs on the host. No gradient. */
kino_tensor *kino_match(kino_tensor *costs, int targets, kino_tensor *used);
