/* KTS that runs once for a long video. */
#pragma once /* private to eval/benchmarks/summarization */

#include "eval/metrics/kts.h"

/* As kino_kts, but `out` may lack the scatter. */
bool kino_cached_kts(const float *features, int steps, int width, const kino_kts_settings *settings, kino_arena *arena,
                     kino_change_points *out, kino_error *err);
