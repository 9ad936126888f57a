/* How features were made. `kino extract` records that in its files, a run records that of its data, and a model takes
 * features of its own recipe alone. docs/videos.md has the rules. */
#pragma once

#include "kino/base.h"

#include <cjson/cJSON.h>

typedef struct {
    /* The name, then every option that the values depend on, and a fingerprint of the weights:
     * "clip rate=0.5 weights_id=8c1f0a27d3b9e645". "" if the features do not say; NULL if there are none. */
    const char *text;
    const char *weights; /* where those were found, or NULL; a hint that no comparison looks at */
} kino_recipe;

/* The recipes of a model or a dataset, against which all features are checked as they are opened. */
typedef struct kino_recipes {
    kino_recipe video, query; /* one that is NULL is taken from the first features */
    const char *model;        /* the run that they are of; NULL while they only keep one dataset from mixing recipes */
    bool any;                 /* recipe=any: nothing is refused */
    kino_arena *arena;
} kino_recipes;

/* `place` names the features in messages. */
bool kino_admit_recipe(kino_recipes *recipes, bool of_queries, kino_recipe found, const char *place, kino_error *err);

/* For messages. */
const char *kino_describe_recipe(const char *text, kino_arena *arena);

/* As the member "recipes" of a record. One that lacks it is of features that did not say. */
void kino_recipes_to_json(const kino_recipes *recipes, cJSON *record);
kino_recipes kino_recipes_in_json(const cJSON *record, const char *model, kino_arena *arena);

/* Where a video's rows of features lie in it. */
typedef struct {
    int rows;
    const int *picks;    /* [rows] each row's frame */
    const double *times; /* [rows] and its second */
    int frames;
    double duration;
} kino_row_times;
