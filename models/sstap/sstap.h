/* SSTAP (Wang et al., CVPR 2021): a proposal network trained from few labelled videos and many unlabelled ones. */
#pragma once

#include "kino/base.h"
#include "kino/graph.h"
#include "models/bmn/bmn.h"

typedef struct {
    bool mean_teacher, shift, flip, reconstruction, order; /* with all five off, the network trains alone */

    double teacher_dropout, student_dropout, flip_dropout, order_dropout, mask_rate;
    int shift_divisor;
    double sharpen, gate;
    bool flip_swaps_boundaries;
    double consistency_weight, ramp_epochs, flip_weight, reconstruction_weight, order_weight;

    bool run_gated; /* for timing: compute the videos that the gate shuts out, at no weight */
} kino_sstap_config;

extern const kino_option kino_sstap_options[];

/* A batch has the labelled videos first. */
typedef struct {
    const kino_backbone *net;
    const kino_sstap_config *cfg;
    int labelled, unlabelled, channels;
} kino_sstap;

/* Whether any switch that learns from unlabelled videos is on. */
bool kino_sstap_uses_unlabelled(const kino_sstap_config *cfg);

/* Reads the inputs "features", "epoch", BMN's labels, and the random choices below. */
kino_tensor *kino_sstap_loss(const kino_sstap *model, kino_graph *graph);

/* Fills whichever of "negative_noise", "shift", "time_keep" and "in_order" the batch has. */
void kino_sstap_draw(const kino_sstap *model, uint64_t seed, long step, kino_batch *batch);
