/* Times a run by phase and its steps by op, and prints both. */
#include "train/profile.h"

#include "autograd/plan.h"
#include "autograd/work.h"
#include "base/progress.h"
#include "eval/metrics/ranking.h"
#include "kino/base.h"

/* Ops under this share of a step are not listed one by one. */
static const double WORTH_LISTING = 0.005;

static const char *const phase_names[KINO_PHASES] = {
    [KINO_PHASE_OTHER] = "other",       [KINO_PHASE_LOAD] = "load", [KINO_PHASE_PLAN] = "plan",
    [KINO_PHASE_PREPARE] = "prepare",   [KINO_PHASE_FILL] = "fill", [KINO_PHASE_STEP] = "steps",
    [KINO_PHASE_EVALUATE] = "evaluate", [KINO_PHASE_SAVE] = "save",
};

/* Sums over all steps. */
typedef struct {
    double seconds, calls;
    kino_work work;
    const char *op, *pass, *shape, *place;
} op_row;

typedef struct {
    kino_names keys;
    KINO_LIST(op_row) rows; /* as the keys */
} op_table;

struct kino_profile {
    kino_arena *arena;
    kino_phase phase;
    double since, seconds[KINO_PHASES];
    long steps;
    op_table ops;
};

kino_profile *kino_profile_new(kino_arena *arena)
{
    return kino_copy(arena, &(kino_profile){arena, .since = kino_now()}, 1, sizeof(kino_profile));
}

kino_outer_phase kino_enter_phase(kino_profile *profile, kino_phase phase)
{
    if (!profile)
        return (kino_outer_phase){0};
    const kino_outer_phase outer = {profile, profile->phase};
    const double now = kino_now();
    profile->seconds[outer.phase] += now - profile->since;
    profile->since = now;
    profile->phase = phase;
    return outer;
}

void kino_leave_phase(const kino_outer_phase *outer) { kino_enter_phase(outer->profile, outer->phase); }

/* A new row has no `op` yet. */
static op_row *row_for(op_table *table, const char *key, kino_arena *arena)
{
    const size_t place = (size_t)kino_names_add(arena, &table->keys, key);
    if (place == table->rows.count)
        KINO_PUSH(arena, &table->rows, (op_row){0});
    return &table->rows.items[place];
}

static void add_to(op_row *row, op_row part)
{
    row->seconds += part.seconds;
    row->calls += part.calls;
    row->work.flops += part.work.flops;
    row->work.least_flops += part.work.least_flops;
    row->work.bytes += part.work.bytes;
    row->work.least_bytes += part.work.least_bytes;
}

/* A row outlives the graph, since a run may have several. */
static bool add_event(const kino_event *event, void *context)
{
    kino_profile *profile = context;
    const kino_shape shape = kino_shape_of(event->tensor);
    const char *pass = event->backward ? "backward" : "forward";
    char key[256];
    snprintf(key, sizeof key, "%s %s %ld %d %s", event->op, pass, shape.rows, shape.width, event->place);
    op_row *row = row_for(&profile->ops, key, profile->arena);
    if (!row->op)
        *row = (op_row){.op = event->op,
                        .pass = pass,
                        .shape = kino_format(profile->arena, "%s", kino_describe(event->tensor)),
                        .place = kino_format(profile->arena, "%s", event->place)};
    add_to(row, (op_row){event->seconds, 1, .work = kino_work_of(event->tensor)});
    return true;
}

void kino_run_profiled(kino_profile *profile, kino_plan *plan, const kino_batch *batch, int step)
{
    if (!profile) {
        kino_run(plan, batch, step);
        return;
    }
    KINO_SCOPED_PHASE(profile, KINO_PHASE_STEP);
    kino_run_watched(plan, batch, step, add_event, profile);
    profile->steps++;
}

/* Brings the current phase up to date. */
static double total_seconds(kino_profile *profile)
{
    kino_enter_phase(profile, profile->phase);
    double total = 0;
    for (int phase = 0; phase < KINO_PHASES; phase++)
        total += profile->seconds[phase];
    return total;
}

void kino_print_phases(kino_profile *profile, FILE *out)
{
    const double total = total_seconds(profile);
    fprintf(out, "%9s %6s  phase\n", "seconds", "share");
    for (int i = 1; i <= KINO_PHASES; i++) { /* "other" last */
        const double seconds = profile->seconds[i % KINO_PHASES];
        fprintf(out, "%9.3f %5.1f%%  %s\n", seconds, 100 * seconds / total, phase_names[i % KINO_PHASES]);
    }
}

static void print_figures(const kino_profile *profile, const op_row *row, const op_row *all, FILE *out)
{
    const double steps = (double)profile->steps, seconds = KINO_MAX(row->seconds, 1e-12);
    fprintf(out, "%9.3f %5.1f%% %6.0f ", 1e3 * seconds / steps, 100 * seconds / all->seconds, row->calls / steps);
    if (row->work.flops)
        fprintf(out, "%8.1f", 1e-9 * row->work.flops / seconds);
    else
        fprintf(out, "%8s", "");
    fprintf(out, " %6.1f  ", 1e-9 * row->work.bytes / seconds);
}

static void print_table(const kino_profile *profile, const op_table *table, const op_row *all, const char *title,
                        FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    const op_row *rows = table->rows.items;
    const int *order = kino_rank(&rows->seconds, sizeof *rows, (int)table->rows.count, KINO_EARLIER_FIRST, &scratch);
    op_row rest = {0};
    fprintf(out, "%9s %6s %6s %8s %6s  %s\n", "ms a step", "share", "calls", "GFLOP/s", "GB/s", title);
    for (size_t i = 0; i < table->rows.count; i++) {
        const op_row *row = &rows[order[i]];
        if (row->seconds < WORTH_LISTING * all->seconds) {
            add_to(&rest, *row);
            continue;
        }
        print_figures(profile, row, all, out);
        if (row->place)
            fprintf(out, "%-8s %-22s %-22s %s\n", row->pass, row->op, row->shape, row->place);
        else
            fprintf(out, "%s\n", row->op);
    }
    if (rest.calls) {
        print_figures(profile, &rest, all, out);
        fprintf(out, "those under %g%% each\n", 100 * WORTH_LISTING);
    }
}

void kino_print_ops(const kino_profile *profile, FILE *out)
{
    KINO_SCOPED_ARENA(scratch);
    op_table kinds = {0};
    op_row all = {0};
    for (size_t i = 0; i < profile->ops.rows.count; i++) {
        const op_row *row = &profile->ops.rows.items[i];
        op_row *kind = row_for(&kinds, row->op, &scratch);
        kind->op = row->op;
        add_to(kind, *row);
        add_to(&all, *row);
    }
    if (!kinds.rows.count)
        return;
    print_table(profile, &profile->ops, &all, "op, its result and the nearest name", out);
    fputc('\n', out);
    print_table(profile, &kinds, &all, "kind of op", out);
    print_figures(profile, &all, &all, out);
    fprintf(out, "all, over %ld steps\n\n", profile->steps);
}

static void add_row(const op_row *row, double steps, cJSON *list)
{
    cJSON *item = kino_json_append(list);
    cJSON_AddStringToObject(item, "op", row->op);
    cJSON_AddStringToObject(item, "pass", row->pass);
    cJSON_AddStringToObject(item, "shape", row->shape);
    cJSON_AddStringToObject(item, "place", row->place);
    cJSON_AddNumberToObject(item, "calls", row->calls / steps);
    cJSON_AddNumberToObject(item, "ms", 1e3 * row->seconds / steps);
    cJSON_AddNumberToObject(item, "flops", row->work.flops / steps);
    cJSON_AddNumberToObject(item, "least_flops", row->work.least_flops / steps);
    cJSON_AddNumberToObject(item, "bytes", row->work.bytes / steps);
    cJSON_AddNumberToObject(item, "least_bytes", row->work.least_bytes / steps);
}

void kino_profile_to_json(kino_profile *profile, cJSON *object)
{
    cJSON_AddNumberToObject(object, "seconds", total_seconds(profile));
    cJSON *phases = cJSON_AddObjectToObject(object, "phases");
    for (int phase = 0; phase < KINO_PHASES; phase++)
        cJSON_AddNumberToObject(phases, phase_names[phase], profile->seconds[phase]);
    cJSON_AddNumberToObject(object, "steps", (double)profile->steps);
    cJSON *ops = cJSON_AddArrayToObject(object, "ops");
    for (size_t i = 0; i < profile->ops.rows.count; i++)
        add_row(&profile->ops.rows.items[i], (double)profile->steps, ops);
}
