/* Makes one launch of all the instructions of a level, and one of each other op, and deals the launches out to lanes.
 */
#include "schedule.h"

#include <string.h>

/* In each lane, the latest launch that is known to be over; or -1. */
typedef struct {
    int latest[LANES];
} knowledge;

typedef struct {
    gpu_builder *builder;
    gpu_launches launches;
    knowledge *known; /* once each launch is over */
    knowledge lanes;  /* the last that each has been given */
    int fence;        /* the latest launch that cuts the graph, before which all is over */
} scheduler;

static knowledge nothing(void)
{
    knowledge none;
    memset(&none, -1, sizeof none);
    return none;
}

static void learn(knowledge *own, const knowledge *other)
{
    for (int lane = 0; lane < LANES; lane++)
        own->latest[lane] = KINO_MAX(own->latest[lane], other->latest[lane]);
}

/* Its latest predecessor in each lane. */
static knowledge needs_of(const scheduler *s, gpu_groups groups)
{
    knowledge needs = nothing();
    for (size_t g = 0; g < groups.count; g++)
        for (size_t i = 0; i < groups.items[g]->ops.count; i++) {
            const gpu_op *op = groups.items[g]->ops.items[i];
            for (size_t a = 0; a < op->after.count; a++) {
                const int launch = op->after.items[a]->group->launch;
                if (op->after.items[a]->group == op->group || launch <= s->fence)
                    continue;
                int *latest = &needs.latest[s->launches.items[launch].lane];
                *latest = KINO_MAX(*latest, launch);
            }
        }
    return needs;
}

/* Of the lanes that hold only what it must follow anyway, the busiest; failing that, the one idle for longest. */
static int choose_lane(const scheduler *s, const knowledge *over)
{
    const int *last = s->lanes.latest;
    int best = -1, oldest = MAIN_LANE;
    for (int lane = 0; lane < LANES; lane++) {
        if (last[lane] <= over->latest[lane] && (best < 0 || last[lane] > last[best]))
            best = lane;
        oldest = last[lane] < last[oldest] ? lane : oldest;
    }
    return best < 0 ? oldest : best;
}

static void add_launch(scheduler *s, gpu_groups groups, gpu_launch launch)
{
    const int number = (int)s->launches.count;
    const knowledge needs = needs_of(s, groups);
    knowledge over = nothing();
    for (int lane = 0; lane < LANES; lane++)
        if (needs.latest[lane] >= 0)
            learn(&over, &s->known[needs.latest[lane]]);
    launch.lane = choose_lane(s, &over);

    const int before = s->lanes.latest[launch.lane];
    const knowledge implied = before < 0 ? nothing() : s->known[before];
    for (int lane = 0; lane < LANES; lane++) {
        launch.awaited[lane] = needs.latest[lane] > implied.latest[lane] ? needs.latest[lane] : -1;
        if (launch.awaited[lane] >= 0 && !s->launches.items[launch.awaited[lane]].done)
            s->launches.items[launch.awaited[lane]].done = kino_gpu_new_event(s->builder->arena);
    }
    learn(&over, &implied);
    over.latest[launch.lane] = s->lanes.latest[launch.lane] = number;
    s->known[number] = over;
    for (size_t g = 0; g < groups.count; g++)
        groups.items[g]->launch = number;
    KINO_PUSH(s->builder->arena, &s->launches, launch);
    if (gpu_cuts_graph(&launch)) {
        s->fence = number;
        s->lanes = nothing();
    }
}

static void add_level(scheduler *s, gpu_group **groups, size_t count)
{
    KINO_SCOPED_ARENA(scratch);
    gpu_groups tasks = {0};
    for (size_t g = 0; g < count; g++)
        if (groups[g]->ops.items[0]->kind == GPU_INSTRUCTION)
            KINO_PUSH(&scratch, &tasks, groups[g]);
        else
            add_launch(s, (gpu_groups){&groups[g], 1, 1}, (gpu_launch){.op = groups[g]->ops.items[0]});
    if (tasks.count)
        add_launch(s, tasks, (gpu_launch){.tasks = kino_gpu_make_tasks(s->builder, tasks)});
}

gpu_launches kino_gpu_schedule(gpu_builder *builder)
{
    KINO_SCOPED_ARENA(scratch);
    const gpu_groups groups = kino_gpu_group(builder);
    scheduler s = {builder,
                   {KINO_NEW(builder->arena, gpu_launch, groups.count), 0, groups.count},
                   .known = KINO_NEW(&scratch, knowledge, groups.count),
                   .lanes = nothing(),
                   .fence = -1};
    for (size_t first = 0, end = 0; first < groups.count; first = end) {
        while (end < groups.count && groups.items[end]->level == groups.items[first]->level)
            end++;
        add_level(&s, groups.items + first, end - first);
    }
    return s.launches;
}
