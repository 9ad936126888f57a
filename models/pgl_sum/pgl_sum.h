/* PGL-SUM (Apostolidis et al., ISM 2021): one attention over the whole video and one inside each of its parts, both
 * with positions, and a regressor give each step its importance. */
#pragma once

#include "kino/model.h"

typedef struct {
    int heads, parts, hidden;
    enum { KINO_FUSE_ADD, KINO_FUSE_MULT, KINO_FUSE_AVG, KINO_FUSE_MAX } fusion;
    enum { KINO_ABSOLUTE_POSITIONS, KINO_RELATIVE_POSITIONS, KINO_NO_POSITIONS } positions;
    double dropout, mse_weight;
} kino_pgl_sum_config;

extern const kino_model kino_pgl_sum_model;
