/* The roles of a dataset's videos, as a task meets them. */
#pragma once

#include "data/roster.h"
#include "train/task.h"

static inline kino_role kino_role_of(kino_split split)
{
    return split == KINO_SPLIT_TEST ? KINO_TEST : KINO_HELD_OUT;
}

/* The summary of a task's findings: the videos of each role that the request needs, and if it is for training, a second
 * line that says what trains. */
const char *kino_describe_roles(const kino_request *request, const size_t videos[KINO_ROLE_COUNT], const char *trains);
