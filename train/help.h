/* Lists of the options of training, as `key=value  meaning`. */
#pragma once

#include "kino/task.h"

/* The options of the model that a config and its overrides choose, with the values that they give. */
bool kino_print_config_options(const char *config, kino_strings overrides, const kino_task *const *tasks, FILE *out,
                               kino_error *err);
/* Every option with its default: the trainer's, then each task's and each of its models'. */
void kino_print_all_options(const kino_task *const *tasks, FILE *out);
/* Only those that a user's program adds to the built-in ones. */
void kino_print_users_options(const kino_task *const *tasks, FILE *out);
