/* The size of the one OpenMP team. */
#include "kino/base.h"

#include "base/limits.h"

static _Atomic int team_size, cores;

void kino_set_threads(int count)
{
    if (!cores) /* asked once, since it reads several files */
        cores = kino_available_cores();
    team_size = count ? count : cores;
}

int kino_threads(void)
{
    if (!team_size)
        kino_set_threads(0);
    return team_size;
}
