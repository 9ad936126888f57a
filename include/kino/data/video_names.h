/* ActivityNet's files name one video both with and without a leading "v_". */
#pragma once

#include "kino/base/names.h"

const char *kino_without_video_prefix(const char *name);

/* The number of the name as it is, or else of its other spelling; -1 if neither is there. */
int kino_find_video(const kino_names *names, const char *name);
