/* Batches as a function of the seed and the step. */
#include "data/sampler.h"
#include "support/support.h"

#include <string.h>

enum { ITEMS = 10, BATCH = 4 };

static kino_sampler sampler_of(uint64_t seed, const char *purpose, kino_rest rest)
{
    kino_sampler sampler = kino_sampler_new(seed, purpose, ITEMS, BATCH, arena);
    sampler.rest = rest;
    return sampler;
}

/* The items of those steps, a digit each. */
static const char *drawn(kino_sampler sampler, long first, long end)
{
    const char *digits = "";
    for (long step = first; step < end; step++) {
        const kino_ints batch = kino_sampler_batch(&sampler, step);
        for (size_t i = 0; i < batch.count; i++)
            digits = kino_format(arena, "%s%d", digits, batch.items[i]);
    }
    return digits;
}

TEST(each_pass_has_every_item_once_and_the_rest_is_dropped_short_or_carried)
{
    const char *passes = drawn(sampler_of(1, "a", KINO_SHORT_REST), 0, 6);
    assert_int_equal(strlen(passes), 2 * ITEMS);
    for (int item = 0; item < ITEMS; item++)
        assert_true(memchr(passes, '0' + item, ITEMS) && memchr(passes + ITEMS, '0' + item, ITEMS));
    assert_memory_not_equal(passes, passes + ITEMS, ITEMS);
    assert_string_equal(drawn(sampler_of(1, "a", KINO_SHORT_REST), 2, 3), kino_format(arena, "%.2s", passes + 8));
    assert_string_equal(drawn(sampler_of(1, "a", KINO_CARRY_REST), 0, 5), passes);
    assert_string_equal(drawn(sampler_of(1, "a", KINO_DROP_REST), 0, 4),
                        kino_format(arena, "%.8s%.8s", passes, passes + ITEMS));
}

TEST(a_step_does_not_depend_on_those_before_it)
{
    for (kino_rest rest = KINO_DROP_REST; rest <= KINO_CARRY_REST; rest++) {
        kino_sampler used = sampler_of(1, "a", rest);
        for (long step = 9; step >= 0; step--) {
            kino_sampler_batch(&used, step + 7);
            const kino_ints batch = kino_sampler_batch(&used, step);
            const char *fresh = drawn(sampler_of(1, "a", rest), step, step + 1);
            assert_int_equal(batch.count, strlen(fresh));
            for (size_t i = 0; i < batch.count; i++)
                assert_int_equal(batch.items[i], fresh[i] - '0');
        }
    }
}

TEST(the_seed_and_the_purpose_decide_the_order_which_may_stay)
{
    kino_sampler same = sampler_of(1, "a", KINO_DROP_REST);
    same.same_order = true;
    const char *first = drawn(sampler_of(1, "a", KINO_DROP_REST), 0, 2);
    assert_string_equal(drawn(same, 6, 8), first);
    assert_string_not_equal(drawn(sampler_of(2, "a", KINO_DROP_REST), 0, 2), first);
    assert_string_not_equal(drawn(sampler_of(1, "b", KINO_DROP_REST), 0, 2), first);
}

RUN_TESTS(CASE(each_pass_has_every_item_once_and_the_rest_is_dropped_short_or_carried),
          CASE(a_step_does_not_depend_on_those_before_it),
          CASE(the_seed_and_the_purpose_decide_the_order_which_may_stay))
