/* Self-training, the dense teacher and the pretext losses, through the command. */
#include "support/demo_runs.h"

#include <string.h>

#define TAUGHT "train.self_training=true data.labelled_fraction=0.5"

static const demo detection = {
    "detection/demo", "thumos14", "thumos14",
    "model.width=8 augment.crop=64 train.epochs=2 train.steps_per_epoch=3 eval.candidates=50"};
static const demo moments = {"grounding/demo", "grounding", "grounding/qvhighlights", "train.epochs=2"};

/* The first row about pseudo-labels in a run's log. */
static const cJSON *first_pseudo_labels(const char *folder)
{
    return json_of(run("grep -m1 pseudo_labels %s/metrics.jsonl", scratch_path(folder)));
}

static bool have_same_weights(const char *a, const char *b)
{
    return run("cd %s && cmp %s/model.safetensors %s/model.safetensors", scratch_path(""), a, b).status == 0;
}

TEST(pseudo_labels_are_good_and_plotted_and_the_control_has_none)
{
    const char *few = "train.self_training=true data.labelled_fraction=0.1 train.epochs=2 pseudo.teacher_epochs=15";
    assert_true(demo_figure(moments, "taught", few, "mIoU") > 70);
    assert_true(figure_at(first_pseudo_labels("taught"), "precision") > 0.7);
    assert_contains(file_text(scratch_path("taught/report.html")), "Pseudo-labels against the hidden labels");

    const char *without = kino_format(arena, "%s train.use_unlabelled=false", few);
    json_of(train_demo(moments, "control", without));
    assert_false(have_same_weights("taught", "control"));
    assert_true(have_same_weights("taught/teacher", "control/teacher"));
    assert_null(strstr(file_text(scratch_path("control/metrics.jsonl")), "pseudo_labels"));
}

TEST(with_no_unlabelled_video_a_method_is_its_control)
{
    const char *all = "train.self_training=true model.mean_teacher=true pretext.order=1";
    json_of(train_demo(detection, "method", all));
    json_of(train_demo(detection, "control", kino_format(arena, "%s train.use_unlabelled=false", all)));
    assert_true(have_same_weights("method", "control"));
}

#define EVERY_METHOD                                                                                               \
    TAUGHT " pseudo.context=2 model.mean_teacher=true pretext.order=1 pretext.reconstruction=1 augment.noise=0.5 " \
           "augment.rescale=0.3 data.standardize=global"

/* A stop at train.max_steps cuts the teachers short too, after which their students start again. */
TEST(pseudo_labels_take_less_of_a_step_where_labels_are_many)
{
    assert_contains(train_demo(detection, "half", TAUGHT).err, "on 6 labelled + 2 pseudo-labelled");
    assert_contains(train_demo(detection, "few", TAUGHT " data.labelled_fraction=0.2").err,
                    "on 4 labelled + 4 pseudo-labelled");
    assert_contains(train_demo(detection, "given", TAUGHT " train.unlabelled_batch=4").err,
                    "on 4 labelled + 4 pseudo-labelled");
    assert_false(have_same_weights("half", "given"));
}

TEST(rounds_resume_to_the_bit)
{
    json_of(train_demo(detection, "whole", EVERY_METHOD " pseudo.rounds=2"));
    assert_true(kino_exists(scratch_path("whole/teacher/teacher/model.safetensors")));
    assert_demo_resumes(detection, EVERY_METHOD " pseudo.rounds=2", "2");
    assert_null(strstr(file_text(scratch_path("whole/model.safetensors")) + 8, "pretext"));
}

/* The student stops before a refresh, at it and after it. */
TEST(the_student_of_a_given_teacher_is_the_same_and_resumes_to_the_bit)
{
    json_of(train_demo(detection, "staged", EVERY_METHOD));
    const char *given =
        kino_format(arena, EVERY_METHOD " pseudo.teacher_epochs=0 train.init=%s", scratch_path("staged/teacher"));
    json_of(train_demo(detection, "whole", given));
    assert_true(have_same_weights("staged", "whole"));
    assert_demo_resumes(detection, given, "2 3 4");
    json_of(train_demo(detection, "fresh", kino_format(arena, "%s pseudo.fresh_student=true", given)));
    assert_false(have_same_weights("whole", "fresh"));
}

TEST(highlights_and_summaries_learn_from_curves)
{
    const demo highlights = {"grounding/demo-tvsum", "grounding", "grounding/tvsum", "data.fold=BK train.epochs=10"};
    const demo summaries = {"summarization/demo", "summarization", "summarization",
                            "data.fold=0 train.epochs=1 pseudo.teacher_epochs=3 eval.draws=1"};
    json_of(train_demo(highlights, "highlights", TAUGHT));
    assert_true(figure_at(first_pseudo_labels("highlights"), "precision") > 0.7);
    json_of(train_demo(summaries, "summaries", TAUGHT));
    assert_true(figure_at(first_pseudo_labels("summaries"), "precision") > 0.7);
}

TEST(retrieval_pairs_mutual_neighbours)
{
    const demo vrag = {"retrieval/demo-vrag", "regions", "regions", "train.epochs=1 train.triplets=40"};
    json_of(train_demo(vrag, "whole", TAUGHT " pseudo.teacher_epochs=30"));
    assert_true(figure_at(first_pseudo_labels("whole"), "precision") > 0.7);
    json_of(train_demo(vrag, "control", TAUGHT " pseudo.teacher_epochs=30 train.use_unlabelled=false"));
    assert_false(have_same_weights("whole", "control"));
    const char *given = kino_format(arena, TAUGHT " pseudo.teacher_epochs=0 train.init=%s", scratch_path("control"));
    assert_int_equal(run("rm -r %s", scratch_path("whole")).status, 0);
    json_of(train_demo(vrag, "whole", given));
    assert_demo_resumes(vrag, given, "3");
    assert_refused(train_demo(vrag, "idle", TAUGHT " pseudo.refresh=1"), "pseudo.refresh: vrag plans its batches once");
    assert_refused(train_demo(vrag, "idle", "train.use_unlabelled=false"), "only for train.self_training=true");
}

TEST(options_without_an_effect_are_refused_before_the_teacher_trains)
{
    assert_refused(train_demo(moments, "run", TAUGHT " pseudo.context=1"), "pseudo.context: is about classes");
    assert_refused(train_demo(moments, "run", TAUGHT " pseudo.teacher_epochs=0"), "name a run with train.init");
    assert_refused(train_demo(moments, "run", "pretext.order=1"), "pretext.order");
    assert_false(kino_exists(scratch_path("run")));
}

RUN_TESTS(CASE(pseudo_labels_are_good_and_plotted_and_the_control_has_none),
          CASE(with_no_unlabelled_video_a_method_is_its_control),
          CASE(pseudo_labels_take_less_of_a_step_where_labels_are_many), CASE(rounds_resume_to_the_bit),
          CASE(the_student_of_a_given_teacher_is_the_same_and_resumes_to_the_bit),
          CASE(highlights_and_summaries_learn_from_curves), CASE(retrieval_pairs_mutual_neighbours),
          CASE(options_without_an_effect_are_refused_before_the_teacher_trains))
