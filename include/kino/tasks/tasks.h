/* The tasks that come with Kino. They are built on the public headers alone, as your own would be. */
#pragma once

#include "kino/train/task.h"

/* Temporal action proposals and detection: BMN and SSTAP. */
extern const kino_task kino_proposals_task;
/* Video summarization: VASNet. */
extern const kino_task kino_summarization_task;

/* Video-to-video retrieval: VRAG. */
extern const kino_task kino_vrag_task;
/* The same from keyframes: the multi-embedding model. */
extern const kino_task kino_multi_embed_task;
/* Moments, highlights and summaries for a text query: UniVTG. */
extern const kino_task kino_grounding_task;
