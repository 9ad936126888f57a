/* FIVR's annotation.json as pairs to train on. */
#pragma once

#include "data/copies.h"
#include "data/formats/json.h"

bool kino_has_fivr_labels(const cJSON *root);
/* A query and a video are a pair under ND, DS, CS or IS. */
bool kino_add_fivr_pairs(const kino_json *json, kino_arena *arena, kino_copies *copies, kino_error *err);
