/* How much of the machine this process may use, inside a container or a scheduler's job too.
 * Ranks on one machine get equal shares. */
#pragma once

/* Its affinity mask, its cgroup's quota and OMP_NUM_THREADS all count. */
int kino_available_cores(void);

/* In bytes: the machine's memory, or its cgroup's limit. */
double kino_memory_limit(void);
/* What the process does not hold yet of its share: one budget for the cache of features, the weights and the plans. */
double kino_memory_left(void);
