/* Numbers and times as people write them. */
#pragma once

#include <stdbool.h>

/* Whether all of `text` is a finite number such as -1.5e3 with `point` as its decimal sign. Rounds as strtod does. */
bool kino_parse_decimal(const char *text, char point, double *value);

/* Whether `sign` could be a thousands separator in this number: "1,234", but not "0,234" or "1,23". */
bool kino_may_group_thousands(const char *text, char sign);

/* Reads "1:50", "01:50.4" or "00:01:50,400" from the start of the text, to the bits that "110.4" would give. Returns
 * what follows it, or NULL if the text starts otherwise. */
const char *kino_parse_clock(const char *text, double *seconds);
