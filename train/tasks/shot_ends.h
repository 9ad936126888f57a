/* The shots of a video that `kino predict` is asked about, a window at a time. */
#pragma once

#include "eval/benchmarks/summarization/summarization.h"
#include "kino/task.h"

/* The steps that KTS usually takes at once: its memory grows with their square. */
enum { KINO_KTS_WINDOW = 2400 };

/* Appends where each shot ends that KTS finds in `steps` steps from `first` on. */
bool kino_add_shot_ends(const kino_video *input, int first, int steps, kino_kts_settings kts, kino_arena *arena,
                        kino_ints *ends, kino_error *err);
