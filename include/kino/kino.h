/* Kino's API in one header; docs/library.md is its guide. Build with `pkg-config --cflags --libs kino`. */
#pragma once

#include "kino/layers.h"
#include "kino/run.h"

#include <stdio.h>

/* The `kino` command as a function, so that a program of your own can add tasks to it. `tasks` ends with NULL. Returns
 * the exit status. */
int kino_main(int argc, char **argv, const kino_task *const *tasks);
