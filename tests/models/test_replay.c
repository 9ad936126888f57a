/* The models against dumps of their PyTorch peers. */
#include "support/support.h"

#include "base/cpu.h"
#include "data/formats/safetensors.h"

#include <stdlib.h>
#include <string.h>

static double last_line(const char *text)
{
    return strtod((const char *)memrchr(text, '\n', strlen(text) - 1) + 1, NULL);
}

TEST(every_case_passes_on_every_instruction_set)
{
    kino_strings cases;
    assert_ok(kino_list_folder("tests/cases", arena, &cases, &err));
    assert_true(cases.count >= 3);
    for (size_t i = 0; i < cases.count; i++)
        for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++) {
            const outcome replayed = run("replay --device cpu:%s tests/cases/%s", kino_isa_name(isa), cases.items[i]);
            if (replayed.status)
                fail_at(__FILE__, __LINE__, "%s%s", replayed.out, replayed.err);
            assert_true(last_line(replayed.out) > 0 && last_line(replayed.out) <= 1e-4);
        }
}

TEST(a_wrong_value_in_any_group_fails)
{
    const char *names[] = {"outputs/start", "losses/flip", "grads/x_3d_p.0.weight", "trained/teacher.x_2d_p.2.bias"};
    for (size_t i = 0; i < KINO_COUNT(names); i++) {
        kino_safetensors file;
        assert_ok(kino_safetensors_read("tests/cases/sstap.safetensors", arena, &file, &err));
        kino_safetensors_find(&file, names[i])->floats[0] += 1e-3F;
        assert_ok(kino_safetensors_write(scratch_path("wrong.safetensors"), &file, &err));
        const outcome replayed = run("replay %s", scratch_path("wrong.safetensors"));
        assert_int_equal(replayed.status, 1);
        assert_true(last_line(replayed.out) > 1e-4);
    }
}

TEST(by_norms_a_gradient_of_zeros_fails_and_a_small_error_does_not)
{
    kino_safetensors file;
    assert_ok(kino_safetensors_read("tests/cases/vasnet.safetensors", arena, &file, &err));
    const float factors[] = {1.01F, 1e6F}; /* on the peer's gradients, beside which ours end up as zeros */
    for (size_t f = 0; f < KINO_COUNT(factors); f++) {
        for (const kino_named_array *own = file.arrays.items; own < file.arrays.items + file.arrays.count; own++)
            for (size_t i = 0; strstr(own->name, "grads/") && i < kino_array_size(&own->array); i++)
                own->array.floats[i] *= factors[f];
        assert_ok(kino_safetensors_write(scratch_path("scaled.safetensors"), &file, &err));
        const outcome replayed = run("replay --norms %s", scratch_path("scaled.safetensors"));
        assert_int_equal(replayed.status, f);
        assert_near(last_line(replayed.out), 1 - 1 / factors[f], 1e-4);
    }
}

TEST(timing_prints_milliseconds_last)
{
    const outcome timed = run("replay --time --seconds 0 --precision fp32 tests/cases/sstap.safetensors");
    assert_int_equal(timed.status, 0);
    assert_true(last_line(timed.out) > 0);
    assert_contains(run("replay --device tpu tests/cases/sstap.safetensors").err, "--device: \"tpu\" is not one of");
}

RUN_TESTS(CASE(every_case_passes_on_every_instruction_set), CASE(a_wrong_value_in_any_group_fails),
          CASE(by_norms_a_gradient_of_zeros_fails_and_a_small_error_does_not), CASE(timing_prints_milliseconds_last))
