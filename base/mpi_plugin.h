/* What base/ranks.c needs of MPI. base/mpi is built apart, so that a single process needs no MPI library at all.
 * An error inside MPI ends every rank. */
#pragma once /* private to base */

#include "kino/base.h"

typedef struct {
    bool (*start)(int *rank, int *count); /* false if this MPI allows a process no threads */
    void (*stop)(void);
    int (*least)(int own); /* sleeps while it waits */
    void (*sum)(float *values, size_t count);
    void (*broadcast)(void *bytes, size_t size, int from);
} kino_mpi_calls;

extern const kino_mpi_calls kino_mpi;

/* The same calls, made by a child process that is forked here; or NULL. */
const kino_mpi_calls *kino_mpi_apart(const kino_mpi_calls *mpi, kino_error *err);
