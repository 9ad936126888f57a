/* The size of the one OpenMP team. Every parallel region says `num_threads(kino_threads())`. */
#pragma once

enum { KINO_MAX_THREADS = 1024 };

/* The cores that this process may use: its affinity mask, its cgroup's quota and OMP_NUM_THREADS all count. */
int kino_available_cores(void);

/* 0 asks for every available core, which is also the default. */
void kino_set_threads(int count);
int kino_threads(void);
