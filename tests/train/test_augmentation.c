/* Each task still learns its boundaries under a strong change of time, which it could not if its labels stayed behind.
 */
#include "support/demo_runs.h"

#include <string.h>

#define STRONG "augment.rescale=0.5 augment.crop_share=0.5 augment.blend=0.2 augment.noise=0.2 augment.offset=0.1"

TEST(windows_of_proposals_follow)
{
    const demo bmn = {"proposals/demo", "thumos14", "thumos14",
                      "model.mean_teacher=false model.reconstruction=false model.order=false"};
    assert_true(demo_figure(bmn, "whole", STRONG, "AR@50") > 65);
    assert_refused(train_demo(bmn, "idle", "augment.crop=64"), "augment.crop: 64 crops nothing");
}

TEST(moments_and_their_grades_follow_and_the_run_resumes_to_the_bit)
{
    const demo moments = {"grounding/demo", "grounding", "grounding/qvhighlights", "train.epochs=30"};
    const cJSON *trained = json_of(train_demo(moments, "whole", STRONG));
    assert_true(figure_at(trained, "metrics/mIoU") > 70 && figure_at(trained, "metrics/Hit1") > 90);
    assert_demo_resumes(moments, STRONG, "25");
    const demo qfvs = {"grounding/demo-qfvs", "grounding", "grounding/qfvs", ""};
    assert_refused(train_demo(qfvs, "fixed", "augment.rescale=0.1"), "whose times cannot change");
}

TEST(a_mean_teacher_sees_no_noise)
{
    /* With a rate of 0 the teacher stays a copy of its student, so only the noise can part them. */
    const demo summaries = {"summarization/demo-semi", "summarization", "summarization",
                            "data.fold=0 train.max_steps=1 train.lr=0 train.average=true model.dropout=0 "
                            "eval.draws=1 augment.rescale=0.5"};
    json_of(train_demo(summaries, "same", ""));
    json_of(train_demo(summaries, "noisy", "augment.noise=1"));
    assert_contains(file_text(scratch_path("same/metrics.jsonl")), "\"consistency\":0,");
    assert_null(strstr(file_text(scratch_path("noisy/metrics.jsonl")), "\"consistency\":0,"));
}

RUN_TESTS(CASE(windows_of_proposals_follow), CASE(moments_and_their_grades_follow_and_the_run_resumes_to_the_bit),
          CASE(a_mean_teacher_sees_no_noise))
