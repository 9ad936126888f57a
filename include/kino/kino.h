/* Kino's API in one header; docs/library.md is its guide. Build with `pkg-config --cflags --libs kino`. */
#pragma once

/* Memory, errors, options and random numbers. */
#include "kino/base/arena.h"
#include "kino/base/options.h"
#include "kino/base/random.h"
#include "kino/base/threads.h"
#include "kino/base/version.h"

/* Tensors and the autograd. */
#include "kino/autograd/check.h"
#include "kino/autograd/ops.h"
#include "kino/autograd/plan.h"

/* Layers and losses. */
#include "kino/layers/conv_lstm.h"
#include "kino/layers/layers.h"
#include "kino/layers/losses.h"
#include "kino/layers/mean_teacher.h"
#include "kino/layers/transformer.h"

/* The built-in models. */
#include "kino/models/gtad.h"
#include "kino/models/moment_detr.h"
#include "kino/models/multi_embed.h"
#include "kino/models/sstap.h"
#include "kino/models/univtg.h"
#include "kino/models/vasnet.h"
#include "kino/models/vrag.h"

/* Feature files and datasets. */
#include "kino/data/actions.h"
#include "kino/data/copies.h"
#include "kino/data/features.h"
#include "kino/data/grounding.h"
#include "kino/data/sampler.h"
#include "kino/data/summaries.h"

/* Metrics of arrays, and benchmarks of files. */
#include "kino/eval/correlation.h"
#include "kino/eval/detection.h"
#include "kino/eval/highlights.h"
#include "kino/eval/moments.h"
#include "kino/eval/recall.h"
#include "kino/eval/retrieval.h"
#include "kino/eval/summary.h"
#include "kino/score/benchmark.h"

/* Optimisers, checkpoints, runs and tasks, and the `kino` command as a function. */
#include "kino/main.h"
#include "kino/tasks/tasks.h"
#include "kino/train/checkpoint.h"
#include "kino/train/optimizer.h"
#include "kino/train/run.h"
