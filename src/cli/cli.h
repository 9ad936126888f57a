/* The subcommands. Each gets the arguments from its own name on, and prints its help for --help. */
#pragma once

#include "kino/base/arena.h"

typedef struct {
    int argc;
    char **argv;
    const struct kino_task *const *tasks;
    kino_arena *arena;
} kino_invocation;

/* The usage error for what getopt_long has just refused, given its return value. Its option string starts with ':'. */
bool kino_refuse_flag(const kino_invocation *call, int refusal, kino_error *err);

bool kino_score_command(const kino_invocation *call, kino_error *err);
bool kino_train_command(const kino_invocation *call, kino_error *err);
bool kino_eval_command(const kino_invocation *call, kino_error *err);
