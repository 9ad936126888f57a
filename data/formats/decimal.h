/* Numbers in a table's cells. */
#pragma once /* private to data */

#include <stdbool.h>

/* Whether all of `text` is a finite number such as -1.5e3 with `point` as its decimal sign. Rounds as strtod does. */
bool kino_parse_decimal(const char *text, char point, double *value);

/* Whether `sign` could be a thousands separator in this number: "1,234", but not "0,234" or "1,23". */
bool kino_may_group_thousands(const char *text, char sign);
