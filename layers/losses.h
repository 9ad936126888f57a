/* Pieces of losses. A condition is 1 or 0, and the mean of an empty set is 0. */
#pragma once

#include "autograd/ops.h"

kino_tensor *kino_mean_where(kino_tensor *values, kino_tensor *condition);
kino_tensor *kino_squared_error(kino_tensor *a, kino_tensor *b);
/* One value for each item. */
kino_tensor *kino_item_mse(kino_tensor *a, kino_tensor *b);

/* -(mean over positives of ln p + mean over the rest of ln(1 - p)) / 2, with 1e-6 inside each logarithm.
 * Each mean divides by its count plus `damping`. */
kino_tensor *kino_balanced_log_loss(kino_tensor *probability, kino_tensor *positive, float damping);

/* -(target ln p + (1 - target) ln(1 - p)) for p = sigmoid(logit), value by value. */
kino_tensor *kino_binary_cross_entropy(kino_tensor *logit, kino_tensor *target);

/* The mean over rows, for logits [rows, classes] and class numbers [rows, 1] held as floats. */
kino_tensor *kino_cross_entropy(kino_tensor *logits, kino_tensor *classes);

/* The mean over rows of max(0, cos(anchor, negative) - cos(anchor, positive) + margin). */
kino_tensor *kino_triplet_loss(kino_tensor *anchor, kino_tensor *positive, kino_tensor *negative, float margin);

/* total + weight x term, where a NULL total is 0. The term, unweighted, is put out under `name` for the logs. */
kino_tensor *kino_add_term(kino_tensor *total, const char *name, double weight, kino_tensor *term);
