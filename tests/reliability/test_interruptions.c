/* Kills, signals and failed writes, at seeded moments of each command that stores something. What was stored before
 * must still open, and the same command again must give the bytes of an undisturbed one.
 * strace aims at the calls that write. KINO_CAMPAIGN=N asks for N kills in all, N / 4 signals, and a failure of each
 * such call. */
#include "base/progress.h"
#include "kino/base.h"
#include "support/backbones.h"
#include "support/videos.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The commands run in the scratch folder, and write `out`. */
typedef struct {
    const char *command;
    const char *earlier;      /* leaves a part of the work in `out` */
    const char *intact;       /* succeeds if `out` still has that part, which is also in `earlier` */
    const char *resumed;      /* the command says this when it goes on from there; or NULL */
    bool sampled;             /* it writes through the same code as another job, where every call is made to fail */
    const char *varying;      /* options of diff, for files that hold times */
    const char *after_signal; /* compares `out` with `whole`, where a signal leaves other bytes; or NULL */
} job;

static const char *const writing_calls[] = {"write", "pwrite64", "ftruncate", "copy_file_range",
                                            "fsync", "rename",   "mkdir",     "fallocate"};
enum { WRITE = 0, PWRITE = 1, RENAME = 5, CALLS = KINO_COUNT(writing_calls), JOBS = 10 };

static struct {
    job job;
    kino_random random;
    double seconds;
    int counts[CALLS], all_calls; /* that one process of the command makes */
} now;

static struct {
    int aimed_kills, timed_kills, signals, failures;
} tally;

#define in_scratch(...) run("cd %s && %s", scratch_path("."), kino_format(arena, __VA_ARGS__))

static int campaign(void)
{
    const char *kills = getenv("KINO_CAMPAIGN");
    return kills ? (int)strtol(kills, NULL, 10) : 0;
}

static int below(int limit) { return (int)kino_random_below(&now.random, limit); }

static void expect(bool right, const char *what, const char *disturbance, outcome got)
{
    if (!right)
        fail_at(__FILE__, __LINE__, "%s, after: %s %s\nstatus %d\n%s%s", what, disturbance, now.job.command, got.status,
                got.out, got.err);
}

/* Some processors have only renameat and mkdirat. LeakSanitizer cannot run under a tracer. A filter in the
 * kernel makes tracing quick, but then strace sends no signals. */
static const char *traced(const char *calls, bool filtered)
{
    return kino_format(arena, "ASAN_OPTIONS=detect_leaks=0 strace -f -qq %s -o trace -e 'trace=/^(%s)(at2?)?$'",
                       filtered ? "--seccomp-bpf" : "", calls);
}

static const char *injected(int call, const char *fault, int when, bool from_then_on)
{
    return kino_format(arena, "%s -e 'inject=/^%s(at2?)?$:%s:when=%d%s'",
                       traced(writing_calls[call], !strstr(fault, "signal")), writing_calls[call], fault, when,
                       from_then_on ? "+" : "");
}

static void start_over(bool from_earlier)
{
    in_scratch("rm -rf out out.*%s", from_earlier ? " && cp -r earlier/* ." : "");
}

/* strace counts the calls of each process apart. */
static void count_calls(void)
{
    const char *all = writing_calls[0];
    for (int call = 1; call < CALLS; call++)
        all = kino_format(arena, "%s|%s", all, writing_calls[call]);
    start_over(true);
    expect(in_scratch("%s %s", traced(all, true), now.job.command).status == 0, "it fails", "strace",
           (outcome){0, "", ""});
    for (int call = 0; call < CALLS; call++) {
        const char *most =
            in_scratch("grep -oE '^[0-9]+ +%s(at2?)?\\(' trace | sort | uniq -c | sort -rn", writing_calls[call]).out;
        now.all_calls += now.counts[call] = (int)strtol(most, NULL, 10);
    }
}

static void require_strace(void)
{
    if (run("strace -o /dev/null true").status != 0)
        skip_on_this_machine();
}

static void prepare(job work, const char *name)
{
    require_strace();
    now = (__typeof__(now)){work, .random = kino_random_stream(1, name, 0)};
    outcome made = in_scratch("%s && mkdir earlier whole && cp -r out* earlier", work.earlier);
    expect(made.status == 0, "the earlier work fails", work.earlier, made);
    const double started = kino_now();
    made = in_scratch("%s && mv out* whole", work.command);
    now.seconds = kino_now() - started;
    expect(made.status == 0, "it fails", "nothing", made);
    count_calls();
}

static void expect_whole(const char *disturbance)
{
    const outcome compared =
        in_scratch("mkdir got && cp -r out* got && diff -r %s whole got; same=$?; rm -r got; exit $same",
                   now.job.varying ? now.job.varying : "");
    expect(compared.status == 0, "the result differs", disturbance, compared);
}

static void expect_resumption(const char *disturbance)
{
    const outcome kept = in_scratch("%s", now.job.intact);
    expect(kept.status == 0, "the earlier work is lost", disturbance, kept);
    const outcome again = in_scratch("%s", now.job.command);
    expect(again.status == 0, "the same command fails", disturbance, again);
    expect(!now.job.resumed || strstr(again.err, now.job.resumed), "it starts over", disturbance, again);
}

static void expect_recovery(const char *disturbance)
{
    expect_resumption(disturbance);
    expect_whole(disturbance);
}

/* At the start of a call that writes, or after a share of the command's time. */
static const char *signal_somewhere(const char *signal, bool aimed)
{
    if (!aimed)
        return kino_format(arena, "timeout --preserve-status %s-s %s %.4f", below(2) ? "--foreground " : "", signal,
                           1e-3 + now.seconds * kino_random_uniform(&now.random));
    int call = 0, when = below(now.all_calls);
    while (when >= now.counts[call])
        when -= now.counts[call++];
    return injected(call, kino_format(arena, "signal=%s", signal), when + 1, false);
}

/* A second kill may follow the first, in the resumed command. Those that come too late are not counted. */
static void try_kills(int wanted)
{
    for (int done = 0, tries = 0; done < wanted; tries++) {
        assert_true(tries < 20 * wanted);
        const char *history = "";
        start_over(true);
        for (int kills = 1 + (wanted > 2 && below(3) == 0); kills > 0 && done < wanted; kills--) {
            const bool aimed = done % 2 == 0;
            const char *killer = signal_somewhere("KILL", aimed);
            const outcome ended = in_scratch("%s %s", killer, now.job.command);
            history = kino_format(arena, "%s%s; ", history, killer);
            const bool killed = ended.status == 128 + SIGKILL || strstr(ended.err, "it was killed");
            expect(killed || ended.status == 0, "it fails", history, ended);
            done += killed;
            *(aimed ? &tally.aimed_kills : &tally.timed_kills) += killed;
        }
        expect_recovery(history);
    }
}

/* Before anything is stored, there is only the folder to leave in a state that the same command accepts. */
static void try_first_kills(int wanted)
{
    for (int i = 0; i < wanted; i++) {
        const char *killer = injected(below(2) ? WRITE : RENAME, "signal=KILL", 1 + below(4), false);
        start_over(false);
        tally.aimed_kills += in_scratch("%s %s", killer, now.job.earlier).status != 0;
        const outcome again = in_scratch("%s && %s", now.job.earlier, now.job.command);
        expect(again.status == 0, "the same command fails", killer, again);
        expect_whole(killer);
    }
}

static void try_signals(int wanted)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1};
    for (int done = 0, tries = 0; done < wanted && tries < 20 * wanted; tries++) {
        const int signal = signals[below(KINO_COUNT(signals))];
        const char *sender = signal_somewhere(kino_format(arena, "%d", signal), false);
        start_over(true);
        const outcome ended = in_scratch("%s %s", sender, now.job.command);
        expect(ended.status == 0 || ended.status == 128 + signal, "the status is wrong", sender, ended);
        done += ended.status != 0;
        tally.signals += ended.status != 0;
        expect_resumption(sender);
        if (now.job.after_signal)
            expect(in_scratch("%s", now.job.after_signal).status == 0, "the answers differ", sender, ended);
        else
            expect_whole(sender);
    }
}

/* It may succeed, if only a message or the sync of a folder has failed. A disk that stays full takes no message. */
static void try_failure(int call, int when, bool stays_full)
{
    const char *fault = injected(call, stays_full ? "error=ENOSPC" : "error=EIO", when, stays_full);
    start_over(true);
    const outcome ended = in_scratch("%s %s", fault, now.job.command);
    expect(ended.status <= 1, "it crashes", fault, ended);
    tally.failures++;
    if (ended.status == 0) {
        expect_whole(fault);
        return;
    }
    expect(stays_full || strstr(ended.err, "Input/output error"), "the cause is not named", fault, ended);
    expect_recovery(fault);
}

static void disturb(job work, const char *name)
{
    prepare(work, name);
    const int kills = (campaign() + JOBS - 1) / JOBS;
    try_kills(KINO_MAX(kills, 1));
    try_first_kills(kills / 10);
    try_signals(kills / 4);
    for (int call = 0, chosen = below(now.all_calls), number = 0; call < CALLS; call++)
        for (int when = 1; when <= now.counts[call]; when++)
            if (number++ == chosen || (campaign() && (!work.sampled || below(now.all_calls) < kills / 4)))
                try_failure(call, when, below(2));
}

static void make_data(const char *name) { assert_int_equal(in_scratch("demo-data . %s", name).status, 0); }

static const char *shipped(const char *config)
{
    return kino_absolute_path(arena, kino_join_path(arena, "configs", config));
}

/* Two epochs of two steps, with a checkpoint after each step. The earlier work is the first step. */
static void disturb_training(const char *config, const char *data, const char *overrides)
{
    make_data(kino_copy_text(arena, data, strcspn(data, "/")));
    const char *command = kino_format(arena,
                                      "kino train %s data.root=%s threads=1 train.epochs=2 train.steps_per_epoch=2 "
                                      "train.save_minutes=1e-9 train.divergence=0 %s -o out",
                                      shipped(config), data, overrides);
    /* Folds that were extended in part have no mean, but each can be scored. */
    const char *intact = strstr(overrides, "data.folds")
                             ? "kino eval out/fold0 -o scored && kino eval out/fold1 -o scored"
                             : "kino eval out -o scored";
    disturb((job){command, kino_format(arena, "%s train.max_steps=1", command), intact, .resumed = "resuming after",
                  .sampled = strcmp(config, "grounding/demo.yaml") != 0},
            config);
}

#define SMALL_MAP "model.length=32 model.durations=16 model.bins=2 train.batch=2 train.unlabelled_batch=2"

TEST(sstap) { disturb_training("proposals/demo.yaml", "thumos14", SMALL_MAP " data.held_out=0.2 train.keep=held_out"); }
TEST(vasnet_in_folds) { disturb_training("summarization/demo.yaml", "summarization", "data.folds=2 eval.draws=2"); }
TEST(univtg) { disturb_training("grounding/demo.yaml", "grounding/qvhighlights", "protocol=published"); }
TEST(moment_detr) { disturb_training("grounding/demo-moment-detr.yaml", "grounding/qvhighlights", ""); }
TEST(vrag_with_mining) { disturb_training("retrieval/demo-vrag.yaml", "regions", "train.triplets=16"); }

TEST(multi_embedding_in_stages)
{
    disturb_training("retrieval/demo-multi-embed.yaml", "keyframes",
                     "autoencoder.epochs=1 autoencoder.steps_per_epoch=2");
}

TEST(sweep)
{
    make_data("thumos14");
    scratch_file("table.yaml",
                 kino_format(arena, "base: %s\ncolumns: [AR@50]\nrows: [{name: a}, {name: b, eval.network: teacher}]\n",
                             shipped("proposals/demo.yaml")));
    const char *command = "kino sweep table.yaml data.root=thumos14 train.max_steps=2 " SMALL_MAP " -o out seeds=";
    disturb((job){kino_format(arena, "%s2", command), kino_format(arena, "%s1", command),
                  "for run in earlier/out/runs/*; do diff -r $run ${run#earlier/} || exit; done",
                  .resumed = " finished before", .varying = "-x jobs"},
            "sweep");
}

TEST(pack)
{
    in_scratch("mkdir few all && for v in 1 2 3 4 5; do seq -f $v,%%g 3000 >all/$v.csv; done && cp all/1.csv few");
    disturb((job){"kino pack all -o out.h5 --force", "kino pack few -o out.h5 --force",
                  .intact = "cmp out.h5 earlier/out.h5 || cmp out.h5 whole/out.h5"},
            "pack");
}

TEST(index_of_videos)
{
    make_data("regions");
    scratch_file("few.txt", "query_0400\nquery_0405\n");
    assert_int_equal(
        in_scratch("kino train %s data.root=regions train.epochs=0 -o run", shipped("retrieval/demo-vrag.yaml")).status,
        0);
    const char *command = "kino index run regions/fivr_5k.hdf5 threads=1 --shard 50 -o out";
    disturb((job){command, kino_format(arena, "%s --only few.txt", command),
                  .intact = "cmp earlier/out/shards/* out/shards/*01.vectors && kino search out regions/fivr_5k.hdf5 "
                            "--only few.txt",
                  .after_signal = "for index in out whole/out; do kino search $index regions/fivr_5k.hdf5 --only "
                                  "few.txt -o $index.json || exit; done; "
                                  "cmp out.json whole/out.json && rm out.json whole/out.json"},
            "index");
}

TEST(extract)
{
    run("mkdir %s", scratch_path("videos"));
    for (int video = 0; video < 4; video++)
        scratch_video(kino_format(arena, "videos/%d.mp4", video), "-f lavfi -i testsrc=s=64x48:r=2:d=%d", 1 + video);
    const char *command = kino_format(arena, "kino extract googlenet weights=%s threads=1 -o out.h5", tiny_googlenet());
    disturb((job){kino_format(arena, "%s videos/*", command), kino_format(arena, "%s videos/0.mp4", command),
                  .intact = "cmp out.h5 earlier/out.h5 || cmp out.h5 whole/out.h5"},
            "extract");
    /* HDF5's copying crashes after one of these, which are those that assemble the file. */
    for (int when = now.counts[PWRITE] * 2 / 3; !campaign() && when < now.counts[PWRITE]; when += 5)
        try_failure(PWRITE, when, false);
}

/* A short run under strace, which does this to one kind of call. */
static outcome train_under(const char *call, const char *fault)
{
    require_strace();
    make_data("summarization");
    return in_scratch(
        "%s -e 'inject=/^%s(at2?)?$:%s' kino train %s data.root=summarization data.fold=0 train.epochs=1 -o out",
        traced(call, false), call, fault, shipped("summarization/demo.yaml"));
}

TEST(a_signal_outside_the_steps_ends_a_run_at_once_and_says_so)
{
    const outcome ended = train_under("mkdir", "signal=USR1");
    assert_int_equal(ended.status, 128 + SIGUSR1);
    assert_contains(ended.err, "kino: out: stopped by a signal; the same command resumes");
}

TEST(a_file_system_without_locks_gets_a_warning_and_its_hdf5_files_open)
{
    const outcome ended = train_under("flock", "error=ENOLCK");
    assert_int_equal(ended.status, 0);
    assert_contains(ended.err, "out: its file system has no locks");
}

static int report_tally(void **state __attribute__((unused)))
{
    print_message("%d kills in a call that writes, %d at a random time, %d signals, %d failed calls\n",
                  tally.aimed_kills, tally.timed_kills, tally.signals, tally.failures);
    return 0;
}

/* An argument narrows it to the tests that match, as in `'v*'`. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        CASE(sstap),
        CASE(vasnet_in_folds),
        CASE(univtg),
        CASE(moment_detr),
        CASE(vrag_with_mining),
        CASE(multi_embedding_in_stages),
        CASE(sweep),
        CASE(pack),
        CASE(index_of_videos),
        CASE(extract),
        CASE(a_signal_outside_the_steps_ends_a_run_at_once_and_says_so),
        CASE(a_file_system_without_locks_gets_a_warning_and_its_hdf5_files_open),
    };
    cmocka_set_test_filter(argc > 1 ? argv[1] : NULL);
    return cmocka_run_group_tests_name(__FILE__, tests, NULL, report_tally);
}
