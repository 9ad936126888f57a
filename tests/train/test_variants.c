/* Tasks derived from the built-in ones. tests/examples has a loss for grounding and a model for summarization. */
#include "support/support.h"

#include "kino/kino.h"

#include <string.h>

typedef struct {
    int out;
} own_config;

static const kino_option own_options[] = {KINO_OPTION(own_config, out, .preset = "16"), {0}};

static kino_tensor *own_model(const void *options, kino_tensor *x)
{
    return kino_linear(x, "own", .out = ((const own_config *)options)->out);
}

static const char *wanted; /* the name of the tensor that own_loss takes */

static kino_tensor *own_loss(const void *options __attribute__((unused)), kino_tensor *loss)
{
    return kino_add_term(loss, "own_term", 1, kino_mean(kino_square(kino_named(kino_graph_of(loss), wanted))));
}

#define DERIVE(base, ...) \
    kino_derive_task(base, .name = "own", .options = own_options, .size = sizeof(own_config), __VA_ARGS__)

/* One step, in the scratch folder "run". */
static bool train(kino_task task, const char *config, const char *data, const char *override)
{
    const char *set = kino_copy_text(arena, data, strcspn(data, "/"));
    assert_int_equal(run("demo-data '%s' %s", scratch_path(""), set).status, 0);
    const char *words[] = {"task=own", "threads=1", "train.max_steps=1", override,
                           kino_format(arena, "data.root=%s", scratch_path(data))};
    kino_setup *setup = kino_load_setup(config, (kino_strings){words, KINO_COUNT(words), KINO_COUNT(words)},
                                        (const kino_task *[]){&task, NULL}, arena, &err);
    kino_outcome result;
    return setup && kino_train(setup, scratch_path("run"), &result, &err);
}

static void expect_model(const char *replaced)
{
    assert_int_equal(run("grep -q own.weight '%s'", scratch_path("run/model.safetensors")).status, 0);
    assert_int_equal(run("grep -q %s '%s'", replaced, scratch_path("run/model.safetensors")).status, 1);
    assert_contains(file_text(scratch_path("run/metrics.jsonl")), "own_term");
}

TEST(proposals_take_another_base)
{
    wanted = "predicted_map";
    assert_ok(train(DERIVE(&kino_proposals_task, .model = own_model, .loss = own_loss), "configs/proposals/demo.yaml",
                    "thumos14", "model.hidden_1d=16"));
    expect_model("x_1d_b");
}

TEST(grounding_takes_another_encoder)
{
    wanted = "predicted_saliency";
    assert_ok(train(DERIVE(&kino_grounding_task, .model = own_model, .loss = own_loss), "configs/grounding/demo.yaml",
                    "grounding/qvhighlights", "model.width=16"));
    expect_model("transformer.encoder");
}

TEST(a_network_of_another_width_is_refused)
{
    assert_fails(train(DERIVE(&kino_proposals_task, .model = own_model), "configs/proposals/demo.yaml", "thumos14",
                       "model.out=5"),
                 "the model own gives");
}

TEST(mistakes_are_named)
{
    const char *config = "configs/summarization/demo.yaml";
    wanted = "score";
    assert_fails(train(DERIVE(&kino_summarization_task, .loss = own_loss), config, "summarization", "data.fold=0"),
                 "no tensor is named score;");
    assert_contains(err.message, " scores");
    assert_fails(train(DERIVE(&kino_vrag_task, .model = own_model), config, "summarization", "seed=0"),
                 "has no network to replace");

    static const kino_option taken[] = {{"hidden", .type = KINO_OPTION_INT, .preset = "1"}, {0}};
    kino_task task = DERIVE(&kino_summarization_task, .loss = own_loss);
    task.variant.options = taken;
    assert_fails(train(task, config, "summarization", "seed=0"), "model.hidden is an option already");
}

TEST(detection_takes_another_stem)
{
    wanted = "logits";
    assert_ok(train(DERIVE(&kino_detection_task, .model = own_model, .loss = own_loss), "configs/detection/demo.yaml",
                    "thumos14", "model.width=16"));
    expect_model("backbone.embd");
}

RUN_TESTS(CASE(detection_takes_another_stem), CASE(a_network_of_another_width_is_refused),
          CASE(proposals_take_another_base), CASE(grounding_takes_another_encoder), CASE(mistakes_are_named))
