/* With an argument, this program is one rank of a test. */
#include "base/limits.h"
#include "base/ranks.h"
#include "support/ranks.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

/* Rank r brings r + 1 to a sum, 10 + r to a broadcast and r letters to a gathering. */
static bool exchange(FILE *out)
{
    const int rank = kino_own_rank();
    float values[] = {(float)rank + 1, 0.5F};
    int first = 10 + rank;
    if (!kino_ranks_sum(values, 2, &err) || !kino_ranks_broadcast(&first, sizeof first, &err))
        return false;
    const kino_bytes *all = kino_ranks_gather("abc", rank, arena, &err);
    fprintf(out, "%d of %d, %d here: %g %g, %d,", rank, kino_rank_count(), kino_ranks_on_machine(), values[0],
            values[1], first);
    for (int from = 0; all && from < kino_rank_count(); from++)
        fprintf(out, " [%s]", all[from].data);
    fprintf(out, " %d cores\n", kino_available_cores());
    return all != NULL;
}

static int act_as_rank(const char *part)
{
    const bool done =
        kino_join_ranks(arena, &err) &&
        (strcmp(part, "fail") == 0 && kino_own_rank() == 1 ? kino_fail_usage(&err, "no luck") : exchange(stdout));
    if (!kino_ranks_conclude(done, &err))
        printf("%d ends with %d, %s\n", kino_own_rank(), err.status, err.message);
    kino_arena_free(arena);
    return 0;
}

TEST(a_single_process_needs_no_mpi)
{
    kino_text text;
    assert_ok(kino_join_ranks(arena, &err) && exchange(kino_text_open(&text)));
    assert_contains(kino_text_close(&text, arena), "0 of 1, 1 here: 1 0.5, 10, [] ");
    assert_null(strstr(file_text("/proc/self/maps"), "libmpi"));
}

TEST(ranks_exchange_values_and_share_the_cores)
{
    const char *self = copy_of_self(), *alone = run("env -u OMP_NUM_THREADS %s exchange", self).out;
    const int share = KINO_MAX((int)strtol(strchr(alone, ']') + 1, NULL, 10) / 3, 1);
    const outcome ran = run("env -u OMP_NUM_THREADS %s %s exchange", mpirun(3), self);
    assert_int_equal(ran.status, 0);
    for (int rank = 0; rank < 3; rank++)
        assert_contains(ran.out, kino_format(arena, "%d of 3, 3 here: 6 1.5, 10, [] [a] [ab] %d cores\n", rank, share));
}

TEST(a_failure_reaches_every_rank)
{
    const outcome ran = run("%s %s fail", mpirun(3), copy_of_self());
    for (int rank = 0; rank < 3; rank++)
        assert_contains(ran.out, kino_format(arena, "%d ends with 2, rank 1: no luck\n", rank));
}

TEST(several_processes_without_the_plugin_are_an_error)
{
    const char *self = scratch_path("program");
    run("cp %s/tests/base/test_ranks %s", BUILD_FOLDER, self);
    assert_contains(run("OMPI_COMM_WORLD_SIZE=2 %s exchange", self).out, "one of 2 processes, but cannot load MPI");
    assert_contains(run("SLURM_STEP_NUM_TASKS=4 %s exchange", self).out, "one of 4 processes, but cannot load MPI");
    assert_contains(run("SLURM_NTASKS=4 %s exchange", self).out, "0 of 1");
}

TEST(processes_that_mpi_does_not_join_are_an_error)
{
    const outcome ran = run("%s env OMPI_COMM_WORLD_SIZE=2 %s exchange", mpirun(1), copy_of_self());
    assert_contains(ran.out, "one of 2 processes, but MPI joins 1");
}

TEST(a_command_that_ranks_do_not_share_is_done_once_for_each_command_line)
{
    scratch_file("a.csv", "1,2\n");
    scratch_file("0.csv", "1,2,3\n");
    scratch_file("1.csv", "1,2,3,4\n");
    const char *start = kino_format(arena, "cd %s && %s", scratch_path("."), mpirun(2));
    assert_string_equal(run("%s kino inspect a.csv", start).out,
                        run("cd %s && kino inspect a.csv", scratch_path(".")).out);
    const outcome own = run("%s sh -c 'exec kino inspect $OMPI_COMM_WORLD_RANK.csv'", start);
    assert_true(strstr(own.out, "0.csv") && strstr(own.out, "1.csv"));
    const outcome scripted = run("%s sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || kino inspect a.csv; true'", start);
    assert_int_equal(scripted.status, 0);
    assert_contains(scripted.out, "a.csv");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CASE(a_single_process_needs_no_mpi),
        CASE(ranks_exchange_values_and_share_the_cores),
        CASE(a_failure_reaches_every_rank),
        CASE(several_processes_without_the_plugin_are_an_error),
        CASE(processes_that_mpi_does_not_join_are_an_error),
        CASE(a_command_that_ranks_do_not_share_is_done_once_for_each_command_line),
    };
    return argc > 1 ? act_as_rank(argv[1]) : cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);
}
