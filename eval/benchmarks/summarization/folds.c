/* Which prediction is scored for which video in which fold. */
#include "base/files.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/coverage.h"

#include <stdlib.h>
#include <string.h>

/* With a split file, a fold is its test videos, and one without a prediction is a miss. Without one, a fold is whatever
 * a file of predictions covers. Either way the published folds overlap, so the coverage counts videos and not units. */

typedef struct {
    const kino_scoring *job;
    const kino_annotations *truth;
    kino_result *result;
    kino_arena *arena;
    kino_summary_units *units;
    kino_presence *presence; /* [videos] the worst in any fold so far */
    size_t *listed_in;       /* [videos] one more than the last fold that has it; or 0 */
    kino_names unknown;
} listing;

static kino_presence presence_of(const listing *list, const kino_video *video, bool predicted, bool leave_out_missing)
{
    const char *alias = video->detail ? ((const kino_summary_detail *)video->detail)->alias : NULL;
    return kino_presence_of(kino_is_skipped(list->job, video->id, alias), predicted, leave_out_missing);
}

/* Gives the cause of a failure alone. */
static bool take_prediction(const listing *list, const kino_video *predicted, kino_summary_unit *unit, kino_error *err)
{
    const kino_summary_timeline *timeline = &unit->video->truth.timeline;
    const kino_curve scores = predicted->labels.curve;
    const bool as_stored = ((const kino_summary_settings *)list->job->settings)->summary == KINO_SUMMARY_AS_STORED;
    if (!scores.annotators && !predicted->detail)
        return kino_fail(err, "has none of score, scores, machine_summary and summary");
    if (scores.annotators && scores.steps != timeline->steps)
        return kino_fail(err, "%d scores, but the video has %d steps (of %d frames) in %s", scores.steps,
                         timeline->steps, timeline->frames, unit->video->path);
    if (!predicted->detail && !timeline->shots)
        return kino_fail(err,
                         "scores need shots, which %s lacks; add an HDF5 file with change_points or features as "
                         "another --truth",
                         unit->video->path);
    if (!predicted->detail && as_stored)
        return kino_fail(err, "has scores alone, but summary=stored");
    unit->scores = scores.annotators ? kino_narrow_scores(scores.values, scores.steps, list->arena) : NULL;
    unit->ready = as_stored || !unit->scores || !timeline->shots ? predicted->detail : NULL;
    return true;
}

static bool add_unit(listing *list, size_t fold, const char *group, kino_video *video, const kino_annotations *file,
                     kino_error *err)
{
    const size_t v = video - list->truth->videos.items;
    const int predicted = kino_names_find(&file->ids, video->id);
    const kino_presence presence = presence_of(list, video, predicted >= 0, list->job->published);
    list->presence[v] = KINO_MAX(list->presence[v], presence);
    list->listed_in[v] = fold + 1;
    if (presence != KINO_PREDICTED && presence != KINO_MISSED)
        return true;
    if (!kino_complete_summary_video(list->truth, video, list->job->settings, err))
        return false;
    kino_summary_unit unit = {.video = video->detail};
    if (predicted >= 0 && !take_prediction(list, &file->videos.items[predicted], &unit, err))
        return kino_fail_at(err, "%s: %s", file->path ? file->path : "the predictions", video->id);
    const char *id = kino_format(list->result->arena, "%s", video->id);
    kino_add_unit(list->result, (kino_unit){id, group, .cluster = id});
    KINO_PUSH(list->arena, list->units, unit);
    return true;
}

static bool list_fold(listing *list, size_t fold, const char *group, const kino_annotations *file, kino_error *err)
{
    const kino_annotations *truth = list->truth;
    const kino_summary_set *set = truth->detail;
    for (size_t v = 0; v < file->videos.count; v++)
        if (kino_names_find(&truth->ids, file->videos.items[v].id) < 0)
            kino_names_add(list->arena, &list->unknown, file->videos.items[v].id);

    const kino_strings keys = set->folds.count ? set->folds.items[fold].test : truth->ids.list;
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        if (!set->folds.count && kino_names_find(&file->ids, key) < 0)
            continue;
        if (set->folds.count && kino_names_other_dataset(set->dataset, kino_dataset_of_key(key, list->arena)))
            return kino_fail(err, "%s: fold %zu tests %s, of another dataset", set->folds_path, fold, key);
        kino_video *video = kino_find_summary_video(truth, key);
        if (!video || list->listed_in[video - truth->videos.items] == fold + 1)
            return kino_fail(err, "%s: fold %zu tests %s%s", set->folds_path, fold, kino_base_name(key),
                             video ? " twice" : ", which is not in the truth");
        if (!add_unit(list, fold, group, video, file, err))
            return false;
    }
    return true;
}

/* "2", "fold2" or "split2". */
static bool parse_fold(const char *subset, size_t folds, size_t *fold, kino_error *err)
{
    if (!folds)
        return kino_fail_usage(err, "--subset: names a fold, so add a split file as another --truth");
    const char *digits = subset + strcspn(subset, "-0123456789");
    char *end;
    *fold = strtoul(digits, &end, 10);
    return (end > digits && !*end && *fold < folds) ||
           kino_fail_usage(err, "--subset %s: the split file has the folds 0 to %zu", subset, folds - 1);
}

/* One file of predictions serves every fold; several serve one each. A manifest's subset is a split, and no fold. */
static bool list_folds(listing *list, const kino_annotations *files, size_t count, kino_error *err)
{
    const kino_summary_set *set = list->truth->detail;
    const size_t folds = set->folds.count ? set->folds.count : count;
    const bool one_fold = list->job->subset && list->truth->official;
    size_t first = 0;
    if (one_fold && !parse_fold(list->job->subset, set->folds.count, &first, err))
        return false;
    if (count != 1 && count != folds)
        return kino_fail(err, "%s: has %zu prediction files, but %s has %zu folds", list->job->pred, count,
                         set->folds_path, folds);
    for (size_t fold = first; fold < (one_fold ? first + 1 : folds); fold++) {
        const char *group = set->folds.count || count > 1 ? kino_format(list->result->arena, "fold%zu", fold) : NULL;
        if (!list_fold(list, fold, group, &files[count > 1 ? fold : 0], err))
            return false;
    }
    return true;
}

bool kino_list_summary_units(const kino_scoring *job, const kino_annotations *truth,
                             const kino_annotations *predictions, kino_result *result, kino_arena *arena,
                             kino_summary_units *units, kino_error *err)
{
    listing list = {job, truth, result, arena, .units = units};
    list.presence = KINO_NEW(arena, kino_presence, truth->videos.count);
    list.listed_in = KINO_NEW(arena, size_t, truth->videos.count);
    const kino_prediction_files *files = predictions->detail;
    if (!list_folds(&list, files ? files->items : predictions, files ? files->count : 1, err))
        return false;

    const bool has_folds = ((const kino_summary_set *)truth->detail)->folds.count;
    for (size_t v = 0; v < truth->videos.count; v++) {
        const kino_video *video = &truth->videos.items[v];
        const kino_presence unlisted = has_folds ? KINO_SKIPPED : presence_of(&list, video, false, true);
        kino_count_presence(result, video->id, list.listed_in[v] ? list.presence[v] : unlisted);
    }
    for (size_t i = 0; i < list.unknown.list.count; i++)
        kino_tally_add(result, &result->coverage.unknown, list.unknown.list.items[i]);
    result->mean_of_groups = true;
    if (result->groups.list.count > 1)
        kino_add_note(result, "Each figure is the mean over %zu folds, which test %zu videos with repeats counted.",
                      result->groups.list.count, units->count);
    return true;
}
