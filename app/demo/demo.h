/* Small generated datasets in the public formats. Actions are planted in noise, so that a model can find them. */
#pragma once /* private to app/demo */

#include "data/formats/array.h"

enum { WIDTH = 16, CLASS_COUNT = 4, MAX_ACTIONS = 16 };
extern const char *const class_names[CLASS_COUNT];

typedef struct {
    const char *name;
    bool is_test;
    int class;
    int steps, action_count;
    double actions[MAX_ACTIONS][2];   /* start and end, in steps */
    float *features;                  /* [steps, WIDTH] */
    double class_scores[CLASS_COUNT]; /* of a classifier that is mostly right */
} demo_video;

/* Actions and the gaps before them are drawn between these lengths, in steps. */
typedef struct {
    double shortest, longest;
} demo_lengths;

/* Fills in the actions, features and scores of a video that has its class and steps. */
void plant_actions(demo_video *video, demo_lengths lengths, kino_random *random, kino_arena *arena);
/* A video's features at another rate: row i is the step at first + i * stride, or the last, in some of the channels. */
typedef struct {
    double first, stride;
    int first_channel, channels;
} demo_sampling;
kino_array resample(const demo_video *video, demo_sampling sampling, kino_arena *arena);
/* Writes <video>.npy for each, to a new folder. */
bool write_resampled(const char *folder, const demo_video *videos, int count, demo_sampling sampling, kino_error *err);

bool write_keyframes(const char *folder, kino_error *err);
bool write_shots(const char *folder, kino_error *err);
bool write_regions(const char *folder, kino_error *err);
bool write_rmac(const char *folder, kino_error *err);
bool mark_generated(const char *folder, kino_error *err);

bool write_grounding(const char *folder, kino_error *err);
bool write_thumos(const char *folder, kino_error *err);
bool write_activitynet(const char *folder, kino_error *err);
bool write_summarization(const char *folder, kino_error *err);

/* Adds {"segment": [start, end], "label"} for each action to a JSON object's "annotations". */
struct cJSON;
void add_annotations(struct cJSON *entry, const demo_video *video, double seconds_per_step);
/* An action's start (0) or end (1), rounded to 0.1 s as in the public files. */
double action_seconds(const demo_video *video, int action, int side, double seconds_per_step);
