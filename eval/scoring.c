/* What all benchmarks share: a job's files, its coverage, and the steps from both to a result. */
#include "base/files.h"
#include "base/text.h"
#include "data/manifest_files.h"
#include "eval/coverage.h"

#include <string.h>

enum { DEEPEST_FOLDER = 6 };

kino_scoring kino_new_scoring(const kino_benchmark *benchmark, bool published, kino_arena *arena)
{
    void *settings = kino_alloc(arena, 1, benchmark->settings_size);
    if (benchmark->options)
        kino_options_preset(benchmark->options, published, settings, arena);
    return (kino_scoring){.benchmark = benchmark, .published = published, .settings = settings, .arena = arena};
}

kino_result kino_start_result(const kino_scoring *job)
{
    kino_result result = kino_new_result(job->benchmark->name, job->benchmark->units, job->arena);
    result.subset = job->subset;
    result.published = job->published;
    const kino_scoring usual = kino_new_scoring(job->benchmark, job->published, job->arena);
    for (const kino_option *option = job->benchmark->options; option && option->name; option++) {
        const char *text = kino_join(kino_option_show(option, job->settings, job->arena), ",", job->arena);
        const char *preset = kino_join(kino_option_show(option, usual.settings, job->arena), ",", job->arena);
        if (*text)
            KINO_PUSH(job->arena, &result.settings, (kino_setting){option->name, text, strcmp(text, preset) == 0});
    }
    return result;
}

bool kino_check_result(const kino_scoring *job, const kino_result *result, kino_error *err)
{
    const kino_coverage *coverage = &result->coverage;
    const char *pred = job->pred ? job->pred : "the predictions";
    if (coverage->scored)
        return true;
    if (!coverage->missing.count && coverage->skipped.count)
        return kino_fail(err,
                         "nothing is left to score: all %ld %s of the truth, such as %s, are skipped or not available",
                         coverage->skipped.count, coverage->of, coverage->skipped.first[0]);
    if (!coverage->missing.count)
        return kino_fail(err, "%s: has no %s to score", job->truth.count ? job->truth.items[0] : "the truth",
                         coverage->of);
    if (!coverage->unknown.count)
        return kino_fail(err, "%s: has none of the truth's %s, such as %s", pred, coverage->of,
                         coverage->missing.first[0]);
    return kino_fail(err, "%s: has none of the truth's %s: it has ids such as %s, and the truth such as %s", pred,
                     coverage->of, coverage->unknown.first[0], coverage->missing.first[0]);
}

static bool lists_either(const kino_names *ids, const char *video, const char *alias)
{
    return kino_names_find(ids, video) >= 0 || (alias && kino_names_find(ids, alias) >= 0);
}

void kino_count_reversals(kino_reversals *all, const char *video, const kino_segments *segments)
{
    all->segments += (long)segments->count;
    for (size_t i = 0; i < segments->count; i++)
        if (segments->items[i].end < segments->items[i].start && all->reversed++ == 0) {
            all->video = video;
            all->first = segments->items[i];
        }
}

bool kino_check_reversals(const kino_scoring *job, const kino_reversals *all, kino_result *result, kino_error *err)
{
    enum { ONE_IN = 20 };
    if (job->pred && !job->published && all->reversed * ONE_IN > all->segments)
        return kino_fail(err,
                         "%s: %ld of %ld segments end before they start, such as one of %s from %g to %g; a segment is "
                         "[start, end], and --published scores these as misses",
                         job->pred, all->reversed, all->segments, all->video, all->first.start, all->first.end);
    if (all->reversed)
        kino_add_note(result, "Predicted segments that end before they start, and so match nothing: %ld.",
                      all->reversed);
    return true;
}

bool kino_is_skipped(const kino_scoring *job, const char *video, const char *alias)
{
    return (job->available && !lists_either(job->available, video, alias)) ||
           (job->skip && lists_either(job->skip, video, alias));
}

kino_presence kino_presence_of(bool skipped, bool predicted, bool leave_out_missing)
{
    if (skipped)
        return KINO_SKIPPED;
    if (predicted)
        return KINO_PREDICTED;
    return leave_out_missing ? KINO_LEFT_OUT : KINO_MISSED;
}

void kino_count_presence(kino_result *result, const char *name, kino_presence presence)
{
    kino_coverage *coverage = &result->coverage;
    if (presence == KINO_PREDICTED)
        coverage->scored++;
    else
        kino_tally_add(result, presence == KINO_SKIPPED ? &coverage->skipped : &coverage->missing, name);
    coverage->missing_left_out |= presence == KINO_LEFT_OUT;
    coverage->partial |= presence == KINO_LEFT_OUT || presence == KINO_SKIPPED;
}

int kino_cover(kino_result *result, kino_unit unit, kino_presence presence)
{
    kino_count_presence(result, unit.name, presence);
    return presence == KINO_PREDICTED || presence == KINO_MISSED ? kino_add_unit(result, unit) : -1;
}

static bool gather_below(const char *folder, const char *extensions, int depth, kino_arena *arena, kino_strings *files,
                         kino_error *err)
{
    kino_strings names;
    if (depth > DEEPEST_FOLDER)
        return kino_fail(err, "%s: lies over %d folders deep; name the files themselves", folder, DEEPEST_FOLDER);
    if (!kino_list_folder(folder, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(arena, folder, names.items[i]);
        if (kino_is_folder(path)) {
            if (!gather_below(path, extensions, depth + 1, arena, files, err))
                return false;
        } else if (kino_has_any_extension(path, extensions)) {
            KINO_PUSH(arena, files, path);
        }
    }
    return true;
}

bool kino_gather_files(const char *path, const char *extensions, kino_arena *arena, kino_strings *files,
                       kino_error *err)
{
    if (!kino_is_folder(path)) {
        KINO_PUSH(arena, files, path);
        return true;
    }
    const size_t before = files->count;
    return gather_below(path, extensions, 0, arena, files, err) &&
           (files->count > before || kino_fail(err, "%s: the folder has no file that ends in %s", path, extensions));
}

bool kino_gather_truth(const kino_scoring *job, const char *extensions, kino_strings *files, kino_error *err)
{
    *files = (kino_strings){0};
    for (size_t i = 0; i < job->truth.count; i++)
        if (!kino_gather_files(job->truth.items[i], extensions, job->arena, files, err))
            return false;
    return true;
}

bool kino_read_true_manifest(const kino_scoring *job, const char *path, kino_manifest_kind kind, kino_arena *arena,
                             kino_annotations *out, kino_error *err)
{
    kino_role asked = KINO_NO_ROLE;
    if (job->subset && !kino_split_called(job->subset, &asked, err))
        return kino_fail_at(err, "--subset");
    if (!kino_read_manifest(path, kind, &job->data, arena, out, err))
        return false;
    kino_video *const first = out->videos.items, *const end = first + out->videos.count;
    if (job->subset && asked != KINO_TEST && !first->subset)
        return kino_fail_usage(err, "--subset: %s names no splits", path);
    kino_role usual = KINO_LABELLED;
    for (kino_video *video = first; video < end; video++) {
        if (!video->subset)
            video->split = job->subset ? KINO_TEST : KINO_LABELLED;
        if (video->split == KINO_TEST || (video->split == KINO_HELD_OUT && usual != KINO_TEST))
            usual = video->split;
    }
    for (kino_video *video = first; video < end; video++) {
        if (video->split != (job->subset ? asked : usual))
            continue;
        video->role = KINO_TEST;
        if (job->subset || usual != KINO_LABELLED)
            video->split = KINO_TEST;
    }
    return true;
}

bool kino_read_truth(const kino_scoring *job, kino_arena *arena, kino_annotations *truth, kino_error *err)
{
    if (job->subset && !job->benchmark->subset)
        return kino_fail_usage(err, "--subset: %s has no subsets; the truth file decides", job->benchmark->name);
    if (!job->truth.count)
        return kino_fail_usage(err, "%s needs a truth file", job->benchmark->name);
    *truth = (kino_annotations){arena, job->truth.items[0], .official = true};
    if (!job->benchmark->read_truth(job, truth, err))
        return false;
    if (truth->official && kino_has_layout(&job->data))
        return kino_fail_usage(err, "%s: is not read as a manifest, so data.columns and data.label_rate do not apply",
                               truth->path);
    return kino_check_annotations(truth, err);
}

bool kino_score_predictions(const kino_scoring *job, const kino_annotations *truth, const kino_annotations *predictions,
                            kino_result *result, kino_error *err)
{
    *result = kino_start_result(job);
    if (!job->benchmark->score(job, truth, predictions, result, err))
        return false;
    const bool is_undivided =
        job->pred && !truth->official && truth->videos.count && kino_may_have_trained(truth->videos.items);
    if (is_undivided && result->coverage.missing.count)
        kino_add_note(result,
                      "The manifest names no test videos, so those without a prediction are taken to have trained. "
                      "With --subset they are misses.");
    return kino_check_result(job, result, err);
}

bool kino_score(const kino_scoring *job, kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations truth, predictions = {&scratch, .path = job->pred};
    if (!kino_read_truth(job, &scratch, &truth, err))
        return false;
    return job->benchmark->read_predictions(job, &truth, &predictions, err) &&
           kino_score_predictions(job, &truth, &predictions, result, err);
}
