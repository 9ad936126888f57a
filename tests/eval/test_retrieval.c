#include "eval/metrics/retrieval.h"
#include "kino/base.h"
#include "support/support.h"

#include <float.h>
#include <math.h>

static double ap_of(const kino_relevance_rule *rule, const kino_relation *relations, int videos, int scored)
{
    const kino_matches falling = {scored, (int[]){0, 1, 2, 3, 4, 5}, (double[]){6, 5, 4, 3, 2, 1}};
    const kino_ranking ranking = kino_rank_matches(&falling, relations, videos, rule, arena);
    return kino_ranking_ap(&ranking, rule);
}

TEST(fivr_drops_the_query_and_what_is_unavailable)
{
    const kino_relation relations[] = {KINO_THE_QUERY | KINO_INCIDENT_SCENE, KINO_UNAVAILABLE | KINO_NEAR_DUPLICATE,
                                       KINO_COMPLEMENTARY_SCENE, KINO_DUPLICATE_SCENE, KINO_NEAR_DUPLICATE};
    assert_near(ap_of(&kino_fivr_rules[0], relations, 5, 4), 0.5 / 2, 1e-15);
    assert_near(ap_of(&kino_fivr_rules[1], relations, 5, 4), 2.0 / 3, 1e-15);
    assert_near(ap_of(&kino_fivr_rules[2], relations, 5, 4), 2.0 / 4, 1e-15);
    assert_true(isnan(ap_of(&kino_fivr_rules[3], relations, 5, 4)));
}

TEST(cc_web_video_keeps_the_query_and_wants_what_is_unavailable)
{
    enum { COPY = KINO_JUDGED | KINO_RELEVANT };
    const kino_relation relations[] = {COPY | KINO_THE_QUERY, 0, KINO_JUDGED | KINO_EXCLUDED, COPY,
                                       COPY | KINO_UNAVAILABLE};
    const double expected[] = {(1 + 2.0 / 3) / 3, (1 + 2.0 / 4) / 3, 2.0 / 3, (1 + 2.0 / 3) / 3};
    for (int t = 0; t < 4; t++)
        assert_near(ap_of(&kino_cc_web_video_rules[t], relations, 5, 4), expected[t], 1e-15);
}

TEST(evve_integrates_trapezoids_and_ignores_nulls)
{
    const kino_relation relations[] = {KINO_EXCLUDED, KINO_RELEVANT, KINO_THE_QUERY, KINO_RELEVANT};
    assert_near(ap_of(kino_evve_rules, relations, 4, 4), (1 + (1.0 / 2 + 2.0 / 3) / 2) / 2, 1e-15);
    assert_near(ap_of(kino_evve_rules, relations, 1, 1), 0, 0);
}

enum { VIDEOS = 30 };

/* `scores` has every video's, with 0 for those that are not ranked. */
static double plain_precision(const double *scores, const kino_relation *relations, int positives, int step)
{
    double best = step == 0;
    for (int threshold = 0; threshold < VIDEOS; threshold++) {
        double retrieved = 0, found = 0;
        for (int v = 0; v < VIDEOS; v++) {
            retrieved += scores[v] >= scores[threshold];
            found += scores[v] >= scores[threshold] && relations[v];
        }
        if (found / positives >= step * 0.05)
            best = fmax(best, found / retrieved);
    }
    return best;
}

static double plain_ap(const kino_matches *matches, const kino_relation *relations, int positives)
{
    double sum = 0;
    for (int i = 0; i < matches->count; i++) {
        double rank = 0, found = 0;
        for (int j = 0; j < matches->count; j++) {
            const bool reached =
                matches->scores[j] > matches->scores[i] || (matches->scores[j] == matches->scores[i] && j <= i);
            rank += reached;
            found += reached && relations[matches->videos[j]];
        }
        sum += relations[matches->videos[i]] ? found / rank : 0;
    }
    return sum / positives;
}

TEST(counting_into_gaps_equals_a_stable_sort)
{
    for (int trial = 0; trial < 500; trial++) {
        kino_random random = kino_random_stream(4, "ranking", trial);
        int videos[VIDEOS], positives = 0;
        double scores[VIDEOS], score_of_video[VIDEOS] = {0}, precision[KINO_RECALL_STEPS];
        kino_relation relations[VIDEOS];
        kino_random_permutation(&random, videos, VIDEOS);
        const kino_matches matches = {trial % (VIDEOS + 1), videos, scores};
        for (int i = 0; i < matches.count; i++)
            score_of_video[videos[i]] = scores[i] = (int)kino_random_below(&random, 2 + trial % 9) - trial % 4;
        if (matches.count && trial % 5 < 2) /* a span that overflows, or crowds the others into one band */
            score_of_video[videos[0]] = scores[0] = trial % 5 ? 1e6 : -DBL_MAX;
        if (matches.count > 1 && trial % 10 == 0)
            score_of_video[videos[1]] = scores[1] = DBL_MAX;
        for (int v = 0; v < VIDEOS; v++)
            positives += relations[v] = v == 0 || kino_random_below(&random, 3) == 0 ? KINO_NEAR_DUPLICATE : 0;
        const kino_ranking ranking = kino_rank_matches(&matches, relations, VIDEOS, kino_fivr_rules, arena);
        assert_near(kino_ranking_ap(&ranking, kino_fivr_rules), plain_ap(&matches, relations, positives), 1e-14);
        kino_ranking_curve(&ranking, VIDEOS, precision);
        for (int step = 0; step < KINO_RECALL_STEPS; step++)
            assert_near(precision[step], plain_precision(score_of_video, relations, positives, step), 0);
    }
}

RUN_TESTS(CASE(fivr_drops_the_query_and_what_is_unavailable),
          CASE(cc_web_video_keeps_the_query_and_wants_what_is_unavailable),
          CASE(evve_integrates_trapezoids_and_ignores_nulls), CASE(counting_into_gaps_equals_a_stable_sort))
