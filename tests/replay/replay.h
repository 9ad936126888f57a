/* A case is one PyTorch peer's weights, batch and results; bench/peers/README.md has its layout. */
#pragma once

#include "data/formats/json.h"
#include "kino/model.h"
#include "train/checkpoint.h"
#include "train/optimizer.h"
#include "train/profile.h"

typedef struct {
    const char *path;
    kino_safetensors file;
    kino_json size;
    bool timing;
    kino_arena *arena;
    bool by_norm; /* errors are measured by norms, and not by the worst value */
} replay_case;

/* Joins a peer's sizes and padded, channels-first tensors to one of our models. */
typedef struct {
    const char *name;
    /* Returns the model, or NULL. `optimizer` arrives with the defaults and leaves with the peer's settings. */
    void *(*open)(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err);
    kino_objective (*objective)(const void *model, kino_graph *graph);
    /* Puts out the peer's outputs under their names. */
    void (*infer)(const void *model, kino_graph *graph);
    /* Fills whichever inputs the batch has. */
    bool (*fill)(const void *model, const replay_case *given, kino_batch *batch, kino_error *err);
    /* One of those outputs in the peer's layout. */
    kino_weight (*as_peer)(const void *model, const kino_tensor *output, const float *values, kino_arena *arena);
} replay_peer;

extern const replay_peer replay_sstap, replay_gtad, replay_vrag, replay_vasnet, replay_univtg, replay_moment_detr,
    replay_qd_detr, replay_pgl_sum, replay_multi_embed, replay_actionformer;

/* Gives a table's options their published values, then those of the peer's sizes that have their names. The peer's
 * "dropout" is a factor on every rate, and is left to the caller. */
bool replay_read_sizes(const replay_case *given, const kino_option *table, void *config, kino_error *err);

/* The values of batch/`name`, which must be `count`; or NULL. */
const float *replay_batch_values(const replay_case *given, const char *name, size_t count, kino_error *err);

/* A model with its optimiser, ready to step on the case's batch. */
typedef struct {
    const replay_case *given;
    const replay_peer *peer;
    const void *model;
    kino_optimizer_config optimizer;
    kino_weights *weights;
    kino_graph *graph;
    kino_tensors parameters;
    kino_plan *plan;
    kino_batch *batch;
    bool inferring; /* a step is then the forward pass alone */
    bool queued;    /* the device works apart from the host */
    kino_precision precision;
} replay_trainer;

/* `profile` may be NULL. */
void replay_step(const replay_trainer *trainer, int step, kino_profile *profile);

typedef struct {
    double seconds;
    bool profile, json;
} replay_timing;

/* Each prints its figure last. */
bool replay_compare(const replay_trainer *trainer, kino_error *err);
bool replay_time(const replay_trainer *trainer, const replay_timing *asked, kino_error *err);
