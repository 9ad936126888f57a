/* With a split file, a fold is its test videos, and one without a prediction is a miss. Without one, a fold is whatever
 * a prediction file covers. Either way the published folds overlap, so the coverage counts videos and not units. */
#include "eval/benchmarks/summarization/folds.h"

#include "base/files.h"
#include "eval/coverage.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const kino_scoring *job;
    const kino_summary_set *set;
    kino_result *result;
    kino_summary_units *units;
    kino_presence *presence; /* [videos] the worst in any fold so far */
    bool *listed;            /* [videos] in any fold so far */
    kino_names unknown;
} listing;

static kino_presence presence_of(const listing *list, int index, bool predicted, bool leave_out_missing)
{
    const kino_summary_video *video = &list->set->videos.items[index];
    return kino_presence_of(kino_is_skipped(list->job, video->id, video->alias), predicted, leave_out_missing);
}

static void add_unit(listing *list, const char *fold, int video, const kino_summary_predictions *predictions)
{
    const kino_summary_prediction *prediction =
        predictions->of_video[video].place ? &predictions->of_video[video] : NULL;
    const kino_presence presence = presence_of(list, video, prediction != NULL, list->job->published);
    list->presence[video] = KINO_MAX(list->presence[video], presence);
    list->listed[video] = true;
    if (presence != KINO_PREDICTED && presence != KINO_MISSED)
        return;
    const char *id = list->set->videos.items[video].id;
    kino_add_unit(list->result, (kino_unit){id, fold, .cluster = id});
    KINO_PUSH(list->job->arena, list->units, (kino_summary_unit){video, prediction});
}

static bool read_predictions(listing *list, const char *path, kino_summary_predictions *predictions, kino_error *err)
{
    if (!kino_read_summary_predictions(list->set, path, predictions, err))
        return false;
    for (size_t i = 0; i < predictions->unknown.count; i++)
        kino_names_add(list->job->arena, &list->unknown, predictions->unknown.items[i]);
    return true;
}

static bool list_files(listing *list, const kino_strings *files, kino_error *err)
{
    if (list->job->subset)
        return kino_fail_usage(err, "--subset: names a fold, so add a split file as another --truth");
    for (size_t f = 0; f < files->count; f++) {
        kino_summary_predictions predictions;
        if (!read_predictions(list, files->items[f], &predictions, err))
            return false;
        const char *fold = files->count > 1 ? kino_format(list->job->arena, "fold%zu", f) : NULL;
        for (int video = 0; video < (int)list->set->videos.count; video++)
            if (predictions.of_video[video].place)
                add_unit(list, fold, video, &predictions);
    }
    return true;
}

static bool list_fold(listing *list, size_t fold, const kino_summary_predictions *predictions, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_set *set = list->set;
    const kino_split_keys *keys = &set->folds.items[fold].test;
    bool *seen = KINO_NEW(&scratch, bool, set->videos.count);
    for (const kino_split_key *key = keys->items; key < keys->items + keys->count; key++) {
        const int video = kino_find_summary_video(set, key->video);
        if (kino_names_other_dataset(set->dataset, key->dataset))
            return kino_fail(err, "%s: fold %zu tests %s/%s, of another dataset", set->folds_path, fold, key->dataset,
                             key->video);
        if (video < 0 || seen[video])
            return kino_fail(err, "%s: fold %zu tests %s%s", set->folds_path, fold, key->video,
                             video < 0 ? ", which is not in the truth" : " twice");
        seen[video] = true;
        add_unit(list, kino_format(list->job->arena, "fold%zu", fold), video, predictions);
    }
    return true;
}

/* "2", "fold2" or "split2". */
static bool parse_fold(const char *subset, size_t folds, size_t *fold, kino_error *err)
{
    const char *digits = subset + strcspn(subset, "-0123456789");
    char *end;
    *fold = strtoul(digits, &end, 10);
    return (end > digits && !*end && *fold < folds) ||
           kino_fail_usage(err, "--subset %s: the split file has the folds 0 to %zu", subset, folds - 1);
}

/* One file serves every fold; several serve one each. */
static bool list_folds(listing *list, const kino_strings *files, kino_error *err)
{
    const size_t folds = list->set->folds.count;
    size_t first = 0;
    if (list->job->subset && !parse_fold(list->job->subset, folds, &first, err))
        return false;
    if (files->count != 1 && files->count != folds)
        return kino_fail(err, "%s: has %zu prediction files, but %s has %zu folds", list->job->pred, files->count,
                         list->set->folds_path, folds);
    kino_summary_predictions predictions;
    for (size_t fold = first; fold < (list->job->subset ? first + 1 : folds); fold++) {
        const bool fresh = fold == first || files->count > 1;
        if ((fresh && !read_predictions(list, files->items[files->count > 1 ? fold : 0], &predictions, err)) ||
            !list_fold(list, fold, &predictions, err))
            return false;
    }
    return true;
}

bool kino_list_summary_units(const kino_scoring *job, const kino_summary_set *set, kino_result *result,
                             kino_summary_units *units, kino_error *err)
{
    listing list = {job,
                    set,
                    result,
                    units,
                    .presence = KINO_NEW(job->arena, kino_presence, set->videos.count),
                    .listed = KINO_NEW(job->arena, bool, set->videos.count)};
    kino_strings files = {0};
    if (!kino_gather_files(job->pred, ".json " KINO_H5_EXTENSIONS, job->arena, &files, err))
        return false;
    kino_sort_naturally(&files);
    if (!(set->folds.count ? list_folds : list_files)(&list, &files, err))
        return false;
    for (int video = 0; video < (int)set->videos.count; video++) {
        const kino_presence unlisted = set->folds.count ? KINO_SKIPPED : presence_of(&list, video, false, true);
        kino_count_presence(result, set->videos.items[video].id, list.listed[video] ? list.presence[video] : unlisted);
    }
    for (size_t i = 0; i < list.unknown.list.count; i++)
        kino_tally_add(result, &result->coverage.unknown, list.unknown.list.items[i]);
    result->mean_of_groups = true;
    if (result->groups.list.count > 1)
        kino_add_note(result, "Each figure is the mean over %zu folds, which test %zu videos with repeats counted.",
                      result->groups.list.count, units->count);
    return true;
}
