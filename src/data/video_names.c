#include "kino/data/video_names.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char prefix[] = "v_";

const char *kino_without_video_prefix(const char *name)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

int kino_find_video(const kino_names *names, const char *name)
{
    char prefixed[PATH_MAX];
    int number = kino_names_find(names, name);
    if (number < 0 && snprintf(prefixed, sizeof prefixed, "%s%s", prefix, name) < (int)sizeof prefixed)
        number = kino_names_find(names, prefixed);
    return number >= 0 ? number : kino_names_find(names, kino_without_video_prefix(name));
}
