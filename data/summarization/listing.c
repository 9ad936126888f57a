/* Which videos there are, and what each does in a fold. A fold comes from a split file, from a manifest's own column,
 * or from a draw. Whether a listed video exists is found when the features are opened. */
#include "data/summarization/listing.h"

#include "base/files.h"
#include "data/formats/h5.h"
#include "kino/base.h"

#include <string.h>

static const char *file_of(const kino_summaries_config *config, int source)
{
    return source ? config->others.items[source - 1] : config->dataset;
}

kino_feature_config kino_source_features(const kino_summaries *set, int source)
{
    const kino_summaries_config *config = &set->config;
    const char *const *file = source ? &config->others.items[source - 1] : &config->dataset;
    const kino_strings streams =
        !source && set->from_manifest ? config->features : (kino_strings){(const char **)file, 1, 1};
    return kino_data_features(&config->common, streams, config->width);
}

kino_summaries_video *kino_list_video(kino_listing *list, int source, const char *id)
{
    kino_summaries *set = list->set;
    id = kino_format(list->arena, "%s", id);
    const char *name =
        source ? kino_format(list->arena, "%s/%s", kino_file_stem(file_of(&set->config, source), list->arena), id) : id;
    const size_t number = (size_t)kino_names_add(list->arena, &list->names, name);
    if (number == set->videos.count)
        KINO_PUSH(list->arena, &set->videos, (kino_summaries_video){id, name, source, .role = KINO_NO_ROLE});
    return &set->videos.items[number];
}

/* Each file is a class of the roster, so a labelled fraction takes its share of each. */
bool kino_cast_video(kino_listing *list, kino_summaries_video *video, kino_role listed, bool in_this_fold,
                     kino_error *err)
{
    kino_summaries *set = list->set;
    const bool skipped = kino_roster_skips(&set->roster, video->name);
    if (set->config.setting == KINO_TRANSFER && !video->source && listed == KINO_LABELLED && !skipped)
        return true;
    video->in_some_fold = !skipped;
    video->tested_in_some_fold |= listed == KINO_TEST && !skipped;
    if (!in_this_fold)
        return true;
    video->role = listed;
    const char *class = listed == KINO_UNLABELLED ? NULL : file_of(&set->config, video->source);
    return kino_roster_add(&set->roster, video->name, class, listed, err);
}

/* Those of data.others train in every fold. */
static bool list_file(kino_listing *list, int source, kino_error *err)
{
    const kino_feature_config features = kino_source_features(list->set, source);
    kino_strings ids;
    if (!kino_features_list(&features, list->arena, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        kino_summaries_video *video = kino_list_video(list, source, ids.items[i]);
        if (source && !kino_cast_video(list, video, KINO_LABELLED, true, err))
            return false;
    }
    return true;
}

/* The annotated videos are shuffled and dealt out, so each is tested once. A transfer tests them all at once. */
static bool draw_folds(const kino_listing *list, kino_folds *folds, kino_error *err)
{
    const kino_summaries *set = list->set;
    kino_strings ids = {0};
    for (size_t v = 0; v < set->videos.count; v++)
        if (!set->from_manifest || set->videos.items[v].kept.count)
            KINO_PUSH(list->arena, &ids, set->videos.items[v].id);
    const int count = set->config.setting == KINO_TRANSFER ? 1 : set->config.folds, videos = (int)ids.count;
    if (videos < count)
        return kino_fail(err, "%s: has %d annotated videos, too few for %d folds", set->path, videos, count);

    kino_sort_names(&ids);
    int *order = KINO_NEW(list->arena, int, videos);
    kino_random random = kino_random_stream((uint64_t)set->config.fold_seed, "folds", 0);
    kino_random_permutation(&random, order, videos);
    for (int f = 0; f < count; f++) {
        kino_fold fold = {0};
        for (int i = 0; i < videos; i++)
            KINO_PUSH(list->arena, order[i] % count == f ? &fold.test : &fold.train,
                      (kino_split_key){"", ids.items[i]});
        KINO_PUSH(list->arena, folds, fold);
    }
    return true;
}

/* NULL if the folds are drawn. The authors released none for a transfer, nor for anybody's own videos. */
static const char *split_file(const kino_summaries *set, kino_arena *arena)
{
    const kino_summaries_config *config = &set->config;
    const char *name = config->splits;
    if (strcmp(name, "released") == 0) {
        if (set->from_manifest || config->setting == KINO_TRANSFER)
            return NULL;
        name = kino_format(arena, "splits/%s%s_splits.json", config->benchmark == KINO_SUMME ? "summe" : "tvsum",
                           config->setting == KINO_AUGMENTED ? "_aug" : "");
    }
    return strcmp(name, "drawn") == 0 ? NULL : kino_data_file(&config->common, name, arena);
}

/* Split files name a dataset by a path, by its file's stem, by a part of that such as "SumMe", or not at all. */
static bool is_of(const char *file, kino_split_key key)
{
    KINO_SCOPED_ARENA(scratch);
    return strcasestr(kino_base_name(file), kino_file_stem(key.dataset, &scratch));
}

static bool find_source(const kino_listing *list, kino_split_key key, int *source, kino_error *err)
{
    const kino_summaries_config *config = &list->set->config;
    const bool canonical = config->setting == KINO_CANONICAL;
    for (*source = 0; *source <= (canonical ? 0 : (int)config->others.count); ++*source)
        if (is_of(file_of(config, *source), key))
            return true;
    return kino_fail(err, "%s/%s is not of data.dataset%s", key.dataset, key.video,
                     canonical ? ", and data.setting is canonical" : " or data.others");
}

static bool cast_keys(kino_listing *list, kino_split_keys keys, kino_role listed, bool in_this_fold, kino_error *err)
{
    for (const kino_split_key *key = keys.items; key < keys.items + keys.count; key++) {
        int source;
        if (!find_source(list, *key, &source, err))
            return false;
        if (source && listed == KINO_TEST)
            return kino_fail(err, "it tests %s/%s, which is not of data.dataset", key->dataset, key->video);
        kino_summaries_video *video = kino_list_video(list, source, key->video);
        if (!source && list->set->from_manifest && !video->kept.count)
            return kino_fail(err, "%s has no annotations in %s", video->id, list->set->path);
        if (!kino_cast_video(list, video, listed, in_this_fold, err))
            return false;
    }
    return true;
}

/* The roster sees this for one fold alone. */
static bool check_overlap(const kino_listing *list, const kino_fold *fold, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names tested = {0};
    for (size_t i = 0; i < fold->test.count; i++)
        kino_names_add(&scratch, &tested, fold->test.items[i].video);
    for (const kino_split_key *key = fold->train.items; key < fold->train.items + fold->train.count; key++)
        if (is_of(list->set->config.dataset, *key) && kino_names_find(&tested, key->video) >= 0)
            return kino_fail(err, "%s is in both the training and the test data", key->video);
    return true;
}

static bool cast_folds(kino_listing *list, kino_error *err)
{
    kino_summaries *set = list->set;
    const char *path = split_file(set, list->arena);
    set->folds = 1;
    if (list->has_roles)
        return !path || kino_fail(err, "data.splits: %s has a split column of its own", set->path);
    kino_folds folds = {0};
    if (!(path ? kino_read_splits(path, list->arena, &folds, err) : draw_folds(list, &folds, err)))
        return false;
    set->folds = (int)folds.count;
    const int chosen = set->folds > 1 ? KINO_MAX(set->config.fold, 0) : 0;
    if (chosen >= set->folds)
        return kino_fail(err, "data.fold: there is no fold %d, only 0 to %d", chosen, set->folds - 1);
    for (int f = 0; f < set->folds; f++)
        if (!check_overlap(list, &folds.items[f], err) ||
            !cast_keys(list, folds.items[f].train, KINO_LABELLED, f == chosen, err) ||
            !cast_keys(list, folds.items[f].test, KINO_TEST, f == chosen, err))
            return kino_fail_at(err, "%s: fold %d", path ? path : set->path, f);
    return true;
}

/* All of them, unless the split file has chosen some. */
static bool list_others(kino_listing *list, kino_error *err)
{
    const kino_summaries *set = list->set;
    if (!set->config.others.count)
        return kino_fail(err, "data.others: names no file, but data.setting is not canonical");
    for (size_t v = 0; v < set->videos.count; v++)
        if (set->videos.items[v].source)
            return true;
    for (int source = 1; source <= (int)set->config.others.count; source++)
        if (!list_file(list, source, err))
            return false;
    return true;
}

/* An evaluation asks too, since its overrides could name a file that trained. */
static bool check_others(const kino_summaries_config *config, kino_error *err)
{
    for (size_t i = 0; config->setting != KINO_CANONICAL && i < config->others.count; i++)
        if (strcmp(config->others.items[i], config->dataset) == 0)
            return kino_fail(err, "data.others: %s is data.dataset, whose test videos must not train", config->dataset);
    return true;
}

static bool draw_roles(kino_summaries *set, kino_error *err)
{
    kino_roster *roster = &set->roster;
    for (size_t v = 0; v < set->videos.count; v++) /* one that this fold does not list may be skipped too */
        if (set->videos.items[v].role == KINO_NO_ROLE && kino_roster_skips(roster, set->videos.items[v].name))
            kino_names_add(roster->arena, &roster->skipped_training, set->videos.items[v].name);
    roster->held_out_class = set->config.dataset;
    if (!kino_roster_draw(roster, err))
        return false;
    for (kino_summaries_video *video = set->videos.items; video < set->videos.items + set->videos.count; video++)
        video->role = kino_roster_role(roster, video->name, video->role);
    return true;
}

bool kino_summaries_list(const kino_summaries_config *config, bool training, kino_arena *arena, kino_summaries *set,
                         kino_error *err)
{
    *set = (kino_summaries){*config, kino_data_file(&config->common, config->dataset, arena),
                            .from_manifest = !kino_has_any_extension(config->dataset, KINO_H5_EXTENSIONS)};
    if (set->from_manifest != (config->features.count > 0))
        return kino_fail(err, "data.features: %s",
                         set->from_manifest ? "a manifest needs them"
                                            : "goes with a manifest; an HDF5 dataset has its own");
    kino_listing list = {set, .arena = arena};
    const bool with_others = config->setting != KINO_CANONICAL && (training || config->common.skip.count);
    return check_others(config, err) && kino_roster_open(&config->common, arena, &set->roster, err) &&
           (set->from_manifest ? kino_list_manifest(&list, err) : list_file(&list, 0, err)) && cast_folds(&list, err) &&
           (!with_others || list_others(&list, err)) && draw_roles(set, err);
}
