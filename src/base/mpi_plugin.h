/* What base/ranks.c needs of MPI. plugins/mpi is built apart, so that a single process needs no MPI library at all.
 * An error inside MPI ends every rank. */
#pragma once

#include <stddef.h>

typedef struct {
    void (*start)(int *rank, int *count);
    void (*stop)(void);
    int (*least)(int own); /* sleeps while it waits */
    void (*sum)(float *values, size_t count);
    void (*broadcast)(void *bytes, size_t size, int from);
} kino_mpi_calls;

extern const kino_mpi_calls kino_mpi;
