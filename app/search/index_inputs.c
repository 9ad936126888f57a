/* Chooses the videos of the inputs, and embeds each with its times and its fingerprint. */
#include "app/search/index_inputs.h"

#include "app/extract/videos.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/scaling.h"

enum { VALUES_IN_A_FINGERPRINT = 1 << 16 };
static const double VALUES_IN_A_SECOND = 1 << 24, VIDEO_SECONDS_IN_A_SECOND = 20;

static bool check_names(const kino_video_choice *choice, kino_chosen_videos chosen, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names names = {0};
    for (size_t i = 0; i < chosen.count; i++)
        if ((size_t)kino_names_add(&scratch, &names, chosen.items[i].name) < i)
            return kino_fail(err, "%s: an earlier input has a video called %s too", chosen.items[i].input,
                             chosen.items[i].name);
    for (size_t i = 0; choice->only && i < choice->only->list.count; i++) {
        const char *name = choice->only->list.items[i];
        if (kino_names_find(&names, name) < 0 && (!choice->skip || kino_names_find(choice->skip, name) < 0))
            return kino_fail(err, "--only: no input has the video %s", name);
    }
    return chosen.count || !choice->inputs.count || kino_fail(err, "--only and --skip leave no video");
}

bool kino_choose_input_videos(kino_index *index, const kino_video_choice *choice, kino_chosen_videos *chosen,
                              kino_error *err)
{
    if (!kino_choose_videos(choice, index->layout, index->arena, chosen, err) || !check_names(choice, *chosen, err))
        return false;
    if (kino_has_video_files(*chosen)) {
        index->extractor = kino_extractor_of_run(index->run, false, index->arena, err);
        if (!index->extractor)
            return false;
    }
    const kino_chosen_video *first = chosen->items;
    if (first)
        kino_fit_index(index, first->path ? kino_extractor_row_shape(index->extractor)
                                          : kino_features_step_shape(first->features));
    return true;
}

/* A row stands for the seconds that are nearer to its frame than to any other row's. */
static float start_of_row(const kino_row_times *times, int row)
{
    if (row == 0 || row >= times->rows)
        return row ? (float)times->duration : 0;
    return (float)((times->times[row - 1] + times->times[row]) / 2);
}

static const float *spans_of(const kino_embedding *embedding, const kino_row_times *times, kino_arena *arena)
{
    float *spans = times->rows ? kino_alloc(arena, embedding->parts, sizeof(float[2])) : NULL;
    for (size_t part = 0; spans && part < (size_t)embedding->parts; part++) {
        spans[2 * part] = start_of_row(times, embedding->firsts ? embedding->firsts[part] : 0);
        spans[2 * part + 1] = start_of_row(times, embedding->firsts ? embedding->firsts[part + 1] : times->rows);
    }
    return spans;
}

/* Of their number of steps and their first values, or else resuming would read a whole dump again. */
static bool fingerprint_features(const kino_features *features, int video, uint64_t *hash, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = kino_features_width(features);
    int steps;
    if (!kino_features_measure(features, video, &steps, err))
        return false;
    const int count = KINO_MIN(steps, KINO_MAX(VALUES_IN_A_FINGERPRINT / width, 1));
    float *rows = kino_alloc(&scratch, count, width * sizeof *rows);
    if (!kino_features_read(features, video, 0, count, rows, err))
        return false;
    *hash = kino_hash((uint64_t)steps, rows, count * sizeof *rows * width);
    return true;
}

/* Its lowest bit is set for features, which cannot be compared with a video file. */
static bool fingerprint(const kino_chosen_video *chosen, uint64_t *source, kino_error *err)
{
    uint64_t hash = 0;
    const bool read = chosen->path ? kino_fingerprint_video(chosen->path, &hash, err)
                                   : fingerprint_features(chosen->features, chosen->number, &hash, err);
    *source = hash << 1 | !chosen->path;
    return read;
}

bool kino_check_unchanged(const kino_chosen_video *chosen, const kino_indexed_video *held, kino_error *err)
{
    uint64_t source;
    if ((held->source & 1) != !chosen->path)
        return true;
    return fingerprint(chosen, &source, err) &&
           (source == held->source ||
            kino_fail(err, "%s: is not the video that the index has as %s; rename it, or build a new index",
                      chosen->input, held->name));
}

bool kino_embed_chosen(const kino_index *index, const kino_chosen_video *chosen, kino_arena *arena,
                       kino_indexed_video *out, double *effort, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_features *features = chosen->features;
    kino_row_times times;
    int steps;
    *out = (kino_indexed_video){.name = chosen->name};
    if (!fingerprint(chosen, &out->source, err))
        return false;
    if (chosen->path) {
        if (!(features = kino_extract_features(index->extractor, chosen->path, index->layout, &scratch, &times, err)))
            return false;
        *effort += times.duration / VIDEO_SECONDS_IN_A_SECOND;
    } else {
        if (!kino_features_times(features, chosen->number, &scratch, &times, err) ||
            !kino_features_measure(features, chosen->number, &steps, err))
            return false;
        *effort += (double)steps * kino_features_width(features) / VALUES_IN_A_SECOND;
    }
    if (!kino_admit_store(index->run->setup, features, chosen->number, 1, chosen->name, err) ||
        !kino_embed_video(&index->retriever, features, chosen->number, chosen->name, arena, &out->embedding, err))
        return false;
    out->spans = spans_of(&out->embedding, &times, arena);
    return true;
}

void kino_note_failure(const kino_error *err, kino_strings *failed, kino_arena *arena)
{
    kino_note("kino: %s", kino_printable(err->message, arena));
    KINO_PUSH(arena, failed, kino_format(arena, "%s", err->message));
}

bool kino_pass_over(const kino_chosen_video *chosen, const kino_error *err, kino_strings *failed, kino_arena *arena)
{
    if (!chosen->path || err->status != KINO_STATUS_FAILED)
        return false;
    kino_note_failure(err, failed, arena);
    return true;
}
