/* The rules of the retrieval benchmarks, and a ranking that sorts the positives alone. */
#include "eval/metrics/retrieval.h"

#include <math.h>
#include <stdlib.h>

enum {
    DUPLICATE = KINO_NEAR_DUPLICATE | KINO_DUPLICATE_SCENE,
    SAME_MOMENT = DUPLICATE | KINO_COMPLEMENTARY_SCENE,
    SAME_INCIDENT = SAME_MOMENT | KINO_INCIDENT_SCENE,
};

/* A query that its own annotation lists stays among the positives, although it is never ranked. */
#define FIVR(name, labels)                                                                      \
    {                                                                                           \
        name, labels, .excused = KINO_UNAVAILABLE, .dropped = KINO_UNAVAILABLE | KINO_THE_QUERY \
    }
const kino_relevance_rule kino_fivr_rules[] = {
    FIVR("DSVR", DUPLICATE),
    FIVR("CSVR", SAME_MOMENT),
    FIVR("ISVR", SAME_INCIDENT),
    FIVR("DAVR", KINO_DUPLICATE_AUDIO),
    {0},
};

/* The query is its own positive, and a video that is no longer available still has to be found. */
const kino_relevance_rule kino_cc_web_video_rules[] = {
    {"cc_web", KINO_RELEVANT, .required = KINO_JUDGED},
    {"cc_web*", KINO_RELEVANT, .required = 0},
    {"cc_web_c", KINO_RELEVANT, .required = KINO_JUDGED, .excused = KINO_EXCLUDED, .dropped = KINO_EXCLUDED},
    {"cc_web_c*", KINO_RELEVANT, .excused = KINO_EXCLUDED, .dropped = KINO_EXCLUDED},
    {0},
};

const kino_relevance_rule kino_evve_rules[] = {
    {"mAP", KINO_RELEVANT, .excused = KINO_UNAVAILABLE, .dropped = KINO_UNAVAILABLE | KINO_EXCLUDED, .trapezoid = true,
     .keeps_empty = true},
    {0},
};

static bool is_ranked(const kino_relevance_rule *rule, kino_relation relation)
{
    return (relation & (rule->required | rule->dropped)) == rule->required;
}

typedef struct {
    double score;
    int position; /* among the matches */
} entry;

static bool precedes(entry a, entry b) { return a.score > b.score || (a.score == b.score && a.position < b.position); }

static int by_precedence(const void *a, const void *b)
{
    return precedes(*(const entry *)b, *(const entry *)a) - precedes(*(const entry *)a, *(const entry *)b);
}

/* The positives in their order, with an index of even bands from the highest score down to the lowest. */
enum { BANDS = 2048 };
typedef struct {
    const entry *entries;
    double top, bands_per_unit;
    int starts[BANDS + 1]; /* each band's first entry */
} ladder;

/* Rounding never puts a lower score in an earlier band. */
static int band_of(const ladder *positives, double score)
{
    const double band = (positives->top - score) * positives->bands_per_unit;
    return band > 0 ? (int)KINO_MIN(band, BANDS - 1) : 0;
}

static void build_ladder(entry *entries, int count, ladder *out)
{
    qsort(entries, count, sizeof *entries, by_precedence);
    const double top = count ? entries[0].score : 0, span = count ? top - entries[count - 1].score : 0;
    *out = (ladder){entries, top, .bands_per_unit = span > 0 ? (BANDS - 2) / span : 0};
    for (int j = 0; j < count; j++)
        out->starts[band_of(out, entries[j].score) + 1]++;
    for (int band = 0; band < BANDS; band++)
        out->starts[band + 1] += out->starts[band];
}

/* Most bands are empty, and then there is nothing to search. */
static int count_preceding(const ladder *positives, entry one)
{
    const int band = band_of(positives, one.score);
    int low = positives->starts[band], high = positives->starts[band + 1];
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (precedes(positives->entries[middle], one))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Positives are few, so only they are sorted; each negative is then counted into the gap between two of them. */
kino_ranking kino_rank_matches(const kino_matches *matches, const kino_relation *relations, int videos,
                               const kino_relevance_rule *rule, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    kino_ranking ranking = {0};
    for (int video = 0; video < videos; video++)
        ranking.positives += kino_is_positive(rule, relations[video]);

    entry *found = KINO_NEW(&scratch, entry, ranking.positives + 1);
    for (int i = 0; i < matches->count; i++)
        if (kino_is_positive(rule, relations[matches->videos[i]]) && is_ranked(rule, relations[matches->videos[i]]))
            found[++ranking.found] = (entry){matches->scores[i], i};
    found[0].score = NAN; /* what precedes the first gap ties with nothing */
    ladder positives;
    build_ladder(found + 1, ranking.found, &positives);

    kino_hit *hits = KINO_NEW(arena, kino_hit, ranking.found);
    int *gaps = KINO_NEW(&scratch, int, ranking.found + 1);
    for (int i = 0; i < matches->count; i++) {
        const kino_relation relation = relations[matches->videos[i]];
        if (!is_ranked(rule, relation))
            continue;
        ranking.ranked++;
        ranking.nonnegative += matches->scores[i] >= 0;
        if (kino_is_positive(rule, relation))
            continue;
        const int gap = count_preceding(&positives, (entry){matches->scores[i], i});
        gaps[gap]++;
        if (found[gap].score == matches->scores[i])
            hits[gap - 1].tied++;
    }
    for (int j = 0, negatives = 0; j < ranking.found; j++) {
        negatives += gaps[j];
        hits[j].score = positives.entries[j].score;
        hits[j].rank = negatives + j;
    }
    ranking.hits = hits;
    return ranking;
}

double kino_ranking_ap(const kino_ranking *ranking, const kino_relevance_rule *rule)
{
    double sum = 0;
    for (int j = 0; j < ranking->found; j++) {
        const int rank = ranking->hits[j].rank;
        const double after = (j + 1.0) / (rank + 1), before = rank ? (double)j / rank : 1;
        sum += rule->trapezoid ? (before + after) / 2 : after;
    }
    return ranking->positives ? sum / ranking->positives : rule->keeps_empty ? 0 : NAN;
}

/* Offers the point at which `found` positives are among `retrieved` videos. */
static void offer_point(const kino_ranking *ranking, int found, int retrieved, double *precision)
{
    for (int step = 0; found && step < KINO_RECALL_STEPS; step++)
        if ((double)found / ranking->positives >= kino_recall_step(step))
            precision[step] = fmax(precision[step], (double)found / retrieved);
}

/* Precision peaks only at a threshold that admits a positive: the score of a hit, or 0 for those not ranked. */
void kino_ranking_curve(const kino_ranking *ranking, int available, double precision[KINO_RECALL_STEPS])
{
    const int lost = ranking->positives - ranking->found, unranked = available - ranking->ranked;
    for (int step = 0; step < KINO_RECALL_STEPS; step++)
        precision[step] = step == 0;
    int nonnegative_hits = 0;
    for (int j = 0; j < ranking->found; j++) {
        const kino_hit *hit = &ranking->hits[j];
        const bool admits_zero = hit->score <= 0;
        nonnegative_hits += hit->score >= 0;
        if (j + 1 == ranking->found || hit[1].score < hit->score)
            offer_point(ranking, j + 1 + admits_zero * lost, hit->rank + 1 + hit->tied + admits_zero * unranked,
                        precision);
    }
    offer_point(ranking, nonnegative_hits + lost, ranking->nonnegative + unranked, precision);
}
