/* Order statistics. */
#pragma once

#include "kino/base.h"

/* The value at that share of the way from the least to the greatest, or 0 if there are none. It sorts them. */
double kino_quantile(kino_numbers values, double share);
