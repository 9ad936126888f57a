/* The optimisers' updates against their plain definitions, for any device. */
#pragma once

#include "kino/device.h"

/* SGD with and without Nesterov's momentum, and Adam; each on every step's gradient, and on the sum of three. */
void check_updates(const kino_device *device);
