/* The instances of one subset of ActivityNet, of THUMOS'14 or of a user's manifest, gathered from their files. */
#include "base/files.h"
#include "base/text.h"
#include "data/manifest_files.h"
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
    added->annotated = video->annotated && !from->official;
    for (size_t i = 0; i < video->labels.segments.count; i++) {
        const kino_segment *seconds = &video->labels.segments.items[i];
        const char *name = seconds->label < 0 ? NULL : from->classes.list.items[seconds->label];
        if (name && !(rules->detection && kino_is_ambiguous(name)))
            kino_add_segment(truth, &added->labels, rules->in_frames ? kino_segment_in_frames(video, i) : *seconds,
                             name);
    }
    return added;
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

/* THUMOS'14's tables tell a subset only by the videos' ids. */
static void name_subsets(kino_annotations *table)
{
    for (kino_video *video = table->videos.items; video < table->videos.items + table->videos.count; video++)
        if (!video->subset && strstr(video->id, "_test_"))
            video->subset = "test";
        else if (!video->subset && strstr(video->id, "_validation_"))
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
static bool read_official(const kino_action_rules *rules, const char *file_or_folder, kino_annotations *info,
                          annotation_files *files, kino_error *err)
{
    const int needs =
        (rules->in_frames ? KINO_NEEDS_FRAMES : KINO_NEEDS_SECONDS) | (rules->detection ? KINO_NEEDS_LABELS : 0);
    kino_arena *arena = info->arena;
    kino_strings paths = {0};
    if (!kino_gather_files(file_or_folder, KINO_ACTION_EXTENSIONS, arena, &paths, err))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (kino_has_extension(path, "/action_name.csv"))
            continue;
        const bool is_table = kino_is_action_table(rules, path), has_actions = !is_table || rules->thumos;
        kino_annotations file;
        if (!kino_read_action_file(path, is_table, KINO_AS_TRUTH | (has_actions ? needs : 0), arena, &file, err))
            return false;
        if (!has_actions && !kino_has_subset(&file, NULL))
            return kino_fail(err, "%s: has neither the column subset nor the columns start and end", path);
        if (!has_actions) {
            add_missing_videos(info, &file);
            continue;
        }
        if (is_table)
            name_subsets(&file);
        KINO_PUSH(arena, files, file);
    }
    return true;
}

/* THUMOS'14's own tables have times as a manifest does, and faults that one may not have. So they get the first try. */
static bool read_one_truth(const kino_scoring *job, const char *path, kino_annotations *info, annotation_files *files,
                           kino_error *err)
{
    const kino_action_rules *rules = job->benchmark->variant;
    const size_t before = files->count;
    if (!kino_has_layout(&job->data)) {
        const bool may_be_thumos = rules->thumos && !kino_has_extension(path, ".json");
        if (may_be_thumos && read_official(rules, path, info, files, err))
            return true;
        if (!kino_looks_like_manifest(path))
            return !may_be_thumos && read_official(rules, path, info, files, err);
    }
    kino_annotations manifest;
    if (!kino_read_true_manifest(job, path, KINO_ACTION_MANIFEST, info->arena, &manifest, err))
        return false;
    files->count = before;
    KINO_PUSH(info->arena, files, manifest);
    return true;
}

static bool read_files(const kino_scoring *job, kino_arena *arena, annotation_files *files, kino_error *err)
{
    kino_annotations info = {.arena = arena};
    kino_names videos = {0};
    for (size_t i = 0; i < job->truth.count; i++)
        if (!read_one_truth(job, job->truth.items[i], &info, files, err))
            return false;
    for (kino_annotations *file = files->items; file < files->items + files->count; file++) {
        if (!check_file(job->benchmark->variant, file, &videos, err))
            return kino_fail_at(err, "%s", file->path);
        if (info.path && !kino_has_subset(file, NULL))
            kino_add_video_info(file, &info);
    }
    return true;
}

static bool has_subset(const annotation_files *files, const char *subset)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].official && kino_has_subset(&files->items[i], subset))
            return true;
    return false;
}

/* Of the official files: the one asked for; else the only one or the usual one; NULL if they name none. */
static bool choose_subset(const kino_scoring *job, const annotation_files *files, const char **subset, kino_error *err)
{
    static const char *const usual[][3] = {{"validation", "test", "testing"}, {"test", "testing"}};
    const kino_action_rules *rules = job->benchmark->variant;
    kino_names known = {0};
    bool has_official = false;
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].official) {
            kino_add_subsets(&files->items[i], job->arena, &known);
            has_official = true;
        }
    *subset = job->subset;
    if (!known.list.count)
        return !*subset || !has_official ||
               kino_fail(err, "%s: names no subsets%s", job->truth.items[0],
                         rules->thumos ? "" : "; add video_info_new.csv as a second --truth");
    if (!*subset && known.list.count == 1)
        *subset = known.list.items[0];
    for (size_t i = 0; !*subset && i < KINO_COUNT(*usual) && usual[rules->thumos][i]; i++)
        *subset = has_subset(files, usual[rules->thumos][i]) ? usual[rules->thumos][i] : NULL;
    if (*subset && has_subset(files, *subset))
        return true;
    known.list.count = KINO_MIN(known.list.count, 8);
    return kino_fail(err, "%s: has no subset \"%s\"; --subset may be %s", job->truth.items[0],
                     *subset ? *subset : usual[rules->thumos][0], kino_join(known.list, ", ", job->arena));
}

static void add_scored_videos(const kino_action_rules *rules, const kino_annotations *file, const char *subset,
                              kino_annotations *truth)
{
    for (const kino_video *video = file->videos.items; video < file->videos.items + file->videos.count; video++) {
        const bool is_in_subset = video->labels.segments.count && (!subset || kino_is_in_subset(video, subset));
        if (file->official ? !is_in_subset : video->role != KINO_TEST)
            continue;
        kino_video *added = kino_add_instances(rules, file, video, key_of(video), truth);
        added->split = video->split;
        added->subset = subset;
        if (!file->official && video->subset && !kino_may_have_trained(video))
            added->subset = kino_format(truth->arena, "%s", video->subset);
    }
}

/* Gives the truth's classes the label_id that they have in a file. */
static void keep_label_ids(const kino_annotations *file, kino_annotations *truth)
{
    const kino_ints *ids = file->detail;
    for (size_t i = 0; ids && i < ids->count; i++)
        kino_set_label_id(truth, file->classes.list.items[i], ids->items[i]);
}

bool kino_read_action_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_rules *rules = job->benchmark->variant;
    annotation_files files = {0};
    const char *subset;
    if (!read_files(job, &scratch, &files, err) || !choose_subset(job, &files, &subset, err))
        return false;
    truth->official = false;
    for (const kino_annotations *file = files.items; file < files.items + files.count; file++) {
        truth->official |= file->official;
        add_scored_videos(rules, file, subset, truth);
        keep_label_ids(file, truth);
    }
    return truth->classes.list.count || kino_fail(err, "%s: has no instances%s%s", truth->path,
                                                  subset ? " in the subset " : "", subset ? subset : "");
}
