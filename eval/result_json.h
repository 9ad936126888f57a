/* A result as JSON. */
#pragma once

#include "data/formats/json.h"
#include "kino/score.h"

/* Adds "metrics", "coverage" and the rest to `object`. */
void kino_result_to_json(const kino_result *result, kino_detail detail, cJSON *object);
