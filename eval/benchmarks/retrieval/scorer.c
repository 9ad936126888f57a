/* Keeps of each query only where its positives rank, so the results never have to be in memory together. */
#include "eval/benchmarks/retrieval/retrieval.h"

#include "eval/coverage.h"
#include "eval/showcase.h"

#include <math.h>
#include <string.h>

enum { MOST_TASKS = 4, FEWEST_RANKS_SHOWN = 50 };

typedef struct {
    bool predicted;
    kino_ranking rankings[MOST_TASKS];
    int positives, available, unscored; /* in any task: all, those available, and those of them without a score */
} outcome;

struct kino_retrieval_scorer {
    const kino_scoring *job;
    kino_retrieval_truth *truth;
    KINO_LIST(kino_relation) availability; /* of each video: 0 or KINO_UNAVAILABLE */
    kino_names unknown;
    outcome *outcomes; /* [queries] */
};

static bool is_member(const kino_retrieval_truth *truth, int video)
{
    return truth->open || truth->videos.items[video].in_database || truth->videos.items[video].query >= 0;
}

static void note_new_videos(kino_retrieval_scorer *scorer)
{
    const kino_retrieval_truth *truth = scorer->truth;
    for (int video = (int)scorer->availability.count; video < (int)truth->videos.count; video++) {
        const bool available = is_member(truth, video) && !kino_is_skipped(scorer->job, truth->videos.items[video].id,
                                                                           truth->keys.list.items[video]);
        KINO_PUSH(truth->arena, &scorer->availability, available ? 0 : KINO_UNAVAILABLE);
    }
}

kino_retrieval_scorer *kino_start_retrieval(const kino_scoring *job, kino_retrieval_truth *truth)
{
    kino_retrieval_scorer *scorer = KINO_NEW(job->arena, kino_retrieval_scorer, 1);
    *scorer = (kino_retrieval_scorer){job, truth, .outcomes = KINO_NEW(job->arena, outcome, truth->queries.count)};
    for (size_t i = 0; truth->open && job->available && i < job->available->list.count; i++)
        kino_add_entry(truth, job->available->list.items[i]);
    note_new_videos(scorer);
    return scorer;
}

int kino_admit_video(kino_retrieval_scorer *scorer, const char *id)
{
    kino_retrieval_truth *truth = scorer->truth;
    const int video = truth->open ? kino_add_entry(truth, id) : kino_find_entry(truth, id);
    note_new_videos(scorer);
    if (video >= 0 && is_member(truth, video))
        return video;
    kino_names_add(truth->arena, &scorer->unknown, id);
    return -1;
}

bool kino_is_available(const kino_retrieval_scorer *scorer, int video) { return !scorer->availability.items[video]; }

static void count_positives(const kino_retrieval_scorer *scorer, const kino_retrieval_query *query,
                            const kino_matches *matches, kino_relation *relations, outcome *out)
{
    kino_relation positive = 0;
    for (const kino_relevance_rule *task = scorer->truth->tasks; task->name; task++)
        positive |= task->positive;
    int scored = 0;
    for (int i = 0; i < matches->count; i++)
        scored += (relations[matches->videos[i]] & positive) && !(relations[matches->videos[i]] & KINO_UNAVAILABLE);
    for (size_t i = 0; i < query->labels.count; i++) {
        const int video = query->labels.items[i].video;
        if ((relations[video] & positive) && is_member(scorer->truth, video)) {
            out->positives++;
            out->available += kino_is_available(scorer, video);
        }
        relations[video] = 0; /* a video with several labels counts once */
    }
    out->unscored = out->available - scored;
}

static outcome rank_query(const kino_retrieval_scorer *scorer, int index, const kino_matches *matches)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_retrieval_truth *truth = scorer->truth;
    const kino_retrieval_query *query = &truth->queries.items[index];
    const int videos = (int)scorer->availability.count;
    kino_relation *relations = kino_copy(&scratch, scorer->availability.items, videos, sizeof *relations);
    for (size_t i = 0; i < query->labels.count; i++)
        relations[query->labels.items[i].video] |= query->labels.items[i].relation;
    relations[query->video] |= KINO_THE_QUERY;
    outcome out = {0};
    for (int t = 0; truth->tasks[t].name; t++)
        out.rankings[t] = kino_rank_matches(matches, relations, videos, &truth->tasks[t], truth->arena);
    count_positives(scorer, query, matches, relations, &out);
    return out;
}

bool kino_add_matches(kino_retrieval_scorer *scorer, int query, const kino_matches *matches)
{
    if (scorer->outcomes[query].predicted)
        return false;
    scorer->outcomes[query] = rank_query(scorer, query, matches);
    scorer->outcomes[query].predicted = true;
    return true;
}

/* FIVR's evaluator skips a query that is not available; the other two score whatever has results. */
static kino_presence presence_of(const kino_retrieval_scorer *scorer, int query, bool leave_out_missing)
{
    const kino_retrieval_truth *truth = scorer->truth;
    const bool predicted = scorer->outcomes[query].predicted;
    if (predicted && scorer->job->published && truth->tasks != kino_fivr_tasks)
        return KINO_PREDICTED;
    return kino_presence_of(!kino_is_available(scorer, truth->queries.items[query].video), predicted,
                            leave_out_missing);
}

/* The outcome of each unit. */
static const outcome *cover_queries(const kino_retrieval_scorer *scorer, bool leave_out_missing, kino_result *result)
{
    const kino_retrieval_truth *truth = scorer->truth;
    outcome *of_unit = KINO_NEW(result->arena, outcome, truth->queries.count);
    for (int q = 0; q < (int)truth->queries.count; q++) {
        const kino_retrieval_query *query = &truth->queries.items[q];
        const int unit = kino_cover(result, (kino_unit){truth->videos.items[query->video].id, .group = query->event},
                                    presence_of(scorer, q, leave_out_missing));
        if (unit >= 0)
            of_unit[unit] =
                scorer->outcomes[q].predicted ? scorer->outcomes[q] : rank_query(scorer, q, &(kino_matches){0});
    }
    return of_unit;
}

static void add_curve(const kino_retrieval_scorer *scorer, const outcome *of_unit, int task, int scored,
                      kino_result *result)
{
    int available = 0;
    for (size_t video = 0; video < scorer->availability.count; video++)
        available += kino_is_available(scorer, (int)video);
    double *recall = KINO_NEW(result->arena, double, KINO_RECALL_STEPS),
           *mean = KINO_NEW(result->arena, double, KINO_RECALL_STEPS);
    for (size_t i = 0; i < result->units.count; i++) {
        double precision[KINO_RECALL_STEPS];
        if (!of_unit[i].rankings[task].positives)
            continue;
        kino_ranking_curve(&of_unit[i].rankings[task], available, precision);
        for (int step = 0; step < KINO_RECALL_STEPS; step++)
            mean[step] += precision[step];
    }
    for (int step = 0; step < KINO_RECALL_STEPS; step++) {
        recall[step] = kino_recall_step(step);
        mean[step] /= scored;
    }
    KINO_PUSH(
        result->arena, &result->curves,
        (kino_plotted_curve){scorer->truth->tasks[task].name, "recall", "precision", recall, mean, KINO_RECALL_STEPS});
}

typedef struct {
    const outcome *of_unit;
    int task;
} task_outcomes;

static void show_query(const void *data, int unit, kino_showcase *showcase)
{
    KINO_SCOPED_ARENA(scratch);
    const task_outcomes *all = data;
    const kino_ranking *ranking = &all->of_unit[unit].rankings[all->task];
    const int shown = KINO_MIN(ranking->ranked, KINO_MAX(FEWEST_RANKS_SHOWN, 2 * ranking->positives));
    kino_segments hits = {0};
    for (const kino_hit *hit = ranking->hits; hit < ranking->hits + ranking->found && hit->rank < shown; hit++)
        KINO_PUSH(&scratch, &hits, (kino_segment){hit->rank, .end = hit->rank + 1});
    showcase->caption = kino_format(showcase->arena, "Relevant videos among the first %d: %zu of %d.", shown,
                                    hits.count, ranking->positives);
    showcase->axis = "rank";
    showcase->length = shown;
    kino_show_segments(showcase, "ideal", KINO_TRUE_TRACK,
                       &(kino_segments){&(kino_segment){.end = ranking->positives}, 1, 1});
    kino_show_segments(showcase, "as ranked", KINO_PREDICTED_TRACK, &hits);
}

static void add_task(const kino_retrieval_scorer *scorer, const outcome *of_unit, int t, kino_result *result)
{
    const kino_relevance_rule *task = &scorer->truth->tasks[t];
    double *ap = kino_unit_values(result);
    int scored = 0;
    for (size_t i = 0; i < result->units.count; i++) {
        ap[i] = kino_ranking_ap(&of_unit[i].rankings[t], task);
        scored += !isnan(ap[i]);
    }
    if ((size_t)scored < result->units.count)
        kino_add_count(result, kino_format(result->arena, "queries_without_%s_positives", task->name),
                       (long)result->units.count - scored);
    kino_add_metric(result, (kino_metric){task->name, .minor = !scored, .of_unit = ap});
    if (!result->showcases.count)
        kino_add_showcases(result, task->name, show_query, &(task_outcomes){of_unit, t});
    if (scored && scorer->truth->tasks == kino_fivr_tasks)
        add_curve(scorer, of_unit, t, scored, result);
}

static void add_counts(const kino_retrieval_scorer *scorer, const outcome *of_unit, kino_result *result)
{
    const kino_retrieval_truth *truth = scorer->truth;
    long database = 0, available = 0, positives = 0, available_positives = 0, unscored = 0;
    for (int video = 0; video < (int)truth->videos.count; video++) {
        const bool counts = truth->open || truth->videos.items[video].in_database;
        database += counts;
        available += counts && kino_is_available(scorer, video);
    }
    for (size_t i = 0; i < result->units.count; i++) {
        positives += of_unit[i].positives;
        available_positives += of_unit[i].available;
        unscored += of_unit[i].unscored;
    }
    if (!truth->open)
        kino_add_count(result, "database_videos", database);
    kino_add_count(result, "database_videos_available", available);
    kino_add_count(result, "positives", positives);
    kino_add_count(result, "positives_available", available_positives);
    kino_add_count(result, "available_positives_without_a_score", unscored);
    kino_add_count(result, "unknown_videos_ignored", (long)scorer->unknown.list.count);
    result->coverage.partial |= available < database;
}

/* The sum of an event's AP, and its queries that have results, that take part, and that are available. */
typedef struct {
    double sum;
    int predicted, taking_part, available;
} event_total;

static const event_total *add_up_events(const kino_retrieval_scorer *scorer, const outcome *of_unit,
                                        const kino_result *result, kino_names *events)
{
    const kino_retrieval_truth *truth = scorer->truth;
    event_total *totals = KINO_NEW(result->arena, event_total, truth->queries.count);
    for (const kino_retrieval_query *query = truth->queries.items; query < truth->queries.items + truth->queries.count;
         query++)
        totals[kino_names_add(result->arena, events, query->event)].available +=
            kino_is_available(scorer, query->video);
    for (size_t i = 0; i < result->units.count; i++) {
        event_total *total = &totals[kino_names_find(events, result->units.items[i].group)];
        total->sum += kino_ranking_ap(&of_unit[i].rankings[0], truth->tasks);
        total->predicted += of_unit[i].predicted;
        total->taking_part++;
    }
    return totals;
}

static void add_event_metric(kino_result *result, const char *event, const char *suffix, double value)
{
    kino_add_metric(result, (kino_metric){kino_format(result->arena, "mAP-%s%s", event, suffix), value, .minor = true});
}

/* Each event's figure is the mean over its queries that take part. DnS divides by all that are available instead. */
static void add_events(const kino_retrieval_scorer *scorer, const outcome *of_unit, kino_result *result)
{
    kino_names events = {0};
    const event_total *totals = add_up_events(scorer, of_unit, result, &events);
    double sum = 0;
    result->classes.count = 0;
    for (size_t e = 0; e < events.list.count; e++) {
        const char *event = events.list.items[e];
        const int queries = scorer->job->published ? totals[e].available : totals[e].taking_part;
        if (!queries)
            continue;
        const double mean = totals[e].sum / queries;
        sum += mean;
        KINO_PUSH(result->arena, &result->classes, (kino_figure){event, scorer->truth->tasks->name, mean});
        add_event_metric(result, event, "", mean);
        if (totals[e].predicted && totals[e].predicted != queries)
            add_event_metric(result, event, "-scored", totals[e].sum / totals[e].predicted);
    }
    kino_add_metric(result, (kino_metric){"avg_mAP", .value = sum / (double)result->classes.count});
}

void kino_finish_retrieval(const kino_retrieval_scorer *scorer, bool leave_out_missing, kino_result *result)
{
    const kino_retrieval_truth *truth = scorer->truth;
    const outcome *of_unit = cover_queries(scorer, leave_out_missing, result);
    result->decimals = 4;
    for (int t = 0; truth->tasks[t].name; t++)
        if (!(truth->tasks[t].dropped & truth->undefined))
            add_task(scorer, of_unit, t, result);
    if (truth->tasks == kino_evve_tasks)
        add_events(scorer, of_unit, result);
    add_counts(scorer, of_unit, result);
    for (size_t i = 0; i < truth->notes.count; i++)
        kino_add_note(result, "%s", truth->notes.items[i]);
    if (result->coverage.missing.count && !leave_out_missing)
        kino_add_note(result,
                      "The official evaluator leaves out a query without results; so do --published and missing=skip.");
    if (truth->open && !scorer->job->available)
        kino_add_note(result,
                      "No file lists the database, so every id counts as a part of it; youtube_ids.txt would tell.");
}
