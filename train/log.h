/* A run's metrics.jsonl, whose rows are {"step", "epoch", "of", names...}, as readings under the tags "of/name". */
#pragma once

#include "data/formats/events.h"

/* Appends the numbers of some rows. `path` is for messages. */
bool kino_parse_log(const char *path, const char *rows, kino_arena *arena, kino_readings *readings, kino_error *err);
