/* A set of distinct names, numbered from 0 in the order of their arrival. Zeroed, it is empty. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    kino_strings list;
    int *slots; /* open addressing: a name's number + 1, or 0 */
    size_t slot_count;
} kino_names;

/* The name's number, or -1. */
int kino_names_find(const kino_names *names, const char *name);

/* The name's number; a new name is copied into the arena. */
int kino_names_add(kino_arena *arena, kino_names *names, const char *name);

/* By byte. */
void kino_sort_names(kino_strings *names);

/* The candidate that `name` is most likely a slip for, or NULL if none is near. */
const char *kino_nearest_name(const char *name, const char *const *candidates, size_t count);

/* Chains `bytes` onto a fingerprint, which starts at 0. The same on every machine. */
uint64_t kino_hash(uint64_t so_far, const void *bytes, size_t size);
