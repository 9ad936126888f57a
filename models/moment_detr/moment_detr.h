/* Moment-DETR (Lei et al., NeurIPS 2021). Its options are a kino_set_config. */
#pragma once

#include "models/grounding/set_prediction.h"

extern const kino_model kino_moment_detr_model;
