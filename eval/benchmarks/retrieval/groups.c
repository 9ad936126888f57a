/* One's own videos: a query has to find the other videos of its group. */
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

static const kino_relevance_rule rules[] = {
    {"mAP", .positive = KINO_RELEVANT, .excused = KINO_THE_QUERY | KINO_UNAVAILABLE,
     .dropped = KINO_THE_QUERY | KINO_UNAVAILABLE},
    {0},
};

/* The queries of a group share one list of labels. */
void kino_truth_of_groups(const kino_annotations *videos, kino_role role, kino_annotations *truth)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_video *const first = videos->videos.items, *const end = first + videos->videos.count;
    kino_names groups = {0};
    kino_labels *members = KINO_NEW(&scratch, kino_labels, videos->videos.count);
    kino_start_truth(truth, rules);
    for (const kino_video *video = first; video < end; video++) {
        const int number = video->role == role ? kino_add_to_database(truth, video->id) : -1;
        if (number >= 0 && video->group)
            kino_add_relation(truth, &members[kino_names_add(&scratch, &groups, video->group)], number, KINO_RELEVANT);
    }
    for (const kino_video *video = first; video < end; video++)
        if (video->role == role && video->annotated)
            kino_add_video_query(truth, kino_find_entry(truth, video->id))->labels =
                members[kino_names_find(&groups, video->group)];
}

void kino_truth_of_manifest(const kino_annotations *manifest, kino_role split, kino_annotations *truth)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations marked = *manifest;
    kino_video *videos = kino_copy(&scratch, manifest->videos.items, manifest->videos.count, sizeof *videos);
    marked.videos.items = videos;
    for (kino_video *video = videos; video < videos + manifest->videos.count; video++) {
        video->role = video->split;
        video->annotated = false;
    }
    for (size_t q = 0; q < manifest->queries.count; q++)
        videos[manifest->queries.items[q].video].annotated = true;
    kino_truth_of_groups(&marked, split, truth);
    truth->official = false;
}

bool kino_read_groups(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations manifest;
    if (job->truth.count != 1)
        return kino_fail(err, "the truth must be one manifest, not %zu files", job->truth.count);
    if (!kino_read_true_manifest(job, truth->path, KINO_GROUP_MANIFEST, &scratch, &manifest, err))
        return false;
    bool is_undivided = false;
    for (kino_video *video = manifest.videos.items; video < manifest.videos.items + manifest.videos.count; video++) {
        is_undivided |= video->role == KINO_TEST && kino_may_have_trained(video);
        video->split = video->role;
    }
    kino_truth_of_manifest(&manifest, KINO_TEST, truth);
    kino_database_of(truth)->is_undivided = is_undivided;
    return truth->queries.count || kino_fail(err, "%s: has no %s query: that takes two videos of one group there",
                                             truth->path, job->subset ? job->subset : "test");
}
