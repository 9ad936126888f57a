/* Pins a shipped config's settings. */
#pragma once

#include "support/support.h"
#include "train/setup.h"

/* Loads configs/<the task's name>/`config`.yaml, unless `config` has a folder. Both lists are "key=value key=value
 * ...". Each expected value, typed as a user would, must be the one that the option has already. */
#define assert_settings(task, config, overrides, expected) \
    check_settings(task, config, overrides, expected, __FILE__, __LINE__)
void check_settings(const kino_task *task, const char *config, const char *overrides, const char *expected,
                    const char *file, int line);
