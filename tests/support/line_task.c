#include "support/line_task.h"

#include "kino/base.h"
#include "kino/layers.h"
#include "support/support.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { POINTS = 8 };

/* What differs between machines without any option. */
static int of_machine(const char *variable)
{
    const char *value = getenv(variable);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

#define OPTION(field, ...) KINO_OPTION(line_fit, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(slope, .preset = "2", .published = "3", .may_change = true), /* as data.root may: it stands for the data */
    OPTION(width, .preset = "1", .fixes_weights = true),
    OPTION(folds, .preset = "0"),
    OPTION(staged, .preset = "false"),
    OPTION(layer, .preset = "fit"),
    OPTION(signal_at, .preset = "-1", .may_change = true),
    OPTION(nan_at, .preset = "-1", .may_change = true),
    OPTION(error_at, .preset = "-1", .may_change = true),
    OPTION(outliers_from, .preset = "1000000", .may_change = true),
    {0},
};

static kino_subrun subrun(const char *name, const char *first, const char *second, kino_arena *own)
{
    kino_subrun part = {.name = name};
    KINO_PUSH(own, &part.overrides, first);
    KINO_PUSH(own, &part.overrides, second);
    return part;
}

static bool list_folds(void *self, kino_arena *own, kino_subruns *folds, kino_error *error __attribute__((unused)))
{
    const line_fit *task = self;
    for (int fold = 1; fold <= task->folds; fold++)
        KINO_PUSH(
            own, folds,
            subrun(kino_format(own, "fold%d", fold), "line.folds=0", kino_format(own, "line.slope=%d", fold), own));
    return true;
}

static bool list_stages(kino_model_context *model, kino_subruns *stages, kino_error *error __attribute__((unused)))
{
    const line_fit *task = model->task;
    if (task->staged)
        KINO_PUSH(model->arena, stages, subrun("first", "line.staged=false", "train.epochs=30", model->arena));
    return true;
}

static bool open_line(void *self, const kino_request *request __attribute__((unused)), kino_dataset *dataset,
                      kino_error *error __attribute__((unused)))
{
    const line_fit *task = self;
    dataset->fingerprint = (uint64_t)task->slope + of_machine("LINE_DATA");
    return true;
}

static bool open_model(kino_model_context *model, kino_error *error __attribute__((unused)))
{
    model->teacher.mean_teacher = true;
    return true;
}

static bool plan(kino_model_context *model __attribute__((unused)), long *steps_per_epoch,
                 kino_error *error __attribute__((unused)))
{
    *steps_per_epoch = 5;
    return true;
}

static kino_tensor *fit(const line_fit *task, kino_tensor *x)
{
    return kino_linear(x, task->layer, .out = task->width);
}

static kino_tensor *objective(const kino_model_context *model, kino_graph *graph)
{
    kino_parameter(graph, KINO_MODEL_STATE "epochs_begun", .dims = {1});
    kino_tensor *y = kino_input(graph, "y", kino_matrix(POINTS, 1));
    kino_tensor *x = kino_input(graph, "x", kino_matrix(POINTS, 1));
    return kino_add_term(NULL, "error", 1, kino_mean(kino_squared_error(fit(model->task, kino_dropout(x, 0.01F)), y)));
}

static bool begin_epoch(kino_model_context *model, kino_weights *weights, long epoch __attribute__((unused)),
                        bool midway, kino_error *error __attribute__((unused)))
{
    line_fit *task = model->task;
    if (of_machine("LINE_STRAYS"))
        kino_weights_set(weights, "fit.bias", &(float){9});
    task->epochs_begun = *kino_weights_get(weights, KINO_MODEL_STATE "epochs_begun", arena) + (float)!midway;
    kino_weights_set(weights, KINO_MODEL_STATE "epochs_begun", &task->epochs_begun);
    return true;
}

static bool fill(kino_model_context *model, kino_progress now, kino_batch *batch, kino_error *error)
{
    const line_fit *task = model->task;
    if (now.step == task->error_at)
        return kino_fail(error, "batch %ld is unreadable", now.step);
    kino_random random = kino_random_stream(model->seed, "points", now.step);
    float *x = kino_batch_floats(batch, "x"), *y = kino_batch_floats(batch, "y");
    for (int i = 0; i < POINTS; i++) {
        x[i] = now.step == task->nan_at ? NAN : (float)kino_random_normal(&random);
        y[i] = (float)(task->slope * x[i] + 0.1 * kino_random_normal(&random) / task->epochs_begun);
        y[i] += now.step >= task->outliers_from ? 20 : 0;
    }
    return now.step != task->signal_at || raise(SIGTERM) == 0;
}

static double slope_of(const line_fit *task, kino_weights *weights, kino_error *error)
{
    kino_graph *graph = kino_graph_new(arena, weights, KINO_INFERENCE);
    kino_tensor *y = kino_output(fit(task, kino_constant(graph, kino_matrix(2, 1), (float[]){0, 1})), "y");
    kino_plan *compiled = kino_compile(graph, error);
    kino_run(compiled, kino_batch_new(graph, arena), 0);
    const float *values = kino_read(compiled, y, NULL);
    return values[1] - values[0];
}

/* Its nearness prefers a slope of 1.5, which training passes on its way. */
static bool evaluate(void *self, kino_setup *setup __attribute__((unused)), kino_weights *weights,
                     kino_role split __attribute__((unused)), const char *folder __attribute__((unused)),
                     kino_arena *own, kino_result *result, kino_error *error)
{
    const double slope = slope_of(self, weights, error);
    *result = kino_new_result("line", "points", own);
    result->coverage.scored = 2;
    kino_add_metric(result, (kino_metric){"slope", .value = slope});
    kino_add_metric(result, (kino_metric){"nearness", -fabs(slope - 1.5), .minor = true});
    return true;
}

const kino_model line_model = {
    .name = "line",
    .open = open_model,
    .objective = objective,
    .own_batches =
        &(const kino_own_batches){.stages = list_stages, .plan = plan, .begin_epoch = begin_epoch, .fill = fill},
};

const kino_task line_task = {
    .name = "line",
    .model = &line_model,
    .size = sizeof(line_fit),
    .sections = (const kino_section[]){{"line", options, 0}, {0}},
    .defaults = (const char *const[]){"eval.criterion=nearness", NULL},
    .folds = list_folds,
    .open = open_line,
    .evaluate = evaluate,
};

void assert_same_run(const char *a, const char *b)
{
    const outcome compared = run(
        "cd %s && for f in model.safetensors state.safetensors metrics.jsonl events.*; do cmp $f %s/$f || exit 1; done",
        scratch_path(a), scratch_path(b));
    assert_string_equal(compared.out, "");
    assert_int_equal(compared.status, 0);
}
