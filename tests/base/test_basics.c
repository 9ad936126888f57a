/* Random numbers, names, text and options. */
#include "support/support.h"

#include "base/philox.h"
#include "base/text.h"
#include "kino/base.h"
#include "kino/options.h"

#include <math.h>

/* The known answers that come with Random123. */
TEST(philox_gives_its_authors_words)
{
    const kino_philox_block zeros = kino_philox((kino_philox_block){{0}}, 0, 0);
    assert_memory_equal(zeros.words, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}), sizeof zeros);
    const kino_philox_block pi =
        kino_philox((kino_philox_block){{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0xa4093822, 0x299f31d0);
    assert_memory_equal(pi.words, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}), sizeof pi);
}

TEST(text_splits_with_or_without_its_empty_pieces)
{
    assert_string_equal(kino_join(kino_split_text(",a,;b;", ",;", arena), "|", arena), "|a||b|");
    assert_string_equal(kino_join(kino_split_words(",a,;b;", ",;", arena), "|", arena), "a|b");
    assert_int_equal(kino_split_text("", ",", arena).count, 1);
    assert_int_equal(kino_split_words("", ",", arena).count, 0);
}

TEST(names_keep_their_numbers_as_the_set_grows)
{
    kino_names names = {0};
    assert_int_equal(kino_names_find(&names, "v0"), -1);
    for (int i = 0; i < 2000; i++)
        assert_int_equal(kino_names_add(arena, &names, kino_format(arena, "v%d", i % 1000)), i % 1000);
    assert_int_equal(kino_names_find(&names, "v999"), 999);
    assert_int_equal(kino_names_find(&names, "v1000"), -1);
}

TEST(the_nearest_name_forgives_a_slip_or_a_wrong_section)
{
    const char *keys[] = {"seed", "train.lr", "train.epochs", "data.split_seed"};
    assert_string_equal(kino_nearest_name("train.epoch", keys, 4), "train.epochs");
    assert_string_equal(kino_nearest_name("lr", keys, 4), "train.lr");
    assert_string_equal(kino_nearest_name("train.seed", keys, 4), "seed");
    assert_null(kino_nearest_name("colour", keys, 4));
}

TEST(streams_repeat_and_differ_by_seed_purpose_and_index)
{
    kino_random streams[] = {kino_random_stream(1, "a", 0), kino_random_stream(1, "a", 0),
                             kino_random_stream(2, "a", 0), kino_random_stream(1, "b", 0),
                             kino_random_stream(1, "a", 1)};
    const uint32_t first = kino_random_bits(&streams[0]);
    for (size_t i = 1; i < KINO_COUNT(streams); i++)
        assert_int_equal(kino_random_bits(&streams[i]) == first, i == 1);
}

TEST(permutations_and_normals_have_their_distributions)
{
    enum { DRAWS = 60000 };
    kino_random random = kino_random_stream(0, "test", 0);
    int seen[3][3] = {0}, order[3];
    double sum = 0, squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        kino_random_permutation(&random, order, 3);
        seen[order[0]][order[1]]++;
        const double x = kino_random_normal(&random);
        sum += x;
        squares += x * x;
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            assert_near(seen[i][j], i != j ? DRAWS / 6.0 : 0, i != j ? 400 : 0);
    assert_near(sum / DRAWS, 0, 0.02);
    assert_near(squares / DRAWS, 1, 0.03);
}

typedef struct {
    int count;
    double rate;
    bool on;
    enum { RED, GREEN } colour;
    kino_numbers steps;
} example;

static const kino_option options[] = {
    KINO_OPTION(example, count, .preset = "1e3", .published = "7"),
    KINO_OPTION(example, rate, .preset = "0.1", .range = "[0, 1)"),
    KINO_OPTION(example, on, .preset = "Yes"),
    KINO_OPTION(example, colour, .preset = "GREEN", .choices = "red|green"),
    KINO_OPTION(example, steps, .preset = "[1, 2.5]"),
    {0},
};

TEST(defaults_parse_like_a_users_text_and_show_exactly)
{
    example parsed;
    kino_options_preset(options, false, &parsed, arena);
    assert_true(parsed.count == 1000 && parsed.rate == 0.1 && parsed.on && parsed.colour == GREEN);
    assert_true(parsed.steps.count == 2 && parsed.steps.items[1] == 2.5);
    assert_string_equal(kino_option_show(&options[3], &parsed, arena).items[0], "green");
    parsed.rate = nextafter(0.1, 1);
    assert_string_equal(kino_option_show(&options[1], &parsed, arena).items[0], "0.10000000000000002");
    kino_options_preset(options, true, &parsed, arena);
    assert_int_equal(parsed.count, 7);
}

TEST(a_bad_value_gets_its_cause)
{
    example parsed;
    assert_fails(kino_option_set(&options[0], "1.5", &parsed, arena, &err), "not a whole number");
    assert_fails(kino_option_set(&options[1], "1", &parsed, arena, &err), "1 is outside [0, 1)");
    assert_fails(kino_option_set(&options[1], "0,1", &parsed, arena, &err), "\"0,1\" is not a number");
    assert_fails(kino_option_set(&options[1], "nan", &parsed, arena, &err), "is not a number");
    assert_fails(kino_option_set(&options[2], "maybe", &parsed, arena, &err), "neither true nor false");
    assert_fails(kino_option_set(&options[3], "gree", &parsed, arena, &err), "not one of red|green");
}

RUN_TESTS(CASE(philox_gives_its_authors_words), CASE(text_splits_with_or_without_its_empty_pieces),
          CASE(names_keep_their_numbers_as_the_set_grows), CASE(the_nearest_name_forgives_a_slip_or_a_wrong_section),
          CASE(streams_repeat_and_differ_by_seed_purpose_and_index),
          CASE(permutations_and_normals_have_their_distributions),
          CASE(defaults_parse_like_a_users_text_and_show_exactly), CASE(a_bad_value_gets_its_cause))
