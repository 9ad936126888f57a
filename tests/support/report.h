/* Runs `kino score` as a user would, and reads its JSON. */
#pragma once

#include "data/formats/json.h"
#include "support/support.h"

/* What a command printed. It must have succeeded. */
const cJSON *json_of(outcome ran);
/* It must have failed for that cause, and printed no result. */
void assert_refused(outcome done, const char *cause);

/* The arguments follow `kino score`, and paths are relative to `folder`. The command must succeed. */
const cJSON *score_report(const char *folder, const char *format, ...) KINO_PRINTF(2);
/* The message of a command that must fail and print no result. */
const char *score_refusal(const char *folder, const char *format, ...) KINO_PRINTF(2);

/* What lies at a path of keys and list positions, such as "per_unit/0/F". Fails the test if nothing does. */
const cJSON *item_at(const cJSON *root, const char *path);
/* A number, 0 or 1 for a truth value, or NaN for null. */
double figure_at(const cJSON *root, const char *path);
