/* The options that every semi-supervised task has. It lists both tables at the offset of one kino_semi_config. */
#pragma once

#include "kino/graph.h"
#include "kino/options.h"

typedef struct {
    enum { KINO_EPOCH_OVER_ALL, KINO_EPOCH_OVER_LABELLED } epoch_over;
    enum { KINO_STUDENT_PREDICTS, KINO_TEACHER_PREDICTS } network;
} kino_semi_config;

extern const kino_option kino_semi_train_options[], kino_semi_eval_options[];

bool kino_check_semi(const kino_semi_config *cfg, bool mean_teacher, kino_error *err);

/* The items that an epoch goes over: those that have labels, or as many as would with data.labelled_fraction=1. */
size_t kino_epoch_items(const kino_semi_config *cfg, size_t labelled, size_t with_every_label);

/* What the graph records from here on has the weights of the network that predicts. */
void kino_use_predicting_network(const kino_semi_config *cfg, kino_graph *graph);
