#pragma once

#include "eval/metrics/segments.h"

/* SEGMENTS({start, end, score, video, label}, ...) points to a list in the test's arena.
 * Trailing numbers may be left out. */
#define SEGMENTS(...) segments_of((const double[][5]){__VA_ARGS__}, KINO_COUNT(((const double[][5]){__VA_ARGS__})))

kino_segments *segments_of(const double (*rows)[5], size_t count);
