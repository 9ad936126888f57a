/* The size of the one OpenMP team. Every parallel region says `num_threads(kino_threads())`. */
#pragma once

/* 0 asks for every available core, which is also the default. */
void kino_set_threads(int count);
int kino_threads(void);
