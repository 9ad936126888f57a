/* Where a run's time goes: by phase, and inside the steps by op. One thread uses a profile. */
#pragma once

#include "data/formats/json.h"
#include "kino/graph.h"

typedef struct kino_profile kino_profile;

typedef enum {
    KINO_PHASE_OTHER,
    KINO_PHASE_LOAD,    /* opening the data */
    KINO_PHASE_PLAN,    /* first weights, the graph and its plan */
    KINO_PHASE_PREPARE, /* a task's own work before an epoch */
    KINO_PHASE_FILL,    /* waiting for a batch */
    KINO_PHASE_STEP,
    KINO_PHASE_EVALUATE,
    KINO_PHASE_SAVE,
    KINO_PHASES
} kino_phase;

/* Its clock starts at once. */
kino_profile *kino_profile_new(kino_arena *arena);

/* Counts the rest of the enclosing scope towards a phase, unless the profile is NULL. */
#define KINO_SCOPED_PHASE(profile, phase) \
    kino_outer_phase outer_phase __attribute__((cleanup(kino_leave_phase), unused)) = kino_enter_phase(profile, phase)
typedef struct {
    kino_profile *profile;
    kino_phase phase;
} kino_outer_phase;
kino_outer_phase kino_enter_phase(kino_profile *profile, kino_phase phase);
void kino_leave_phase(const kino_outer_phase *outer);

/* kino_run, with the same results; op by op, unless the profile is NULL. */
void kino_run_profiled(kino_profile *profile, kino_plan *plan, const kino_batch *batch, int step);

void kino_print_phases(kino_profile *profile, FILE *out);
/* The mean step, by kind of op and then by its slowest single ops. */
void kino_print_ops(const kino_profile *profile, FILE *out);
/* {"phases": {name: seconds}, "steps", "ops": [{"op", "pass", "shape", "place", "ms", "flops", ...} of a mean step]} */
void kino_profile_to_json(kino_profile *profile, cJSON *object);
