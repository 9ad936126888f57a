/* The rows of kino_benchmarks. Each is defined beside the code that scores it. */
#pragma once

#include "kino/score/benchmark.h"

/* Summarization. */

/* Grounding. */

/* Proposals. */

/* Retrieval. */
