/* Makes one launch of the tasks of a level that are urgent, one of those that can wait, and one of each other op, and
 * deals the launches out to streams. */
#include "schedule.h"

#include <string.h>

enum { SLACK = 1 }; /* the levels by which an urgent group's chain may be shorter than the longest */

/* For each stream, the latest of its launches that is known to be over, or -1. */
typedef struct {
    int latest[STREAMS];
} vector_clock;

typedef struct {
    gpu_builder *builder;
    gpu_launches launches;
    vector_clock *known;  /* once each launch is over */
    vector_clock streams; /* the last that each has been given */
    int levels;
    int fence; /* the latest launch that cuts the graph, before which all is over */
} scheduler;

static vector_clock empty_clock(void)
{
    vector_clock none;
    memset(&none, -1, sizeof none);
    return none;
}

static void merge_clock(vector_clock *own, const vector_clock *other)
{
    for (int stream = 0; stream < STREAMS; stream++)
        own->latest[stream] = KINO_MAX(own->latest[stream], other->latest[stream]);
}

/* Its latest predecessor in each stream. */
static vector_clock needs_of(const scheduler *s, gpu_groups groups)
{
    vector_clock needs = empty_clock();
    for (size_t g = 0; g < groups.count; g++)
        for (size_t i = 0; i < groups.items[g]->ops.count; i++) {
            const gpu_op *op = groups.items[g]->ops.items[i];
            for (size_t a = 0; a < op->after.count; a++) {
                const int launch = op->after.items[a].op->group->launch;
                if (op->after.items[a].op->group == op->group || launch <= s->fence)
                    continue;
                int *latest = &needs.latest[s->launches.items[launch].stream];
                *latest = KINO_MAX(*latest, launch);
            }
        }
    return needs;
}

/* Of the streams that hold only what it must follow anyway, the busiest; failing that, the one idle for longest. */
static int choose_stream(const scheduler *s, const vector_clock *over)
{
    const int *last = s->streams.latest;
    int best = -1, oldest = MAIN_STREAM;
    for (int stream = 0; stream < STREAMS; stream++) {
        if (last[stream] <= over->latest[stream] && (best < 0 || last[stream] > last[best]))
            best = stream;
        oldest = last[stream] < last[oldest] ? stream : oldest;
    }
    return best < 0 ? oldest : best;
}

static void add_launch(scheduler *s, gpu_groups groups, gpu_launch launch)
{
    const int number = (int)s->launches.count;
    const vector_clock needs = needs_of(s, groups);
    vector_clock over = empty_clock();
    for (int stream = 0; stream < STREAMS; stream++)
        if (needs.latest[stream] >= 0)
            merge_clock(&over, &s->known[needs.latest[stream]]);
    launch.stream = choose_stream(s, &over);

    const int before = s->streams.latest[launch.stream];
    const vector_clock implied = before < 0 ? empty_clock() : s->known[before];
    for (int stream = 0; stream < STREAMS; stream++) {
        launch.awaited[stream] = needs.latest[stream] > implied.latest[stream] ? needs.latest[stream] : -1;
        if (launch.awaited[stream] >= 0 && !s->launches.items[launch.awaited[stream]].done)
            s->launches.items[launch.awaited[stream]].done = kino_gpu_new_event(s->builder->arena);
    }
    merge_clock(&over, &implied);
    over.latest[launch.stream] = s->streams.latest[launch.stream] = number;
    s->known[number] = over;
    for (size_t g = 0; g < groups.count; g++)
        groups.items[g]->launch = number;
    KINO_PUSH(s->builder->arena, &s->launches, launch);
    if (gpu_cuts_graph(&launch)) {
        s->fence = number;
        s->streams = empty_clock();
    }
}

/* As many of the groups as one kernel has addresses for, which it takes off their list. */
static gpu_groups take_launch(gpu_groups *groups)
{
    gpu_groups taken = {groups->items, 0, 0};
    for (int addresses = 0; taken.count < groups->count; taken.count++) {
        addresses += kino_gpu_count_addresses(groups->items[taken.count]->ops);
        if (addresses > MOST_ADDRESSES)
            break;
    }
    groups->items += taken.count;
    groups->count -= taken.count;
    return taken;
}

static void add_tasks(scheduler *s, gpu_groups groups)
{
    while (groups.count) {
        const gpu_groups taken = take_launch(&groups);
        add_launch(s, taken, (gpu_launch){.tasks = kino_gpu_make_tasks(taken, s->builder->arena)});
    }
}

/* What is urgent is launched first, and does not wait for what the rest needs. */
static void add_level(scheduler *s, gpu_group **groups, size_t count, bool urgent)
{
    KINO_SCOPED_ARENA(scratch);
    gpu_groups tasks = {0};
    for (size_t g = 0; g < count; g++) {
        if (urgent != (groups[g]->level + groups[g]->height + SLACK >= s->levels))
            continue;
        if (groups[g]->ops.items[0]->kind == GPU_INSTRUCTION)
            KINO_PUSH(&scratch, &tasks, groups[g]);
        else
            add_launch(s, (gpu_groups){&groups[g], 1, 1}, (gpu_launch){.op = groups[g]->ops.items[0]});
    }
    add_tasks(s, tasks);
}

static gpu_launches schedule(gpu_builder *builder, gpu_ops ops)
{
    KINO_SCOPED_ARENA(scratch);
    const gpu_groups groups = kino_gpu_group(ops, builder->arena);
    scheduler s = {builder,
                   {KINO_NEW(builder->arena, gpu_launch, groups.count), 0, groups.count},
                   .known = KINO_NEW(&scratch, vector_clock, groups.count),
                   .streams = empty_clock(),
                   .levels = groups.count ? groups.items[groups.count - 1]->level : 0,
                   .fence = -1};
    for (size_t first = 0, end = 0; first < groups.count; first = end) {
        while (end < groups.count && groups.items[end]->level == groups.items[first]->level)
            end++;
        add_level(&s, groups.items + first, end - first, true);
        add_level(&s, groups.items + first, end - first, false);
    }
    return s.launches;
}

gpu_launches kino_gpu_schedule(gpu_builder *builder)
{
    gpu_ops once = {0}, always = {0};
    for (size_t i = 0; i < builder->ops.count; i++) {
        gpu_ops *list = builder->ops.items[i]->once ? &once : &always;
        KINO_PUSH(builder->arena, list, builder->ops.items[i]);
    }
    const gpu_launches first = schedule(builder, once), step = schedule(builder, always);
    kino_gpu_finish_kernels();
    for (size_t i = 0; i < first.count; i++)
        kino_gpu_launch_tasks(&first.items[i].tasks, kino_gpu.streams[MAIN_STREAM]);
    return step;
}
