/* The files of a pretrained model, from the user's disk or from the Hugging Face Hub. docs/weights.md has the rules. */
#pragma once

#include "kino/base.h"

/* The path of the first of `files` ("model.safetensors pytorch_model.bin") that `source` has. `source` is a folder, or
 * else a model's name ("timm/resnet50.a1_in1k", with an optional "@revision"), which is fetched into the cache. A file
 * stands for its folder. */
bool kino_find_pretrained(const char *source, const char *files, kino_arena *arena, const char **path, kino_error *err);

/* The path of a model's weights, for kino_state_dict_read. `source` is that file itself; or a folder or a name as
 * above, with one of the usual file names; or a folder with just one file of weights. */
bool kino_find_weights(const char *source, kino_arena *arena, const char **path, kino_error *err);

typedef struct {
    const char *weights; /* as kino_find_weights would give it, but perhaps not downloaded yet */
    const char *config;  /* the config.json, or OpenCLIP's, that describes them; NULL if there is none */
} kino_model_files;

/* Fetches only the config. For a model's name, it fails unless the hub has said whether there is one. */
bool kino_find_model_config(const char *source, kino_arena *arena, kino_model_files *files, kino_error *err);

/* Whether `source` is a model's name whose weights are in the cache, so that the user has fetched them before. */
bool kino_is_cached_model(const char *source);
