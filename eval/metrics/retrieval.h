/* Video retrieval: one query's average precision and precision-recall curve on FIVR, CC_WEB_VIDEO and EVVE.
 * Videos are numbered. The benchmarks differ only in which videos they rank and which they want found. */
#pragma once

#include "kino/base.h"

#include <stdint.h>

/* What a video is to one query: any of these bits. */
typedef uint16_t kino_relation;
enum {
    KINO_NEAR_DUPLICATE = 1 << 0, /* FIVR's five labels */
    KINO_DUPLICATE_SCENE = 1 << 1,
    KINO_COMPLEMENTARY_SCENE = 1 << 2,
    KINO_INCIDENT_SCENE = 1 << 3,
    KINO_DUPLICATE_AUDIO = 1 << 4,
    KINO_RELEVANT = 1 << 5, /* a positive of CC_WEB_VIDEO or EVVE */
    KINO_JUDGED = 1 << 6,   /* has a CC_WEB_VIDEO label for this query, positive or not */
    KINO_EXCLUDED = 1 << 7, /* by CC_WEB_VIDEO's cleaning, or as a null of an EVVE event */
    KINO_THE_QUERY = 1 << 8,
    KINO_UNAVAILABLE = 1 << 9,
};

/* One figure of a benchmark. */
typedef struct {
    const char *name;
    kino_relation positive; /* any of these makes a video one to find, */
    kino_relation excused;  /* unless it has any of these */
    kino_relation required; /* a video is ranked if it has all of these */
    kino_relation dropped;  /* and none of these */
    bool trapezoid;         /* integrate precision by the trapezoid rule, not by steps */
    bool keeps_empty;       /* a query without positives scores 0, rather than taking no part */
} kino_relevance_rule;

/* Each ends with {0}. */
extern const kino_relevance_rule kino_fivr_rules[], kino_cc_web_video_rules[], kino_evve_rules[];

static inline bool kino_is_positive(const kino_relevance_rule *rule, kino_relation relation)
{
    return (relation & rule->positive) && !(relation & rule->excused);
}

/* A query's scores for distinct videos. Higher is more similar, none is NaN, and ties keep this order. */
typedef struct {
    int count;
    const int *videos;
    const double *scores;
} kino_matches;

typedef struct {
    double score;
    int rank; /* from 0 */
    int tied; /* negatives with this score that rank between this positive and the next */
} kino_hit;

typedef struct {
    int positives, found;
    const kino_hit *hits;    /* [found] the positives that are ranked, best first */
    int ranked, nonnegative; /* videos in the list, and those of them that score 0 or more */
} kino_ranking;

/* relations [videos] belong to the query. */
kino_ranking kino_rank_matches(const kino_matches *matches, const kino_relation *relations, int videos,
                               const kino_relevance_rule *rule, kino_arena *arena);

/* Positives that are not ranked count as never found. NaN for a query that takes no part. */
double kino_ranking_ap(const kino_ranking *ranking, const kino_relevance_rule *rule);

enum { KINO_RECALL_STEPS = 21 };
static inline double kino_recall_step(int step) { return step * 0.05; }

/* FIVR's curve: the best precision at each step of recall or beyond. Whichever of the `available` videos are not ranked
 * score 0. */
void kino_ranking_curve(const kino_ranking *ranking, int available, double precision[KINO_RECALL_STEPS]);
