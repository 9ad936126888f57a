#include "kino/main.h"

#include <stddef.h>

int main(int argc, char **argv)
{
    static const struct kino_task *const tasks[] = {NULL};
    return kino_main(argc, argv, tasks);
}
