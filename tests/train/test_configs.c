/* Kino's own configs and tables, by name. */
#include "support/support.h"

#include <string.h>

static outcome kino(const char *arguments) { return run("cd '%s' && kino %s", scratch_path(""), arguments); }

TEST(a_name_works_from_any_folder_and_as_a_base)
{
    scratch_file("sub/mine.yaml", "base: summarization/tvsum\n");
    scratch_file("summarization/tvsum/run.json", "{}"); /* a folder of that name hides nothing */
    static const char *const configs[] = {"summarization/tvsum", "summarization/tvsum.yaml",
                                          "configs/summarization/tvsum.yaml", "sub/mine.yaml"};
    for (size_t i = 0; i < KINO_COUNT(configs); i++)
        assert_contains(kino(kino_format(arena, "train %s --help", configs[i])).out, "task=summarization");
    assert_contains(kino("sweep tables/demo -o out").err, "data.root is not set");
}

TEST(help_fits_a_screen_and_with_a_config_has_that_models_options_and_values)
{
    int lines = 0;
    for (const char *at = kino("train --help").out; *at; at++)
        lines += *at == '\n';
    assert_in_range(lines, 5, 24);

    const char *one = kino("train summarization/tvsum model.dropout=0.125 --help").out;
    assert_contains(one, "  data.benchmark=tvsum ");
    assert_contains(one, "  model.dropout=0.125 ");
    assert_contains(one, "  train.lr=");
    assert_null(strstr(one, "model.heads"));

    const char *all = kino("train --options").out;
    assert_contains(all, "model.network=vasnet:");
    assert_contains(all, "model.network=univtg:");
    assert_null(strstr(strstr(all, "  augment.blend=") + 3, "augment.blend="));
}

TEST(a_file_of_the_user_comes_first)
{
    scratch_file("summarization/tvsum.yaml", "task: vrag\n");
    assert_contains(kino("train summarization/tvsum.yaml --help").out, "task=retrieval model.network=vrag");
}

TEST(a_near_miss_suggests_the_name)
{
    assert_contains(kino("train proposal/thumos -o out").err, "did you mean proposals/thumos14?");
    assert_contains(kino("train thumos14 -o out").err, "did you mean detection/thumos14 or proposals/thumos14?");
    assert_contains(kino("sweep tables/sstap-fraction -o out").err, "did you mean tables/sstap-fractions?");
    scratch_file("mine.yaml", "\nbase: grounding/taco\n");
    const outcome refused = kino("train mine.yaml -o out");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "mine.yaml: line 2: base: ");
    assert_contains(refused.err, "did you mean grounding/tacos?");
    assert_contains(kino("train zzzzzzzz.yaml -o out").err, "zzzzzzzz.yaml: No such file or config; `kino configs`");
}

TEST(the_list_can_be_narrowed)
{
    const char *tables = kino("configs tables/").out;
    assert_contains(tables, "  tables/demo ");
    assert_null(strstr(tables, "proposals/"));
    assert_contains(kino("configs grounding/tacos --json").out, "/configs/grounding/tacos.yaml\"");
    assert_int_equal(kino("configs zzz").status, 1);
}

RUN_TESTS(CASE(help_fits_a_screen_and_with_a_config_has_that_models_options_and_values),
          CASE(a_name_works_from_any_folder_and_as_a_base), CASE(a_file_of_the_user_comes_first),
          CASE(a_near_miss_suggests_the_name), CASE(the_list_can_be_narrowed))
