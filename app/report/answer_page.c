/* The page of one prediction: a timeline, and a card for each of the best spans. */
#include "app/report/answer.h"
#include "app/report/runs.h"
#include "base/files.h"
#include "eval/metrics/ranking.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRIP_PICTURES = 10, BEST_SHOWN = 10, MOST_SHOWN = 100, CURVE_POINTS = 480, LONGEST_IN_SECONDS = 600 };

typedef struct {
    kino_page *page;
    const cJSON *answer;
    double duration;
    kino_numbers times;
    kino_strings thumbnails;
} answer_page;

bool kino_is_span_list(const cJSON *member)
{
    return cJSON_IsArray(member) && cJSON_IsNumber(kino_json_find(member->child, "start")) &&
           cJSON_IsNumber(kino_json_find(member->child, "end"));
}

static bool is_summary(const cJSON *list) { return strcmp(list->string, "summary") == 0; }

/* A summary, or what has passed a threshold, is an answer as a whole. Any other list is a ranking. */
static int shown_of(const cJSON *answer, const cJSON *list)
{
    if (!kino_is_span_list(list))
        return 0;
    const bool is_whole = is_summary(list) || kino_json_find(answer, "threshold");
    return KINO_MIN(cJSON_GetArraySize(list), is_whole ? MOST_SHOWN : BEST_SHOWN);
}

static double middle_of(const cJSON *span)
{
    return (kino_json_number_at(span, "start") + kino_json_number_at(span, "end")) / 2;
}
static double strip_time(double duration, int i) { return duration * (i + 0.5) / STRIP_PICTURES; }

kino_numbers kino_pictured_times(const cJSON *answer, kino_arena *arena)
{
    kino_numbers times = {0};
    for (int i = 0; i < STRIP_PICTURES; i++)
        KINO_PUSH(arena, &times, strip_time(kino_json_number_at(answer, "duration"), i));
    for (const cJSON *list = answer->child; list; list = list->next) {
        const cJSON *span = list->child;
        for (int left = shown_of(answer, list); left; left--, span = span->next)
            KINO_PUSH(arena, &times, middle_of(span));
    }
    qsort(times.items, times.count, sizeof *times.items, kino_ascending);
    return times;
}

static const char *picture_at(const answer_page *of, double time)
{
    const double *found = bsearch(&time, of->times.items, of->thumbnails.count, sizeof time, kino_ascending);
    return found ? of->thumbnails.items[found - of->times.items] : NULL;
}

/* "1:02:03.4" or "2:03.4" */
static const char *clock_time(double seconds, kino_arena *arena)
{
    const long tenths = lround(seconds * 10), minutes = tenths / 600;
    return minutes < 60
               ? kino_format(arena, "%ld:%04.1f", minutes, (double)(tenths % 600) / 10)
               : kino_format(arena, "%ld:%02ld:%04.1f", minutes / 60, minutes % 60, (double)(tenths % 600) / 10);
}

static cJSON *add_track(cJSON *tracks, const char *name)
{
    cJSON *track = kino_json_append(tracks);
    cJSON_AddStringToObject(track, "name", name);
    return track;
}

static void raise_curve(double *curve, double start, double end, double score, double duration)
{
    const int first = (int)fmin(fmax(rint(start / duration * CURVE_POINTS), 0), CURVE_POINTS - 1);
    for (int i = first; i < CURVE_POINTS && (i == first || i < rint(end / duration * CURVE_POINTS)); i++)
        curve[i] = fmax(curve[i], score);
}

/* The first of the highlights; or else of the first list, such as the proposals, if the steps have no scores. */
static const cJSON *first_scored_span(const cJSON *answer)
{
    if (kino_json_find(answer, "highlights") || kino_json_find(answer, "scores"))
        return kino_first_item(answer, "highlights");
    const cJSON *list = answer->child;
    while (list && !kino_is_span_list(list))
        list = list->next;
    return list ? list->child : NULL;
}

/* Each point is the best score of what lies under it: those spans, or the steps' "scores" at their "times". */
static void add_curve(const answer_page *of, cJSON *tracks, double length)
{
    const cJSON *span = first_scored_span(of->answer), *score = kino_first_item(of->answer, "scores");
    const cJSON *time = kino_first_item(of->answer, "times");
    if (!span && !score)
        return;
    double curve[CURVE_POINTS];
    for (int i = 0; i < CURVE_POINTS; i++)
        curve[i] = NAN;
    double least = 0; /* stands where nothing is listed */
    for (; span; span = span->next) {
        raise_curve(curve, kino_json_number_at(span, "start"), kino_json_number_at(span, "end"),
                    kino_json_number_at(span, "score"), of->duration);
        least = fmin(least, kino_json_number_at(span, "score"));
    }
    const double step = of->duration / cJSON_GetArraySize(kino_json_find(of->answer, "scores"));
    for (int i = 1; score; score = score->next, i++) {
        const double start = time ? time->valuedouble : (i - 1) * step;
        time = time ? time->next : NULL;
        const double regular_end = score->next ? i * step : of->duration;
        raise_curve(curve, start, time ? time->valuedouble : regular_end, score->valuedouble, of->duration);
    }
    double best = -INFINITY;
    for (int i = 0; i < CURVE_POINTS; i++) {
        curve[i] = isnan(curve[i]) ? least : curve[i];
        best = fmax(best, curve[i]);
    }
    cJSON *track = add_track(tracks, kino_format(of->page->arena, "score, to %.2g", best));
    cJSON_AddNumberToObject(track, "step", length / CURVE_POINTS);
    kino_json_add_numbers(track, "curve", curve, CURVE_POINTS);
}

static void put_timeline(const answer_page *of)
{
    const double unit = of->duration > LONGEST_IN_SECONDS ? 60 : 1;
    cJSON *timeline = kino_json_new(of->page->arena), *tracks = cJSON_AddArrayToObject(timeline, "tracks");
    cJSON_AddNumberToObject(timeline, "length", of->duration / unit);
    cJSON_AddStringToObject(timeline, "axis", unit > 1 ? "minutes" : "seconds");
    cJSON *strip = of->thumbnails.count ? cJSON_AddArrayToObject(add_track(tracks, "video"), "pictures") : NULL;
    for (int i = 0; strip && i < STRIP_PICTURES; i++)
        cJSON_AddItemToArray(strip, cJSON_CreateString(picture_at(of, strip_time(of->duration, i))));
    add_curve(of, tracks, of->duration / unit);
    for (const cJSON *list = of->answer->child; list; list = list->next) {
        if (!kino_is_span_list(list))
            continue;
        cJSON *segments = cJSON_AddArrayToObject(add_track(tracks, list->string), "segments");
        int left = shown_of(of->answer, list);
        for (const cJSON *span = list->child; span && (is_summary(list) || left-- > 0); span = span->next) {
            const double ends[] = {kino_json_number_at(span, "start") / unit, kino_json_number_at(span, "end") / unit};
            cJSON_AddItemToArray(segments, cJSON_CreateDoubleArray(ends, 2));
        }
    }
    kino_put_timeline(of->page, "Timeline", "Timeline", timeline);
}

static const char *link_of(const cJSON *owner, const char *key)
{
    return kino_json_find(owner, key) ? kino_base_name(kino_json_text_at(owner, key)) : NULL;
}

/* "2 · serve · score 0.871" */
static const char *caption_of(const cJSON *span, int rank, kino_arena *arena)
{
    const char *name = kino_json_text_at(span, "class");
    return kino_format(arena, "%d · %s%sscore %.3f", rank + 1, name, *name ? " · " : "",
                       kino_json_number_at(span, "score"));
}

static void put_list(const answer_page *of, const cJSON *list)
{
    kino_arena *arena = of->page->arena;
    const int count = cJSON_GetArraySize(list), shown = shown_of(of->answer, list);
    kino_begin_section(of->page, kino_format(arena, "%c%s", toupper(list->string[0]), list->string + 1));
    kino_card *cards = KINO_NEW(arena, kino_card, shown);
    double seconds = 0;
    int rank = 0;
    for (const cJSON *span = list->child; span; span = span->next, rank++) {
        const double start = kino_json_number_at(span, "start"), end = kino_json_number_at(span, "end");
        seconds += end - start;
        if (rank < shown)
            cards[rank] = (kino_card){picture_at(of, middle_of(span)),
                                      kino_format(arena, "%s – %s", clock_time(start, arena), clock_time(end, arena)),
                                      caption_of(span, rank, arena), link_of(span, "clip")};
    }
    if (is_summary(list))
        kino_put_link(
            of->page, link_of(of->answer, "summary_video"),
            kino_format(arena, "A summary of %.1f s, or %.0f%% of the video", seconds, 100 * seconds / of->duration));
    kino_put_cards(of->page, cards, shown);
    if (shown < count)
        kino_put_text(of->page, "p", "note", kino_format(arena, "The first %d of %d.", shown, count));
}

bool kino_write_answer_page(const char *path, const kino_trained *run, const cJSON *answer, kino_strings thumbnails,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_page *page = kino_new_page(path, "prediction", kino_json_text_at(answer, "video"), &scratch);
    page->without_plot_files = true;
    const answer_page of = {page, answer, kino_json_number_at(answer, "duration"),
                            kino_pictured_times(answer, &scratch), thumbnails};
    const char *query = kino_json_text_at(answer, "query"), *summary = run->setup->task->summary;
    if (*query)
        kino_put_text(page, "p", "lead", kino_format(&scratch, "“%s”", query));
    kino_put_text(page, "p", "note", kino_format(&scratch, "Answered by %s: %s.", run->recipes->model, summary));
    if (run->untrained)
        kino_put_text(page, "p", "alert", "This is an untrained baseline, from frozen features alone.");
    if (run->generated)
        kino_put_text(page, "p", "alert", "This run was trained on generated data, and knows nothing of real videos.");
    if (kino_json_find(answer, "resampled"))
        kino_put_text(page, "p", "note",
                      kino_format(&scratch, "The features were resampled %s.", kino_json_text_at(answer, "resampled")));
    if (kino_json_find(answer, "threshold"))
        kino_put_text(
            page, "p", "note",
            kino_format(&scratch, "Only what scores at least %g is shown.", kino_json_number_at(answer, "threshold")));
    if (of.duration > 0)
        put_timeline(&of);
    for (const cJSON *list = answer->child; list; list = list->next)
        if (kino_is_span_list(list))
            put_list(&of, list);
    return kino_save_page(page, err);
}
