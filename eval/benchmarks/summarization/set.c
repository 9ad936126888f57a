/* Reads the files of a truth, and knows a video again under any of its names. */
#include "base/files.h"
#include "base/progress.h"
#include "eval/benchmarks/summarization/files.h"
#include "eval/coverage.h"
#include "kino/score.h"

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

int kino_find_summary_video(const kino_summary_set *set, const char *name)
{
    KINO_SCOPED_ARENA(scratch);
    const int spelling = name ? kino_names_find(&set->spellings, spelling_of(name, &scratch)) : -1;
    return spelling < 0 ? -1 : set->video_of_spelling.items[spelling];
}

int kino_find_summary_group(const kino_summary_set *set, kino_h5 *file, const char *group, bool alone)
{
    KINO_SCOPED_ARENA(scratch);
    const int named = alone ? kino_find_summary_video(set, kino_file_stem(kino_h5_path(file), &scratch)) : -1;
    return named >= 0 ? named : kino_find_summary_video(set, kino_base_name(group));
}

bool kino_names_other_dataset(kino_summary_dataset dataset, const char *path)
{
    static const char *const names[] = {[KINO_SUMME] = "summe", [KINO_TVSUM] = "tvsum", "_ovp", "_youtube"};
    bool names_any = false;
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        names_any |= strcasestr(kino_base_name(path), names[i]) != NULL;
    return names_any && !strcasestr(kino_base_name(path), names[dataset]);
}

const char *kino_numbered_id(size_t index, kino_arena *arena) { return kino_format(arena, "video_%zu", index + 1); }

static void add_spelling(kino_summary_set *set, const char *name, int video)
{
    if (name && kino_find_summary_video(set, name) < 0) {
        kino_names_add(set->arena, &set->spellings, spelling_of(name, set->arena));
        KINO_PUSH(set->arena, &set->video_of_spelling, video);
    }
}

kino_summary_video *kino_meet_video(kino_summary_set *set, const char *path, const char *id, const char *name,
                                    kino_error *err)
{
    const int by_id = kino_find_summary_video(set, id), by_name = kino_find_summary_video(set, name);
    if (name && by_id >= 0 && by_id != by_name && (by_name >= 0 || set->videos.items[by_id].alias)) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s is %s here, but another video in %s", id, name,
                       set->videos.items[by_id].path);
        return NULL;
    }
    const int index = by_name >= 0 ? by_name : by_id >= 0 ? by_id : (int)set->videos.count;
    if (index == (int)set->videos.count)
        KINO_PUSH(set->arena, &set->videos, (kino_summary_video){.id = name, .path = path});
    kino_summary_video *video = &set->videos.items[index];
    video->id = id ? id : video->id;
    video->alias = id && name ? name : video->alias;
    add_spelling(set, id, index);
    add_spelling(set, name, index);
    return video;
}

bool kino_set_frames(kino_summary_video *video, double frames, kino_error *err)
{
    int *known = &video->truth.timeline.frames;
    if (!(frames >= 1 && frames <= KINO_MOST_FRAMES) || frames != floor(frames))
        return kino_fail(err, "%.10g frames, but a video has 1 to %d", frames, KINO_MOST_FRAMES);
    if (*known && *known != frames)
        return kino_fail(err, "%.0f frames, but %s has %d in %s", frames, video->id, *known, video->path);
    *known = (int)frames;
    return true;
}

bool kino_set_summaries(kino_summary_video *video, const kino_array *marks, kino_arena *arena, kino_error *err)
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

bool kino_set_shots(kino_summary_video *video, const double *bounds, size_t shots, kino_arena *arena, kino_error *err)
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

const float *kino_narrow_scores(const double *scores, size_t count, kino_arena *arena, kino_error *err)
{
    const double largest = 1e30; /* so that a shot's sum stays finite */
    float *narrow = KINO_NEW(arena, float, count);
    for (size_t t = 0; t < count; t++) {
        if (!(fabs(scores[t]) <= largest)) {
            kino_set_error(err, KINO_STATUS_FAILED, "score %zu is %g, not a number up to %g", t, scores[t], largest);
            return NULL;
        }
        narrow[t] = (float)scores[t];
    }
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

/* A folder may also hold the other datasets' files. */
static bool gather(kino_summary_set *set, const char *path, kino_strings *h5, kino_strings *raw, kino_error *err)
{
    kino_strings files = {0};
    if (!kino_gather_files(path, KINO_H5_EXTENSIONS " .mat .tsv", set->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        if (kino_names_other_dataset(set->dataset, file) && kino_is_folder(path))
            continue;
        if (kino_names_other_dataset(set->dataset, file))
            kino_warn("%s: by its name, this belongs to another dataset", file);
        if (kino_has_any_extension(file, KINO_H5_EXTENSIONS))
            KINO_PUSH(set->arena, h5, file);
        else if (kino_has_any_extension(file, ".mat .tsv .csv"))
            KINO_PUSH(set->arena, raw, file);
        else if (!kino_has_any_extension(file, KINO_SPLIT_EXTENSIONS))
            return kino_fail(err, "%s: the truth is read from .h5, .mat and .tsv files, and folds from %s", file,
                             KINO_SPLIT_EXTENSIONS);
        else if (set->folds_path)
            return kino_fail(err, "%s: a second split file, after %s", file, set->folds_path);
        else
            set->folds_path = file;
    }
    return true;
}

bool kino_read_summary_set(kino_summary_dataset dataset, const kino_strings *paths, kino_arena *arena,
                           kino_summary_set *set, kino_error *err)
{
    *set = (kino_summary_set){.dataset = dataset, .arena = arena};
    kino_strings h5 = {0}, raw = {0};
    for (size_t i = 0; i < paths->count; i++)
        if (!gather(set, paths->items[i], &h5, &raw, err))
            return false;
    /* The raw files come first: they give the names by which a user's own feature files are known. */
    if (!kino_read_raw_summaries(set, &raw, err))
        return false;
    for (size_t i = 0; i < h5.count; i++)
        if (!kino_read_summary_h5(set, h5.items[i], err))
            return false;
    if (!kino_number_summe_videos(set, err) ||
        (set->folds_path && !kino_read_splits(set->folds_path, arena, &set->folds, err)))
        return false;
    return set->videos.count || kino_fail(err, "%s: has no annotated videos of this dataset", paths->items[0]);
}
