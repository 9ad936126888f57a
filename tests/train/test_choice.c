/* How a config chooses its task and its model, and which keys it may then have. Grounding has two models. */
#include "base/text.h"
#include "support/support.h"
#include "train/setup.h"

#include <string.h>

static const kino_setup *setup;

static bool loads_for(const kino_task *const *tasks, const char *config, const char *overrides)
{
    const kino_strings words = kino_split_words(kino_format(arena, "data.root=. %s", overrides), " ", arena);
    setup = kino_load_setup(config, words, tasks, arena, &err);
    return setup;
}

static bool loads(const char *config, const char *overrides) { return loads_for(kino_tasks, config, overrides); }
static const char *value_of(const char *key) { return kino_show_option(kino_find_option(setup, key), arena); }

#define UNIVTG "configs/grounding/demo.yaml"
#define SUMMARIES "configs/summarization/demo.yaml"

/* A config of the user's on top of UniVTG's. */
static const char *own_config(const char *text)
{
    return scratch_file("own.yaml", kino_format(arena, "base: %s\n%s", kino_absolute_path(arena, UNIVTG), text));
}

TEST(another_models_key_is_refused_with_the_models_own)
{
    assert_fails(loads(UNIVTG, "model.dropout=0.9"), "model.dropout: is an option of moment-detr, not of univtg");
    assert_contains(err.message, "did you mean model.input_dropout or model.drop_path?");
    assert_fails(loads(own_config("model: {moment_queries: 3}\n"), ""),
                 "own.yaml: line 2: model.moment_queries: is an");
    assert_fails(loads(SUMMARIES, "model.drop_path=0"), "model.drop_path: unknown key");
}

TEST(a_config_for_one_model_is_the_base_of_one_for_another)
{
    assert_ok(loads(own_config("model: {network: moment-detr, dropout: 0.25}\n"), ""));
    assert_string_equal(setup->model->name, "moment-detr");
    assert_string_equal(value_of("model.width"), "16");
    assert_string_equal(value_of("model.dropout"), "0.25");
    assert_null(kino_find_option(setup, "model.intra_weight"));
    assert_null(strstr(kino_setup_yaml(setup), "intra_weight"));

    /* The keys of the replaced model pass only in the files that were written for it. */
    assert_ok(loads(UNIVTG, "model.network=moment-detr"));
    assert_fails(loads(UNIVTG, "model.network=moment-detr model.intra_weight=1"), "is an option of univtg");
    assert_fails(loads(own_config("model: {network: moment-detr, intra_weight: 1}\n"), ""), "is an option of univtg");
    assert_fails(loads(own_config("model: {intra_wieght: 1}\n"), "model.network=moment-detr"), "unknown key");
}

TEST(a_saved_config_of_format_1_may_list_other_models_keys)
{
    assert_ok(loads(UNIVTG, ""));
    const char *saved = kino_setup_yaml(setup), *without_format = strchr(saved, '\n') + 1;
    const char *others = "model.dropout: 0.1\nmodel.moment_queries: 10\n";
    assert_ok(loads(scratch_file("1.yaml", kino_format(arena, "%s%s", without_format, others)), ""));
    assert_string_equal(kino_setup_yaml(setup), saved);
    assert_fails(loads(scratch_path("1.yaml"), "model.dropout=0.1"), "is an option of moment-detr");
    assert_fails(loads(scratch_file("1.yaml", kino_format(arena, "%smodel.colour: 1\n", without_format)), ""),
                 "unknown key");
    assert_fails(loads(scratch_file("2.yaml", kino_format(arena, "%s%s", saved, others)), ""),
                 "is an option of moment-detr");
    assert_fails(loads(scratch_file("9.yaml", kino_format(arena, "format: 9\n%s", without_format)), ""),
                 "needs a newer Kino");
}

TEST(a_models_name_serves_as_the_task_and_the_last_choice_stands)
{
    assert_ok(loads(UNIVTG, "task=Moment-DETR"));
    assert_string_equal(value_of("task"), "\"grounding\"");
    assert_string_equal(value_of("model.network"), "\"moment-detr\"");
    assert_ok(loads(UNIVTG, "task=moment-detr model.network=univtg"));
    assert_string_equal(setup->model->name, "univtg");
    assert_ok(loads(SUMMARIES, "task=vasnet"));
    assert_ptr_equal(setup->task, &kino_summarization_task);
    assert_fails(loads(UNIVTG, "model.network=vasnet"),
                 "model.network: \"vasnet\" is not one of univtg|moment-detr|qd-detr");
    assert_fails(loads(UNIVTG, "task=detr"), "task: \"detr\" is not one of");
}

static kino_tensor *own_trunk(const void *options __attribute__((unused)), kino_tensor *x) { return x; }

TEST(a_replaced_trunk_takes_its_options_with_it)
{
    const kino_task task = kino_derive_task(&kino_summarization_task, .name = "own", .model = own_trunk);
    const kino_task *const tasks[] = {&task, NULL};
    assert_ok(loads_for(tasks, SUMMARIES, "task=own"));
    assert_null(kino_find_option(setup, "model.hidden"));
    assert_fails(loads_for(tasks, SUMMARIES, "task=own model.hidden=8"),
                 "model.hidden: is not read, since the task own replaces that part of vasnet");
}

TEST(a_model_that_lacks_a_part_is_refused)
{
    const kino_task task =
        kino_derive_task(&kino_summarization_task, .name = "own", .own_model = &(kino_model){.name = "half"});
    assert_fails(loads_for((const kino_task *[]){&task, NULL}, SUMMARIES, "task=own"),
                 "the model half needs a `forward`");
}

RUN_TESTS(CASE(another_models_key_is_refused_with_the_models_own),
          CASE(a_config_for_one_model_is_the_base_of_one_for_another),
          CASE(a_saved_config_of_format_1_may_list_other_models_keys),
          CASE(a_models_name_serves_as_the_task_and_the_last_choice_stands),
          CASE(a_replaced_trunk_takes_its_options_with_it), CASE(a_model_that_lacks_a_part_is_refused))
