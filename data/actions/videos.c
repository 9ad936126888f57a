/* Which videos a set has: the subsets of the two annotation files and the extra unlabelled ones, less those skipped. */
#include "data/actions/steps.h"

#include "data/video_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* How the authors of SSTAP mark a training video whose labels are withheld. */
static const char withheld_subset[] = "training_unlabel";

typedef struct {
    kino_action_set *set;
    kino_arena *arena;
    kino_roster *roster;
} chooser;

/* Frame numbers are whole, so a usual rate that explains the latest one beats the bare quotient. */
static double fps_from_actions(const kino_annotated_video *entry)
{
    if (entry->last_second == 0)
        return 0;
    const double quotient = entry->last_frame / entry->last_second, whole = round(quotient);
    const double usual[] = {whole, whole * 1000 / 1001};
    for (size_t i = 0; i < KINO_COUNT(usual); i++)
        if (fabs(usual[i] * entry->last_second - entry->last_frame) < 1.001)
            return usual[i];
    return quotient;
}

static void complete_frames(kino_action *actions, size_t count, double fps, bool all)
{
    for (size_t i = 0; i < count; i++)
        if (all || isnan(actions[i].start_frame)) {
            actions[i].start_frame = actions[i].start * fps;
            actions[i].end_frame = actions[i].end * fps;
        }
}

static bool complete_times(const kino_action_config *config, const kino_annotated_video *entry,
                           kino_action_video *video, kino_error *err)
{
    if (*config->manifest || (video->role == KINO_UNLABELLED && !entry->annotated))
        return true; /* a manifest's must wait for the features */
    if (config->layout == KINO_LAYOUT_ACTIVITYNET)
        return video->duration > 0 || kino_fail(err, "its duration is unknown; data.video_info can give it");
    const double implied = fps_from_actions(entry);
    if (video->fps == 0)
        video->fps = implied > 0 ? implied : config->fps;
    /* Seconds are what was annotated. THUMOS'14's tables count the frames of one 25 fps video at 30. */
    const bool frames_are_wrong = fabs(implied - video->fps) > video->fps / 100 && !config->gtad_loader;
    complete_frames(video->actions.items, video->actions.count, video->fps, frames_are_wrong);
    complete_frames(video->ambiguous.items, video->ambiguous.count, video->fps, frames_are_wrong);
    return video->fps > 0 || kino_fail(err, "its frame rate is unknown; data.video_info or data.fps can give it");
}

static bool take_video(chooser *choice, const kino_annotated_video *entry, kino_role role, const char *path,
                       kino_error *err)
{
    kino_action_set *set = choice->set;
    kino_action_video video = entry->video;
    video.role = role;
    if (kino_find_id(role == KINO_TEST ? &choice->roster->test : &choice->roster->training, video.name) >= 0)
        return kino_fail(err, "%s: %s is among the videos already", path, video.name);
    const char *no_class = role == KINO_LABELLED ? "" : NULL;
    if (!kino_roster_add(choice->roster, video.name, video.actions.count ? video.actions.items[0].label : no_class,
                         role, err))
        return kino_fail_at(err, "%s", path);
    if (kino_roster_skips(choice->roster, video.name)) {
        KINO_PUSH(choice->arena, role == KINO_TEST ? &set->skipped_test : &set->skipped_training, video.result_name);
        return true;
    }
    if (role == KINO_LABELLED && !entry->annotated)
        return kino_fail(err, "%s: the training video %s has no annotations", path, video.name);
    if (!complete_times(&set->config, entry, &video, err))
        return kino_fail_at(err, "%s: %s", path, video.name);
    KINO_PUSH(choice->arena, &set->videos, video);
    return true;
}

static bool is_in(const kino_annotated_video *entry, const char *subset)
{
    return entry->subset && strcasecmp(entry->subset, subset) == 0;
}

static bool has_subset(const kino_action_file *file, const char *subset)
{
    for (size_t i = 0; i < file->videos.count; i++)
        if (is_in(&file->videos.items[i], subset))
            return true;
    return false;
}

/* THUMOS'14 trains on what it calls validation; ActivityNet tests on it. */
static const char *usual_subset(const kino_action_file *file, kino_action_layout layout, kino_role role)
{
    static const char *const names[][2][4] = {
        [KINO_LAYOUT_ACTIVITYNET] = {{"training", "train"}, {"validation", "val"}},
        [KINO_LAYOUT_THUMOS] = {{"training", "train", "validation"}, {"test", "testing"}},
    };
    const char *const *usual = names[layout][role == KINO_TEST];
    for (const char *const *name = usual; *name; name++)
        if (has_subset(file, *name))
            return *name;
    return usual[0];
}

static bool fail_subset(const kino_action_file *file, const char *subset, const char *key, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names seen = {0};
    const char *list = "";
    for (size_t i = 0; i < file->videos.count && seen.list.count < 10; i++) {
        const char *name = file->videos.items[i].subset;
        if (name && kino_names_find(&seen, name) < 0)
            list = kino_format(&scratch, "%s%s%s", list, kino_names_add(&scratch, &seen, name) ? ", " : "", name);
    }
    return kino_fail(err, "%s: no video is in the subset \"%s\" (data.%s); the subsets are: %s", file->path, subset,
                     key, *list ? list : "none");
}

/* A file that names no subsets is taken whole. */
static bool take_subset(chooser *choice, const kino_action_file *file, kino_role role, const char *subset,
                        const char *key, kino_error *err)
{
    if (!*subset && file->has_subsets)
        subset = usual_subset(file, choice->set->config.layout, role);
    if (*subset && !has_subset(file, subset))
        return fail_subset(file, subset, key, err);
    for (size_t i = 0; i < file->videos.count; i++) {
        kino_annotated_video entry = file->videos.items[i];
        const bool withheld = role == KINO_LABELLED && is_in(&entry, withheld_subset);
        if (*subset && !is_in(&entry, subset) && !withheld)
            continue;
        if (role == KINO_UNLABELLED)
            entry = (kino_annotated_video){.video = {.name = entry.video.name, .result_name = entry.video.result_name}};
        if (!take_video(choice, &entry, withheld ? KINO_UNLABELLED : role, file->path, err))
            return false;
    }
    return true;
}

static bool take_manifest(chooser *choice, const kino_action_file *file, kino_error *err)
{
    for (size_t i = 0; i < file->videos.count; i++)
        if (!take_video(choice, &file->videos.items[i], file->videos.items[i].video.role, file->path, err))
            return false;
    return true;
}

static bool take_subsets(chooser *choice, const kino_action_file *train, const kino_action_file *test, kino_error *err)
{
    const kino_action_config *config = &choice->set->config;
    return take_subset(choice, train, KINO_LABELLED, config->train_subset, "train_subset", err) &&
           take_subset(choice, test, KINO_TEST, config->test_subset, "test_subset", err) &&
           (!*config->unlabelled_subset ||
            take_subset(choice, train, KINO_UNLABELLED, config->unlabelled_subset, "unlabelled_subset", err));
}

static bool take_unlabelled_list(chooser *choice, const char *name, kino_error *err)
{
    kino_names videos = {0};
    if (!kino_data_read_list(&choice->set->config.common, name, choice->arena, &videos, err))
        return false;
    const char *path = kino_data_file(&choice->set->config.common, name, choice->arena);
    for (size_t i = 0; i < videos.list.count; i++) {
        const kino_annotated_video entry = {
            .video = {.name = videos.list.items[i], .result_name = videos.list.items[i]}};
        if (!take_video(choice, &entry, KINO_UNLABELLED, path, err))
            return false;
    }
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const kino_action_video *)a)->name, ((const kino_action_video *)b)->name);
}

bool kino_choose_videos(kino_action_set *set, const kino_action_file *train, const kino_action_file *test,
                        kino_roster *roster, kino_error *err)
{
    const kino_action_config *config = &set->config;
    chooser choice = {set, roster->arena, roster};
    if (!(*config->manifest ? take_manifest(&choice, train, err) : take_subsets(&choice, train, test, err)) ||
        (*config->unlabelled_list && !take_unlabelled_list(&choice, config->unlabelled_list, err)))
        return false;
    if (set->videos.count)
        qsort(set->videos.items, set->videos.count, sizeof *set->videos.items, by_name);
    return true;
}
