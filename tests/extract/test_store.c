/* A file of features grows, and loses nothing. Keyframes need no weights. */
#include "data/features/features.h"
#include "extract/clips.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void three_videos(void)
{
    clip("videos/a.mp4", "testsrc smptebars");
    clip("videos/more/b.MOV", "testsrc2");
    shell("cp videos/a.mp4 videos/c.mp4 && touch videos/notes.txt videos/.hidden.mp4 && ln -s .. videos/more/up");
}

static void assert_tally(outcome done, int added, int known, int failed)
{
    assert_contains(done.out, kino_format(arena, "%d added, %d already there, %d failed", added, known, failed));
    assert_int_equal(done.status, failed > 0);
}

TEST(a_file_grows_and_a_bad_video_stops_no_other)
{
    three_videos();
    scratch_file("videos/b0.mp4", "no video");
    const outcome first = kino("extract keyframes videos videos/a.mp4 gone.mp4 -o out/f.h5 --json");
    kino_json report;
    assert_ok(kino_json_parse("the report", first.out, arena, &report, &err));
    assert_true(first.status == 1 && figure_at(report.root, "added") == 3);
    assert_string_equal(item_at(report.root, "failed/0/path")->valuestring, "videos/b0.mp4");
    assert_contains(first.err, "gone.mp4: No such file");
    assert_stored("out/f.h5", "more/b/n_frames", 20);

    shell("mv videos/b0.mp4 . && cp videos/a.mp4 d.mp4 && chmod 640 out/f.h5 && ln -s out/f.h5 link.h5");
    assert_tally(kino("extract keyframes videos d.mp4 -o link.h5"), 1, 3, 0);
    assert_stored("out/f.h5", "d/picks", 9, 29);
    shell("test -L link.h5 && test \"$(ls -A out)\" = f.h5 && test $(stat -c %%a out/f.h5) = 640");
    assert_contains(kino("inspect out/f.h5 --key keyframes").out, "4");
    assert_refused(kino("extract keyframes videos size=32 -o out/f.h5"),
                   "has features of the recipe \"keyframes size=64");
    assert_ok(kino_h5_write(scratch_path("theirs.h5"), NULL, 0, &err));
    assert_refused(kino("extract keyframes videos -o theirs.h5"), "was not written by `kino extract`");
}

TEST(a_changed_video_and_a_shared_id_are_reported)
{
    three_videos();
    shell("cp videos/a.mp4 videos/more.mp4 && cp videos/more/b.MOV videos/c.mov");
    outcome done = kino("extract keyframes videos -o f.h5");
    assert_tally(done, 2, 0, 3);
    assert_contains(done.err, "videos/c.mov: its id c is also that of videos/c.mp4");
    assert_contains(done.err, "videos/more.mp4: its id more is also the folder of other ids");

    shell("cp videos/c.mov videos/a.mp4");
    done = kino("extract keyframes videos/a.mp4 -o f.h5");
    assert_tally(done, 0, 0, 1);
    assert_contains(done.err, "videos/a.mp4: f.h5 has the id a from another video");
    assert_stored("f.h5", "a/n_frames", 40);
    assert_tally(kino("extract keyframes videos/a.mp4 -o f.h5 --replace"), 1, 0, 0);
    assert_stored("f.h5", "a/n_frames", 20);
    assert_stored("f.h5", "more/b/n_frames", 20);
}

/* Starts to add 12 videos, and sends the signal once the path exists. */
static int signal_at(const char *path, const char *name)
{
    return run("cd %s; kino extract keyframes many -o cut.h5 & "
               "while [ ! -e %s ] && kill -0 $!; do :; done; kill -%s $!; wait $!",
               scratch_path(""), path, name)
        .status;
}

TEST(a_kill_or_a_full_disk_loses_nothing_and_changes_no_bit)
{
    clip("a.mp4", "testsrc smptebars");
    shell("mkdir many && for v in $(seq 12); do cp a.mp4 many/$v.mp4; done");
    assert_tally(kino("extract keyframes a.mp4 -o start.h5"), 1, 0, 0);
    shell("cp start.h5 whole.h5 && cp start.h5 cut.h5");
    assert_tally(kino("extract keyframes many -o whole.h5"), 12, 0, 0);

    assert_int_equal(signal_at("cut.h5.parts/000000001.part", "KILL"), 128 + SIGKILL);
    assert_int_equal(signal_at("cut.h5.parts/000000005.part", "TERM"), 128 + SIGTERM);
    const char *limited = "cd %s; trap '' XFSZ; ulimit -f %d; kino extract keyframes many -o cut.h5";
    for (const int *blocks = (int[]){64, 170, 1000, 0}; *blocks; blocks++) { /* in the rows, a part, and the whole */
        assert_refused(run(limited, scratch_path(""), *blocks), "File too large; what is done is kept");
        shell("cmp start.h5 cut.h5");
    }
    shell("cp -r cut.h5.parts left && echo half >cut.h5.partial && echo half >cut.h5.parts/000000013.part.partial");
    assert_tally(kino("extract keyframes many -o cut.h5"), 0, 12, 0);
    shell("cmp whole.h5 cut.h5 && ! ls -d cut.h5.*");

    shell("mv left cut.h5.parts"); /* as after a kill between the rename and the clearing up */
    assert_tally(kino("extract keyframes many -o cut.h5"), 0, 12, 0);
    shell("cmp whole.h5 cut.h5 && ! ls -d cut.h5.*");
}

TEST(a_second_writer_is_refused)
{
    clip("a.mp4", "testsrc");
    scratch_file("arrays/a.csv", "1,2\n3,4\n");
    const char *commands[] = {"extract keyframes a.mp4", "pack arrays"};
    for (size_t i = 0; i < KINO_COUNT(commands); i++)
        assert_refused(run("cd %s && flock f.h5.lock kino %s -o f.h5", scratch_path(""), commands[i]),
                       "f.h5: another process is writing it");
}

TEST(the_files_of_a_folder_are_one_stream)
{
    clip("in/x/a.mp4", "testsrc");
    shell("cp -r in/x in/y && cp in/x/a.mp4 b.mp4");
    assert_tally(kino("extract keyframes in -o out/1.h5"), 2, 0, 0);
    assert_tally(kino("extract keyframes b.mp4 -o out/2.h5"), 1, 0, 0);
    kino_feature_config config = {"", {(const char *[]){scratch_path("out")}, 1, 1}, .key = "keyframes"};
    kino_strings ids;
    assert_ok(kino_features_list(&config, arena, &ids, &err));
    assert_int_equal(ids.count, 3);
    assert_string_equal(ids.items[1], "y/a");
    assert_tally(kino("extract keyframes b.mp4 detector=adaptive -o out/3.h5"), 1, 0, 0);
    assert_fails(kino_features_list(&config, arena, &ids, &err), "3.h5: has features of the recipe");
}

static double peak_megabytes(const char *video)
{
    const outcome done = run("cd %s && ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %%M -o peak kino extract "
                             "keyframes %s size=256 min_length=1 -o f.h5",
                             scratch_path(""), video);
    if (done.status == 127)
        skip_on_this_machine();
    assert_int_equal(done.status, 0);
    return strtod(file_text(scratch_path("peak")), NULL) / 1024;
}

TEST(memory_does_not_grow_with_the_length_of_a_video)
{
    const char *flicker = "-f lavfi -i color=black:s=32x32:r=10:d=%d -vf \"negate=enable='lt(mod(n,4),2)'\"";
    scratch_video("short.mp4", flicker, 5);
    scratch_video("long.mp4", flicker, 20);
    assert_true(peak_megabytes("short.mp4") + 8 > peak_megabytes("long.mp4"));
    assert_shape(stored("f.h5", "long/picks"), "[100]"); /* 59 MB */
}

/* Root may read any folder, so it gives up that right here. */
TEST(a_folder_that_cannot_be_read_is_a_failure)
{
    clip("videos/open/a.mp4", "testsrc");
    const char *as_user = geteuid() == 0 ? "setpriv --bounding-set -dac_override,-dac_read_search" : "";
    if (run("%s true", as_user).status)
        skip_on_this_machine();
    shell("mkdir -m 0 videos/closed");
    assert_refused(run("cd %s && %s kino extract keyframes videos -o f.h5", scratch_path(""), as_user),
                   "videos/closed: Permission denied");
}

RUN_TESTS(CASE(a_folder_that_cannot_be_read_is_a_failure), CASE(a_file_grows_and_a_bad_video_stops_no_other),
          CASE(a_changed_video_and_a_shared_id_are_reported),
          CASE(a_kill_or_a_full_disk_loses_nothing_and_changes_no_bit), CASE(a_second_writer_is_refused),
          CASE(the_files_of_a_folder_are_one_stream), CASE(memory_does_not_grow_with_the_length_of_a_video))
