#include "data/actions/steps.h"

#include <assert.h>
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

static bool read_videos(kino_action_set *set, kino_action_use use, kino_arena *arena, kino_error *err)
{
    const kino_action_config *config = &set->config;
    kino_roster roster;
    kino_annotations train, test;
    if (!kino_roster_open(&config->common, arena, &roster, err) ||
        !kino_annotations_read(config, config->train, arena, &train, err) ||
        !kino_annotations_read(config, config->test, arena, &test, err) ||
        !kino_choose_videos(set, &train, &test, &roster, err) || !kino_draw_roles(set, &roster, err))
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
    if (!read_videos(set, use, arena, err) || !open_features(set, arena, err) || !kino_cut_clips(set, arena, err))
        return NULL;
    if (use == KINO_FOR_TRAINING && !has_labelled_action(set)) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: no labelled clip of %d steps holds an action",
                       kino_data_file(&config->common, config->train, arena), length);
        return NULL;
    }
    set->generated = kino_data_is_generated(&config->common);
    set->fingerprint = fingerprint_of(set);
    return set;
}
