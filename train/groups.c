/* Matches parameters' names against the shell patterns of train.frozen, train.lr_factors and train.decay_factors. */
#include "train/groups.h"

#include "autograd/plan.h"
#include "autograd/weights.h"
#include "base/text.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An entry's pattern ends at its "=", if it has one. */
static bool matches(const char *entry, const kino_tensor *parameter)
{
    KINO_SCOPED_ARENA(scratch);
    return fnmatch(kino_copy_text(&scratch, entry, strcspn(entry, "=")), kino_name_of(parameter), 0) == 0;
}

/* NULL if no entry matches. */
static const char *last_match(kino_strings entries, const kino_tensor *parameter)
{
    for (size_t i = entries.count; i-- > 0;)
        if (matches(entries.items[i], parameter))
            return entries.items[i];
    return NULL;
}

/* NaN unless a number follows the "=". */
static double factor_in(const char *entry)
{
    const char *equals = strchr(entry, '=');
    if (!equals)
        return NAN;
    char *end;
    const double factor = strtod(equals + 1, &end);
    return end > equals + 1 && !*end ? factor : NAN;
}

static bool check_factors(const char *key, kino_strings entries, kino_error *err)
{
    for (size_t i = 0; i < entries.count; i++) {
        const double factor = factor_in(entries.items[i]);
        if (!isfinite(factor) || factor < 0)
            return kino_fail(err, "%s: '%s' is not a pattern with a factor of 0 or more, such as encoder.*=0.1", key,
                             entries.items[i]);
    }
    return true;
}

bool kino_check_groups(const kino_optimizer_config *cfg, kino_error *err)
{
    if (cfg->decay_factors.count && !cfg->weight_decay)
        return kino_fail(err, "train.decay_factors: they multiply train.weight_decay, which is 0");
    return check_factors("train.lr_factors", cfg->lr_factors, err) &&
           check_factors("train.decay_factors", cfg->decay_factors, err);
}

/* The first words of the names, such as "encoder.*, head.*". */
static const char *list_modules(kino_tensors parameters, kino_arena *arena)
{
    kino_names modules = {0};
    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = kino_name_of(parameters.items[i]), *dot = strchr(name, '.');
        kino_names_add(arena, &modules, dot ? kino_format(arena, "%.*s.*", (int)(dot - name), name) : name);
    }
    return kino_join(modules.list, ", ", arena);
}

/* A graph's error starts with the latest name that it has met. */
static kino_graph *about(kino_graph *graph, const char *key)
{
    return kino_graph_of(kino_name(kino_scalar(graph, 0), key));
}

static void reject_idle_entries(kino_graph *graph, const char *key, kino_strings entries, kino_tensors parameters)
{
    for (size_t e = 0; e < entries.count; e++) {
        bool matched = false;
        for (size_t i = 0; i < parameters.count && !matched; i++)
            matched = matches(entries.items[e], parameters.items[i]);
        if (!matched)
            kino_reject(about(graph, key), "'%s' matches no parameter that trains; there are %.400s", entries.items[e],
                        list_modules(parameters, kino_graph_arena(graph)));
    }
}

kino_tensors kino_parameters_to_train(const kino_optimizer_config *cfg, kino_graph *graph, kino_tensors parameters)
{
    kino_tensors trained = {0};
    for (size_t i = 0; i < parameters.count; i++)
        if (!last_match(cfg->frozen, parameters.items[i]))
            KINO_PUSH(kino_graph_arena(graph), &trained, parameters.items[i]);
    reject_idle_entries(graph, "train.frozen", cfg->frozen, parameters);
    if (cfg->frozen.count && !trained.count)
        kino_reject(about(graph, "train.frozen"), "leaves no parameter to train");
    reject_idle_entries(graph, "train.lr_factors", cfg->lr_factors, trained);
    reject_idle_entries(graph, "train.decay_factors", cfg->decay_factors, trained);
    return trained;
}

kino_group_factors kino_factors_of(const kino_optimizer_config *cfg, const kino_tensor *parameter)
{
    kino_group_factors factors = {.lr = 1, .decay = cfg->decay_on == KINO_DECAY_ALL || kino_is_matrix(parameter)};
    const char *lr = last_match(cfg->lr_factors, parameter), *decay = last_match(cfg->decay_factors, parameter);
    if (lr)
        factors.lr = factor_in(lr);
    if (decay)
        factors.decay = factor_in(decay);
    return factors;
}
