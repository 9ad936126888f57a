/* The `kino` command as a function, so that a program of your own can add tasks to it. */
#pragma once

struct kino_task;

/* `tasks` ends with NULL. Returns the exit status. */
int kino_main(int argc, char **argv, const struct kino_task *const *tasks);
