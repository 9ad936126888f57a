/* The `kino` program, with the built-in tasks. */
#include "kino/kino.h"
#include "kino/task.h"

int main(int argc, char **argv) { return kino_main(argc, argv, kino_tasks); }
