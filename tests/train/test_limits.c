/* Long videos and little memory are met before training, and cost no more than they must. */
#include "base/limits.h"
#include "data/formats/npy.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void write_rows(const char *name, int rows, int seed)
{
    enum { WIDTH = 4 };
    kino_random random = kino_random_stream(seed, name, 0);
    float *values = KINO_NEW(arena, float, (size_t)rows *WIDTH);
    for (int i = 0; i < rows * WIDTH; i++)
        values[i] = (float)kino_random_normal(&random);
    scratch_file(name, "");
    assert_ok(kino_npy_write(scratch_path(name), &(kino_array){2, {rows, WIDTH}, .floats = values}, &err));
}

/* Four training and eight test videos of 20 clips, but for the sixth. */
static outcome train_with_video_of(int clips, const char *more)
{
    const char *manifest = "video,split,query_id,start,end,duration\n";
    for (int v = 0; v < 12; v++) {
        const int own = v == 5 ? clips : 20;
        write_rows(kino_format(arena, "features/v%d.npy", v), own, v);
        write_rows(kino_format(arena, "text/q%d.npy", v), 3, v);
        manifest =
            kino_format(arena, "%sv%d,%s,q%d,%d,30,%d\n", manifest, v, v < 4 ? "train" : "test", v, 2 * v, 2 * own);
    }
    scratch_file("queries.csv", manifest);
    return run("cd %s && kino train grounding/own-data data.root=. data.streams=features:4 data.text_width=4 "
               "data.clip_seconds=2 model.width=8 model.ffn=8 model.heads=1 model.layers=1 train.batch=2 "
               "train.max_steps=1 threads=1 %s",
               scratch_path(""), more);
}

TEST(a_long_test_video_gets_a_smaller_batch_and_the_same_answer)
{
    assert_int_equal(train_with_video_of(1100, "-o sorted").status, 0);
    assert_int_equal(train_with_video_of(1100, "eval.batch=1 -o alone").status, 0);
    const char *qids = "cut -d, -f1 %s/predictions.jsonl";
    assert_string_equal(run(qids, scratch_path("sorted")).out, run(qids, scratch_path("alone")).out);
    const char *best = "grep -o '\"pred_relevant_windows\":..[0-9]*' %s/predictions.jsonl";
    assert_contains(run(best, scratch_path("alone")).out, "pred_relevant_windows");
    assert_string_equal(run(best, scratch_path("sorted")).out, run(best, scratch_path("alone")).out);
}

TEST(a_test_video_past_the_limit_is_named_before_training)
{
    const outcome refused = train_with_video_of(8200, "-o run");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "v5 has 8200 steps");
    assert_false(kino_exists(scratch_path("run/model.safetensors")));
}

TEST(memory_in_use_is_not_left)
{
    enum { BYTES = 64 << 20 };
    const double before = kino_memory_left();
    memset(kino_alloc(arena, BYTES, 1), 1, BYTES);
    assert_near(before - kino_memory_left(), BYTES, BYTES / 4.0);
}

TEST(ulimit_bounds_the_memory)
{
#ifdef __SANITIZE_ADDRESS__
    skip_on_this_machine(); /* its shadow memory is past any such limit */
#endif
    struct rlimit old;
    const double lower = floor(kino_memory_limit() / 2);
    assert_int_equal(getrlimit(RLIMIT_AS, &old), 0);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)lower, old.rlim_max}), 0);
    const double limit = kino_memory_limit();
    setrlimit(RLIMIT_AS, &old);
    assert_near(limit, lower, 0);
}

TEST(the_shots_of_a_long_video_are_found_once)
{
    for (int v = 0; v < 3; v++)
        write_rows(kino_format(arena, "features/v%d.npy", v), v < 2 ? 40 : 2000, v);
    scratch_file("manifest.csv", "video,split,start,end\nv0,train,0,2\nv1,train,4,6\nv2,test,0,100\n");
    const char *train = "cd %s && XDG_CACHE_HOME=$PWD/cache kino train summarization/own-data data.root=. data.width=4 "
                        "data.rate=2 model.hidden=4 train.max_steps=1 threads=1 -o %s >&2 && "
                        "cksum <%s/predictions.truth.h5 && ls -i cache/kino/shots";
    const outcome first = run(train, scratch_path(""), "a", "a");
    assert_int_equal(first.status, 0);
    assert_string_equal(run(train, scratch_path(""), "b", "b").out, first.out);

    run("cd %s && for file in *; do echo 'damaged' >$file; done", scratch_path("cache/kino/shots"));
    assert_int_equal(strtol(run(train, scratch_path(""), "c", "c").out, NULL, 10), strtol(first.out, NULL, 10));
}

RUN_TESTS(CASE(a_long_test_video_gets_a_smaller_batch_and_the_same_answer),
          CASE(a_test_video_past_the_limit_is_named_before_training), CASE(memory_in_use_is_not_left),
          CASE(ulimit_bounds_the_memory), CASE(the_shots_of_a_long_video_are_found_once))
