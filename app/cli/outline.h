/* A JSON object as text for people, so that a command states its findings once. */
#pragma once

#include "data/formats/json.h"

/* A member is a line, an object is indented, and a list of flat objects is a table. Lists stop after `rows` rows. */
void kino_print_outline(const cJSON *object, int rows, FILE *out);
