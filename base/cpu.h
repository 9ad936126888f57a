/* What this processor can run. */
#pragma once

#include "kino/base.h"

const char *kino_isa_name(kino_isa isa);

/* A file in a kernels/ folder is compiled once for each, and names what it defines so: kino_map_avx2. */
#define KINO_PER_ISA(name) KINO_JOIN_NAMES(name, KINO_ISA)
#define KINO_JOIN_NAMES(name, isa) KINO_PASTE_NAMES(name, isa)
#define KINO_PASTE_NAMES(name, isa) kino_##name##_##isa
