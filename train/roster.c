/* Enters a dataset's videos, and gives each its role: from its split, the options and the draws of draw.c. */
#include "train/roster.h"

#include "base/files.h"
#include "data/video_names.h"
#include "train/draw.h"

/* Of the videos of a manifest that names none to score. */
static const double TEST_SHARE = 0.2;

bool kino_roster_open(const kino_data_config *config, kino_arena *arena, kino_roster *roster, kino_error *err)
{
    *roster = (kino_roster){.config = *config, .arena = arena};
    if (!kino_is_folder(config->root))
        return kino_fail(err, "data.root: %s is not a folder", config->root);
    for (size_t i = 0; i < config->skip.count; i++) {
        const char *name = config->skip.items[i];
        if (!kino_has_any_extension(name, ".txt .csv"))
            kino_names_add(arena, &roster->skip, name);
        else if (!kino_data_read_list(config, name, arena, &roster->skip, err))
            return false;
    }
    return true;
}

bool kino_roster_skips(const kino_roster *roster, const char *video) { return kino_find_id(&roster->skip, video) >= 0; }

bool kino_roster_add(kino_roster *roster, const char *video, const char *label, kino_role listed, kino_error *err)
{
    const bool tested = listed == KINO_TEST;
    if (kino_roster_skips(roster, video)) {
        kino_names_add(roster->arena, tested ? &roster->skipped_test : &roster->skipped_training, video);
        return true;
    }
    const bool may_overlap = roster->allow_overlap || (roster->allow_unlabelled_overlap && listed == KINO_UNLABELLED);
    if (!may_overlap && kino_find_id(tested ? &roster->training : &roster->test, video) >= 0)
        return kino_fail(err, "%s is in both the training and the test data", video);
    const size_t number = (size_t)kino_names_add(roster->arena, tested ? &roster->test : &roster->training, video);
    roster->count[KINO_TEST] = roster->test.list.count;
    if (tested)
        return true;
    if (number == roster->entries.count)
        KINO_PUSH(roster->arena, &roster->entries,
                  (kino_roster_entry){label ? kino_format(roster->arena, "%s", label) : NULL, listed, .role = listed});
    const kino_role before = roster->entries.items[number].listed;
    if (before == listed)
        return true;
    return kino_fail(err, "%s is %s", video,
                     before == KINO_HELD_OUT || listed == KINO_HELD_OUT ? "in both the training and the held-out data"
                                                                        : "both labelled and unlabelled");
}

void kino_roster_group(kino_roster *roster, const char *video, const char *group)
{
    const int entry = group ? kino_names_find(&roster->training, video) : -1;
    if (entry >= 0 && (size_t)entry < roster->entries.count && !roster->entries.items[entry].group)
        roster->entries.items[entry].group = kino_format(roster->arena, "%s", group);
}

bool kino_roster_has_test(kino_roster *roster, kino_error *err)
{
    roster->lacks_test = roster->needs_test && !roster->test.list.count && !roster->skipped_test.list.count;
    return !roster->lacks_test || kino_fail(err, "there is no test video; add some, or set data.held_out");
}

static bool draw_for_option(kino_roster *roster, kino_role role, const char *key, double share, kino_error *err)
{
    size_t among;
    if (kino_draw_share(roster, role, share, &among) || (role == KINO_LABELLED && !among))
        return true;
    return kino_fail(err, "%s: %g of %zu training videos is none%s", key, share, among,
                     share * (double)among >= 0.5 ? ", since one video or group must be left to train" : "");
}

bool kino_roster_draw(kino_roster *roster, kino_error *err)
{
    const kino_data_config *config = &roster->config;
    for (size_t i = 0; i < roster->skip.list.count; i++) {
        const char *video = roster->skip.list.items[i];
        if (kino_find_id(&roster->skipped_training, video) < 0 && kino_find_id(&roster->skipped_test, video) < 0)
            return kino_fail(err, "data.skip: %s is not among the training or test videos", video);
    }
    if (!kino_roster_has_test(roster, err))
        return false;
    if (config->held_out > 0 && !draw_for_option(roster, KINO_HELD_OUT, "data.held_out", config->held_out, err))
        return false;
    if (config->labelled_fraction < 1 &&
        !draw_for_option(roster, KINO_LABELLED, "data.labelled_fraction", config->labelled_fraction, err))
        return false;
    for (size_t i = 0; i < roster->entries.count; i++)
        roster->count[roster->entries.items[i].role]++;
    return true;
}

kino_role kino_roster_role(const kino_roster *roster, const char *video, kino_role listed)
{
    const int number = kino_names_find(listed == KINO_TEST ? &roster->test : &roster->training, video);
    if (number < 0)
        return KINO_NO_ROLE;
    return listed == KINO_TEST ? KINO_TEST : roster->entries.items[number].role;
}

void kino_roster_hide_labels(kino_roster *roster, kino_video *video)
{
    roster->count[video->role]--;
    roster->count[KINO_UNLABELLED]++;
    video->role = roster->entries.items[kino_names_find(&roster->training, video->id)].role = KINO_UNLABELLED;
}

static bool enter_videos(kino_roster *roster, const kino_annotations *annotations, kino_error *err)
{
    const kino_video *const videos = annotations->videos.items;
    for (const kino_video *video = videos; video < videos + annotations->videos.count; video++) {
        const kino_segments *segments = &video->labels.segments;
        const char *class = video->split == KINO_UNLABELLED ? NULL : "";
        if (segments->count && annotations->classes.list.count && segments->items[0].label >= 0)
            class = annotations->classes.list.items[segments->items[0].label];
        if (roster->groups_are_copies)
            class = video->group ? "in a group" : "on its own";
        if (video->split != KINO_NO_ROLE && !kino_roster_add(roster, video->id, class, video->split, err))
            return kino_fail_at(err, "%s", annotations->path ? annotations->path : "the annotations");
        kino_roster_group(roster, video->id, video->group);
    }
    return true;
}

bool kino_assign_roles(kino_dataset *dataset, kino_annotations *annotations, kino_error *err)
{
    kino_roster *roster = dataset->roster;
    roster->official = annotations->official;
    if (!enter_videos(roster, annotations, err) || !kino_roster_draw(roster, err))
        return false;
    kino_video *const videos = annotations->videos.items;
    for (kino_video *video = videos; video < videos + annotations->videos.count; video++)
        if (video->split != KINO_NO_ROLE)
            video->role = kino_roster_role(roster, video->id, video->split);
    return true;
}

static bool names_scored_videos(const kino_annotations *manifest)
{
    for (size_t v = 0; v < manifest->videos.count; v++)
        if (manifest->videos.items[v].split >= KINO_HELD_OUT)
            return true;
    return false;
}

/* A video without labels cannot be tested, and must not train beside the test videos of its group either. */
static void leave_out_unlabelled_of_test_groups(kino_roster *roster, kino_annotations *manifest)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *const first = manifest->videos.items, *const end = first + manifest->videos.count;
    kino_names tested = {0};
    for (const kino_video *video = first; video < end; video++)
        if (video->split == KINO_TEST && video->group)
            kino_names_add(&scratch, &tested, video->group);
    for (kino_video *video = first; video < end; video++)
        if (video->split == KINO_UNLABELLED && video->group && kino_names_find(&tested, video->group) >= 0) {
            video->split = KINO_NO_ROLE;
            kino_names_add(roster->arena, &roster->left_out, video->id);
        }
}

bool kino_draw_split(kino_roster *roster, kino_annotations *manifest, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *const first = manifest->videos.items, *const end = first + manifest->videos.count;
    const bool has_splits = first < end && first->split != KINO_NO_ROLE;
    if (has_splits && (names_scored_videos(manifest) || roster->config.held_out > 0))
        return true;
    for (kino_video *video = first; !has_splits && video < end; video++)
        video->split = video->annotated || roster->groups_are_copies ? KINO_LABELLED : KINO_UNLABELLED;

    /* Skipped videos take part, so that data.skip moves no other video into the test. */
    kino_roster all = {.config.split_seed = roster->config.split_seed,
                       .arena = &scratch,
                       .groups_are_copies = roster->groups_are_copies};
    if (!enter_videos(&all, manifest, err))
        return false;
    size_t among;
    size_t tested = kino_draw_share(&all, KINO_TEST, TEST_SHARE, &among);
    if (!tested && among) /* a fifth of two is none */
        tested = kino_draw_share(&all, KINO_TEST, 1 / (double)among, &among);
    if (!tested)
        return kino_fail(err, "%s: names no test videos, and drawing some takes two videos or groups with labels",
                         manifest->path);
    for (kino_video *video = first; video < end; video++)
        if (video->split == KINO_LABELLED)
            video->split = kino_roster_role(&all, video->id, KINO_LABELLED);
    leave_out_unlabelled_of_test_groups(roster, manifest);
    roster->drawn_test = kino_format(roster->arena,
                                     "The manifest names no test videos, so %zu of its %zu were drawn "
                                     "(data.split_seed=%d). A column `split` chooses them.",
                                     tested, among, roster->config.split_seed);
    return true;
}
