/* What Kino itself asks of a store of features, beyond kino/features.h. */
#pragma once

#include "data/features/recipe.h"
#include "data/formats/array.h"
#include "kino/features.h"

#include <stdint.h>

/* Appends those of `videos` that the first stream lacks. */
bool kino_features_missing(const kino_feature_config *config, kino_strings videos, kino_arena *arena,
                           kino_strings *missing, kino_error *err);

/* Until the arena is freed, a video that one store has read serves every later store of the process and of its forks,
 * and they share one cache. The files must not change meanwhile, and those stores must be closed first. */
void kino_share_features(kino_arena *arena);

/* The axes of one step, channels last: [9, 512] or [64, 64, 3]. A stored [3840, 3, 3], whose last two axes alone are
 * equal, has its channels first and is turned into [3, 3, 3840]. Joined streams give [width]. */
kino_array kino_features_step_shape(const kino_features *features);

/* Whether it was opened with `white`. The store may be NULL. */
bool kino_holds_pixels(const kino_features *features);

/* kino_rows_of for any store, lazy or not. */
bool kino_measured_rows(const kino_features *features, int video, kino_rows *rows, kino_error *err);
/* The steps of a video in any store, lazy or not. */
bool kino_features_measure(const kino_features *features, int video, int *steps, kino_error *err);
/* A whole video as floats: [steps, the axes of a step]. */
bool kino_features_load(const kino_features *features, int video, kino_arena *arena, kino_array *out, kino_error *err);

/* Where the steps lie in the video, by its first stream. `rows` is 0 unless `kino extract` wrote that. */
bool kino_features_times(const kino_features *features, int video, kino_arena *arena, kino_row_times *times,
                         kino_error *err);

/* Equal for two videos of one length whose first steps are equal, wherever they are stored. */
uint64_t kino_rows_head(const kino_rows *rows);
/* The same for all their values. It is 0 for a placeholder, whose values are all one number. */
bool kino_rows_digest(const kino_rows *rows, uint64_t *digest, kino_error *err);
/* A digest that is known without reading: of all of a short video, and of a few steps spread over a long one. Runs
 * store it, so its definition must not change. */
uint64_t kino_rows_sketch(const kino_rows *rows);

/* How many videos of the store's first stream none of the names stands for, and the id of the first. `named` ends with
 * NULL. */
size_t kino_count_unnamed_features(const kino_features *features, const kino_names *const *named, const char **first);

/* 0 while features are shared, since the one cache then keeps to `cache_bytes` as a whole. */
size_t kino_features_cached_bytes(const kino_features *features);

/* What `unit_rows` does, for features from elsewhere. */
void kino_unit_features(float *values, size_t rows, size_t width);
