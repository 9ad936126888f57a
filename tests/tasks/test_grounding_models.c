/* The door by which models come into the grounding task: the options of the built-in ones, and users' own. */
#include "app/predict/predict.h"
#include "base/text.h"
#include "kino/kino.h"
#include "support/option_effects.h"
#include "support/report.h"

/* Overrides for a few steps on one of the generated datasets. */
static const char *brief(const char *dataset, const char *more)
{
    assert_int_equal(run("demo-data '%s' grounding", scratch_path("")).status, 0);
    return kino_format(arena, "data.root=%s/%s train.max_steps=2 %s", scratch_path("grounding"), dataset, more);
}

#define WITH_PADDING "model.mask_padding=false eval.nms=1 eval.moments=99"

TEST(every_option_of_univtg_has_an_effect)
{
    const option_hint hints[] = {
        {"model.intra_by_fold", "1",
         .with = "data.folds=d data.fold=d data.train=domain.jsonl data.test=domain_test.jsonl"},
        {"eval.padded_windows", .with = WITH_PADDING},
        {0},
    };
    const char *overrides =
        brief("tacos", "data.benchmark=moments data.train=metadata/train.jsonl data.test=metadata/val.jsonl");
    run("cd %s && sed 's/^{/{\"domain\": \"d\", /' metadata/train.jsonl >domain.jsonl && "
        "sed 's/^{/{\"domain\": \"d\", /' metadata/val.jsonl >domain_test.jsonl",
        scratch_path("grounding/tacos"));
    assert_option_effects(&kino_grounding_task, "grounding/demo",
                          kino_format(arena, "%s model.intra_weight=0.5", overrides), MODEL_OPTIONS, hints);
}

TEST(every_option_of_moment_detr_has_an_effect)
{
    const option_hint hints[] = {
        {"eval.highlight", .no_effect = "it has one value, which configs spell out"},
        {"eval.latest", "150", .with = "eval.round=0 data.train=late.jsonl train.max_steps=100"},
        {"eval.scale_by_duration", .with = "eval.round=0 data.max_clips=8"},
        {"model.max_windows", "1", .with = "data.train=twice.jsonl"},
        {"model.giou_cost", .value = "1000"},
        {"model.saliency_margin", .value = "0"},
        {0},
    };
    const char *overrides = brief("qvhighlights", "model.width=8 model.dropout=0.1");
    run("cd %s && sed 's/\"relevant_windows\": \\[/&[0, 2], /' metadata/*train.jsonl >twice.jsonl",
        scratch_path("grounding/qvhighlights"));
    run("cd %s && sed -E 's/(\"duration\": ([0-9]+).*\"relevant_windows\": ).*/\\1[[10, \\2]]}/' metadata/*train.jsonl "
        ">late.jsonl",
        scratch_path("grounding/qvhighlights"));
    assert_option_effects(&kino_grounding_task, "grounding/demo-moment-detr", overrides, MODEL_OPTIONS, hints);
}

#define NAMES_FILES "it says where files are, and test_grounding_data.c shows how"
#define FOR_QFVS "it is for QFVS, where the next test shows it"

TEST(every_option_of_the_task_has_an_effect)
{
    const option_hint hints[] = {
        {"data.benchmark", .value = "charades"},
        {"data.train", .value = "videocc/metadata/curve_5_window.jsonl,videocc/metadata/interval_900k.jsonl",
         .with = "data.video=videocc/vid_{stream},videocc/vid_{stream},qvhighlights/vid_{stream} "
                 "data.text=text,text,qvhighlights/txt_clip data.kinds=interval data.min_seconds=0 "
                 "data.train=videocc/metadata/interval_900k.jsonl,videocc/metadata/curve_5_window.jsonl"},
        {"data.test", .value = "qvhighlights/metadata/highlight_test_with_gt.jsonl"},
        {"data.validation", "qvhighlights/metadata/qvhighlights_train.jsonl",
         .with = "eval.split=held_out data.validation=qvhighlights/metadata/highlight_test_with_gt.jsonl"},
        {"data.splits", .no_effect = NAMES_FILES},
        {"data.manifest", .no_effect = NAMES_FILES},
        {"data.checkout", .no_effect = NAMES_FILES},
        {"data.video", .no_effect = NAMES_FILES},
        {"data.text", .no_effect = NAMES_FILES},
        {"data.text_prefix", .no_effect = NAMES_FILES},
        {"data.text_width", .no_effect = "the files must agree with it"},
        {"data.folds", .no_effect = FOR_QFVS},
        {"data.fold", .no_effect = FOR_QFVS},
        {"data.streams", .value = "clip:8"},
        {"data.max_clips", .value = "8"},
        {"data.row_step", .no_effect = "data.clip_seconds must agree with it; test_own_data.c shows its effect"},
        {"data.clip_seconds", .value = "2.1"},
        {"data.min_seconds", .value = "8"},
        {"data.kinds", "point", .with = "train.labels=native"},
        {"data.one_clip_length", .with = "data.clip_seconds=2,2.1,2.1,2"},
        {"train.reshuffle_corpora", .with = "train.max_steps=0 train.epochs=2 train.batch=200"},
        {"eval.round", .value = "2"},
        {"data.concept_queries", .no_effect = FOR_QFVS},
        {"data.loses_first_shot", .no_effect = FOR_QFVS},
        {"train.concept_losses", .no_effect = FOR_QFVS},
        {"eval.summary_share", .no_effect = FOR_QFVS},
        {"eval.sum_concepts", .no_effect = FOR_QFVS},
        {0},
    };
    const char *overrides = brief("", "");
    run("cd %s && mkdir text && cp videocc/txt_clip*/* text", scratch_path("grounding"));
    assert_option_effects(&kino_grounding_task, "grounding/demo-pretrain", overrides, TASK_OPTIONS, hints);
}

TEST(every_option_of_qfvs_has_an_effect)
{
    const char *overrides =
        brief("qfvs", "threads=1 data.fold=P01 data.concept_queries=true train.max_steps=20 eval.summary_share=0.5");
    const char *changes[] = {"",
                             "data.fold=P02",
                             "data.folds=P01,P02",
                             "data.concept_queries=false",
                             "data.loses_first_shot=true",
                             "train.concept_losses=true",
                             "eval.summary_share=0.2",
                             "eval.sum_concepts=true"};
    kino_names distinct = {0};
    for (size_t i = 0; i < KINO_COUNT(changes); i++) {
        json_of(
            run("kino train grounding/demo-qfvs %s %s -o %s/%zu --json", overrides, changes[i], scratch_path(""), i));
        const char *outputs =
            run("cd %s/%zu && cat predictions.jsonl && grep -o '\"loss\": *[^,}]*' metrics.jsonl", scratch_path(""), i)
                .out;
        assert_contains(outputs, "loss");
        assert_int_equal(kino_names_add(arena, &distinct, outputs), i);
    }
}

/* A user's model, which knows the public headers alone: each clip's product with its query's mean token is its score.
 */
static kino_model_outputs forward(const kino_model_context *model, kino_graph *graph)
{
    kino_tensor *clips = kino_linear(kino_batch_features(model, graph), "clips", .out = 16);
    kino_tensor *words = kino_linear(kino_batch_tokens(model, graph), "words", .out = 16);
    kino_tensor *products = kino_multiply(clips, kino_mean_to(words, kino_with_width(kino_per_item(words), 16)));
    return (kino_model_outputs){{kino_plus(kino_sum_to(products, kino_per_row(clips)), -2)}};
}

static kino_tensor *loss(const kino_model_context *model __attribute__((unused)), kino_model_outputs outputs)
{
    kino_tensor *marks = kino_input(kino_graph_of(outputs.at[0]), "marks", kino_shape_of(outputs.at[0]));
    return kino_mean(kino_binary_cross_entropy(outputs.at[0], marks));
}

static void targets(const kino_model_context *model __attribute__((unused)), const kino_item *items, int count,
                    kino_progress progress __attribute__((unused)), kino_batch *batch)
{
    float *marks = kino_batch_floats(batch, "marks");
    for (const kino_item *item = items; item < items + count; item++)
        for (int clip = 0; clip < item->timeline.steps; clip++)
            *marks++ = clip < item->labels->curve.steps ? (float)item->labels->curve.values[clip] / 4 : 0;
}

/* The moment is the run of positive clips around the best one. */
static kino_labels decode(const kino_model_context *model __attribute__((unused)), const kino_item *item,
                          const kino_values *outputs, kino_arena *own)
{
    double *scores = KINO_NEW(own, double, outputs->rows);
    int best = 0;
    for (int clip = 0; clip < outputs->rows; clip++) {
        scores[clip] = outputs->values[clip];
        best = scores[clip] > scores[best] ? clip : best;
    }
    int first = best, end = best + 1;
    while (first > 0 && scores[first - 1] > 0)
        first--;
    while (end < outputs->rows && scores[end] > 0)
        end++;
    kino_labels found = {.curve = {scores, outputs->rows, .annotators = 1}};
    KINO_PUSH(own, &found.segments,
              (kino_segment){kino_seconds_at(&item->timeline, first), kino_seconds_at(&item->timeline, end),
                             .score = scores[best]});
    return found;
}

static const kino_result *train(const kino_task *task, const char *overrides)
{
    const kino_strings words = kino_split_words(kino_format(arena, "task=own threads=1 %s", overrides), " ", arena);
    kino_setup *setup =
        kino_load_setup("configs/grounding/demo.yaml", words, (const kino_task *[]){task, NULL}, arena, &err);
    kino_outcome *trained = KINO_NEW(arena, kino_outcome, 1);
    return setup && kino_train(setup, scratch_path("run"), trained, &err) ? &trained->result : NULL;
}

TEST(a_users_model_learns_and_answers_in_windows)
{
    static const kino_model model = {"dot", .forward = forward, .loss = loss, .targets = targets, .decode = decode};
    const kino_task task = kino_derive_task(&kino_grounding_task, .name = "own", .own_model = &model);
    const kino_result *result = train(&task, brief("qvhighlights", "train.max_steps=0 train.epochs=20 train.lr=0.05"));
    assert_ok(result);
    assert_true(kino_find_metric(result, "mIoU")->value > 50 && kino_find_metric(result, "Hit1")->value > 80);

    kino_trained trained;
    assert_ok(kino_open_run(scratch_path("run"), (kino_strings){0}, (const kino_task *[]){&task, NULL}, arena, &trained,
                            &err));
    const char *root = scratch_path("grounding/qvhighlights");
    const char *video = kino_format(arena, "%s/vid_slowfast/video1_000.npz,%s/vid_clip/video1_000.npz", root, root);
    cJSON *answers = cJSON_AddArrayToObject(kino_json_new(arena), "answers");
    for (int query = 1000; query < 1003; query++) {
        const char *text = kino_format(arena, "%s/txt_clip/%d.npz", root, query);
        const kino_prediction_job job = {.inputs = {&video, 1, 1}, .queries = {&text, 1, 1}, .window = 6};
        assert_ok(kino_predict(&trained, &job, answers, &err));
    }
    for (const cJSON *answer = answers->child; answer; answer = answer->next) {
        const double peak = figure_at(answer, "highlights/0/start");
        assert_true(figure_at(answer, "moments/0/start") <= peak && peak < figure_at(answer, "moments/0/end"));
    }
}

typedef struct {
    int layers;
} own_config;

static kino_tensor *own_encoder(const void *options, kino_tensor *x)
{
    for (int i = 0; i < ((const own_config *)options)->layers; i++)
        x = kino_linear(x, kino_format(arena, "own%d", i), .out = kino_width(x));
    return x;
}

TEST(an_encoder_takes_the_transformers_options_away)
{
    static const kino_option options[] = {KINO_OPTION(own_config, layers, .preset = "1"), {0}};
    const kino_task task = kino_derive_task(&kino_grounding_task, .name = "own", .options = options,
                                            .size = sizeof(own_config), .model = own_encoder);
    const char *overrides = brief("qvhighlights", "model.width=6");
    assert_fails(train(&task, kino_format(arena, "%s model.heads=2", overrides)), "model.heads: is not read");
    assert_fails(train(&task, kino_format(arena, "%s model.network=moment-detr", overrides)),
                 "has no network to replace");
    assert_ok(train(&task, kino_format(arena, "%s model.layers=3", overrides)));
    assert_int_equal(run("grep -q own2.weight '%s'", scratch_path("run/model.safetensors")).status, 0);
}

RUN_TESTS(CASE(every_option_of_univtg_has_an_effect), CASE(every_option_of_moment_detr_has_an_effect),
          CASE(every_option_of_the_task_has_an_effect), CASE(every_option_of_qfvs_has_an_effect),
          CASE(a_users_model_learns_and_answers_in_windows), CASE(an_encoder_takes_the_transformers_options_away))
