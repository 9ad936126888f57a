/* TensorBoard's event files. */
#include "support/support.h"

#include "train/log.h"

static void write_log(const char *rows)
{
    kino_readings readings = {0};
    assert_ok(kino_parse_log("log", rows, arena, &readings, &err));
    assert_ok(kino_write_events(scratch_path(""), &readings, &err));
}

/* The bytes are those that TensorBoard's own RecordWriter gives for these two events. */
TEST(a_log_becomes_tensorboards_records)
{
    write_log("{\"step\":300,\"epoch\":2,\"of\":\"step\",\"loss\":0.25,\"undefined\":null}");
    assert_string_equal(
        run("od -An -v -tx1 %s | tr -d ' \\n'", scratch_path("events.out.tfevents.kino.0000000300")).out,
        "0f000000000000006d532b091a0d627261696e2e4576656e743a32fc985129"
        "1700000000000000e7cef81e10ac022a120a100a09737465702f6c6f7373150000803eec5018b5");
}

TEST(a_shorter_log_replaces_a_longer_one_but_no_other_programs)
{
    scratch_file("events.out.tfevents.1700000000.host", "theirs");
    write_log("{\"step\":1,\"of\":\"step\",\"loss\":2}\n{\"step\":9,\"of\":\"step\",\"loss\":1}");
    write_log("{\"step\":1,\"of\":\"step\",\"loss\":2}");
    assert_string_equal(run("cd %s && ls events.*", scratch_path("")).out,
                        "events.out.tfevents.1700000000.host\nevents.out.tfevents.kino.0000000001\n");
}

RUN_TESTS(CASE(a_log_becomes_tensorboards_records), CASE(a_shorter_log_replaces_a_longer_one_but_no_other_programs))
