/* Our programs with device=cuda. */
#include "support/cuda.h"
#include "support/ranks.h"
#include "support/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double last_line(const char *text)
{
    return strtod((const char *)memrchr(text, '\n', strlen(text) - 1) + 1, NULL);
}

static double replay(const char *before, const char *flags, const char *name)
{
    const outcome replayed = run("%s %s --device cuda %s tests/cases/%s", before, beside_test("replay"), flags, name);
    if (replayed.status)
        fail_at(__FILE__, __LINE__, "%s: %s%s", name, replayed.out, replayed.err);
    return last_line(replayed.out);
}

TEST(every_parity_case_passes_in_fp32)
{
    kino_strings cases;
    assert_ok(kino_list_folder("tests/cases", arena, &cases, &err));
    for (size_t i = 0; i < cases.count; i++)
        assert_true(replay("", "", cases.items[i]) <= 1e-4);
}

TEST(lower_precisions_round_as_much_as_their_bits_say)
{
    const double tf32 = replay("", "--precision tf32", "vasnet.safetensors");
    assert_true(tf32 > 1e-5 && 2 * tf32 < replay("", "--precision bf16", "vasnet.safetensors"));
}

static double plan_bytes(const char *before)
{
    const char *flags = "--device cuda --json --seconds 0 tests/cases/univtg.safetensors";
    return figure_at(json_of(run("%s %s %s", before, beside_test("replay"), flags)), "plan_bytes");
}

TEST(tensors_share_memory_where_it_is_short)
{
    need_standin();
    const double spacious = plan_bytes(""), workspaces = 160 << 20;
    const char *tight = kino_format(arena, "STANDIN_BYTES=%.0f", workspaces + 3.9 * spacious);
    assert_true(plan_bytes(tight) < spacious / 2);
    assert_true(replay(tight, "", "univtg.safetensors") <= 1e-4);
}

/* Of six steps, all but the first. */
TEST(a_step_is_one_graph)
{
    need_standin();
    const outcome timed = run("STANDIN_REPORT=1 %s --device cuda --time --seconds 0 tests/cases/vasnet.safetensors",
                              beside_test("replay"));
    assert_contains(timed.err, "stand-in: 1 graphs captured, 5 replayed");
}

TEST(products_that_the_library_refuses_are_our_own)
{
    need_standin();
    const outcome refused =
        run("STANDIN_NO_LIBRARY=1 %s --device cuda tests/cases/univtg.safetensors", beside_test("replay"));
    assert_int_equal(refused.status, 0);
    assert_contains(refused.err, "of a step's products, which take Kino's own slower one");
}

/* The real plug-in, with the code that NVRTC and nvcc make. `make test-ptx` has every op and case. */
TEST(the_compiled_kernels_pass_from_their_ptx)
{
    need_standin();
    const char *small_gpu = "STANDIN_SHARED_BYTES=101376 KINO_CUDA_TILE=128"; /* an RTX 3090's, which has two stages */
    const char *replay_ptx = BUILD_FOLDER "/ptx/replay --device cuda tests/cases/vasnet.safetensors";
    assert_int_equal(run("%s", replay_ptx).status, 0);
    const outcome rounded = run("%s %s --precision tf32", small_gpu, replay_ptx);
    assert_int_equal(rounded.status, 0);
    assert_near(last_line(rounded.out), replay("", "--precision tf32", "vasnet.safetensors"), 1e-4);
}

TEST(random_graphs_match_plain_doubles)
{
    const outcome ran = run("KINO_GRAPHS_ON_GPU=1 KINO_GRAPHS=60 %s", beside_test("random_graphs"));
    if (ran.status)
        fail_at(__FILE__, __LINE__, "%s%s", ran.out, ran.err);
}

typedef struct {
    const char *config, *data, *options;
} job;

static const job SUMMARIES = {"summarization/demo", "summarization",
                              "model.hidden=16 data.fold=0 train.steps_per_epoch=3"};
static const job JOBS[] = {
    {"proposals/demo", "thumos14",
     "model.length=32 model.durations=16 model.bins=2 model.hidden_1d=4 model.hidden_3d=4 model.hidden_2d=4 "
     "train.batch=2 train.unlabelled_batch=2"},
    {"grounding/demo", "grounding/qvhighlights", "train.batch=4"},
    {"retrieval/demo-vrag", "regions", "train.batch=1 model.layers=1"},
    {"retrieval/demo-multi-embed", "keyframes", "model.stem_1=4 model.stem_2=4 model.hidden=2 model.scorer_width=8"},
};

static outcome train(const char *before, job asked, const char *folder, const char *options)
{
    const char *kind = kino_copy_text(arena, asked.data, strcspn(asked.data, "/"));
    if (!kino_exists(scratch_path(asked.data)))
        assert_int_equal(run("demo-data %s %s", scratch_path("."), kind).status, 0);
    return run("%s %s train configs/%s.yaml data.root=%s threads=1 precision=fp32 train.log_every=1 %s %s -o %s --json",
               before, beside_test("kino"), asked.config, scratch_path(asked.data), asked.options, options,
               scratch_path(folder));
}

static kino_numbers losses_in(const char *folder)
{
    kino_numbers losses = {0};
    const char *text = file_text(kino_format(arena, "%s/metrics.jsonl", scratch_path(folder)));
    while ((text = strstr(text, "\"loss\":")))
        KINO_PUSH(arena, &losses, strtod(text += strlen("\"loss\":"), NULL));
    return losses;
}

static void assert_same_losses(const char *folder, const char *other)
{
    const kino_numbers got = losses_in(folder), right = losses_in(other);
    assert_true(right.count >= 4);
    assert_int_equal(got.count, right.count);
    for (size_t i = 0; i < KINO_MIN(got.count, right.count); i++)
        assert_near(got.items[i], right.items[i], 1e-4 * fabs(right.items[i]));
}

TEST(every_task_trains_as_on_the_cpu)
{
    for (size_t i = 0; i < KINO_COUNT(JOBS); i++) {
        const char *cpu = kino_format(arena, "cpu%zu", i), *gpu = kino_format(arena, "gpu%zu", i);
        const cJSON *right = item_at(json_of(train("", JOBS[i], cpu, "train.max_steps=4")), "metrics")->child;
        const cJSON *got = item_at(json_of(train("", JOBS[i], gpu, "train.max_steps=4 device=cuda")), "metrics")->child;
        assert_same_losses(gpu, cpu);
        assert_near(got->valuedouble, right->valuedouble, 0.02 * right->valuedouble);
    }
}

TEST(a_run_moves_between_devices)
{
    json_of(train("", SUMMARIES, "cpu", "train.max_steps=9"));
    json_of(train("", SUMMARIES, "moved", "train.max_steps=2"));
    json_of(train("", SUMMARIES, "moved", "train.max_steps=7 device=cuda"));
    assert_contains(file_text(scratch_path("moved/run.json")), "\"cuda (");
    json_of(train("", SUMMARIES, "moved", "train.max_steps=9"));
    assert_same_losses("moved", "cpu");
}

/* Features that do not fit on the GPU, or not even in the host's cache, give the same bits as those that do. */
TEST(a_run_repeats_to_the_bit)
{
    need_standin();
    json_of(train("", SUMMARIES, "whole", "train.max_steps=5 device=cuda"));
    json_of(train("STANDIN_BYTES=300000000", SUMMARIES, "broken", "train.max_steps=2 device=cuda"));
    json_of(train("", SUMMARIES, "broken", "train.max_steps=5 device=cuda data.cache=0"));
    assert_int_equal(
        run("cmp %s %s", scratch_path("whole/model.safetensors"), scratch_path("broken/model.safetensors")).status, 0);
}

TEST(debugging_runs_op_by_op)
{
    json_of(train("", SUMMARIES, "cpu", "train.max_steps=4"));
    json_of(train("", SUMMARIES, "gpu", "train.max_steps=4 device=cuda debug=true"));
    assert_same_losses("gpu", "cpu");
}

TEST(ranks_average_through_nccl_or_else_on_the_host)
{
    need_standin();
    if (!kino_exists(beside_test("libkino-nccl.so")))
        skip_on_this_machine();
    const char *options = "train.max_steps=5 train.steps_per_epoch=8 train.clip_norm=0.1";
    const char *on_gpu = kino_format(arena, "%s device=cuda", options);
    json_of(train(mpirun(2), SUMMARIES, "cpu", options));
    const outcome apart = train(mpirun(2), SUMMARIES, "apart", on_gpu);
    const outcome sharing = train(kino_format(arena, "STANDIN_GPUS=1 %s", mpirun(2)), SUMMARIES, "sharing", on_gpu);
    assert_null(strstr(apart.err, "on the host"));
    assert_contains(sharing.err, "gradients are averaged on the host, which is slow: NCCL");
    assert_same_losses("apart", "cpu");
    assert_same_losses("sharing", "cpu");
    const outcome cut_off =
        train(kino_format(arena, "STANDIN_NETWORK_FAULT=1 %s", mpirun(2)), SUMMARIES, "cut", on_gpu);
    assert_contains(cut_off.err, "device=cuda: NCCL: remote error: a peer is gone");
    assert_int_not_equal(cut_off.status, 0);
}

TEST(a_machine_that_cannot_is_told_why)
{
    need_standin();
    const char *causes[][2] = {
        {"STANDIN_DRIVER=0", "device=cuda: this machine has no NVIDIA driver"},
        {"STANDIN_DRIVER=11040", "the NVIDIA driver is too old: it runs CUDA 11.4"},
        {"STANDIN_GPUS=0", "no GPU can be used"},
        {"STANDIN_MAJOR=7 STANDIN_MINOR=0", "has compute capability 7.0, and Kino needs 8.0 or later"},
        {"STANDIN_BYTES=1000", "starting needs 167772160 bytes, but a stand-in on the CPU has 1000 free"},
        {"STANDIN_BYTES=167810000", " bytes), which is more than cuda (a stand-in on the CPU, fp32) has"},
    };
    for (size_t i = 0; i < KINO_COUNT(causes); i++)
        assert_refused(train(causes[i][0], SUMMARIES, "run", "device=cuda"), causes[i][1]);
    json_of(train("STANDIN_DRIVER=0", SUMMARIES, "run", "train.max_steps=1 device=auto"));
}

/* Its jobs are forks, which could not inherit CUDA. */
TEST(a_sweep_runs_jobs_side_by_side)
{
    json_of(train("", SUMMARIES, "cpu", "train.max_steps=1"));
    const char *config = kino_absolute_path(arena, "configs/summarization/demo.yaml");
    const char *table = scratch_file(
        "table.yaml", kino_format(arena, "title: T\nbase: %s\nseeds: 2\ncolumns: [F]\nrows: [{name: A}]\n", config));
    const outcome swept =
        run("%s sweep %s data.root=%s device=cuda train.max_steps=2 %s --jobs 2 -o %s", beside_test("kino"), table,
            scratch_path(SUMMARIES.data), SUMMARIES.options, scratch_path("sweep"));
    assert_contains(swept.err, "[2/2] trained");
    assert_int_equal(swept.status, 0);
}

TEST(a_missing_plugin_is_named)
{
    assert_refused(run("cp %s/replay %s && %s --device cuda tests/cases/vasnet.safetensors", BUILD_FOLDER,
                       scratch_path("."), scratch_path("replay")),
                   "device=cuda: cannot load the CUDA plug-in, which `make` builds where it finds nvcc");
}

RUN_TESTS(CASE(every_parity_case_passes_in_fp32), CASE(lower_precisions_round_as_much_as_their_bits_say),
          CASE(tensors_share_memory_where_it_is_short), CASE(a_step_is_one_graph),
          CASE(products_that_the_library_refuses_are_our_own), CASE(the_compiled_kernels_pass_from_their_ptx),
          CASE(random_graphs_match_plain_doubles), CASE(every_task_trains_as_on_the_cpu),
          CASE(a_run_moves_between_devices), CASE(a_run_repeats_to_the_bit), CASE(debugging_runs_op_by_op),
          CASE(ranks_average_through_nccl_or_else_on_the_host), CASE(a_machine_that_cannot_is_told_why),
          CASE(a_sweep_runs_jobs_side_by_side), CASE(a_missing_plugin_is_named))
