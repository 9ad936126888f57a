/* The recipes of `kino extract`: which frames, how they are resized, and the backbone. docs/videos.md describes them.
 */
#pragma once

#include "data/video/shots.h"
#include "eval/benchmarks/summarization/summarization.h"
#include "models/backbones/encoders.h"

typedef enum { KINO_FROM_FRAMES, KINO_FROM_SHOTS, KINO_FROM_TEXT } kino_recipe_input;
typedef enum { KINO_GOOGLENET, KINO_RESNET, KINO_CLIP, KINO_DINOV2 } kino_pretrained_network;

typedef struct {
    const char *name, *summary;
    const kino_option *options;
    const char *recorded_as; /* the recipe whose features these are too, if it only adds labels to them */
    double rate;             /* the sampling where neither option is set; with neither of these, a frame each second */
    int step;
    kino_recipe_input input;
    kino_pretrained_network network;
    kino_picture_features features;
    kino_summary_dataset labelled_as;
} kino_recipe_kind;

/* Ends with {0}. */
extern const kino_recipe_kind kino_recipe_kinds[];

/* Each recipe has options for some of the fields. */
typedef struct {
    const kino_recipe_kind *kind;
    const char *weights, *weights_id;
    double rate;
    int step, short_side, size, tokens;
    kino_resize_filter resize;
    enum { KINO_INPUT_AS_TRAINED, KINO_INPUT_AS_DSNET } input;
    kino_clip_activation activation;
    kino_shot_settings shots; /* by kino_shot_options */
    kino_strings labels;
} kino_recipe_config;

/* Reads a name and any options after it: "clip rate=2". */
bool kino_parse_recipe(const char *text, kino_arena *arena, kino_recipe_config *config, kino_error *err);
/* The weights of a recorded recipe that names none: the usual ones at the time. */
const char *kino_usual_weights(const kino_recipe_config *config);
/* The name and every option that the features depend on. */
const char *kino_spell_recipe(const kino_recipe_config *config, kino_arena *arena);
