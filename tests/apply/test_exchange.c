/* kino import and kino export. tests/cases/ has the state dicts of the PyTorch models. */
#include "data/formats/json.h"
#include "kino/task.h"
#include "models/univtg/univtg.h"
#include "support/npz.h"
#include "support/queries.h"
#include "support/support.h"
#include "train/run.h"

#include <math.h>
#include <string.h>

static outcome kino(const char *arguments)
{
    return run("configs=$PWD/configs; cd '%s' && kino %s", scratch_path(""), arguments);
}

static const char *succeeds(const char *arguments)
{
    const outcome done = kino(arguments);
    if (done.status)
        fail_at(__FILE__, __LINE__, "kino %s: %s", arguments, done.err);
    return done.out;
}

static void fails(const char *arguments, const char *cause)
{
    const outcome done = kino(arguments);
    assert_int_equal(done.status, 1);
    assert_contains(done.err, cause);
}

static const cJSON *json_of(const char *text)
{
    kino_json json;
    assert_ok(kino_json_parse("output", text, arena, &json, &err));
    return json.root;
}

static kino_safetensors read_tensors(const char *path)
{
    kino_safetensors file;
    assert_ok(kino_safetensors_read(path, arena, &file, &err));
    return file;
}

static kino_safetensors state_dict(const char *name)
{
    kino_safetensors file = read_tensors(kino_format(arena, "tests/cases/%s.safetensors", name));
    const char *others[] = {"batch/", "outputs/", "losses/", "grads/", "trained/"};
    for (size_t i = 0; i < KINO_COUNT(others); i++)
        kino_move_tensors(&file, others[i], NULL, arena);
    kino_move_tensors(&file, "weights/", "", arena);
    return file;
}

static void save(const char *name, kino_safetensors file)
{
    assert_ok(kino_safetensors_write(scratch_path(name), &file, &err));
}

static void assert_holds(const char *name, kino_safetensors expected)
{
    const kino_safetensors file = read_tensors(scratch_path(name));
    assert_int_equal(file.arrays.count, expected.arrays.count);
    for (size_t i = 0; i < expected.arrays.count; i++) {
        const kino_array *wanted = &expected.arrays.items[i].array;
        const kino_array *found = kino_safetensors_find(&file, expected.arrays.items[i].name);
        assert_non_null(found);
        assert_string_equal(kino_array_shape_text(found, arena), kino_array_shape_text(wanted, arena));
        assert_memory_equal(found->floats, wanted->floats, sizeof(float) * kino_array_size(wanted));
    }
}

TEST(every_state_dict_comes_back_unchanged)
{
    const char *cases[][3] = {
        {"vasnet", "summarization/tvsum.yaml", "data.width=37"},
        {"vasnet.rows_additive", "summarization/tvsum.yaml", "model.attention=additive"},
        {"univtg", "grounding/qvhighlights.yaml model.heads=3", "protocol=published"},
        {"moment_detr", "grounding/moment-detr.yaml model.heads=1", "model.moment_queries="},
        {"qd_detr.tiny_corrected", "grounding/qd-detr.yaml model.heads=2", "model.cross_layers=1"},
        {"pgl_sum", "summarization/pgl-sum-tvsum.yaml", "model.heads=3"},
        {"sstap", "proposals/activitynet.yaml model.durations=15", "model.length=19"},
        {"sstap.bmn", "proposals/activitynet.yaml", "model.mean_teacher=false"},

        {"vrag", "retrieval/vrag-fivr5k.yaml", "model.keys=11"},
        {"multi_embed", "retrieval/multi-embed-fivr5k.yaml", "model.variant=uni"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        save("in.safetensors", state_dict(cases[i][0]));
        assert_contains(succeeds(kino_format(arena, "import $configs/%s in.safetensors -o %zu", cases[i][1], i)),
                        cases[i][2]);
        succeeds(kino_format(arena, "export %zu -o out.safetensors", i));
        assert_holds("out.safetensors", state_dict(cases[i][0]));
    }
}

TEST(gtad_leaves_as_its_authors_network)
{
    kino_safetensors file = state_dict("gtad");
    save("in.safetensors", file);
    assert_contains(succeeds("import $configs/proposals/activitynet-gtad.yaml in.safetensors model.bins=5 "
                             "model.context_bins=2 model.durations=15 -o run"),
                    "data.gtad_loader=true");
    assert_contains(succeeds("export run -o out.safetensors"), "the plain network");
    const char *of_sstap[] = {"teacher.", "recons.", "clip_order"};
    for (size_t i = 0; i < KINO_COUNT(of_sstap); i++)
        kino_move_tensors(&file, of_sstap[i], NULL, arena);
    assert_holds("out.safetensors", file);
}

#define IMPORT_VASNET "import $configs/summarization/demo.yaml in.safetensors -o run"

TEST(a_misfit_is_explained_and_leaves_nothing)
{
    kino_safetensors file = state_dict("vasnet");
    save("in.safetensors", file);
    fails(IMPORT_VASNET " model.hidden=8", "the model needs [8, 37], but the checkpoint has [29, 37]");
    fails("import $configs/retrieval/demo-vrag.yaml in.safetensors -o run", "it has 16 that the model has not");
    file.arrays.items->array.floats[0] = NAN;
    save("in.safetensors", file);
    fails(IMPORT_VASNET, "holds NaN");
    file = state_dict("vasnet");
    kino_move_tensors(&file, "kd.", "last.", arena);
    save("in.safetensors", file);
    fails(IMPORT_VASNET,
          "it lacks 2 of the model's tensors: kd.weight, kd.bias\n  it has 2 that the model has not: last.");
    save("in.safetensors", state_dict("multi_embed.head_tiny"));
    fails("import $configs/retrieval/demo-multi-embed.yaml in.safetensors -o run", "--with high=FILE");
    assert_false(kino_exists(scratch_path("run")));
}

TEST(nothing_is_overwritten)
{
    save("in.safetensors", state_dict("vasnet"));
    succeeds(IMPORT_VASNET);
    fails(IMPORT_VASNET, "run: is not empty");
    fails("export run -o run/model.safetensors", "is not as `kino export` left it");
    fails("export run -o in.safetensors", "is not as `kino export` left it");
}

TEST(the_authors_proposal_files_join)
{
    enum { LENGTH = 19, BINS = 5, DURATIONS = 15, CELLS = BINS * DURATIONS * LENGTH };
    const kino_named_array mask = {"sample_mask",
                                   {2, {LENGTH, CELLS}, .floats = kino_alloc(arena, LENGTH, CELLS * sizeof(float))}};
    kino_safetensors student = state_dict("sstap"), teacher = state_dict("sstap");
    kino_move_tensors(&student, "teacher.", NULL, arena);
    const char *own[] = {"x_", "recons.", "clip_order"};
    for (size_t i = 0; i < KINO_COUNT(own); i++)
        kino_move_tensors(&teacher, own[i], NULL, arena);
    kino_move_tensors(&teacher, "teacher.", "module.", arena);
    KINO_PUSH(arena, &student.arrays, mask);
    save("student.safetensors", student);
    save("teacher.safetensors", teacher);
    assert_contains(
        succeeds(
            "import $configs/proposals/activitynet.yaml student.safetensors --with teacher=teacher.safetensors -o run"),
        "model.durations=15");
    succeeds("export run -o out.safetensors");
    assert_holds("out.safetensors", state_dict("sstap"));

    succeeds("export run eval.network=teacher -o out.safetensors");
    const kino_safetensors out = read_tensors(scratch_path("out.safetensors"));
    assert_near(*kino_safetensors_find(&out, "x_2d_p.6.bias")->floats,
                *kino_safetensors_find(&teacher, "module.x_2d_p.6.bias")->floats, 0);
}

TEST(the_authors_file_names_tell_the_fold)
{
    save("tvsum_aug_splits_3_0.62.tar.pth", state_dict("vasnet"));
    const char *said = succeeds("import $configs/summarization/tvsum.yaml tvsum_aug_splits_3_0.62.tar.pth -o run");
    assert_contains(said, "data.setting=augmented\n  data.splits=\"released\"\n  data.fold=3");
}

TEST(settings_without_a_counterpart_are_named_and_come_back)
{
    save("in.safetensors", state_dict("vasnet"));
    succeeds(IMPORT_VASNET " model.aperture=5");
    assert_contains(kino("export run -o in2.safetensors").err, "model.aperture=5 has no counterpart");
    assert_contains(succeeds("import $configs/summarization/demo.yaml in2.safetensors -o again"), "model.aperture=5");
}

static const char *metrics_of(const char *arguments)
{
    return kino_json_text(kino_json_find(json_of(succeeds(arguments)), "metrics"), false, arena);
}

/* `data` is the kind of generated data and its folder; `part` the folder of the weights in the trained run. */
static void assert_round_trip(const char *config, const char *data, const char *training, const char *part)
{
    assert_int_equal(run("demo-data '%s' %.*s", scratch_path("data"), (int)strcspn(data, "/"), data).status, 0);
    const char *setup = kino_format(arena, "$configs/%s.yaml data.root=data/%s", config, data);
    succeeds(kino_format(arena, "train %s train.max_steps=2 %s -o trained", setup, training));
    succeeds("export trained -o out.safetensors");
    succeeds(kino_format(arena, "import %s out.safetensors -o imported", setup));
    assert_string_equal(metrics_of("eval imported --json"),
                        metrics_of(kino_format(arena, "eval trained/%s --json", part)));
    assert_contains(succeeds("eval imported"), "The weights are imported");
    succeeds("report imported");
    assert_contains(file_text(scratch_path("imported/report.html")), "The weights are imported");
    const outcome tuned = kino(kino_format(arena, "train %s train.max_steps=1 train.init=imported -o tuned", setup));
    assert_int_equal(tuned.status, 0);
    assert_contains(tuned.err, "trained tensors");
}

TEST(a_folds_teacher_scores_the_same_after_a_round_trip)
{
    assert_round_trip("summarization/demo", "summarization", "model.mean_teacher=true eval.network=teacher", "fold0");
}

TEST(grounding_scores_the_same_after_a_round_trip)
{
    assert_round_trip("grounding/demo", "grounding/qvhighlights", "", "");
}

static const char *zero_shot(const char *options, const char *folder)
{
    return metrics_of(kino_format(arena,
                                  "train $configs/grounding/demo.yaml data.root=data/grounding/qvhighlights threads=1 "
                                  "train.epochs=0 %s -o %s --json",
                                  options, folder));
}

TEST(weights_keep_their_anchors_under_another_protocol)
{
    assert_int_equal(run("demo-data '%s' grounding", scratch_path("data")).status, 0);
    const char *trained = zero_shot("train.epochs=3 data.shifted_anchor=true", "shifted");
    succeeds("export shifted -o out/shifted.safetensors");
    assert_string_equal(zero_shot("train.init=shifted", "from-run"), trained);
    assert_string_equal(zero_shot("train.init=shifted", "from-run"), trained);
    assert_string_equal(zero_shot("train.init=out/shifted.safetensors", "from-file"), trained);
    const char *centred = zero_shot("train.init=shifted data.shifted_anchor=false", "centred");
    assert_string_not_equal(centred, trained);
    succeeds("eval centred protocol=published -o scored");
    assert_contains(file_text(scratch_path("scored/evaluated.yaml")), "shifted_anchor: false");
}

TEST(a_missing_file_is_blamed_on_its_key)
{
    fails("train $configs/grounding/own-data.yaml data.root=. -o none",
          "queries.csv: No such file or directory; data.manifest names it");
}

TEST(a_scorer_and_its_stages_join_again)
{
#define MULTI "$configs/retrieval/demo-multi-embed.yaml data.root=data/keyframes"
    assert_int_equal(run("demo-data '%s' keyframes", scratch_path("data")).status, 0);
    succeeds("train " MULTI " train.max_steps=1 -o trained");
    assert_contains(succeeds("export trained -o scorer.safetensors"), "This is the scorer");
    succeeds("export trained/high -o high.safetensors");
    succeeds("export trained/low -o low.safetensors");
    succeeds("import " MULTI " scorer.safetensors --with high=high.safetensors --with low=low.safetensors -o imported");
    assert_string_equal(metrics_of("eval imported --json"), metrics_of("eval trained --json"));
}

static double number(const cJSON *item, const char *key) { return kino_json_find(item, key)->valuedouble; }

static double expected(const cJSON *outputs, const char *key, int clip, int side)
{
    const cJSON *value = cJSON_GetArrayItem(kino_json_find(outputs, key), clip);
    return (value->child ? cJSON_GetArrayItem(value, side) : value)->valuedouble;
}

enum { CLIPS = 15, CLIP_SECONDS = 2, SECONDS = CLIPS * CLIP_SECONDS };

static const char *demo_file(const char *name)
{
    return kino_absolute_path(arena, shared_path(kino_format(arena, "data/grounding/demo/%s", name)));
}

/* Imports a small checkpoint in the layout of UniVTG's authors, and gives their model's outputs with it. */
static const cJSON *import_tiny(void)
{
    succeeds(
        kino_format(arena, "import $configs/grounding/qvhighlights.yaml '%s' -o run", demo_file("model_tiny.ckpt")));
    return json_of(file_text(demo_file("model_tiny_outputs.json")));
}

static kino_array unit_rows(const char *name)
{
    kino_array rows;
    assert_ok(read_npz(demo_file(name), "features", KINO_AS_FLOAT, arena, &rows, &err));
    for (float *row = rows.floats; row < rows.floats + kino_array_size(&rows); row += rows.shape[1]) {
        double squares = 0;
        for (size_t i = 0; i < rows.shape[1]; i++)
            squares += (double)row[i] * row[i];
        for (size_t i = 0; i < rows.shape[1]; i++)
            row[i] /= (float)(sqrt(squares) + 1e-5);
    }
    return rows;
}

TEST(imported_weights_give_their_authors_outputs)
{
    const cJSON *outputs = import_tiny();
    kino_trained imported;
    assert_ok(kino_open_run(scratch_path("run"), (kino_strings){0}, (const kino_task *[]){&kino_grounding_task, NULL},
                            arena, &imported, &err));
    const kino_array video = unit_rows("vid.npz"), text = unit_rows("txt.npz");
    const kino_item item = item_of_features(video.floats, CLIPS, text.floats, (int)text.shape[0], 0);
    const kino_model_context model =
        grounding_context(&kino_univtg_model, 512, (kino_capacity){"", 1, .steps = CLIPS, .words = item.words});
    *(kino_univtg_config *)model.self =
        (kino_univtg_config){.common = {16, 2, 24, .layers = 2}, .mask_padding = true, .shifted_anchor = true};
    kino_graph *graph = kino_graph_new(arena, imported.weights, KINO_INFERENCE);
    const kino_model_outputs p = kino_univtg_model.forward(&model, graph);
    const char *names[] = {"foreground", "window", "saliency"};
    kino_tensor *found[] = {kino_sigmoid(p.at[KINO_LOGIT]), p.at[KINO_WINDOW], p.at[KINO_SALIENCY]};
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        found[i] = kino_output(found[i], names[i]);
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    kino_univtg_model.inputs(&model, &item, 1, batch);
    kino_run(plan, batch, 0);
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        for (int at = 0, width = kino_width(found[i]); at < CLIPS * width; at++)
            assert_near(kino_read(plan, found[i], NULL)[at], expected(outputs, names[i], at / width, at % width), 1e-5);
}

/* The command gives the windows in seconds, cut to the video, with scores of four decimals. */
TEST(predict_has_the_protocol_of_imported_weights)
{
    const cJSON *outputs = import_tiny();
    const char *ask = kino_format(
        arena, "predict run '%s' --query '%s' eval.nms=1 eval.moments=99 eval.round=0 eval.highlight=sum --json",
        demo_file("vid.npz"), demo_file("txt.npz"));
    const cJSON *answer = kino_json_find(json_of(succeeds(ask)), "answers")->child;
    const cJSON *highlights = kino_json_find(answer, "highlights"), *moments = kino_json_find(answer, "moments");
    assert_int_equal(cJSON_GetArraySize(highlights), CLIPS);
    for (const cJSON *span = highlights->child; span; span = span->next) {
        const int clip = (int)number(span, "start") / CLIP_SECONDS;
        assert_near(number(span, "score"),
                    expected(outputs, "saliency", clip, 0) + expected(outputs, "foreground", clip, 0), 1e-5);
    }
    assert_int_equal(cJSON_GetArraySize(moments), CLIPS);
    for (const cJSON *moment = moments->child; moment; moment = moment->next) {
        double nearest = INFINITY;
        for (int clip = 0; clip < CLIPS; clip++) {
            const double start = number(moment, "start") / SECONDS - fmax(expected(outputs, "window", clip, 0), 0);
            const double end = number(moment, "end") / SECONDS - fmin(expected(outputs, "window", clip, 1), 1);
            const double score = number(moment, "score") - expected(outputs, "foreground", clip, 0);
            nearest = fmin(nearest, fmax(fmax(fabs(start), fabs(end)), fabs(score)));
        }
        assert_near(nearest, 0, 6e-5);
    }
}

TEST(the_authors_saved_options_are_taken)
{
    kino_safetensors file = state_dict("univtg");
    KINO_PUSH(arena, &file.metadata, (kino_metadata){"opt.nheads", "1"});
    KINO_PUSH(arena, &file.metadata, (kino_metadata){"opt.clip_length", "1"});
    KINO_PUSH(arena, &file.metadata, (kino_metadata){"opt.no_norm_vfeat", "true"});
    save("in.safetensors", file);
    const char *said = succeeds("import $configs/grounding/qvhighlights.yaml in.safetensors -o run");
    assert_contains(said, "data.clip_seconds=[1]");
    assert_contains(said, "data.normalize_video=false");
}

RUN_TESTS(CASE(every_state_dict_comes_back_unchanged), CASE(gtad_leaves_as_its_authors_network),
          CASE(a_misfit_is_explained_and_leaves_nothing), CASE(nothing_is_overwritten),
          CASE(the_authors_proposal_files_join), CASE(the_authors_file_names_tell_the_fold),
          CASE(settings_without_a_counterpart_are_named_and_come_back),
          CASE(a_folds_teacher_scores_the_same_after_a_round_trip), CASE(grounding_scores_the_same_after_a_round_trip),
          CASE(weights_keep_their_anchors_under_another_protocol), CASE(a_missing_file_is_blamed_on_its_key),
          CASE(a_scorer_and_its_stages_join_again), CASE(imported_weights_give_their_authors_outputs),
          CASE(predict_has_the_protocol_of_imported_weights), CASE(the_authors_saved_options_are_taken))
