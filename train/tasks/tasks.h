/* The tasks that come with Kino. They are built on the public headers alone, as your own would be. */
#pragma once

#include "train/task.h"

/* Temporal action proposals and detection: BMN, G-TAD and SSTAP. A variant's model is the base under their heads, from
 * features [T, data.width] to [T, model.hidden_1d]. */
extern const kino_task kino_proposals_task;
/* Video summarization: VASNet. A variant's model replaces it, from features [steps, data.width] to scores [steps, 1]
 * between 0 and 1. */
extern const kino_task kino_summarization_task;
/* Video-to-video retrieval: VRAG. */
extern const kino_task kino_vrag_task;
/* The same from keyframes: the multi-embedding model. */
extern const kino_task kino_multi_embed_task;
/* Moments, highlights and summaries for a text query: UniVTG and Moment-DETR. A variant's model is UniVTG's encoder,
 * which keeps the shape of each sample's words and then clips, [rows, model.width]. */
extern const kino_task kino_grounding_task;

/* All five, and NULL. */
extern const kino_task *const kino_tasks[];
