/* The tasks that come with Kino. */
#include "kino/task.h"

const kino_task *const kino_tasks[] = {&kino_proposals_task, &kino_detection_task, &kino_summarization_task,
                                       &kino_grounding_task, &kino_retrieval_task, NULL};
