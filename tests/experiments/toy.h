/* `kino sweep` on a task that learns one number. With arguments, a program of these tests is `kino` with that task.
 * Each opening of its data adds a line to the file $TOY_LOG. */
#pragma once

#include "support/support.h"

#include "app/sweep/table.h"
#include "base/interrupt.h"
#include "kino/kino.h"
#include "kino/layers.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* That model.trouble=interrupt waits before it stops the sweep. */
enum { TOY_PAUSE_MICROSECONDS = 200000 };

typedef struct {
    const char *root, *file, *truth;
    double offset, scale;
    int split_seed;
    enum { NONE, FAIL, CRASH, INTERRUPT } trouble;
    double level;
} toy;

#define OPTION(field, ...) KINO_OPTION(toy, field, __VA_ARGS__)
static const kino_option data_options[] = {OPTION(root, .is_path = true, .may_change = true),
                                           OPTION(file, .preset = "level"),
                                           OPTION(split_seed, .preset = "0"),
                                           {0}};
static const kino_option model_options[] = {
    OPTION(offset, .preset = "0", .fixes_weights = true),
    OPTION(trouble, .preset = "none", .choices = "none|fail|crash|interrupt", .may_change = true),
    {0}};
static const kino_option eval_options[] = {OPTION(scale, .preset = "1"), OPTION(truth, .preset = ""), {0}};

static bool open_toy(void *self, const kino_request *request, kino_dataset *dataset, kino_error *error)
{
    toy *task = self;
    kino_bytes text;
    if (!kino_read_text(kino_join_path(request->arena, task->root, task->file), request->arena, &text, error))
        return false;
    task->level = strtod(text.data, NULL);
    dataset->fingerprint = 1;
    FILE *log = getenv("TOY_LOG") ? fopen(getenv("TOY_LOG"), "ae") : NULL;
    if (log) {
        fprintf(log, "opened%s\n", request->wanted[KINO_TEST] ? " for testing" : "");
        fclose(log);
    }
    return true;
}

static bool four_steps(kino_model_context *model __attribute__((unused)), long *steps_per_epoch,
                       kino_error *error __attribute__((unused)))
{
    *steps_per_epoch = 4;
    return true;
}

static kino_tensor *weight(kino_graph *graph)
{
    return kino_linear(kino_constant(graph, kino_matrix(1, 1), (float[]){1}), "w", .out = 1);
}

static kino_tensor *objective(const kino_model_context *model __attribute__((unused)), kino_graph *graph)
{
    return kino_mean(kino_squared_error(weight(graph), kino_input(graph, "y", kino_matrix(1, 1))));
}

static bool fill(kino_model_context *model, kino_progress now, kino_batch *batch, kino_error *error)
{
    const toy *task = model->task;
    *kino_batch_floats(batch, "y") = (float)(task->level + task->offset);
    if (task->trouble == CRASH)
        raise(SIGKILL);
    if (task->trouble == INTERRUPT && now.step == 2) {
        usleep(TOY_PAUSE_MICROSECONDS);
        kill(getppid(), SIGINT);
        while (!kino_interruption())
            usleep(1000);
    }
    return task->trouble != FAIL || kino_fail(error, "no luck");
}

/* "told" follows from the options and the data, and "learnt" from the weights. */
static bool evaluate(void *self, kino_setup *setup __attribute__((unused)), kino_weights *weights,
                     kino_role split __attribute__((unused)), const char *folder __attribute__((unused)),
                     kino_arena *own __attribute__((unused)), kino_result *result, kino_error *error)
{
    static kino_arena lasting;
    const toy *task = self;
    kino_graph *graph = kino_graph_new(&lasting, weights, KINO_INFERENCE);
    kino_tensor *w = kino_output(weight(graph), "w");
    kino_plan *plan = kino_compile(graph, error);
    kino_run(plan, kino_batch_new(graph, &lasting), 0);
    *result = kino_new_result("toy", "videos", &lasting);
    result->coverage.scored = 3;
    result->coverage.missing = (kino_tally){1, {"lost"}};
    kino_add_metric(result,
                    (kino_metric){"told", .value = task->scale * (task->level + task->offset) + task->split_seed});
    kino_add_metric(result, (kino_metric){"learnt", .value = *kino_read(plan, w, NULL)});
    kino_add_metric(result, (kino_metric){"threads", .value = kino_threads()});
    int initialised = 0;
    int (*ask)(int *) = (int (*)(int *))dlsym(dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD), "MPI_Initialized");
    if (ask)
        ask(&initialised);
    kino_add_metric(result, (kino_metric){"in MPI", .value = initialised});
    KINO_PUSH(&lasting, &result->baselines, (kino_figure){"human", "told", 99});
    return true;
}

static const kino_model toy_model = {
    .name = "toy", .objective = objective, .own_batches = &(const kino_own_batches){.plan = four_steps, .fill = fill}};

static const kino_task toy_task = {
    .name = "toy",
    .size = sizeof(toy),
    .sections =
        (const kino_section[]){{"data", data_options, 0}, {"model", model_options, 0}, {"eval", eval_options, 0}, {0}},
    .open = open_toy,
    .model = &toy_model,
    .evaluate = evaluate,
};

static const char *self;       /* the program */
static kino_sweep_table table; /* of the latest `sweep` */

/* Writes t.yaml, with the toy's config as its base, and the data. */
static inline void put_table(const char *text)
{
    scratch_file("data/level", "10");
    scratch_file("data/other/level", "20");
    scratch_file("toy.yaml", "task: toy\ndata.root: data\ntrain: {epochs: 2, lr: 0.1, divergence: 0}\n");
    scratch_file("t.yaml", kino_format(arena, "base: toy.yaml\n%s", text));
}

/* Runs that table into the folder "out". */
static inline outcome try_sweep(const char *arguments)
{
    return run("cd '%s' && '%s' sweep t.yaml -o out %s", scratch_path("."), self, arguments);
}

/* The same, which must end with that status. */
static inline outcome sweep(const char *arguments, int status)
{
    const outcome ran = try_sweep(arguments);
    if (ran.status != status)
        fail_at(__FILE__, __LINE__, "status %d: %s", ran.status, ran.err);
    assert_ok(kino_read_sweep(scratch_path("out"), arena, &table, &err));
    return ran;
}

static inline const kino_sweep_row *row(const char *name)
{
    for (size_t i = 0; i < table.rows.count; i++)
        if (strcmp(table.rows.items[i].name, name) == 0)
            return &table.rows.items[i];
    fail_at(__FILE__, __LINE__, "no row is named %s", name);
}

static inline double mean(const char *name, int column) { return row(name)->cells[column].mean.value; }

static inline size_t runs_stored(void)
{
    kino_strings names;
    assert_ok(kino_list_folder(scratch_path("out/runs"), arena, &names, &err));
    return names.count;
}

/* A copy of the program that differs in its code's fingerprint alone. */
static inline const char *other_build(void)
{
    const char *other = scratch_path("other-build");
    run("sed 's/%s/0123456789abcdef/' '%s' >'%s' && chmod +x '%s'", kino_code_fingerprint, self, other, other);
    return other;
}

#define RUN_SWEEP_TESTS(...)                                                      \
    int main(int argc, char **argv)                                               \
    {                                                                             \
        if (argc > 1)                                                             \
            return kino_main(argc, argv, (const kino_task *[]){&toy_task, NULL}); \
        static char path[4096];                                                   \
        self = realpath("/proc/self/exe", path);                                  \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                          \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);          \
    }
