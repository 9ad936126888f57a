/* Reads the ranges under `tune`, and spreads trials over them by a scrambled Halton sequence. Its first points stay as
 * they are when more are asked for, and are the same for every row. */
#include "app/sweep/trials.h"

#include "app/sweep/settings.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
/* Where there are few settings to try, the search for new ones ends after so many points for each trial. */
enum { POINTS_PER_TRIAL = 16 };

typedef struct {
    const kino_config_entry *entry; /* its key is the option's */
    kino_strings choices;           /* or else the next four */
    double low, high;
    bool logarithmic, whole;
} range;
typedef KINO_LIST(range) ranges;

typedef struct {
    int trials, rounds;
    const char *metric;
} budget;

static const kino_option budget_options[] = {
    KINO_OPTION(budget, trials, .range = "[1, 1000]"),
    KINO_OPTION(budget, rounds, .range = "[1, 10]"),
    KINO_OPTION(budget, metric),
};
#define BUDGET_KEYS "trials|rounds|metric"

/* Coordinate `axis` of the point with that number, in (0, 1). Multiplying the digits keeps the first points of two
 * large bases off the diagonal. */
static double halton(int point, size_t axis)
{
    const int base = primes[axis], factor = KINO_MAX((int)lround(base * fmod(sqrt(base), 1)), 1);
    double sum = 0, unit = 1;
    for (; point; point /= base) {
        unit /= base;
        sum += unit * (point % base * factor % base);
    }
    return sum;
}

static const char *value_at(const range *along, double share, kino_arena *arena)
{
    if (along->choices.count)
        return along->choices.items[(size_t)(share * (double)along->choices.count)];
    const double end = along->high + along->whole;
    const double value =
        along->logarithmic ? along->low * pow(end / along->low, share) : along->low + share * (end - along->low);
    if (along->whole)
        return kino_format(arena, "%.0f", floor(value));
    /* Short enough to copy into a config, and fine enough for a narrow range. */
    const double step = along->logarithmic ? value * fmin(log(end / along->low), 1) : end - along->low;
    const double unit = pow(10, floor(log10(step)) - 2);
    return kino_format(arena, "%.12g", round(value / unit) * unit);
}

static bool read_number(const char *text, double *number, kino_arena *arena)
{
    return kino_option_set(&(kino_option){.type = KINO_OPTION_REAL}, text, number, arena, &(kino_error){0});
}

/* "0..0.5" or "log 1e-4..1e-2". */
static bool read_interval(const char *text, const kino_option *option, kino_arena *arena, range *along, kino_error *err)
{
    const char *spaced = strstr(text, "..");
    const kino_strings words = kino_split_words(
        spaced ? kino_format(arena, "%.*s %s", (int)(spaced - text), text, spaced + 2) : "", " ", arena);
    along->logarithmic = words.count == 3 && strcasecmp(words.items[0], "log") == 0;
    along->whole = option->type == KINO_OPTION_INT;
    const char *const *ends = words.items + along->logarithmic;
    if (words.count != 2U + along->logarithmic || !read_number(ends[0], &along->low, arena) ||
        !read_number(ends[1], &along->high, arena))
        return kino_fail(err, "expected a range such as 0..0.5 or log 1e-4..1e-2, or a list of values to choose from");
    if (!along->whole && option->type != KINO_OPTION_REAL)
        return kino_fail(err, "the option is no number; list the values to choose from");
    if (!(along->low < along->high) || !isfinite(along->high - along->low) || (along->logarithmic && along->low <= 0))
        return kino_fail(err, "a range goes from a lower number to a higher, and with `log` both are above 0");
    return true;
}

static bool read_range(const kino_config_entry *entry, const kino_setup *setup, kino_arena *arena, range *along,
                       kino_error *err)
{
    const kino_bound_option *bound = kino_find_option(setup, entry->key);
    const kino_strings values = kino_values_of(entry, arena);
    *along = (range){.entry = entry};
    if (!bound)
        return kino_fail(err, "this row has no such option; a range may also stand in a row's own `tune`");
    if (kino_is_one_of(entry->key, "seed|protocol|data.held_out|data.split_seed|data.labelled_fraction|eval.split|"
                                   "train.epoch_share"))
        return kino_fail(err, "it decides how trials are compared, so it cannot be tuned");
    if (values.count == 1)
        return read_interval(values.items[0], bound->option, arena, along, err);
    along->choices = values;
    return true;
}

/* A value that comes after the range, and not from the top of the table, beats it as it would any other setting. */
static bool is_fixed(const kino_design *design, const kino_config_entries *settings, const char *key)
{
    const kino_config_entry *value = kino_setting_of(settings, key);
    return value && value >= settings->items + design->top.count &&
           value > kino_setting_of(settings, kino_format(design->arena, "tune.%s", key));
}

/* The settings under the last `tune: ~`, which turns off those before it. */
static kino_config_entries tuning_entries(const kino_config_entries *settings, kino_arena *arena)
{
    const kino_config_entry *off = kino_setting_of(settings, "tune");
    const size_t first = off ? (size_t)(off - settings->items) : 0;
    return kino_entries_under((kino_config_entries){settings->items + first, .count = settings->count - first}, "tune",
                              arena);
}

static bool blame(const kino_config_entry *entry, kino_arena *arena, kino_error *err)
{
    kino_config_entry whole = *entry;
    whole.key = kino_format(arena, "tune.%s", entry->key);
    return kino_blame_entry(&whole, err);
}

static bool read_ranges(const kino_design *design, const kino_config_entries *settings,
                        const kino_config_entries *entries, const kino_setup *setup, ranges *found, kino_error *err)
{
    for (const kino_config_entry *entry = entries->items; entry < entries->items + entries->count; entry++) {
        if (kino_is_one_of(entry->key, BUDGET_KEYS) || entry != kino_setting_of(entries, entry->key) ||
            !kino_values_of(entry, design->arena).count || is_fixed(design, settings, entry->key))
            continue;
        range along;
        if (!read_range(entry, setup, design->arena, &along, err))
            return blame(entry, design->arena, err);
        if (found->count == KINO_COUNT(primes))
            return kino_fail(err, "tune: more than %zu options", KINO_COUNT(primes));
        KINO_PUSH(design->arena, found, along);
    }
    return true;
}

static bool read_budget(const kino_design *design, const kino_row_design *row, const kino_config_entries *entries,
                        budget *given, kino_error *err)
{
    for (const kino_option *option = budget_options; option < budget_options + KINO_COUNT(budget_options); option++) {
        const char *key = kino_format(design->arena, "tune.%s", option->name);
        for (const kino_config_entry *own = row->entries.items; own < row->entries.items + row->entries.count; own++)
            if (strcasestr(own->key, key))
                return kino_fail(err, "every row gets the same budget; put this at the top of the table") ||
                       kino_blame_entry(own, err);
        const kino_config_entry *entry = kino_setting_of(entries, option->name);
        if (entry &&
            !kino_option_set(option, kino_text_of(entries, option->name, design->arena), given, design->arena, err))
            return blame(entry, design->arena, err);
    }
    return true;
}

const char *kino_describe_trial(kino_config_entries trial, kino_arena *arena)
{
    kino_strings parts = {0};
    for (size_t i = 0; i < trial.count; i++)
        KINO_PUSH(arena, &parts, kino_format(arena, "%s=%s", trial.items[i].key, trial.items[i].text));
    return kino_join(parts, ", ", arena);
}

static void spread_trials(ranges along, int wanted, kino_arena *arena, kino_trial_plan *plan)
{
    kino_names seen = {0};
    for (int point = 1; point <= POINTS_PER_TRIAL * wanted && plan->trials.count < (size_t)wanted; point++) {
        kino_config_entries trial = {0};
        for (size_t axis = 0; axis < along.count; axis++) {
            const kino_config_entry *entry = along.items[axis].entry;
            const char *value = value_at(&along.items[axis], halton(point, axis), arena);
            KINO_PUSH(arena, &trial, (kino_config_entry){entry->key, entry->origin, .text = value});
        }
        if ((size_t)kino_names_add(arena, &seen, kino_describe_trial(trial, arena)) == plan->trials.count)
            KINO_PUSH(arena, &plan->trials, trial);
    }
}

bool kino_plan_trials(const kino_design *design, const kino_row_design *row, const kino_config_entries *settings,
                      const kino_setup *setup, kino_trial_plan *plan, kino_error *err)
{
    const kino_config_entry *off = kino_setting_of(settings, "tune");
    if (kino_values_of(off, design->arena).count)
        return kino_fail(err, "expected ranges under it, as in `tune: {train.lr: log 1e-4..1e-2}`") ||
               kino_blame_entry(off, err);
    const kino_config_entries entries = tuning_entries(settings, design->arena);
    budget given = {.trials = 8, .rounds = 3, .metric = ""};
    ranges along = {0};
    if (!read_budget(design, row, &entries, &given, err) ||
        !read_ranges(design, settings, &entries, setup, &along, err))
        return false;
    *plan = (kino_trial_plan){given.metric, .rounds = 1};
    if (along.count)
        spread_trials(along, given.trials, design->arena, plan);
    /* The last round must still have two trials to choose between. */
    while (plan->rounds < given.rounds && plan->trials.count > 1U << plan->rounds)
        plan->rounds++;
    return true;
}
