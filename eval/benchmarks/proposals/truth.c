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

typedef KINO_LIST(kino_annotations) annotation_files;

static const char *key_of(const kino_video *video)
{
    return kino_action_detail_of(video)->has_prefix ? kino_without_video_prefix(video->id) : video->id;
}

/* `earlier` has the videos of the files before. */
static bool check_file(const kino_action_rules *rules, const kino_annotations *file, kino_names *earlier,
                       kino_error *err)
{
    for (const kino_video *video = file->videos.items; video < file->videos.items + file->videos.count; video++) {
        const char *id = key_of(video);
        const size_t before = earlier->list.count;
        if (!video->annotated && file->official)
            return kino_fail(err, "%s: has no key \"annotations\"", video->id);
        if (video->labels.segments.count > MOST_INSTANCES)
            return kino_fail(err, "%s has more than the limit of %d actions", id, MOST_INSTANCES);
        if ((size_t)kino_names_add(file->arena, earlier, id) < before)
            return kino_fail(err, "%s is in an earlier file too", id);
        for (size_t i = 0; rules->in_frames && i < video->labels.segments.count; i++)
            if (isnan(kino_segment_in_frames(video, i).start))
                return kino_fail(err, "%s " KINO_FRAMES_WANTED, id);
    }
    return true;
}

/* A manifest may spell its test split in several ways, and THUMOS'14's tables tell a subset only by the videos' ids. */
static void name_subsets(kino_annotations *file, bool is_table)
{
    for (kino_video *video = file->videos.items; video < file->videos.items + file->videos.count; video++)
        if (video->split == KINO_TEST || (!video->subset && is_table && strstr(video->id, "_test_")))
            video->subset = "test";
        else if (!video->subset && is_table && strstr(video->id, "_validation_"))
            video->subset = "validation";
}

/* Of several tables, the first that lists a video gives its subset. */
static void add_missing_videos(kino_annotations *info, const kino_annotations *table)
{
    for (size_t v = 0; info->path && v < table->videos.count; v++)
        if (!kino_find_video(info, table->videos.items[v].id))
            *kino_add_video(info, table->videos.items[v].id) = table->videos.items[v];
    if (!info->path)
        *info = *table;
}

/* ActivityNet's only table is video_info_new.csv, which gives the subsets of the files that name none. The folder of
 * those also has a list of the classes. */
static bool read_files(const kino_action_rules *rules, kino_strings paths, kino_arena *arena, annotation_files *files,
                       kino_error *err)
{
    const int needs =
        (rules->in_frames ? KINO_NEEDS_FRAMES : KINO_NEEDS_SECONDS) | (rules->detection ? KINO_NEEDS_LABELS : 0);
    kino_annotations info = {0};
    kino_names videos = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (kino_has_extension(path, "/action_name.csv"))
            continue;
        const bool is_table = kino_is_action_table(rules, path), has_actions = !is_table || rules->thumos;
        kino_annotations file;
        if (!kino_read_action_file(path, is_table, KINO_AS_TRUTH | (has_actions ? needs : 0), arena, &file, err) &&
            !(is_manifest(path) && kino_read_manifest(path, KINO_ACTION_MANIFEST, NULL, arena, &file, err)))
            return false;
        if (file.official && !has_actions) {
            if (!kino_has_subset(&file, NULL))
                return kino_fail(err, "%s: has no column subset or split; ActivityNet's instances must be JSON", path);
            add_missing_videos(&info, &file);
            continue;
        }
        if (!check_file(rules, &file, &videos, err))
            return kino_fail_at(err, "%s", path);
        name_subsets(&file, is_table);
        KINO_PUSH(arena, files, file);
    }
    for (size_t i = 0; info.path && i < files->count; i++)
        if (!kino_has_subset(&files->items[i], NULL))
            kino_add_video_info(&files->items[i], &info);
    return true;
}

/* The one asked for; else the usual one or the only one; NULL if the truth names none. */
static bool choose_subset(const kino_scoring *job, const annotation_files *files, const char **subset, kino_error *err)
{
    const kino_action_rules *rules = job->benchmark->variant;
    kino_names known = {0};
    bool has_manifest = false;
    for (size_t i = 0; i < files->count; i++) {
        kino_add_subsets(&files->items[i], job->arena, &known);
        has_manifest |= !files->items[i].official;
    }
    *subset = job->subset;
    if (!known.list.count)
        return !*subset || kino_fail(err, "%s: names no subsets%s", job->truth.items[0],
                                     rules->thumos ? "" : "; add video_info_new.csv as a second --truth");
    if (!*subset && known.list.count == 1 && !has_manifest)
        *subset = known.list.items[0];
    if (!*subset)
        *subset = rules->thumos || has_manifest ? "test" : "validation";
    for (size_t i = 0; i < files->count; i++)
        if (kino_has_subset(&files->items[i], *subset))
            return true;
    known.list.count = KINO_MIN(known.list.count, 8);
    return kino_fail(err, "%s: has no subset \"%s\"; --subset may be %s", job->truth.items[0], *subset,
                     kino_join(known.list, ", ", job->arena));
}

bool kino_read_action_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_rules *rules = job->benchmark->variant;
    kino_strings paths;
    annotation_files files = {0};
    const char *subset;
    if (!kino_gather_truth(job, KINO_ACTION_EXTENSIONS, &paths, err) ||
        !read_files(rules, paths, &scratch, &files, err) || !choose_subset(job, &files, &subset, err))
        return false;
    for (const kino_annotations *file = files.items; file < files.items + files.count; file++)
        for (const kino_video *video = file->videos.items; video < file->videos.items + file->videos.count; video++)
            if (video->labels.segments.count && (!subset || kino_is_in_subset(video, subset)))
                kino_add_instances(rules, file, video, key_of(video), truth)->subset = subset;
    return truth->classes.list.count || kino_fail(err, "%s: has no instances%s%s", truth->path,
                                                  subset ? " in the subset " : "", subset ? subset : "");
}
