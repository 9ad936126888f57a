/* Augmentation of features. A change of time stretches and crops a video, and moves its labels with it; a disturbance
 * changes the values alone. Each is a function of the random stream that it is given. */
#pragma once

#include "kino/annotations.h"
#include "kino/options.h"

/* kino_augment_options describes each field. */
typedef struct {
    double rescale, crop_share, min_inside;
    int crop;
    double blend, noise, offset;
} kino_augment_config;

extern const kino_option kino_augment_options[];

bool kino_changes_time(const kino_augment_config *cfg);
bool kino_disturbs_values(const kino_augment_config *cfg);
/* The most steps that a change of time makes of so many. */
int kino_most_augmented_steps(const kino_augment_config *cfg, int steps);

/* Some steps of a video. */
typedef struct {
    kino_timeline timeline;
    double lead;           /* so many steps of the video go before its first step's time, as half a clip may */
    const float *features; /* [timeline.steps, width] */
    int width;
    const kino_labels *labels; /* or NULL */
} kino_footage;

/* Stretches and crops the footage, as if it were of another video with the same rate of steps: its timeline gets a new
 * length, and its labels new times. Returns, for each step, the nearest of the old ones. */
const int *kino_change_time(const kino_augment_config *cfg, kino_footage *footage, kino_random *random,
                            kino_arena *arena);

/* What noise is drawn from. */
typedef struct {
    int width;
    const float *deviations; /* [width] of the channels */
    const float *normals;    /* each row of noise is a random stretch of these, which costs one draw */
} kino_noise_source;

kino_noise_source kino_new_noise_source(uint64_t seed, const float *deviations, int width, kino_arena *arena);

/* The footage's features with a share of `other` blended in, unless that is NULL, and then an offset and noise. */
const float *kino_disturb(const kino_augment_config *cfg, const kino_noise_source *source, const kino_footage *footage,
                          const kino_footage *other, kino_random *random, kino_arena *arena);
