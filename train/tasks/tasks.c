#include "train/tasks/tasks.h"

const kino_task *const kino_tasks[] = {&kino_proposals_task,   &kino_summarization_task, &kino_vrag_task,
                                       &kino_multi_embed_task, &kino_grounding_task,     NULL};
