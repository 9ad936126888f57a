#include "data/actions/steps.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static void count_videos(kino_action_set *set, kino_action_use use)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->videos.count; i++) {
        const kino_action_video video = set->videos.items[i];
        if (use == KINO_FOR_TRAINING || video.role == KINO_HELD_OUT || video.role == KINO_TEST) {
            set->videos.items[kept++] = video;
            set->video_count[video.role]++;
        }
    }
    set->videos.count = kept;
}

static bool read_annotations(const kino_action_config *config, kino_arena *arena, kino_action_file *train,
                             kino_action_file *test, kino_error *err)
{
    if (*config->manifest ? *config->train || *config->test : !*config->train || !*config->test)
        return kino_fail(err, "set either data.manifest, or both data.train and data.test");
    if (!*config->manifest)
        return kino_annotations_read(config, config->train, arena, train, err) &&
               kino_annotations_read(config, config->test, arena, test, err);
    const bool read = kino_annotations_read(config, config->manifest, arena, train, err);
    *test = *train;
    return read;
}

static bool read_videos(kino_action_set *set, kino_action_use use, kino_arena *arena, kino_error *err)
{
    const kino_action_config *config = &set->config;
    kino_roster roster;
    kino_action_file train, test;
    if (!kino_roster_open(&config->common, arena, &roster, err) ||
        !read_annotations(config, arena, &train, &test, err) || !kino_choose_videos(set, &train, &test, &roster, err) ||
        !kino_draw_roles(set, &roster, err))
        return false;
    count_videos(set, use);
    if (!set->video_count[KINO_TEST])
        return kino_fail(err, "%s: there is no test video", test.path);
    return !*config->class_scores || kino_read_class_scores(set, &train, arena, err);
}

static bool open_features(kino_action_set *set, kino_arena *arena, kino_error *err)
{
    const kino_action_config *config = &set->config;
    kino_strings names = {0};
    for (size_t i = 0; i < set->videos.count; i++)
        KINO_PUSH(arena, &names, set->videos.items[i].name);
    kino_feature_config features = kino_data_features(&config->common, config->features, config->width);
    features.row_step = config->row_step;
    set->features = kino_features_open(&features, names, arena, err);
    return set->features;
}

/* Of a video's duration and frame rate, either gives the other, since its steps cover it evenly. */
static bool fit_times_to_features(kino_action_set *set, kino_error *err)
{
    for (size_t i = 0; i < set->videos.count; i++) {
        kino_action_video *video = &set->videos.items[i];
        const double frames = kino_features_steps(set->features, (int)i) * set->config.frames_per_step;
        KINO_SCOPED_ARENA(scratch);
        kino_row_times recorded;
        if (!kino_features_times(set->features, (int)i, &scratch, &recorded, err))
            return false;
        if (video->duration == 0)
            video->duration = recorded.duration;
        if (video->fps == 0)
            video->fps = video->duration > 0 ? frames / video->duration : set->config.fps;
        if (video->fps == 0 && video->role == KINO_UNLABELLED) /* which needs no times */
            continue;
        if (video->fps == 0)
            return kino_fail(err, "%s: none of its rows has a duration or an fps, and data.fps is not set",
                             video->name);
        const double covered = frames / video->fps, slack = covered / 10 + 4 * set->config.frames_per_step / video->fps;
        if (video->duration > 0 && fabs(video->duration - covered) > slack)
            return kino_fail(err, "%s lasts %g s, but at %g fps its features cover %g s; check data.frames_per_step",
                             video->name, video->duration, video->fps, covered);
        if (video->duration == 0)
            video->duration = covered + set->config.frame_offset / video->fps;
        for (size_t j = 0; j < video->actions.count; j++) {
            kino_action *action = &video->actions.items[j];
            if (action->start >= video->duration || action->end > video->duration + slack)
                return kino_fail(err,
                                 "%s has an action from %g to %g s, but ends at %g s; check its fps or duration, and "
                                 "data.frames_per_step",
                                 video->name, action->start, action->end, video->duration);
            action->start_frame = action->start * video->fps;
            action->end_frame = action->end * video->fps;
        }
    }
    return true;
}

static uint64_t hash_text(uint64_t so_far, const char *text) { return kino_hash(so_far, text, strlen(text)); }

static uint64_t fingerprint_of(const kino_action_set *set)
{
    uint64_t hash = kino_features_fingerprint(set->features);
    for (size_t i = 0; i < set->videos.count; i++) {
        const kino_action_video *video = &set->videos.items[i];
        const double facts[] = {video->role, video->duration, video->fps, video->frames, video->feature_frames};
        hash = kino_hash(hash_text(hash, video->name), facts, sizeof facts);
        for (size_t j = 0; j < video->actions.count; j++) {
            const kino_action *action = &video->actions.items[j];
            const double times[] = {action->start, action->end, action->start_frame, action->end_frame};
            hash = kino_hash(hash_text(hash, action->label), times, sizeof times);
        }
    }
    return hash;
}

static bool has_labelled_action(const kino_action_set *set)
{
    for (size_t i = 0; i < set->clips[KINO_LABELLED].count; i++)
        if (set->clips[KINO_LABELLED].items[i].segments.count)
            return true;
    return false;
}

kino_action_set *kino_actions_open(const kino_action_config *config, int length, kino_action_use use, kino_arena *arena,
                                   kino_error *err)
{
    assert(length > 0);
    kino_action_set *set = KINO_NEW(arena, kino_action_set, 1);
    *set = (kino_action_set){.config = *config, .length = length};
    if (!read_videos(set, use, arena, err) || !open_features(set, arena, err) ||
        (*config->manifest && !fit_times_to_features(set, err)) || !kino_cut_clips(set, arena, err))
        return NULL;
    if (use == KINO_FOR_TRAINING && !has_labelled_action(set)) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: no labelled clip of %d steps holds an action",
                       kino_data_file(&config->common, *config->manifest ? config->manifest : config->train, arena),
                       length);
        return NULL;
    }
    set->generated = kino_data_is_generated(&config->common);
    set->fingerprint = fingerprint_of(set);
    return set;
}

kino_action_set *kino_actions_of_video(const kino_action_config *config, int length, kino_action_video video,
                                       const kino_array *features, kino_arena *arena, kino_error *err)
{
    kino_action_set *set = KINO_NEW(arena, kino_action_set, 1);
    *set = (kino_action_set){.config = *config, .length = length, .features = kino_features_of(features, arena)};
    KINO_PUSH(arena, &set->videos, video);
    set->video_count[video.role] = 1;
    return fit_times_to_features(set, err) && kino_cut_clips(set, arena, err) ? set : NULL;
}
