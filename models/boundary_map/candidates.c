/* Chooses the cells of a map whose two ends are likely boundaries. */
#include "models/boundary_map/candidates.h"

/* Which steps may be a boundary. The step `always` is one, and the curve's other end never is. */
static bool *find_boundaries(const float *curve, int steps, int always, bool all, kino_arena *arena)
{
    bool *chosen = KINO_NEW(arena, bool, steps);
    float highest = 0;
    for (int t = 0; t < steps; t++)
        highest = KINO_MAX(highest, curve[t]);
    for (int t = 0; t < steps; t++)
        chosen[t] = all || t == always ||
                    (t > 0 && t < steps - 1 &&
                     (curve[t] > highest / 2 || (curve[t] > curve[t - 1] && curve[t] > curve[t + 1])));
    return chosen;
}

void kino_add_candidates(const kino_boundary_scores *scores, kino_candidate_rule rule, kino_arena *arena,
                         kino_segments *candidates)
{
    KINO_SCOPED_ARENA(scratch);
    const int steps = scores->steps;
    const int durations = KINO_MIN(KINO_MIN(scores->durations, steps), rule.longest ? rule.longest : steps);
    const double per_unit = rule.steps_per_unit ? rule.steps_per_unit : 1;
    const bool *starts = find_boundaries(scores->start, steps, 0, rule.all_cells, &scratch);
    const bool *ends = find_boundaries(scores->end, steps, steps - 1, rule.all_cells, &scratch);
    const float(*row)[2] = (const float(*)[2])scores->map;
    for (int d = 0; d < durations; row += steps - d, d++)
        for (int s = 0, e = d + 1; e < steps; s++, e++) {
            if (!starts[s] || !ends[e])
                continue;
            const double boundaries = rule.map_alone ? 1 : (double)scores->start[s] * scores->end[e];
            KINO_PUSH(arena, candidates,
                      (kino_segment){(rule.first_step + s) / per_unit, (rule.first_step + e) / per_unit,
                                     .score = boundaries * row[s][0] * row[s][1]});
        }
}
