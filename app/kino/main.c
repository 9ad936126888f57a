#include "app/cli/main.h"
#include "train/tasks/tasks.h"

int main(int argc, char **argv) { return kino_main(argc, argv, kino_tasks); }
