/* One's own videos: a query has to find the other videos of its group. */
#include "eval/benchmarks/retrieval/files.h"

static const kino_relevance_rule tasks[] = {
    {"mAP", .positive = KINO_RELEVANT, .excused = KINO_THE_QUERY | KINO_UNAVAILABLE,
     .dropped = KINO_THE_QUERY | KINO_UNAVAILABLE},
    {0},
};

kino_retrieval_truth kino_truth_of_groups(const kino_grouped_videos *videos, kino_role listed, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    kino_retrieval_truth truth = {.tasks = tasks, .arena = arena};
    kino_names groups = {0};
    kino_relevance_labels *members = KINO_NEW(&scratch, kino_relevance_labels, videos->count);
    for (size_t i = 0; i < videos->count; i++)
        if (videos->items[i].listed == listed) {
            kino_relevance_labels *group = &members[kino_names_add(&scratch, &groups, videos->items[i].group)];
            KINO_PUSH(arena, group,
                      (kino_relevance_label){kino_add_to_database(&truth, videos->items[i].name), KINO_RELEVANT});
        }
    for (size_t i = 0; i < videos->count; i++) {
        const kino_grouped_video *video = &videos->items[i];
        if (video->listed == listed && video->query)
            kino_add_retrieval_query(&truth, kino_find_entry(&truth, video->name))->labels =
                members[kino_names_find(&groups, video->group)];
    }
    return truth;
}

bool kino_read_grouped_truth(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err)
{
    kino_grouped_videos videos;
    if (job->truth.count != 1)
        return kino_fail(err, "the truth must be one manifest, not %zu files", job->truth.count);
    if (!kino_read_groups(job->truth.items[0], job->arena, &videos, err))
        return false;
    *truth = kino_truth_of_groups(&videos, KINO_TEST, job->arena);
    return truth->queries.count ||
           kino_fail(err, "%s: has no test query: that takes two test videos of one group", job->truth.items[0]);
}
