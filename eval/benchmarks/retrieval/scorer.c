/* Keeps of each query only where its positives rank, so the results never have to be in memory together. */
#include "eval/benchmarks/retrieval/files.h"

#include "eval/coverage.h"
#include "eval/drawn_examples.h"

#include <math.h>
#include <string.h>

enum { MOST_RULES = 4, FEWEST_RANKS_SHOWN = 50 };

typedef struct {
    bool predicted;
    kino_ranking rankings[MOST_RULES];
    int positives, available, unscored; /* by any rule: all, those available, and those of them without a score */
} outcome;

typedef struct {
    const kino_scoring *job;
    const kino_annotations *truth;
    const kino_database *database;
    kino_result *result;
    kino_arena *arena;
    /* Ids that take no part in the truth. An open database numbers them on from the truth's; any other ignores them. */
    kino_names strangers;
    KINO_LIST(kino_relation) availability; /* of each video: 0 or KINO_UNAVAILABLE */
    kino_ints last_videos;                 /* those that the query before ranked */
    outcome *outcomes;                     /* of each query, and in the end of each unit */
} scorer;

static bool is_available(const scorer *s, int video) { return !s->availability.items[video]; }

static const char *id_of(const scorer *s, size_t video)
{
    const size_t known = s->database->entries.count;
    return video < known ? s->database->entries.items[video].id : s->strangers.list.items[video - known];
}

/* The number of a video in the results, or -1 for one outside the benchmark. */
static int admit_video(scorer *s, const char *id)
{
    const int video = kino_find_entry(s->truth, id);
    if (video >= 0 && kino_takes_part(s->truth, video))
        return video;
    const size_t number = s->database->entries.count + (size_t)kino_names_add(s->arena, &s->strangers, id);
    if (!s->database->open)
        return -1;
    if (number == s->availability.count)
        KINO_PUSH(s->arena, &s->availability, kino_is_skipped(s->job, id, NULL) ? KINO_UNAVAILABLE : 0);
    return (int)number;
}

static void count_positives(const scorer *s, const kino_segments *labels, const kino_matches *matches,
                            kino_relation *relations, outcome *out)
{
    kino_relation positive = 0;
    for (const kino_relevance_rule *rule = s->database->rules; rule->name; rule++)
        positive |= rule->positive;
    int scored = 0;
    for (int i = 0; i < matches->count; i++)
        scored += (relations[matches->videos[i]] & positive) && !(relations[matches->videos[i]] & KINO_UNAVAILABLE);
    for (const kino_segment *label = labels->items; label < labels->items + labels->count; label++) {
        if ((relations[label->video] & positive) && kino_takes_part(s->truth, label->video)) {
            out->positives++;
            out->available += is_available(s, label->video);
        }
        relations[label->video] = 0; /* a video with several labels counts once */
    }
    out->unscored = out->available - scored;
}

static outcome rank_query(const scorer *s, const kino_query *query, const kino_matches *matches)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_segments *labels = &query->labels.segments;
    const int videos = (int)s->availability.count;
    kino_relation *relations = kino_copy(&scratch, s->availability.items, videos, sizeof *relations);
    for (size_t i = 0; i < labels->count; i++)
        relations[labels->items[i].video] |= labels->items[i].label;
    relations[query->video] |= KINO_THE_QUERY;
    outcome out = {0};
    for (int r = 0; s->database->rules[r].name; r++)
        out.rankings[r] = kino_rank_matches(matches, relations, videos, &s->database->rules[r], s->arena);
    count_positives(s, labels, matches, relations, &out);
    return out;
}

/* Most results list the videos in the same order for every query, which spares the search. */
static bool number_matches(scorer *s, const kino_query *query, const char *const *ids, kino_arena *arena,
                           kino_matches *out, kino_error *err)
{
    const kino_segments *found = &query->labels.segments;
    kino_ints *videos = &s->last_videos;
    const size_t listed_before = videos->count;
    double *scores = KINO_NEW(arena, double, found->count);
    bool *seen = KINO_NEW(arena, bool, s->availability.count + found->count);
    videos->count = 0;
    for (const kino_segment *match = found->items; match < found->items + found->count; match++) {
        const char *id = ids[match->video];
        const size_t place = videos->count;
        const bool as_before = place < listed_before && strcmp(id, id_of(s, videos->items[place])) == 0;
        const int video = as_before ? videos->items[place] : admit_video(s, id);
        if (video < 0)
            continue;
        if (seen[video])
            return kino_fail(err, "%s.%s: this video has a score already", query->id, id);
        seen[video] = true;
        scores[place] = match->score;
        KINO_PUSH(s->arena, videos, video);
    }
    *out = (kino_matches){(int)videos->count, videos->items, scores};
    return true;
}

static bool score_query(void *context, const kino_query *predicted, const char *const *ids, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    scorer *s = context;
    const int query = kino_find_video_query(s->truth, predicted->id);
    if (query < 0) {
        kino_tally_add(s->result, &s->result->coverage.unknown, predicted->id);
        return true;
    }
    if (s->outcomes[query].predicted)
        return kino_fail(err, "%s: this query has results already", predicted->id);
    kino_matches matches;
    if (!number_matches(s, predicted, ids, &scratch, &matches, err))
        return false;
    s->outcomes[query] = rank_query(s, &s->truth->queries.items[query], &matches);
    s->outcomes[query].predicted = true;
    return true;
}

/* Makes units of the queries that take part, and leaves the outcomes of those. As published, FIVR skips a query that is
 * not available, and the others score whatever has results. */
static void cover_queries(const scorer *s, bool leave_out_missing)
{
    kino_arena *arena = s->result->arena;
    const bool scores_any = s->job->published && s->database->rules != kino_fivr_rules;
    for (size_t q = 0; q < s->truth->queries.count; q++) {
        const kino_query *query = &s->truth->queries.items[q];
        const bool predicted = s->outcomes[q].predicted;
        const bool skipped = !is_available(s, query->video) && !(predicted && scores_any);
        const kino_unit named = {kino_format(arena, "%s", query->id),
                                 .group = query->text ? kino_format(arena, "%s", query->text) : NULL};
        const int unit = kino_cover(s->result, named, kino_presence_of(skipped, predicted, leave_out_missing));
        if (unit >= 0)
            s->outcomes[unit] = predicted ? s->outcomes[q] : rank_query(s, query, &(kino_matches){0});
    }
}

static void add_curve(const scorer *s, int rule, int scored)
{
    kino_result *result = s->result;
    int available = 0;
    for (size_t video = 0; video < s->availability.count; video++)
        available += is_available(s, (int)video);
    double *recall = KINO_NEW(result->arena, double, KINO_RECALL_STEPS);
    double *mean = KINO_NEW(result->arena, double, KINO_RECALL_STEPS);
    for (size_t i = 0; i < result->units.count; i++) {
        double precision[KINO_RECALL_STEPS];
        if (!s->outcomes[i].rankings[rule].positives)
            continue;
        kino_ranking_curve(&s->outcomes[i].rankings[rule], available, precision);
        for (int step = 0; step < KINO_RECALL_STEPS; step++)
            mean[step] += precision[step];
    }
    for (int step = 0; step < KINO_RECALL_STEPS; step++) {
        recall[step] = kino_recall_step(step);
        mean[step] /= scored;
    }
    KINO_PUSH(
        result->arena, &result->curves,
        (kino_plotted_curve){s->database->rules[rule].name, "recall", "precision", recall, mean, KINO_RECALL_STEPS});
}

/* By the first rule. */
static void show_query(const void *outcomes, int unit, kino_drawn_example *example)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_ranking *ranking = ((const outcome *)outcomes)[unit].rankings;
    const int shown = KINO_MIN(ranking->ranked, KINO_MAX(FEWEST_RANKS_SHOWN, 2 * ranking->positives));
    kino_segments hits = {0};
    for (const kino_hit *hit = ranking->hits; hit < ranking->hits + ranking->found && hit->rank < shown; hit++)
        KINO_PUSH(&scratch, &hits, (kino_segment){hit->rank, .end = hit->rank + 1});
    example->caption = kino_format(example->arena, "Relevant videos among the first %d: %zu of %d.", shown, hits.count,
                                   ranking->positives);
    example->axis = "rank";
    example->length = shown;
    kino_show_segments(example, "ideal", KINO_TRUE_TRACK,
                       &(kino_segments){&(kino_segment){.end = ranking->positives}, 1, 1});
    kino_show_segments(example, "as ranked", KINO_PREDICTED_TRACK, &hits);
}

static void add_figure(const scorer *s, int number)
{
    kino_result *result = s->result;
    const kino_relevance_rule *rule = &s->database->rules[number];
    double *ap = kino_unit_values(result);
    int scored = 0;
    for (size_t i = 0; i < result->units.count; i++) {
        ap[i] = kino_ranking_ap(&s->outcomes[i].rankings[number], rule);
        scored += !isnan(ap[i]);
    }
    if ((size_t)scored < result->units.count)
        kino_add_count(result, kino_format(result->arena, "queries_without_%s_positives", rule->name),
                       (long)result->units.count - scored);
    kino_add_metric(result, (kino_metric){rule->name, .minor = !scored, .of_unit = ap});
    if (scored && s->database->rules == kino_fivr_rules)
        add_curve(s, number, scored);
}

static void add_counts(const scorer *s)
{
    kino_result *result = s->result;
    const bool open = s->database->open;
    long database = 0, available = 0, positives = 0, available_positives = 0, unscored = 0;
    for (int video = 0; video < (int)s->availability.count; video++) {
        const bool counts = open || s->database->entries.items[video].in_database;
        database += counts;
        available += counts && is_available(s, video);
    }
    for (size_t i = 0; i < result->units.count; i++) {
        positives += s->outcomes[i].positives;
        available_positives += s->outcomes[i].available;
        unscored += s->outcomes[i].unscored;
    }
    if (!open)
        kino_add_count(result, "database_videos", database);
    kino_add_count(result, "database_videos_available", available);
    kino_add_count(result, "positives", positives);
    kino_add_count(result, "positives_available", available_positives);
    kino_add_count(result, "available_positives_without_a_score", unscored);
    kino_add_count(result, "unknown_videos_ignored", open ? 0 : (long)s->strangers.list.count);
    result->coverage.partial |= available < database;
}

/* The sum of an event's AP, and its queries that have results, that take part, and that are available. */
typedef struct {
    double sum;
    int predicted, taking_part, available;
} event_total;

static const event_total *add_up_events(const scorer *s, kino_names *events)
{
    const kino_result *result = s->result;
    const kino_query *queries = s->truth->queries.items;
    event_total *totals = KINO_NEW(s->arena, event_total, s->truth->queries.count);
    for (size_t q = 0; q < s->truth->queries.count; q++)
        totals[kino_names_add(result->arena, events, queries[q].text)].available += is_available(s, queries[q].video);
    for (size_t i = 0; i < result->units.count; i++) {
        event_total *total = &totals[kino_names_find(events, result->units.items[i].group)];
        total->sum += result->metrics.items->of_unit[i];
        total->predicted += s->outcomes[i].predicted;
        total->taking_part++;
    }
    return totals;
}

static void add_event_metric(kino_result *result, const char *event, const char *suffix, double value)
{
    kino_add_metric(result, (kino_metric){kino_format(result->arena, "mAP-%s%s", event, suffix), value, .minor = true});
}

/* Each event's figure is the mean over its queries that take part. DnS divides by all that are available instead. */
static void add_events(const scorer *s)
{
    kino_result *result = s->result;
    kino_names events = {0};
    const event_total *totals = add_up_events(s, &events);
    double sum = 0;
    result->classes.count = 0;
    for (size_t e = 0; e < events.list.count; e++) {
        const char *event = events.list.items[e];
        const int queries = s->job->published ? totals[e].available : totals[e].taking_part;
        if (!queries)
            continue;
        const double mean = totals[e].sum / queries;
        sum += mean;
        KINO_PUSH(result->arena, &result->classes, (kino_figure){event, s->database->rules->name, mean});
        add_event_metric(result, event, "", mean);
        if (totals[e].predicted && totals[e].predicted != queries)
            add_event_metric(result, event, "-scored", totals[e].sum / totals[e].predicted);
    }
    kino_add_metric(result, (kino_metric){"avg_mAP", .value = sum / (double)result->classes.count});
}

static void finish(const scorer *s)
{
    kino_result *result = s->result;
    const kino_database *database = s->database;
    const kino_retrieval_settings *settings = s->job->settings;
    cover_queries(s, settings->missing == KINO_MISSING_IS_SKIPPED || kino_database_of(s->truth)->is_undivided);
    result->decimals = 4;
    for (int r = 0; database->rules[r].name; r++)
        if (!(database->rules[r].dropped & database->undefined))
            add_figure(s, r);
    kino_draw_examples(result, database->rules->name, show_query, s->outcomes);
    if (database->rules == kino_evve_rules)
        add_events(s);
    add_counts(s);
    for (size_t i = 0; i < database->notes.count; i++)
        kino_add_note(result, "%s", database->notes.items[i]);
    if (result->coverage.missing.count && !result->coverage.missing_left_out)
        kino_add_note(result,
                      "The official evaluator leaves out a query without results; so do --published and missing=skip.");
    if (database->open && !s->job->available)
        kino_add_note(result,
                      "No file lists the database, so every id counts as a part of it; youtube_ids.txt would tell.");
}

bool kino_score_retrieval(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                          kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    scorer s = {job,    truth,    kino_database_of(truth),
                result, &scratch, .outcomes = KINO_NEW(&scratch, outcome, truth->queries.count)};
    KINO_RESERVE(&scratch, &s.last_videos, truth->ids.list.count);
    for (int video = 0; video < (int)truth->ids.list.count; video++) {
        const bool skipped = kino_is_skipped(job, s.database->entries.items[video].id, truth->ids.list.items[video]);
        KINO_PUSH(&scratch, &s.availability, skipped || !kino_takes_part(truth, video) ? KINO_UNAVAILABLE : 0);
    }
    for (size_t i = 0; s.database->open && job->available && i < job->available->list.count; i++)
        admit_video(&s, job->available->list.items[i]);
    for (size_t i = 0; i < predictions->ids.list.count; i++)
        admit_video(&s, predictions->ids.list.items[i]);
    if (!kino_visit_queries(predictions, score_query, &s, err))
        return false;
    finish(&s);
    return true;
}
