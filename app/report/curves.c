/* The curves of groups of runs: from their logs, and from their results. */
#include "app/report/runs.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* With fewer epochs than this, the steps show more than the epochs' means. */
enum { MANY_EPOCHS = 10 };

typedef KINO_LIST(kino_points) curves;

void kino_group_run(kino_run_group *group, const kino_shown_run *run, kino_arena *arena)
{
    if (!run->folds.count)
        KINO_PUSH(arena, &group->runs, run);
    for (size_t i = 0; i < run->folds.count; i++)
        KINO_PUSH(arena, &group->runs, &run->folds.items[i]);
}

void kino_group_result(kino_run_group *group, const cJSON *result, kino_arena *arena)
{
    const cJSON *fold = kino_first_member(result, "folds");
    if (!fold)
        KINO_PUSH(arena, &group->results, result);
    for (; fold; fold = fold->next)
        KINO_PUSH(arena, &group->results, fold);
}

/* On the line between its neighbours; NaN beyond the curve's ends. */
static double value_at(const kino_points *curve, double x)
{
    for (size_t i = 0; i < curve->count; i++) {
        const kino_point *point = &curve->items[i];
        if (point->x == x)
            return point->y;
        if (point->x > x)
            return i ? point->y - (point->y - point[-1].y) * (point->x - x) / (point->x - point[-1].x) : NAN;
    }
    return NAN;
}

/* At those of the first curve's places that all the others cover. */
static kino_points mean_of(const curves *all, kino_arena *arena)
{
    if (all->count == 1)
        return all->items[0];
    kino_points mean = {0};
    for (size_t i = 0; all->count && i < all->items[0].count; i++) {
        kino_point point = {all->items[0].items[i].x, 0, NAN, .high = NAN};
        for (size_t c = 0; c < all->count; c++)
            point.y += value_at(&all->items[c], point.x) / (double)all->count;
        if (isfinite(point.y))
            KINO_PUSH(arena, &mean, point);
    }
    return mean;
}

static kino_points mean_logged(const kino_run_group *group, const char *tag, kino_arena *arena)
{
    curves all = {0};
    for (size_t r = 0; r < group->runs.count; r++)
        for (size_t i = 0; i < group->runs.items[r]->log.count; i++)
            if (strcmp(group->runs.items[r]->log.items[i].tag, tag) == 0)
                KINO_PUSH(arena, &all, group->runs.items[r]->log.items[i].points);
    return mean_of(&all, arena);
}

static void plot_term(kino_page *page, const kino_run_groups *groups, const char *term, kino_plot plot)
{
    kino_arena *arena = page->arena;
    const bool averaged = strcmp(term, "lr") != 0; /* an epoch's row has only its last rate */
    for (size_t g = 0; g < groups->count; g++) {
        const kino_run_group *group = &groups->items[g];
        const kino_points steps = mean_logged(group, kino_format(arena, "step/%s", term), arena),
                          epochs = mean_logged(group, kino_format(arena, "epoch/%s", term), arena);
        if (groups->count == 1 && averaged && epochs.count > 1) {
            KINO_PUSH(arena, &plot.series, (kino_series){"steps", steps, .look = KINO_FAINT_LINE});
            KINO_PUSH(arena, &plot.series, (kino_series){"mean of the epoch", .points = epochs});
        } else {
            const bool by_epoch = averaged && epochs.count >= KINO_MIN(steps.count, MANY_EPOCHS);
            KINO_PUSH(arena, &plot.series, (kino_series){group->name, by_epoch ? epochs : steps, .colour = g});
        }
    }
    kino_put_plot(page, &plot);
}

static void plot_validation(kino_page *page, const kino_run_groups *groups, const char *tag, kino_plot plot)
{
    for (size_t g = 0; g < groups->count; g++)
        KINO_PUSH(page->arena, &plot.series,
                  (kino_series){groups->items[g].name, mean_logged(&groups->items[g], tag, page->arena), .colour = g});
    kino_put_plot(page, &plot);
}

static void plot_pseudo_labels(kino_page *page, const kino_run_groups *groups, kino_plot plot)
{
    static const char *const shares[] = {"precision", "recall"};
    kino_arena *arena = page->arena;
    for (const kino_run_group *group = groups->items; group < groups->items + groups->count; group++)
        for (size_t i = 0; i < KINO_COUNT(shares); i++) {
            const kino_points points = mean_logged(group, kino_format(arena, "pseudo_labels/%s", shares[i]), arena);
            const char *name = groups->count > 1 ? kino_format(arena, "%s: %s", group->name, shares[i]) : shares[i];
            const kino_series series = {name, points, .colour = plot.series.count, .look = KINO_MEASURED};
            if (points.count)
                KINO_PUSH(arena, &plot.series, series);
        }
    kino_put_plot(page, &plot);
}

static kino_strings tags_of(const kino_run_groups *groups, kino_arena *arena)
{
    kino_names tags = {0};
    for (const kino_run_group *group = groups->items; group < groups->items + groups->count; group++)
        for (size_t r = 0; r < group->runs.count; r++)
            for (size_t i = 0; i < group->runs.items[r]->log.count; i++)
                kino_names_add(arena, &tags, group->runs.items[r]->log.items[i].tag);
    return tags.list;
}

void kino_put_training_curves(kino_page *page, const kino_run_groups *groups, const char *prefix, bool brief)
{
    kino_arena *arena = page->arena;
    const kino_strings tags = tags_of(groups, arena);
    kino_plot plot = {kino_format(arena, "%sLoss", prefix), "step", .large = brief};
    plot_term(page, groups, "loss", plot);
    for (size_t i = 0; i < tags.count; i++) {
        const char *test = kino_after(tags.items[i], "test/"),
                   *name = test ? test : kino_after(tags.items[i], "held_out/");
        if (!name)
            continue;
        plot.title = kino_format(arena, "%s%s %s", prefix, test ? "Test" : "Held-out", name);
        plot_validation(page, groups, tags.items[i], plot);
    }
    plot.title = kino_format(arena, "%sPseudo-labels against the hidden labels", prefix);
    plot_pseudo_labels(page, groups, plot);
    for (size_t i = 0; !brief && i < tags.count; i++) {
        const char *term = kino_after(tags.items[i], "step/");
        if (!term || strcmp(term, "loss") == 0)
            continue;
        plot.title = strcmp(term, "lr") == 0 ? kino_format(arena, "%sLearning rate", prefix)
                                             : kino_format(arena, "%sTerm: %s", prefix, term);
        plot_term(page, groups, term, plot);
    }
}

/* A result's curve is {x's name: [...], y's name: [...]}. */
static bool is_curve(const cJSON *item) { return cJSON_IsObject(item) && cJSON_GetArraySize(item) == 2; }

static kino_points mean_of_results(const kino_run_group *group, const char *name, kino_arena *arena)
{
    curves all = {0};
    for (size_t r = 0; r < group->results.count; r++) {
        const cJSON *curve = kino_json_find(kino_json_find(group->results.items[r], "curves"), name);
        if (!is_curve(curve))
            continue;
        kino_points points = {0};
        for (const cJSON *x = curve->child->child, *y = curve->child->next->child; x && y; x = x->next, y = y->next)
            if (isfinite(cJSON_GetNumberValue(x) + cJSON_GetNumberValue(y)))
                KINO_PUSH(arena, &points, (kino_point){x->valuedouble, y->valuedouble, NAN, .high = NAN});
        KINO_PUSH(arena, &all, kino_thin(&points, arena));
    }
    return mean_of(&all, arena);
}

static void plot_result(kino_page *page, const kino_run_groups *groups, const cJSON *curve, const char *prefix)
{
    const char *x = curve->child->string, *y = curve->child->next->string;
    const char *axes = kino_format(page->arena, "%s against %s", y, x);
    kino_plot plot = {strstr(curve->string, y) ? kino_format(page->arena, "%s%s", prefix, axes)
                                               : kino_format(page->arena, "%s%s: %s", prefix, curve->string, axes),
                      x, .large = true};
    kino_names splits = {0};
    for (size_t g = 0; g < groups->count; g++) {
        const kino_points points = mean_of_results(&groups->items[g], curve->string, page->arena);
        KINO_PUSH(page->arena, &plot.series, (kino_series){groups->items[g].name, points, .colour = g});
        for (size_t r = 0; r < groups->items[g].results.count; r++)
            kino_names_add(page->arena, &splits, kino_split_of(groups->items[g].results.items[r]));
    }
    plot.y_name = kino_name_on_splits(y, splits.list, page->arena);
    kino_put_plot(page, &plot);
}

void kino_put_result_curves(kino_page *page, const kino_run_groups *groups, const char *prefix)
{
    kino_names done = {0};
    for (const kino_run_group *group = groups->items; group < groups->items + groups->count; group++)
        for (size_t r = 0; r < group->results.count; r++)
            for (const cJSON *curve = kino_first_member(group->results.items[r], "curves"); curve; curve = curve->next)
                if (is_curve(curve) && kino_names_find(&done, curve->string) < 0) {
                    kino_names_add(page->arena, &done, curve->string);
                    plot_result(page, groups, curve, prefix);
                }
}
