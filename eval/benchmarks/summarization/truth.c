/* Reads the files of a truth, and knows a video again under any of its names. */
#include "base/files.h"
#include "base/progress.h"
#include "data/manifest_files.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/coverage.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *spelling_of(const char *name, kino_arena *arena)
{
    char *spelling = kino_format(arena, "%s", name);
    for (char *letter = spelling; *letter; letter++)
        *letter = (char)(*letter == ' ' ? '_' : tolower((unsigned char)*letter));
    return spelling;
}

static kino_video *video_spelt(const kino_annotations *truth, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_summary_set *set = truth->detail;
    const int spelling = name ? kino_names_find(&set->spellings, spelling_of(name, &scratch)) : -1;
    return spelling < 0 ? NULL : &truth->videos.items[set->video_of_spelling.items[spelling]];
}

kino_video *kino_find_summary_video(const kino_annotations *truth, const char *name)
{
    const int number = kino_names_find(&truth->ids, name);
    return number >= 0 ? &truth->videos.items[number] : video_spelt(truth, kino_base_name(name));
}

bool kino_names_other_dataset(kino_summary_dataset dataset, const char *path)
{
    static const char *const names[] = {[KINO_SUMME] = "summe", [KINO_TVSUM] = "tvsum", "_ovp", "_youtube"};
    bool names_any = false;
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        names_any |= strcasestr(kino_base_name(path), names[i]) != NULL;
    return names_any && !strcasestr(kino_base_name(path), names[dataset]);
}

static void add_spelling(kino_annotations *truth, const char *name, const kino_video *video)
{
    kino_summary_set *set = truth->detail;
    if (name && !video_spelt(truth, name)) {
        kino_names_add(truth->arena, &set->spellings, spelling_of(name, truth->arena));
        KINO_PUSH(truth->arena, &set->video_of_spelling, (int)(video - truth->videos.items));
    }
}

kino_summary_detail *kino_meet_video(kino_annotations *truth, const char *path, const char *id, const char *name,
                                     kino_error *err)
{
    kino_video *by_id = video_spelt(truth, id), *by_name = video_spelt(truth, name), *video = by_name ? by_name : by_id;
    const kino_summary_detail *other = by_id ? by_id->detail : NULL;
    if (name && by_id && by_id != by_name && (by_name || other->alias)) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s is %s here, but another video in %s", id, name, other->path);
        return NULL;
    }
    if (!video) {
        kino_summary_detail *fresh = KINO_NEW(truth->arena, kino_summary_detail, 1);
        fresh->path = path;
        KINO_PUSH(truth->arena, &truth->videos,
                  (kino_video){name, .split = KINO_NO_ROLE, .role = KINO_NO_ROLE, .detail = fresh});
        video = &truth->videos.items[truth->videos.count - 1];
    }
    kino_summary_detail *detail = video->detail;
    video->id = id ? id : video->id;
    detail->alias = id && name ? name : detail->alias;
    add_spelling(truth, id, video);
    add_spelling(truth, name, video);
    return detail;
}

bool kino_set_frames(kino_summary_detail *video, double frames, kino_error *err)
{
    int *known = &video->truth.timeline.frames;
    if (!(frames >= 1 && frames <= KINO_MOST_FRAMES) || frames != floor(frames))
        return kino_fail(err, "%.10g frames, but a video has 1 to %d", frames, KINO_MOST_FRAMES);
    if (*known && *known != frames)
        return kino_fail(err, "%.0f frames, but the video has %d in %s", frames, *known, video->path);
    *known = (int)frames;
    return true;
}

bool kino_set_summaries(kino_summary_detail *video, const kino_array *marks, kino_arena *arena, kino_error *err)
{
    const size_t annotators = marks->shape[0], frames = marks->shape[1];
    if (marks->rank != 2 || !annotators || annotators > KINO_MOST_ANNOTATORS || !frames || frames > KINO_MOST_FRAMES)
        return kino_fail(err, "the shape is %s, not up to %d annotators by up to %d frames; is it transposed?",
                         kino_array_shape_text(marks, arena), KINO_MOST_ANNOTATORS, KINO_MOST_FRAMES);
    for (size_t i = 0; i < annotators * frames; i++)
        if (isnan(marks->doubles[i]))
            return kino_fail(err, "annotator %zu has a NaN at frame %zu", i / frames, i % frames);
    kino_summary *summaries = KINO_NEW(arena, kino_summary, annotators);
    for (size_t u = 0; u < annotators; u++)
        summaries[u] = kino_summary_of_marks(marks->doubles + u * frames, (int)frames, arena);
    video->truth.summaries = summaries;
    video->truth.annotators = (int)annotators;
    video->truth.annotated_frames = (int)frames;
    return true;
}

bool kino_set_shots(kino_summary_detail *video, const double *bounds, size_t shots, kino_arena *arena, kino_error *err)
{
    kino_summary_timeline *timeline = &video->truth.timeline;
    if (shots < 1 || shots > KINO_MOST_SHOTS)
        return kino_fail(err, "%zu shots, but a video has 1 to %d", shots, KINO_MOST_SHOTS);
    if (bounds[0] != 0)
        return kino_fail(err, "the first shot starts at frame %.10g, not at 0", bounds[0]);
    int *whole = KINO_NEW(arena, int, shots + 1);
    for (size_t s = 0; s < shots; s++) {
        const double end = bounds[s + 1];
        if (!(end > whole[s] && end <= KINO_MOST_FRAMES) || end != floor(end) || whole[s] >= timeline->frames)
            return kino_fail(err, "shot %zu, from frame %d to %.10g, is no part of a video of %d frames", s, whole[s],
                             end - 1, timeline->frames);
        whole[s + 1] = (int)end;
    }
    timeline->bounds = whole;
    timeline->shots = (int)shots;
    return true;
}

bool kino_check_scores(const double *scores, size_t count, kino_error *err)
{
    const double largest = 1e30;
    for (size_t t = 0; t < count; t++)
        if (!(fabs(scores[t]) <= largest))
            return kino_fail(err, "score %zu is %g, not a number up to %g", t, scores[t], largest);
    return true;
}

const float *kino_narrow_scores(const double *scores, size_t count, kino_arena *arena)
{
    float *narrow = KINO_NEW(arena, float, count);
    for (size_t t = 0; t < count; t++)
        narrow[t] = (float)scores[t];
    return narrow;
}

static int naturally(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void kino_sort_naturally(kino_strings *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, naturally);
}

static bool read_folds(kino_annotations *truth, const char *path, kino_error *err)
{
    kino_summary_set *set = truth->detail;
    if (!kino_has_any_extension(path, KINO_SPLIT_EXTENSIONS))
        return kino_fail(err, "%s: the truth is read from .h5, .mat and .tsv files, and folds from %s", path,
                         KINO_SPLIT_EXTENSIONS);
    if (set->folds_path)
        return kino_fail(err, "%s: a second split file, after %s", path, set->folds_path);
    set->folds_path = path;
    return kino_read_splits(path, truth->arena, &set->folds, err);
}

/* Reads the raw files and the folds, and lists the HDF5 files. A folder may also hold the other datasets' files. */
static bool read_all_but_h5(kino_annotations *truth, const char *path, kino_strings *h5, kino_error *err)
{
    const kino_summary_set *set = truth->detail;
    kino_strings files = {0};
    if (!kino_gather_files(path, KINO_H5_EXTENSIONS " .mat .tsv", truth->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (kino_names_other_dataset(set->dataset, file) && kino_is_folder(path))
            continue;
        if (kino_names_other_dataset(set->dataset, file))
            return kino_fail(err, "%s: by its name, this belongs to another dataset than the benchmark", file);
        if (kino_has_any_extension(file, KINO_H5_EXTENSIONS)) {
            KINO_PUSH(truth->arena, h5, file);
            continue;
        }
        const bool is_raw = kino_has_any_extension(file, ".mat .tsv .csv");
        if (!(is_raw ? kino_read_raw_summaries : read_folds)(truth, file, err))
            return false;
    }
    return true;
}

bool kino_read_summary_set(kino_summary_dataset dataset, const kino_strings *paths, kino_arena *arena,
                           kino_annotations *truth, kino_error *err)
{
    kino_summary_set *set = kino_copy(arena, &(kino_summary_set){.dataset = dataset}, 1, sizeof *set);
    *truth = (kino_annotations){arena, paths->items[0], .official = true, .detail = set};
    /* The raw files come first: they give the names by which a user's own feature files are known. */
    kino_strings h5 = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!read_all_but_h5(truth, paths->items[i], &h5, err))
            return false;
    for (size_t i = 0; i < h5.count; i++)
        if (!kino_read_summary_h5(truth, h5.items[i], err))
            return false;
    if (!kino_number_summe_videos(truth, err))
        return false;
    /* Only now is each video's id final. */
    for (size_t v = 0; v < truth->videos.count; v++)
        kino_names_add(arena, &truth->ids, truth->videos.items[v].id);
    return truth->videos.count || kino_fail(err, "%s: has no annotated videos of this dataset", truth->path);
}

kino_annotations kino_summary_split(const kino_annotations *truth, kino_role role)
{
    kino_annotations split = {truth->arena, truth->path, truth->official, .detail = truth->detail};
    for (const kino_video *video = truth->videos.items; video < truth->videos.items + truth->videos.count; video++)
        if (video->role == role)
            *kino_add_video(&split, video->id) = *video;
    return split;
}

/* The annotated videos of a manifest's split, or all if it has no splits. The files that follow it are their features,
 * in which KTS finds the shots. */
static bool read_own_truth(const kino_scoring *job, kino_summary_dataset dataset, kino_annotations *truth,
                           kino_error *err)
{
    kino_annotations all;
    if (job->truth.count == 1)
        return kino_fail_usage(err, "%s: its videos need shots; add their features as another --truth", truth->path);
    if (!kino_read_true_manifest(job, truth->path, KINO_SUMMARY_MANIFEST, truth->arena, &all, err))
        return false;
    all.detail = kino_copy(all.arena, &(kino_summary_set){.dataset = dataset}, 1, sizeof(kino_summary_set));
    for (kino_video *video = all.videos.items; video < all.videos.items + all.videos.count; video++)
        if (!video->annotated)
            video->role = KINO_NO_ROLE;
    *truth = kino_summary_split(&all, KINO_TEST);
    if (!truth->videos.count)
        return kino_fail(err, "%s: has no annotated video in the split %s", all.path,
                         job->subset ? job->subset : "test");
    const kino_feature_config features = {".", .streams = {job->truth.items + 1, .count = job->truth.count - 1}};
    const kino_step_rate rate = {.fps = ((const kino_summary_settings *)job->settings)->rate,
                                 .is_fallback = true,
                                 .key = "rate",
                                 .outranks_duration = true};
    return kino_attach_features(truth, &features, rate, err);
}

static bool reads_as_manifest(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_read_manifest(path, KINO_SUMMARY_MANIFEST, NULL, &scratch, &(kino_annotations){0}, &(kino_error){0});
}

bool kino_read_summary_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    const kino_summary_dataset dataset = *(const kino_summary_dataset *)job->benchmark->variant;
    const bool may_be_official = kino_has_any_extension(truth->path, ".json") || kino_is_folder(truth->path);
    if (kino_has_extension(truth->path, ".csv") || kino_has_layout(&job->data) ||
        (kino_looks_like_manifest(truth->path) && (!may_be_official || reads_as_manifest(truth->path))))
        return read_own_truth(job, dataset, truth, err);
    return kino_read_summary_set(dataset, &job->truth, truth->arena, truth, err);
}
