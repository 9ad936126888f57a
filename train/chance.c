/* A checkpoint that is chosen on the test videos gains from luck alone. Random predictions that are chosen in the same
 * way show how much. */
#include "train/chance.h"

#include "data/formats/json.h"
#include "eval/metrics/ranking.h"
#include "train/layout.h"
#include "train/validation.h"

#include <string.h>

enum { FEWEST_DRAWS = 100 };

/* The mean over all subsets of `among` draws. The draw with `rank` better ones is the best of a share
 * C(count - rank - 1, among - 1) / C(count, among) of them. */
double kino_expected_best(const double *draws, int count, int among)
{
    KINO_SCOPED_ARENA(scratch);
    const int *order = kino_rank(draws, sizeof *draws, count, KINO_EARLIER_FIRST, &scratch);
    double share = (double)among / count, sum = share * draws[order[0]];
    for (int rank = 1; rank <= count - among; rank++) {
        share *= (double)(count - rank - among + 1) / (count - rank);
        sum += share * draws[order[rank]];
    }
    return sum;
}

static bool count_candidate(const kino_json *row, void *count, kino_error *err __attribute__((unused)))
{
    const char *of = kino_json_text_at(row->root, "of");
    *(int *)count += of && strcmp(of, "test") == 0;
    return true;
}

static const kino_figure *chance_of(const kino_result *result, const char *criterion)
{
    const char *metric = *criterion || !result->metrics.count ? criterion : result->metrics.items->name;
    for (size_t i = 0; i < result->baselines.count; i++) {
        const kino_figure *baseline = &result->baselines.items[i];
        if (strcmp(baseline->row, "random") == 0 && strcmp(baseline->metric, metric) == 0)
            return baseline;
    }
    return NULL;
}

bool kino_add_best_of_chance(const kino_run_folder *run, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_setup *setup = run->setup;
    const kino_figure *chance = chance_of(result, setup->eval.criterion);
    if (!chance || kino_scored_split(setup) != KINO_TEST || !setup->dataset.examples[KINO_TEST].count)
        return true;
    int candidates = 0;
    if (!kino_json_walk_lines(kino_path_in(run, KINO_LOG_FILE), count_candidate, &candidates, err))
        return false;

    kino_figure best = {"random_best", chance->metric, chance->value};
    if (candidates > 1) {
        const int count = KINO_MAX(2 * candidates, FEWEST_DRAWS);
        double *draws = KINO_NEW(&scratch, double, count);
        for (int draw = 0; draw < count; draw++)
            if (!kino_score_random(setup, KINO_TEST, best.metric, draw, &draws[draw], err))
                return false;
        best.value = kino_expected_best(draws, count, candidates);
    }
    KINO_PUSH(result->arena, &result->baselines, best);
    kino_add_note(result,
                  "random_best is the best of as many random predictions as there were checkpoints to choose from.");
    return true;
}
