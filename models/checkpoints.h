/* What a model knows of its twin in PyTorch, for `kino import` and `kino export`. */
#pragma once

#include "data/formats/safetensors.h"
#include "kino/model.h"

/* An export's metadata has the protocol and the model's options under this prefix, and an import takes them back. */
#define KINO_EXPORTED_OPTION "kino."

/* A checkpoint on its way into a run. */
typedef struct {
    kino_arena *arena;
    const char *path;
    kino_safetensors file;
    bool foreign;         /* Kino did not write it */
    kino_strings implied; /* "key=value", which go between the config and the user's overrides */
} kino_incoming;

/* A run's weights on their way out. */
typedef struct {
    kino_arena *arena;
    kino_safetensors file;
    kino_strings assumed; /* "key=value" that the PyTorch model takes for granted */
    kino_strings notes;   /* for the user */
    bool keeps_teacher;
    const char *stage; /* if not NULL, this stage of the run is exported in its place */
} kino_outgoing;

typedef struct kino_checkpoint_names {
    /* Says which options the checkpoint implies, and drops or renames tensors. The model has the config's options. It
     * need not check names and shapes. */
    bool (*study)(const kino_model_context *model, kino_incoming *in, kino_error *err);
    /* Optional. Records a graph that names every tensor of the model, but no teacher's. By default that is its loss,
     * for the smallest batch. */
    void (*declare)(const kino_model_context *model, const kino_incoming *in, kino_graph *graph);
    /* How the names start of tensors that never learn, and so have no teacher's copy. Ends with NULL, if given. */
    const char *const *idle;
    /* Leaves what the PyTorch model loads strictly. */
    void (*prepare)(const kino_model_context *model, kino_outgoing *out);
} kino_checkpoint_names;

/* The length of a tensor's axis; 0 if there is no such tensor or axis. */
int kino_stored_size(const kino_incoming *in, const char *name, int axis);
/* How many tensors are called `before` N `after`, for N from `first` on. */
int kino_stored_layers(const kino_incoming *in, const char *before, int first, const char *after);

#define kino_imply(in, ...) KINO_PUSH((in)->arena, &(in)->implied, kino_format((in)->arena, __VA_ARGS__))
/* Nothing, unless the size is positive. */
void kino_imply_size(kino_incoming *in, const char *key, int size);
void kino_imply_switch(kino_incoming *in, const char *key, bool on);

bool kino_has_tensors(const kino_safetensors *file, const char *prefix);
/* Gives the tensors whose names start with `prefix` another in its place, or drops them if that is NULL. */
void kino_move_tensors(kino_safetensors *file, const char *prefix, const char *replacement, kino_arena *arena);
