#include "kino/main.h"
#include "kino/tasks/tasks.h"

int main(int argc, char **argv)
{
    static const kino_task *const tasks[] = {&kino_proposals_task,   &kino_summarization_task, &kino_vrag_task,
                                             &kino_multi_embed_task, &kino_grounding_task,     NULL};
    return kino_main(argc, argv, tasks);
}
