/* The instances of one subset of ActivityNet or THUMOS'14, gathered from their annotation files. */
#include "base/files.h"
#include "base/text.h"
#include "data/actions/annotations.h"
#include "eval/benchmarks/proposals/files.h"
#include "eval/coverage.h"

#include <string.h>
#include <strings.h>

enum { MOST_INSTANCES = 10000 }; /* of a video: each of its predictions meets them all */

typedef struct {
    const char *video, *subset;
} placement;

typedef struct {
    const kino_segment_task *task;
    kino_arena *arena;
    kino_names names;
    KINO_LIST(const kino_action_video *) videos; /* of each name */
    KINO_LIST(placement) placements;
} reader;

/* THUMOS'14's tables tell it only by the videos' names. */
static const char *subset_in_name(const char *video)
{
    return strstr(video, "_test_") ? "test" : strstr(video, "_validation_") ? "validation" : NULL;
}

/* ActivityNet's only table is BMN's video_info_new.csv, which gives the subsets of its anet_anno_action.json. */
static bool read_file(reader *in, const char *path, kino_error *err)
{
    const bool table = kino_is_segment_table(in->task, path), subsets_alone = table && !in->task->thumos;
    const kino_action_needs needs = (kino_counts_frames(in->task) ? KINO_NEEDS_FRAMES : KINO_NEEDS_SECONDS) |
                                    (in->task->detection ? KINO_NEEDS_LABELS : 0);
    kino_action_file file;
    if (!(table ? kino_read_table_annotations : kino_read_json_annotations)(path, subsets_alone ? 0 : needs, in->arena,
                                                                            &file, err))
        return false;
    if (file.has_scores)
        return kino_fail(err, "%s: has a column of scores, so it holds predictions, not the truth", path);
    if (subsets_alone && !file.has_subsets)
        return kino_fail(err, "%s: has no column subset; ActivityNet's instances must be JSON", path);
    for (size_t i = 0; i < file.videos.count; i++) {
        const kino_annotated_video *entry = &file.videos.items[i];
        const char *name = file.official ? entry->video.name : kino_without_video_prefix(entry->video.name);
        const char *subset = entry->subset ? entry->subset : table ? subset_in_name(name) : NULL;
        if (subset)
            KINO_PUSH(in->arena, &in->placements, (placement){name, subset});
        if (subsets_alone)
            continue;
        if (!entry->annotated)
            return kino_fail(err, "%s: %s: has no key \"annotations\"", path, entry->video.name);
        if (entry->video.actions.count + entry->video.ambiguous.count > MOST_INSTANCES)
            return kino_fail(err, "%s: %s has more than the limit of %d actions", path, name, MOST_INSTANCES);
        if ((size_t)kino_names_add(in->arena, &in->names, name) < in->videos.count)
            return kino_fail(err, "%s: %s is in an earlier file too", path, name);
        KINO_PUSH(in->arena, &in->videos, &entry->video);
    }
    return true;
}

/* The one asked for; else the usual one or the only one; NULL if the truth names none. */
static bool choose_subset(const reader *in, const kino_scoring *job, const char **subset, kino_error *err)
{
    kino_names subsets = {0};
    for (size_t i = 0; i < in->placements.count; i++)
        kino_names_add(in->arena, &subsets, in->placements.items[i].subset);
    const kino_strings *known = &subsets.list;
    const char *usual = in->task->thumos ? "test" : "validation";
    *subset = job->subset ? job->subset : known->count > 1 ? usual : known->count ? known->items[0] : NULL;
    if (!*subset)
        return true;
    for (size_t i = 0; i < known->count; i++)
        if (strcasecmp(known->items[i], *subset) == 0)
            return true;
    const kino_strings some = {known->items, .count = KINO_MIN(known->count, 8)};
    if (known->count)
        return kino_fail(err, "%s: has no subset \"%s\"; --subset may be %s", job->truth.items[0], *subset,
                         kino_join(some, ", ", in->arena));
    return kino_fail(err, "%s: names no subsets%s", job->truth.items[0],
                     in->task->thumos ? "" : "; add video_info_new.csv as a second --truth");
}

static kino_names videos_of(const reader *in, const char *subset)
{
    kino_names videos = {0};
    for (size_t i = 0; i < in->placements.count; i++)
        if (strcasecmp(in->placements.items[i].subset, subset) == 0)
            kino_names_add(in->arena, &videos, in->placements.items[i].video);
    return videos;
}

static void add_instances(const kino_scoring *job, const char *video, const kino_action *actions, size_t count,
                          kino_segment_set *truth)
{
    const bool frames = kino_counts_frames(job->benchmark->variant);
    for (const kino_action *action = actions; count--; action++)
        KINO_PUSH(job->arena, &truth->rows,
                  (kino_segment){frames ? action->start_frame : action->start, frames ? action->end_frame : action->end,
                                 .video = kino_names_add(job->arena, &truth->videos, video),
                                 .label = kino_names_add(job->arena, &truth->labels, action->label)});
}

bool kino_read_segment_truth(const kino_scoring *job, kino_segment_set *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    reader in = {job->benchmark->variant, .arena = &scratch};
    kino_strings files;
    const char *subset;
    if (!kino_gather_truth(job, KINO_SEGMENT_EXTENSIONS, &files, err))
        return false;
    if (!files.count)
        return kino_fail_usage(err, "%s needs a truth file", job->benchmark->name);
    /* BMN keeps a list of the classes in the folder of its annotations. */
    for (size_t i = 0; i < files.count; i++)
        if (!kino_has_extension(files.items[i], "/action_name.csv") && !read_file(&in, files.items[i], err))
            return false;
    if (!choose_subset(&in, job, &subset, err))
        return false;
    *truth = (kino_segment_set){.subset = subset ? kino_format(job->arena, "%s", subset) : NULL};
    const kino_names chosen = subset ? videos_of(&in, subset) : in.names;
    for (size_t i = 0; i < in.videos.count; i++) {
        const char *name = in.names.list.items[i];
        const kino_action_video *video = in.videos.items[i];
        if (kino_names_find(&chosen, name) < 0)
            continue;
        add_instances(job, name, video->actions.items, video->actions.count, truth);
        if (!in.task->detection) /* ambiguous instances count for recall, but are no class to detect */
            add_instances(job, name, video->ambiguous.items, video->ambiguous.count, truth);
    }
    return truth->rows.count || kino_fail(err, "%s: has no instances%s%s", job->truth.items[0],
                                          subset ? " in the subset " : "", subset ? subset : "");
}
