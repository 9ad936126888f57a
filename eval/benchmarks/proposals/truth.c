/* The instances of one subset of ActivityNet, of THUMOS'14 or of a user's manifest, gathered from their files. */
#include "base/files.h"
#include "base/text.h"
#include "data/formats/records.h"
#include "data/video_names.h"
#include "eval/benchmarks/proposals/joined.h"
#include "eval/coverage.h"

#include <math.h>
#include <string.h>

enum { MOST_INSTANCES = 10000 }; /* of a video: each of its predictions meets them all */

/* Ambiguous instances count for recall, but are no class to detect. */
kino_video *kino_add_instances(const kino_action_rules *rules, const kino_annotations *from, const kino_video *video,
                               const char *id, kino_annotations *truth)
{
    kino_video *added = kino_add_video(truth, id);
    added->duration = rules->in_frames ? 0 : video->duration;
    for (size_t i = 0; i < video->labels.segments.count; i++) {
        const kino_segment *seconds = &video->labels.segments.items[i];
        const char *name = seconds->label < 0 ? NULL : from->classes.list.items[seconds->label];
        if (name && !(rules->detection && kino_is_ambiguous(name)))
            kino_add_segment(truth, &added->labels, rules->in_frames ? kino_segment_in_frames(video, i) : *seconds,
                             name);
    }
    return added;
}

static bool is_manifest(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_column columns[] = {{.names = "split"}, {.names = "start"}, {0}};
    kino_table table;
    return kino_has_any_extension(path, ".jsonl .ndjson") ||
           (kino_has_any_extension(path, ".csv .tsv") &&
            kino_records_read(path, columns, &scratch, &table, &(kino_error){0}));
}

/* Adds the file's videos to `all`. ActivityNet's only table is video_info_new.csv, which has their subsets alone. */
static bool read_file(const kino_action_rules *rules, const char *path, kino_annotations *all, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const bool own = is_manifest(path), table = !own && kino_is_action_table(rules, path);
    const bool subsets_alone = table && !rules->thumos;
    const int needs = KINO_NEEDS_NO_SCORES | (rules->in_frames ? KINO_NEEDS_FRAMES : KINO_NEEDS_SECONDS) |
                      (rules->detection ? KINO_NEEDS_LABELS : 0);
    kino_annotations file;
    if (own ? !kino_read_manifest(path, KINO_ACTION_MANIFEST, &scratch, &file, err)
            : !kino_read_action_file(path, table, subsets_alone ? 0 : needs, &scratch, &file, err))
        return false;
    if (subsets_alone && !kino_subsets_of(&file, &scratch).list.count)
        return kino_fail(err, "%s: has no column subset or split; ActivityNet's instances must be JSON", path);
    all->official &= !own;

    for (const kino_video *video = file.videos.items; video < file.videos.items + file.videos.count; video++) {
        const char *id = kino_action_detail_of(video)->has_prefix ? kino_without_video_prefix(video->id) : video->id;
        kino_video *known = kino_add_video(all, id);
        const char *subset = video->split == KINO_TEST ? "test" : video->subset;
        if (!subset && table) /* THUMOS'14's tables tell it only by the videos' names */
            subset = strstr(id, "_test_") ? "test" : strstr(id, "_validation_") ? "validation" : NULL;
        if (subset)
            known->subset = kino_format(all->arena, "%s", subset);
        if (subsets_alone)
            continue;
        if (!video->annotated && !own)
            return kino_fail(err, "%s: %s: has no key \"annotations\"", path, video->id);
        if (video->labels.segments.count > MOST_INSTANCES)
            return kino_fail(err, "%s: %s has more than the limit of %d actions", path, id, MOST_INSTANCES);
        if (known->annotated)
            return kino_fail(err, "%s: %s is in an earlier file too", path, id);
        for (size_t i = 0; rules->in_frames && i < video->labels.segments.count; i++)
            if (isnan(kino_segment_in_frames(video, i).start))
                return kino_fail(err, "%s: %s " KINO_FRAMES_WANTED, path, id);
        kino_add_instances(rules, &file, video, id, all)->annotated = true;
    }
    return true;
}

/* The one asked for; else the usual one or the only one; NULL if the truth names none. */
static bool choose_subset(const kino_scoring *job, const kino_annotations *all, const char **subset, kino_error *err)
{
    const kino_action_rules *rules = job->benchmark->variant;
    kino_strings known = kino_subsets_of(all, all->arena).list;
    *subset = job->subset;
    if (!*subset && known.count == 1 && all->official)
        *subset = known.items[0];
    if (!*subset && known.count)
        *subset = rules->thumos || !all->official ? "test" : "validation";
    for (size_t v = 0; *subset && v < all->videos.count; v++)
        if (kino_is_in_subset(&all->videos.items[v], *subset))
            return true;
    if (!known.count)
        return !*subset || kino_fail(err, "%s: names no subsets%s", all->path,
                                     rules->thumos ? "" : "; add video_info_new.csv as a second --truth");
    known.count = KINO_MIN(known.count, 8);
    return kino_fail(err, "%s: has no subset \"%s\"; --subset may be %s", all->path, *subset,
                     kino_join(known, ", ", all->arena));
}

bool kino_read_action_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations all = {&scratch, truth->path, .official = true};
    kino_strings files;
    const char *subset;
    if (!kino_gather_truth(job, KINO_ACTION_EXTENSIONS, &files, err))
        return false;
    /* The folder of anet_anno_action.json also has a list of the classes. */
    for (size_t i = 0; i < files.count; i++)
        if (!kino_has_extension(files.items[i], "/action_name.csv") &&
            !read_file(job->benchmark->variant, files.items[i], &all, err))
            return false;
    if (!choose_subset(job, &all, &subset, err))
        return false;

    const char *kept = subset ? kino_format(truth->arena, "%s", subset) : NULL;
    for (const kino_video *video = all.videos.items; video < all.videos.items + all.videos.count; video++)
        if (video->labels.segments.count && (!subset || kino_is_in_subset(video, subset)))
            kino_add_instances(&(kino_action_rules){0}, &all, video, video->id, truth)->subset = kept;
    return truth->videos.count || kino_fail(err, "%s: has no instances%s%s", truth->path,
                                            subset ? " in the subset " : "", subset ? subset : "");
}
