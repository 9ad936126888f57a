/* Groups of parameters, by patterns of their names: those that are frozen, and those with a rate or a decay apart. */
#pragma once /* private to train */

#include "kino/run.h"

typedef struct {
    double lr, decay;
} kino_group_factors;

/* That each entry of train.lr_factors and train.decay_factors is PATTERN=NUMBER, and can have an effect. */
bool kino_check_groups(const kino_optimizer_config *cfg, kino_error *err);

/* Those that are not frozen. It is the graph's error if there is none, or if some pattern matches no parameter. */
kino_tensors kino_parameters_to_train(const kino_optimizer_config *cfg, kino_graph *graph, kino_tensors parameters);

/* Of several entries that match the parameter, the last decides. */
kino_group_factors kino_factors_of(const kino_optimizer_config *cfg, const kino_tensor *parameter);
