#include "support/support.h"

#include "kino/ops.h"
#include "support/line_task.h"
#include "train/run.h"

#include <string.h>

static double number(const cJSON *object, const char *key) { return cJSON_GetNumberValue(kino_json_find(object, key)); }

static double total(const cJSON *profile, const char *op, const char *figure)
{
    double sum = 0;
    const cJSON *row;
    cJSON_ArrayForEach(row, kino_json_find(profile, "ops"))
        if (strcmp(kino_json_find(row, "op")->valuestring, op) == 0)
            sum += number(row, figure);
    return sum;
}

static const cJSON *as_json(kino_profile *profile)
{
    cJSON *object = kino_json_new(arena);
    kino_profile_to_json(profile, object);
    return object;
}

static kino_graph *new_graph(void)
{
    return kino_graph_new(arena, kino_weights_new(arena, kino_cpu(KINO_BASELINE), 0), KINO_INFERENCE);
}

TEST(work_is_counted_on_the_rows_in_use)
{
    kino_graph *graph = new_graph();
    kino_tensor *x = kino_input(graph, "x", kino_packed(graph, "offsets", 2, 40, 20, 7));
    kino_output(kino_matmul(x, kino_parameter(graph, "w", .dims = {7, 3})), "y");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_profile *profile = kino_profile_new(arena);
    for (int rows = 10; rows <= 20; rows += 10) {
        memcpy(kino_batch_integers(batch, "offsets"), (int[]){0, 4, rows}, sizeof(int[3]));
        kino_run_profiled(profile, plan, batch, 0);
    }
    assert_near(total(as_json(profile), "matmul", "flops"), 2 * 15 * 7 * 3, 0);
    assert_near(total(as_json(profile), "matmul", "bytes"), 4 * (15 * 7 + 7 * 3 + 15 * 3), 0);
    assert_near(total(as_json(profile), "matmul", "calls"), 1, 0);
}

TEST(a_convolution_needs_a_quarter_of_its_plain_arithmetic_at_least)
{
    kino_graph *graph = new_graph();
    kino_tensor *x = kino_input(graph, "x", kino_with_grid(kino_matrix(2, 5), kino_grid_whole(arena, 4, 8), 5));
    kino_output(kino_convolve(x, kino_parameter(graph, "w", .dims = {9 * 5, 6}), .size = 3), "y");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_profile *profile = kino_profile_new(arena);
    kino_run_profiled(profile, plan, kino_batch_new(graph, arena), 0);
    assert_near(total(as_json(profile), "convolution", "flops"), 2 * 64 * 45 * 6, 0);
    assert_near(total(as_json(profile), "convolution", "least_flops"), 2 * 16 * 45 * 6, 0);
}

static void train(const char *folder, const char *config, kino_profile *profile)
{
    KINO_SCOPED_ARENA(own);
    kino_setup *setup = kino_load_setup(scratch_file("line.yaml", config), (kino_strings){0},
                                        (const kino_task *[]){&line_task, NULL}, &own, &err);
    assert_ok(setup);
    setup->profile = profile;
    kino_outcome ignored;
    assert_ok(kino_train(setup, scratch_path(folder), &ignored, &err));
}

TEST(a_profile_changes_no_bit_and_covers_every_phase)
{
    const char *config = "task: line\nthreads: 1\ntrain: {epochs: 3, keep: held_out}\n";
    kino_profile *profile = kino_profile_new(arena);
    train("profiled", config, profile);
    train("plain", config, NULL);
    assert_same_run("plain", "profiled");

    const cJSON *figures = as_json(profile), *phase;
    assert_near(number(figures, "steps"), 15, 0);
    assert_int_equal(cJSON_GetArraySize(kino_json_find(figures, "phases")), KINO_PHASES);
    cJSON_ArrayForEach(phase, kino_json_find(figures, "phases"))
        assert_true(phase->valuedouble > 0);
    assert_near(total(figures, "Adam", "least_bytes"), 2 * 3 * 4 * total(figures, "Adam", "calls"), 0);
}

TEST(a_profile_adds_up_the_folds)
{
    kino_profile *profile = kino_profile_new(arena);
    train("folds", "task: line\nthreads: 1\ntrain: {epochs: 1}\nline: {folds: 2}\n", profile);
    assert_near(number(as_json(profile), "steps"), 10, 0);
}

TEST(the_command_prints_it_as_text_or_inside_its_json)
{
    assert_int_equal(run("demo-data %s thumos14", scratch_path("data")).status, 0);
    const char *command = kino_format(
        arena, "kino train configs/proposals/demo.yaml data.root=%s threads=1 train.max_steps=2 --profile -o",
        scratch_path("data/thumos14"));
    const outcome text = run("%s %s", command, scratch_path("text"));
    assert_int_equal(text.status, 0);
    assert_contains(text.out, "GFLOP/s");
    assert_contains(text.out, "all, over 2 steps");
    assert_contains(text.out, "%  evaluate\n");

    kino_json json;
    assert_ok(kino_json_parse("output", run("%s %s --json", command, scratch_path("json")).out, arena, &json, &err));
    assert_true(total(kino_json_find(json.root, "profile"), "sample", "flops") > 0);
}

RUN_TESTS(CASE(work_is_counted_on_the_rows_in_use),
          CASE(a_convolution_needs_a_quarter_of_its_plain_arithmetic_at_least),
          CASE(a_profile_changes_no_bit_and_covers_every_phase), CASE(a_profile_adds_up_the_folds),
          CASE(the_command_prints_it_as_text_or_inside_its_json))
