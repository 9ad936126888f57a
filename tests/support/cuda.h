/* For the tests of tests/cuda. `make test` puts the plug-in beside them as built on a stand-in for the GPU, and
 * `make gpu-check` the real one. They are skipped where there is neither. */
#pragma once

#include "kino/device.h"

const kino_device *open_gpu(kino_precision precision);
/* A program that loads the same plug-in: "kino" or "replay". */
const char *beside_test(const char *program);
/* Skips the test on a real GPU. */
void need_standin(void);
