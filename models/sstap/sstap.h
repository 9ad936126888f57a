/* SSTAP (Wang et al., CVPR 2021): trains a network with a boundary map from few labelled videos and many unlabelled
 * ones. It is a method, which such a model lists in its kino_model. */
#pragma once

#include "models/boundary_map/boundary_map.h"
#include "models/checkpoints.h"

/* The struct of a model that lists it begins with this. */
typedef struct {
    kino_map_model map;

    bool shift, flip, reconstruction, order; /* with the last two and the teacher off, the network trains alone */
    double teacher_dropout, student_dropout, flip_dropout, order_dropout, mask_rate;
    int shift_divisor;
    double sharpen, gate;
    bool flip_swaps_boundaries;
    double flip_weight, reconstruction_weight, order_weight;

    bool run_gated; /* for timing: compute the videos that the gate shuts out, at no weight */
} kino_sstap;

extern const kino_option kino_sstap_options[];
#define KINO_SSTAP_SECTIONS \
    KINO_MAP_SECTIONS, { "model", kino_sstap_options, 0 }

/* Opens the map's part too. `name` starts the run's title. */
bool kino_open_sstap(kino_model_context *model, const char *name, const kino_map_network *network, kino_error *err);

/* The fields of a kino_model that the method and the map give. Its targets include the step's random choices. */
#define KINO_SSTAP_METHOD                                                                                 \
    .task = "proposals", .defaults = kino_sstap_defaults, .has_trunk = true, .forward = kino_map_forward, \
    .loss = kino_map_loss, .targets = kino_sstap_targets, .objective = kino_sstap_objective,              \
    .decode_windows = kino_decode_maps, .mixed_batch = true, .settle = kino_settle_map
extern const char *const kino_sstap_defaults[];
kino_tensor *kino_sstap_objective(const kino_model_context *model, kino_graph *graph);
void kino_sstap_targets(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                        kino_batch *batch);

/* For its kino_checkpoint_names: what the method's heads imply, and the plain network without them. */
void kino_study_sstap(kino_incoming *in);
void kino_export_plain_network(const kino_model_context *model, kino_outgoing *out);
