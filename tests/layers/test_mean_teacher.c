#include "kino/layers.h"
#include "support/graphs.h"

#include <math.h>

TEST(the_consistency_ramps_up_and_then_stays)
{
    const kino_mean_teacher_config cfg = {true, .consistency_weight = 3, .ramp_epochs = 4};
    kino_graph *graph = new_graph(kino_widest_isa());
    kino_tensor *loss = kino_output(kino_add_consistency(&cfg, kino_scalar(graph, 1), kino_scalar(graph, 2)), "loss");
    kino_plan *plan = kino_compile(graph, &err);
    assert_ok(plan);
    kino_batch *batch = kino_batch_new(graph, arena);
    const double ramp[] = {exp(-5), exp(-1.25), 1, 1};
    for (long i = 0; i < 4; i++) {
        kino_feed_epoch(2 * i, batch);
        kino_run(plan, batch, 0);
        assert_near(*kino_read(plan, loss, NULL), 1 + 2 * 3 * ramp[i], 1e-5);
    }
}

RUN_TESTS(CASE(the_consistency_ramps_up_and_then_stays))
