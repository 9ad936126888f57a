/* QD-DETR through `kino train` on generated data, and the parts of its loss that the replayed cases do not reach. */
#include "models/qd_detr/qd_detr.h"
#include "support/graphs.h"
#include "support/option_effects.h"
#include "support/queries.h"
#include "support/report.h"

#include <math.h>

#define PUBLISHED                                                                                                     \
    "model.network=qd-detr model.width=256 model.ffn=1024 model.heads=8 model.layers=2 model.cross_layers=2 "         \
    "model.decoder_layers=2 model.rank_weight=1 model.negative_weight=1 model.temperature=0.5 train.optimizer=adamw " \
    "train.weight_decay=1e-4 train.clip_norm=0.1 train.warmup_epochs=0 train.lr_drops=[] "

static const char *generated(const char *path)
{
    if (!kino_exists(scratch_path("grounding")))
        assert_int_equal(run("demo-data %s grounding", scratch_path("")).status, 0);
    return kino_join_path(arena, scratch_path("grounding"), path);
}

TEST(it_learns_moments_and_highlights)
{
    const cJSON *moments = json_of(run("kino train grounding/demo-qd-detr data.root=%s threads=1 -o %s --json",
                                       generated("qvhighlights"), scratch_path("moments")));
    assert_true(figure_at(moments, "metrics/R1@0.5") > 70);
    assert_true(figure_at(moments, "metrics/Hit1") > 80);

    const cJSON *highlights =
        json_of(run("kino train grounding/demo-tvsum data.root=%s threads=1 data.fold=BK "
                    "model.network=qd-detr model.mark_range=1,5 eval.highlight=saliency -o %s --json",
                    generated("tvsum"), scratch_path("highlights")));
    assert_true(figure_at(highlights, "metrics/mAP") > 90 && figure_at(highlights, "baselines/random/mAP") < 60);
}

TEST(every_option_has_an_effect)
{
    const char *with_moment_detr = "test_grounding_models.c shows it with Moment-DETR, in the same code";
    const option_hint hints[] = {
        {"eval.highlight", .no_effect = "it has one value, which configs spell out"},
        {"eval.latest", .no_effect = with_moment_detr},
        {"model.max_windows", "1", .with = "data.train=twice.jsonl"},
        {"eval.scale_by_duration", .with = "eval.round=0 data.max_clips=8"},
        {"model.giou_cost", .value = "1000"},
        {"model.saliency_margin", .value = "0"},
        {"model.mark_range", .value = "0,12"},
        {"model.foreign_masks", .with = "train.batch=7"},
        {"model.false_negatives", .with = "train.batch=1"},
        {0},
    };
    const char *root = generated("qvhighlights");
    run("cd %s && sed 's/\"relevant_windows\": \\[/&[0, 2], /' metadata/*train.jsonl >twice.jsonl", root);
    assert_option_effects(&kino_grounding_task, "grounding/demo-qd-detr",
                          kino_format(arena, "data.root=%s train.max_steps=2 model.width=8 model.dropout=0.1", root),
                          MODEL_OPTIONS, hints);
}

enum { CLIPS = 5, WORDS = 3, WIDTH = 4 };

/* The terms of the highlights' loss for the first `count` of three videos, in a batch of four places. The first two
 * have the same sentence. */
static void terms_of(int count, double negative_weight, double *rank, double *negative)
{
    kino_model_context context =
        grounding_context(&kino_qd_detr_model, WIDTH, (kino_capacity){.items = 4, .steps = CLIPS, .words = WORDS});
    kino_qd_detr_config *cfg = context.self;
    cfg->set.common = (kino_grounding_config){.width = 8, .heads = 2, .ffn = 6, .layers = 1};
    cfg->negative_weight = negative_weight;
    ((kino_grounding_data *)context.task)->has_windows = false;
    const float *values = random_floats("features", 100);
    static const double marks[] = {4, 0, 1, 2, 0};
    kino_item items[3];
    for (size_t i = 0; i < KINO_COUNT(items); i++) {
        items[i] = item_of_features(values + 20 * i, CLIPS - (int)i, values + 60 + 20 * (i / 2), WORDS, 0);
        const kino_labels labels = {.curve = {marks, items[i].timeline.steps, 1}};
        items[i].labels = kino_copy(arena, &labels, 1, sizeof labels);
    }

    kino_graph *graph = kino_graph_new(arena, kino_weights_new(arena, kino_cpu(kino_widest_isa()), 1), KINO_INFERENCE);
    kino_qd_detr_model.objective(&context, graph);
    kino_tensor *ranks = kino_named(graph, "rank"), *negatives = negative ? kino_named(graph, "negative") : NULL;
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_qd_detr_model.inputs(&context, items, count, batch);
    kino_qd_detr_model.targets(&context, items, count, (kino_progress){0}, batch);
    kino_run(plan, batch, 0);
    *rank = *kino_read(plan, ranks, NULL);
    if (negative)
        *negative = *kino_read(plan, negatives, NULL);
}

TEST(a_video_is_never_tried_against_its_own_sentence)
{
    for (int count = 1; count <= 3; count++) {
        double without, with, negative;
        terms_of(count, 0, &without, NULL);
        terms_of(count, 1, &with, &negative);
        assert_true(without > 0 && isfinite(with));
        if (count == 3) {
            assert_true(negative > 0 && with > without);
            continue;
        }
        assert_near(negative, 0, 0);
        assert_near(with, without, 1e-6);
    }
}

/* The task keeps TVSum's marks less their mean. Marks of 1, 2 and 5 are the levels 0, 3 and 12, so the second clip
 * shares three of the eleven means, and the third has eight alone. */
TEST(the_rank_loss_has_the_marks_own_levels)
{
    kino_model_context context =
        grounding_context(&kino_qd_detr_model, WIDTH, (kino_capacity){.items = 1, .steps = 3, .words = 1});
    ((kino_qd_detr_config *)context.self)->mark_range = (kino_numbers){(double[]){1, 5}, .count = 2};
    const float mean = 8.0F / 3;
    const kino_item item = {.labels = &(kino_labels){.curve = {(double[]){1 - mean, 2 - mean, 5 - mean}, 3, 1}},
                            .timeline.steps = 3,
                            .detail = &(kino_query_detail){.neutral_mark = mean}};
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_input(graph, "rank_weights", kino_matrix(3, 1));
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_fill_qd_detr_contrasts(&context, &item, 1, batch);
    const float *weights = kino_batch_floats(batch, "rank_weights");
    assert_near(weights[0], 0, 0);
    assert_near(weights[1], 1.5 / 12, 1e-7);
    assert_near(weights[2], 9.5 / 12, 1e-7);
}

RUN_TESTS(CASE(it_learns_moments_and_highlights), CASE(every_option_has_an_effect),
          CASE(a_video_is_never_tried_against_its_own_sentence), CASE(the_rank_loss_has_the_marks_own_levels))
