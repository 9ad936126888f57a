/* Hugging Face's safetensors files: named arrays and a few strings. */
#pragma once

#include "data/formats/array.h"

typedef struct {
    const char *key, *value;
} kino_metadata;

/* Zeroed, it is empty. */
typedef struct {
    KINO_LIST(kino_named_array) arrays;
    KINO_LIST(kino_metadata) metadata;
} kino_safetensors;

/* Floats of 16 to 64 bits, integers and booleans all arrive as float, in the header's order. An integer above 2^24 is
 * rounded: keep such numbers in the metadata. */
bool kino_safetensors_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err);
/* The same without copying what is float32 already, so the values are read-only. */
bool kino_safetensors_map(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err);
/* Writes float32, atomically. The same lists give the same bytes. */
bool kino_safetensors_write(const char *path, const kino_safetensors *content, kino_error *err);

/* Each is NULL if there is no such entry. */
const kino_array *kino_safetensors_find(const kino_safetensors *content, const char *name);
const char *kino_safetensors_metadata(const kino_safetensors *content, const char *key);
