/* The programs of examples/, built outside the tree against the installed library. */
#include "support/installed.h"

#include <stdlib.h>
#include <string.h>

static outcome user(const char *command) { return run_installed(STAGED, command); }

static double loss_after(const char *printed, const char *step)
{
    assert_contains(printed, step);
    return strtod(strstr(printed, step) + strlen(step), NULL);
}

TEST(the_autograd_fits_a_sine)
{
    build_against(STAGED, "examples/fit.c", "fit");
    const char *printed = user("./fit").out;
    assert_true(loss_after(printed, "step    0  loss") > 0.1);
    assert_true(loss_after(printed, "step 1000  loss") < 1e-3);
}

TEST(one_more_loss_is_logged_and_changes_the_weights_unless_it_weighs_nothing)
{
    build_against(STAGED, "examples/extra_loss.c", "dice");
    user("kino-demo-data data grounding\n"
         "set -- train grounding/demo data.root=data/grounding/qvhighlights train.epochs=2 threads=1\n"
         "kino \"$@\" -o plain\n"
         "./dice \"$@\" task=dice model.dice_weight=0 -o off\n"
         "./dice \"$@\" task=dice -o on\n"
         "cmp plain/predictions.jsonl off/predictions.jsonl\n"
         "if cmp plain/predictions.jsonl on/predictions.jsonl; then exit 1; fi");
    assert_contains(file_text(scratch_path("on/metrics.jsonl")), "dice");
    assert_contains(file_text(scratch_path("on/config.yaml")), "dice_weight: 1");
    assert_contains(file_text(scratch_path("on/report.html")), "dice");
    assert_contains(user("./dice train --help").out, "model.dice_weight=1 ");
}

TEST(a_new_model_learns_and_is_scored_and_swept)
{
    build_against(STAGED, "examples/new_model.c", "tcn");
    const char *train = "./tcn train summarization/demo task=tcn data.root=data/summarization data.fold=0 threads=1";
    user("kino-demo-data data summarization");
    const outcome untrained = user(kino_format(arena, "%s train.epochs=0 -o untrained --json", train));
    const outcome trained = user(kino_format(arena, "%s train.epochs=10 -o run --json", train));
    assert_true(metric_of(trained, "tau") > metric_of(untrained, "tau") + 0.2);
    assert_near(metric_of(user("./tcn eval run threads=1 --json"), "F"), metric_of(trained, "F"), 0);
    assert_contains(file_text(scratch_path("run/config.yaml")), "blocks: 2");
    assert_null(strstr(file_text(scratch_path("run/config.yaml")), "aperture"));
    user(kino_format(arena, "%s train.epochs=1 data.labelled_fraction=0.5 model.mean_teacher=true -o semi", train));

    scratch_file("table.yaml", "base: summarization/demo\nseeds: 1\ncolumns: [F]\ndata.fold: 0\ntrain.epochs: 1\n"
                               "rows: [{name: VASNet}, {name: Mine, task: tcn, model.blocks: 1}]\n");
    const char *sweep = "./tcn sweep table.yaml data.root=data/summarization -o table";
    assert_contains(user(sweep).out, "| Mine");
    assert_contains(user(sweep).err, "0 to run");

    /* Its code changes, and the library's does not. */
    build_against(STAGED, scratch_file("changed.c", run("sed s/kino_gelu/kino_relu/ examples/new_model.c").out), "tcn");
    assert_contains(user(sweep).err, "2 to run");
}

TEST(a_model_with_its_own_head_trains_resumes_and_predicts)
{
    build_against(STAGED, "examples/own_head.c", "own");
    const char *train = "./own train proposals/demo task=anchor-free data.root=data/thumos14 threads=1 --json";
    user("kino-demo-data data thumos14");
    const outcome untrained = user(kino_format(arena, "%s train.epochs=0 -o untrained", train));
    const outcome trained = user(kino_format(arena, "%s train.epochs=10 -o run", train));
    assert_true(metric_of(untrained, "AR@50") < 25 && metric_of(trained, "AR@50") > 55);
    assert_true(metric_of(untrained, "mAP@0.5") < 10 && metric_of(trained, "mAP@0.5") > 60); /* of its own classes */
    assert_null(strstr(file_text(scratch_path("run/config.yaml")), "nms_sigma"));
    assert_near(metric_of(user("./own eval run threads=1 --json"), "mAP"), metric_of(trained, "mAP"), 0);
    user(kino_format(arena,
                     "%s train.epochs=10 train.max_steps=13 -o parts && %s train.epochs=10 -o parts\n"
                     "cmp run/model.safetensors parts/model.safetensors",
                     train, train));

    /* It learns from unlabelled videos with no code of its own but `encode`. */
    const outcome student = user(kino_format(arena,
                                             "%s data.labelled_fraction=0.5 train.self_training=true "
                                             "train.epochs=2 pseudo.teacher_epochs=8 pretext.order=0.1 -o student",
                                             train));
    assert_contains(student.err, "pseudo-labels; by the hidden labels");
    assert_true(metric_of(student, "mAP@0.5") > 50);

    /* The run knows its classes without the data, and refuses data that has others. */
    assert_contains(user("./own predict run data/thumos14/features.h5 --rate 6 --rows 1").out, "  Climb\n");
    assert_contains(user("cp -r data/thumos14 other && sed -i s/Climb/Crawl/ other/*.csv other/*.json\n"
                         "! ./own eval run data.root=other")
                        .err,
                    "run: was trained on the classes Climb, ");

    const outcome taught = user(kino_format(arena, "%s train.epochs=10 model.mean_teacher=true -o taught", train));
    assert_contains(taught.err, "anchor-free + mean teacher on 4 labelled + 4 unlabelled");
    assert_contains(file_text(scratch_path("taught/metrics.jsonl")), "consistency");
    assert_true(metric_of(taught, "AR@50") > 55);

    /* In windows, and chosen on three videos, which lack one of the four classes. */
    const char *windows = "model.window=96 train.epochs=3 data.held_out=0.04 train.keep=held_out eval.criterion=mAP";
    assert_true(metric_of(user(kino_format(arena, "%s %s -o windows", train, windows)), "AR@50") > 55);
}

RUN_TESTS(CASE(a_model_with_its_own_head_trains_resumes_and_predicts), CASE(the_autograd_fits_a_sine),
          CASE(one_more_loss_is_logged_and_changes_the_weights_unless_it_weighs_nothing),
          CASE(a_new_model_learns_and_is_scored_and_swept))
