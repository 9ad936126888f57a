/* Kino's API in one header; docs/library.md is its guide. Build with `pkg-config --cflags --libs kino`. */
#pragma once

#include "kino/guest.h"
#include "kino/layers.h"
#include "kino/run.h"

#include <stdio.h>

/* The `kino` command as a function, so that a program of your own can add tasks to it. `tasks` ends with NULL. Returns
 * the exit status. */
int kino_main(int argc, char **argv, const kino_task *const *tasks);

/* One subcommand as a function, such as {"predict", "runs/a", "video.npy"}. It returns the JSON that the command would
 * print under --json, or NULL. A program that wants to keep its signals calls kino_become_guest first. */
const char *kino_call_command(kino_strings words, const kino_task *const *tasks, kino_arena *arena, kino_error *err);

/* `kino score` with its truth read once. The words are those of the command, without "score" and any --pred. */
typedef struct kino_scorer kino_scorer;
kino_scorer *kino_open_scorer(kino_strings words, kino_arena *arena, kino_error *err);
/* Both return the command's JSON, or NULL. A second file is tested against the first. */
const char *kino_score_files(const kino_scorer *scorer, kino_strings paths, kino_arena *arena, kino_error *err);
const char *kino_score_annotations(const kino_scorer *scorer, const kino_annotations *predictions, kino_arena *arena,
                                   kino_error *err);
