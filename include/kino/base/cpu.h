/* What this processor can run. */
#pragma once

/* The baseline is SSE2 on x86-64 and NEON on Arm. */
typedef enum { KINO_BASELINE, KINO_AVX2, KINO_AVX512 } kino_isa;

kino_isa kino_widest_isa(void);
const char *kino_isa_name(kino_isa isa);
