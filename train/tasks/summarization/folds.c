/* Which videos there are, and what each does in a fold. A fold comes from a split file, from a manifest's own column,
 * or from a draw. Whether a listed video exists is found when the features are opened. */
#include "base/files.h"
#include "summarization.h"

#include <string.h>

typedef struct {
    const summarization_config *config;
    kino_roster *roster;
    kino_annotations *videos;
    kino_strings *groups; /* of a manifest's videos, as its column has them */
} listing;

kino_feature_config kino_summary_features(const summarization_config *config, const char *const *file)
{
    const bool of_manifest = file == &config->dataset && config->features.count;
    const kino_strings streams = of_manifest ? config->features : (kino_strings){(const char **)file, 1, 1};
    return kino_data_features(&config->common, streams, config->width);
}

static kino_video *list_video(const listing *list, const char *file, const char *id)
{
    KINO_SCOPED_ARENA(scratch);
    if (file != list->config->dataset)
        id = kino_format(&scratch, "%s/%s", kino_file_stem(file, &scratch), id);
    kino_video *video = kino_add_video(list->videos, id);
    video->group = file;
    return video;
}

/* Each file is a class of the roster, so a labelled fraction takes its share of each. */
static bool give_role(const listing *list, kino_video *video, kino_role listed, bool in_this_fold, kino_error *err)
{
    const bool skipped = kino_roster_skips(list->roster, video->id), is_other = video->group != list->config->dataset;
    if (list->config->setting == KINO_TRANSFER && !is_other && listed == KINO_LABELLED && !skipped)
        return true;
    if (!skipped)
        video->split = KINO_MAX(video->split, listed);
    if (!in_this_fold)
        return true;
    video->role = listed;
    return kino_roster_add(list->roster, video->id, listed == KINO_UNLABELLED ? NULL : video->group, listed, err);
}

/* The videos of data.others train in every fold. */
static bool list_file(const listing *list, const char *const *file, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_feature_config features = kino_summary_features(list->config, file);
    kino_strings ids;
    if (!kino_features_list(&features, &scratch, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        kino_video *video = list_video(list, *file, ids.items[i]);
        video->annotated = true;
        if (file != &list->config->dataset && !give_role(list, video, KINO_LABELLED, true, err))
            return false;
    }
    return true;
}

/* Without a split column, the folds give the annotated videos their roles. */
static bool list_manifest(const listing *list, kino_error *err)
{
    kino_annotations *all = list->videos;
    if (!kino_read_manifest(all->path, KINO_SUMMARY_MANIFEST, &list->config->common.manifest, all->arena, all, err))
        return false;
    if (all->videos.count && all->videos.items->subset && !kino_draw_split(list->roster, all, err))
        return false;
    for (kino_video *video = all->videos.items; video < all->videos.items + all->videos.count; video++) {
        KINO_PUSH(all->arena, list->groups, video->group);
        const kino_role listed = video->subset || video->annotated ? video->split : KINO_UNLABELLED;
        video->group = list->config->dataset;
        video->split = KINO_NO_ROLE;
        if (listed != KINO_NO_ROLE && !give_role(list, video, listed, true, err))
            return kino_fail_at(err, "%s", all->path);
    }
    return true;
}

/* NULL if the video has none. Kino 0.1 did not read the column. */
static const char *group_of(const listing *list, size_t video)
{
    const bool has_groups =
        list->groups->items && video < list->groups->count && list->config->common.draw == KINO_DRAW_EXACT;
    return has_groups ? list->groups->items[video] : NULL;
}

/* The annotated videos are shuffled and dealt out, in whole groups, so each is tested once. A transfer tests them all
 * at once. */
static bool draw_folds(const listing *list, kino_arena *arena, kino_folds *folds, kino_error *err)
{
    const kino_annotations *all = list->videos;
    kino_strings ids = {0};
    for (size_t v = 0; v < all->videos.count; v++)
        if (all->videos.items[v].annotated)
            KINO_PUSH(arena, &ids, all->videos.items[v].id);
    kino_sort_names(&ids);
    kino_names units = {0}; /* a group, or a video without one */
    int *unit_of = KINO_NEW(arena, int, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        const char *group = group_of(list, (size_t)kino_names_find(&all->ids, ids.items[i]));
        unit_of[i] = kino_names_add(arena, &units, group ? kino_format(arena, "\n%s", group) : ids.items[i]);
    }
    const int count = list->config->setting == KINO_TRANSFER ? 1 : list->config->folds, dealt = (int)units.list.count;
    if (dealt < count)
        return kino_fail(err, "%s: has %d annotated %s, too few for %d folds", all->path, dealt,
                         (size_t)dealt < ids.count ? "groups" : "videos", count);

    int *order = KINO_NEW(arena, int, dealt);
    kino_random random = kino_random_stream((uint64_t)list->config->fold_seed, "folds", 0);
    kino_random_permutation(&random, order, dealt);
    for (int f = 0; f < count; f++) {
        kino_fold fold = {0};
        for (size_t i = 0; i < ids.count; i++)
            KINO_PUSH(arena, order[unit_of[i]] % count == f ? &fold.test : &fold.train, ids.items[i]);
        KINO_PUSH(arena, folds, fold);
    }
    return true;
}

/* NULL if the folds are drawn. The authors released none for a transfer, nor for anybody's own videos. */
static const char *split_file(const summarization_config *config, kino_arena *arena)
{
    const char *name = config->splits;
    if (strcmp(name, "released") == 0) {
        if (config->features.count || config->setting == KINO_TRANSFER)
            return NULL;
        name = kino_format(arena, "splits/%s%s_splits.json", config->benchmark == KINO_SUMME ? "summe" : "tvsum",
                           config->setting == KINO_AUGMENTED ? "_aug" : "");
    }
    return strcmp(name, "drawn") == 0 ? NULL : kino_data_file(&config->common, name, arena);
}

/* Split files name a dataset by a path, by its file's stem, by a part of that such as "SumMe", or not at all. An id of
 * data.dataset may have slashes of its own. */
static kino_video *video_of_key(const listing *list, const char *key, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const summarization_config *config = list->config;
    const int known = kino_names_find(&list->videos->ids, key);
    if (known >= 0)
        return &list->videos->videos.items[known];
    const char *stem = kino_file_stem(kino_dataset_of_key(key, &scratch), &scratch);
    const size_t others = config->setting == KINO_CANONICAL ? 0 : config->others.count;
    for (size_t i = 0; i <= others; i++) {
        const char *file = i ? config->others.items[i - 1] : config->dataset;
        if (strcasestr(kino_base_name(file), stem))
            return list_video(list, file, kino_base_name(key));
    }
    kino_set_error(err, KINO_STATUS_FAILED, "%s is not of data.dataset%s", key,
                   config->setting == KINO_CANONICAL ? ", and data.setting is canonical" : " or data.others");
    return NULL;
}

/* The roster sees an overlap in one fold alone, so it is looked for here in each. */
static bool list_fold(const listing *list, const kino_fold *fold, bool is_chosen, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names trained = {0};
    for (size_t i = 0; i < fold->train.count + fold->test.count; i++) {
        const bool tested = i >= fold->train.count;
        const char *key = tested ? fold->test.items[i - fold->train.count] : fold->train.items[i];
        kino_video *video = video_of_key(list, key, err);
        if (!video)
            return false;
        const bool is_other = video->group != list->config->dataset;
        if (is_other && tested)
            return kino_fail(err, "it tests %s, which is not of data.dataset", key);
        if (!is_other && list->config->features.count && !video->annotated)
            return kino_fail(err, "%s has no annotations in %s", video->id, list->videos->path);
        if (tested && kino_names_find(&trained, video->id) >= 0)
            return kino_fail(err, "%s is in both the training and the test data", video->id);
        if (!tested)
            kino_names_add(&scratch, &trained, video->id);
        if (!give_role(list, video, tested ? KINO_TEST : KINO_LABELLED, is_chosen, err))
            return false;
    }
    return true;
}

static bool list_folds(const listing *list, int *count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_annotations *all = list->videos;
    const char *path = split_file(list->config, &scratch);
    *count = 1;
    if (path && kino_names_other_dataset(list->config->benchmark, path))
        return kino_fail(err, "data.splits: by its name, %s belongs to another dataset than data.benchmark", path);
    if (all->videos.count && all->videos.items->subset)
        return !path || kino_fail(err, "data.splits: %s has a split column of its own", all->path);
    kino_folds folds = {0};
    if (!(path ? kino_read_splits(path, &scratch, &folds, err) : draw_folds(list, &scratch, &folds, err)))
        return false;
    *count = (int)folds.count;
    const int chosen = *count > 1 ? KINO_MAX(list->config->fold, 0) : 0;
    if (chosen >= *count)
        return kino_fail(err, "data.fold: there is no fold %d, only 0 to %d", chosen, *count - 1);
    for (int f = 0; f < *count; f++)
        if (!list_fold(list, &folds.items[f], f == chosen, err))
            return kino_fail_at(err, "%s: fold %d", path ? path : all->path, f);
    return true;
}

/* All videos of data.others, unless the split file has chosen some. */
static bool list_others(const listing *list, kino_error *err)
{
    const kino_strings others = list->config->others;
    if (!others.count)
        return kino_fail(err, "data.others: names no file, but data.setting is not canonical");
    for (size_t v = 0; v < list->videos->videos.count; v++)
        if (list->videos->videos.items[v].group != list->config->dataset)
            return true;
    for (size_t i = 0; i < others.count; i++)
        if (!list_file(list, &others.items[i], err))
            return false;
    return true;
}

static bool draw_roles(const listing *list, kino_error *err)
{
    kino_roster *roster = list->roster;
    kino_video *const first = list->videos->videos.items, *const end = first + list->videos->videos.count;
    for (const kino_video *video = first; video < end; video++) /* one that this fold lacks may be skipped too */
        if (video->role == KINO_NO_ROLE && kino_roster_skips(roster, video->id))
            kino_names_add(roster->arena, &roster->skipped_training, video->id);
    for (size_t v = 0; v < list->groups->count; v++)
        kino_roster_group(roster, first[v].id, group_of(list, v));
    roster->held_out_class = list->config->dataset;
    if (!kino_roster_draw(roster, err))
        return false;
    for (kino_video *video = first; video < end; video++)
        video->role = kino_roster_role(roster, video->id, video->role);
    return true;
}

bool kino_list_summary_videos(const summarization_config *config, bool training, kino_roster *roster,
                              kino_annotations *videos, int *folds, kino_error *err)
{
    const bool is_manifest = !kino_has_any_extension(config->dataset, KINO_H5_EXTENSIONS);
    if (is_manifest != (config->features.count > 0))
        return kino_fail(err, "data.features: %s",
                         is_manifest ? "a manifest needs them" : "goes with a manifest; an HDF5 dataset has its own");
    /* An evaluation asks too, since its overrides could name a file that trained. */
    for (size_t i = 0; config->setting != KINO_CANONICAL && i < config->others.count; i++)
        if (strcmp(config->others.items[i], config->dataset) == 0)
            return kino_fail(err, "data.others: %s is data.dataset, whose test videos must not train", config->dataset);

    *videos = (kino_annotations){roster->arena, kino_data_file(&config->common, config->dataset, roster->arena),
                                 .official = !is_manifest};
    roster->official = videos->official;
    const listing list = {config, roster, videos, &(kino_strings){0}};
    if (!(is_manifest ? list_manifest(&list, err) : list_file(&list, &config->dataset, err)) ||
        !list_folds(&list, folds, err))
        return false;
    const bool with_others = config->setting != KINO_CANONICAL && (training || config->common.skip.count);
    return (!with_others || list_others(&list, err)) && draw_roles(&list, err);
}
