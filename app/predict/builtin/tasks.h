/* The tasks of the built-in runs, which answer without training. */
#pragma once /* private to app/predict/builtin */

#include "kino/task.h"

extern const kino_task kino_copies_builtin, kino_text_builtin, kino_moments_builtin, kino_summary_builtin;
