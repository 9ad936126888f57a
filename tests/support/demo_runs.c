/* Runs `kino train` on the generated data. */
#include "support/demo_runs.h"

#include "base/text.h"
#include "support/line_task.h"

#include <stdlib.h>

static kino_arena lasting;
static void remove_data(void) { kino_arena_free(&lasting); }

const char *demo_root(demo which)
{
    static const char *all;
    if (!all) {
        assert_ok(kino_temporary_folder(&lasting, &all, &err));
        atexit(remove_data);
    }
    const char *root = kino_join_path(arena, all, which.folder);
    if (!kino_exists(root))
        assert_int_equal(run("demo-data %s %s", all, which.family).status, 0);
    return root;
}

outcome train_demo(demo which, const char *folder, const char *overrides)
{
    return run("kino train configs/%s.yaml data.root=%s threads=1 %s %s -o %s --json", which.config, demo_root(which),
               which.overrides, overrides, scratch_path(folder));
}

double demo_figure(demo which, const char *folder, const char *overrides, const char *metric)
{
    return figure_at(json_of(train_demo(which, folder, overrides)), kino_format(arena, "metrics/%s", metric));
}

void assert_demo_resumes(demo which, const char *overrides, const char *steps)
{
    const kino_strings stops = kino_split_words(steps, " ", arena);
    for (size_t i = 0; i < stops.count; i++)
        json_of(train_demo(which, "parts", kino_format(arena, "%s train.max_steps=%s", overrides, stops.items[i])));
    json_of(train_demo(which, "parts", overrides));
    assert_same_run("whole", "parts");
}
