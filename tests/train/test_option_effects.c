/* Every option of the trainer, of summarization and of VASNet has an effect. The other tasks' tests show theirs. */
#include "support/option_effects.h"

/* Two short epochs on the demo's SumMe. */
static const char *tiny_run(void)
{
    assert_int_equal(run("demo-data %s summarization", scratch_path("")).status, 0);
    return kino_format(arena,
                       "data.root=%s data.dataset=eccv16_dataset_summe_google_pool5.h5 data.benchmark=summe "
                       "data.others=eccv16_dataset_ovp_google_pool5.h5 data.fold=0 model.hidden=4 train.epochs=2 "
                       "train.steps_per_epoch=2 eval.draws=1",
                       scratch_path("summarization"));
}

TEST(each_option_of_vasnet_has_an_effect)
{
    assert_option_effects(&kino_summarization_task, "summarization/demo", tiny_run(), MODEL_OPTIONS, NULL);
}

TEST(each_option_of_summarization_has_an_effect)
{
    const char *overrides = tiny_run(), *kts = "eval.shots=automatic eval.vmax=0.1";
    scratch_file("summarization/m.csv", "video,split,keep\nvideo_1,train,2 9\nvideo_2,test,5 12\n");
    scratch_file("summarization/folds.txt", "SumMe/0/video_1/video_2\n");
    const char *manifest = "data.dataset=m.csv data.features=eccv16_dataset_summe_google_pool5.h5";
    const char *tvsum = "eccv16_dataset_tvsum_google_pool5.h5";
    assert_int_equal(run("cd %s && cp %s other.h5", scratch_path("summarization"), tvsum).status, 0);
    const option_hint hints[] = {
        {"data.dataset", .value = "other.h5"},
        {"data.benchmark", .with = "data.dataset=other.h5"},
        {"data.ratings", "ydata-tvsum50-anno.tsv",
         .with = kino_format(arena, "data.benchmark=tvsum data.dataset=%s", tvsum)},
        {"data.features", tvsum, .with = manifest},
        {"data.width", .no_effect = "the features must have it, so any other is refused"},
        {"data.rate", .with = manifest},
        {"data.others", tvsum, .with = "data.setting=transfer"},
        {"data.splits", .value = "folds.txt"},
        {"eval.knapsack", .with = "eval.draws=300"}, /* among which some shots nearly tie */
        {"eval.change_points", .with = kts},
        {"eval.vmax", .with = kts},
        {"eval.unit_rows", .with = "eval.shots=fixed"},
        {0},
    };
    assert_option_effects(&kino_summarization_task, "summarization/demo", overrides, TASK_OPTIONS, hints);
}

TEST(each_option_of_the_trainer_has_an_effect)
{
    const char *overrides = tiny_run(), *root = scratch_path("summarization");
    assert_int_equal(run("kino train summarization/demo %s -o %s", overrides, scratch_path("start")).status, 0);
    assert_int_equal(
        run("cd %s && mkdir other && cp *tvsum*.h5 other/eccv16_dataset_summe_google_pool5.h5", root).status, 0);
    scratch_file("summarization/m.csv", "video,split,keep,other\nvideo_1,train,2 9,1 4\nvideo_2,test,5 12,2 6\n");
    const char *manifest = "data.dataset=m.csv data.features=eccv16_dataset_summe_google_pool5.h5 data.rate=2";
    const char *semi = "model.mean_teacher=true data.labelled_fraction=0.5";
    const char *taught = "train.self_training=true data.labelled_fraction=0.5";
    /* So high a rate makes the epochs far from alike. */
    const char *chosen = "data.held_out=0.3 train.keep=held_out train.epochs=7 train.lr=0.5 train.schedule=step";
    const option_hint hints[] = {
        {"task", .no_effect = "it decides which options there are"},
        {"model.network", .value = "pgl-sum"},
        {"protocol", .with = "data.splits=drawn"},
        {"threads", "2", .no_effect = "a run is the same on any number"},
        {"device", "cpu", .with = "precision=fp32 device=cpu", .no_effect = "tests/cuda compares the devices"},
        {"precision", "fp32", .with = "device=cpu", .no_effect = "tests/tensor has bf16, which not every CPU does"},
        {"recipe", "any", .no_effect = "it only admits features or refuses them"},
        {"weights", ".", .no_effect = "only videos and text are read through them"},
        {"debug", .with = "device=cpu", .no_effect = "it only looks for a NaN"},
        {"train.init", .value = scratch_path("start")},
        {"train.keep", "last", .with = chosen},
        {"train.validate_every", "7", .with = chosen},
        {"train.patience", "1", .with = chosen},
        {"train.log_gradient_norm", .no_effect = "it only adds to the log"},
        {"train.log_every", .no_effect = "it only thins the log"},
        {"train.save_minutes", .no_effect = "it only matters to a run that is killed"},
        {"train.divergence", "5", .no_effect = "it only stops a run that fails"},
        {"train.optimizer", .with = "train.weight_decay=0.1"},
        {"train.momentum", .with = "train.optimizer=sgd"},
        {"train.nesterov", .with = "train.optimizer=sgd"},
        {"train.decay_on", .with = "train.weight_decay=0.1"},
        {"train.frozen", .value = "att.*"},
        {"train.lr_factors", .value = "att.*=0.1"},
        {"train.decay_factors", "att.*=0", .with = "train.weight_decay=0.1"},
        {"train.final_lr", .with = "train.schedule=cosine"},
        {"train.clip_norm", .value = "0.001"},
        {"train.lr_drops", .with = "train.schedule=step"},
        {"train.lr_drop_factor", .with = "train.schedule=step train.lr_drops=1"},
        {"train.warmup_epochs", .value = "2"},
        {"train.warmup_by", .with = "train.warmup_epochs=2"},
        {"train.ema_decay", "0", .with = semi},
        {"train.ema_warmup", .with = semi},
        {"train.unlabelled_batch", .with = semi},
        {"train.use_unlabelled", .with = semi},
        {"train.epoch_over", .with = "data.labelled_fraction=0.5 train.steps_per_epoch=0"},
        {"augment.min_inside", .no_effect = "summaries learn from curves; data/test_augment has segments"},
        {"train.self_training", .with = "data.labelled_fraction=0.5"},
        {"pseudo.rounds", .with = taught},
        {"pseudo.teacher_epochs", "1", .with = taught},
        {"pseudo.refresh", "0", .with = taught},
        {"pseudo.fresh_student", .with = taught},
        {"pseudo.filter", "threshold", .with = taught},
        {"pseudo.share", "1", .with = taught},
        {"pseudo.threshold", "0", .with = kino_format(arena, "%s pseudo.filter=threshold", taught)},
        {"pseudo.context", .with = taught, .no_effect = "it is refused without classes; test_pseudo_labels has some"},
        {"eval.split", .with = "data.held_out=0.3"},
        {"eval.criterion", "loss", .with = chosen},
        {"eval.batch", "2", .no_effect = "attention stays inside each video"},
        {"eval.network", .with = semi},
        {"data.root", .value = kino_join_path(arena, root, "other")},
        {"data.skip", .value = "video_1,video_2,video_3"},
        {"data.columns", "keep:other", .with = manifest},
        {"data.label_rate", "2", .with = manifest},
        {"data.split_seed", .with = semi},
        {"data.draw", .with = "data.setting=augmented data.labelled_fraction=0.05"},
        {"data.transposed", .no_effect = "the files must be stored so, or are refused"},
        {"data.video_mean", .with = "data.standardize=global"},
        {"data.cache", "0", .no_effect = "it only saves time"},
        {0},
    };
    assert_option_effects(&kino_summarization_task, "summarization/demo", overrides, SHARED_OPTIONS, hints);
}

RUN_TESTS(CASE(each_option_of_vasnet_has_an_effect), CASE(each_option_of_summarization_has_an_effect),
          CASE(each_option_of_the_trainer_has_an_effect))
