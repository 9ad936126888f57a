/* Kino's API in one header; docs/library.md is its guide. Build with `pkg-config --cflags --libs kino`. */
#pragma once

/* Memory, errors, options and random numbers. */
#include "kino/base.h"
#include "kino/options.h"

/* Tensors and the autograd. */
#include "kino/graph.h"
#include "kino/ops.h"

/* Layers and losses. */
#include "kino/layers.h"

/* The built-in models. */
#include "models/gtad/gtad.h"
#include "models/moment_detr/moment_detr.h"
#include "models/multi_embed/multi_embed.h"
#include "models/sstap/sstap.h"
#include "models/univtg/univtg.h"
#include "models/vasnet/vasnet.h"
#include "models/vrag/vrag.h"

/* Feature files and datasets. */
#include "data/actions.h"
#include "data/copies.h"
#include "data/features/features.h"
#include "data/grounding.h"
#include "data/sampler.h"
#include "data/summaries.h"

/* Metrics of arrays, and benchmarks of files. */
#include "eval/benchmark.h"
#include "eval/metrics/correlation.h"
#include "eval/metrics/detection.h"
#include "eval/metrics/highlights.h"
#include "eval/metrics/moments.h"
#include "eval/metrics/recall.h"
#include "eval/metrics/retrieval.h"
#include "eval/metrics/summary.h"

/* Optimisers, checkpoints, runs and tasks, and the `kino` command as a function. */
#include "app/cli/main.h"
#include "train/checkpoint.h"
#include "train/optimizer.h"
#include "train/run.h"
#include "train/tasks/tasks.h"
