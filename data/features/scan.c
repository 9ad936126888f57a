/* The first pass over all videos, which finds their faults before a run begins. */
#include "base/interrupt.h"
#include "base/progress.h"
#include "data/features/share.h"
#include "data/features/store.h"
#include "kino/base.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* NULL once the budget, or the memory, is spent. */
static float *take_from_cache(kino_features *features, size_t bytes, size_t budget)
{
    atomic_size_t *spent = features->shared ? kino_shared_bytes() : &features->cached_bytes;
    float *room = atomic_fetch_add(spent, bytes) + bytes <= budget ? malloc(bytes) : NULL;
    if (!room)
        *spent -= bytes;
    return room;
}

static size_t steps_to_scan(const kino_features *features, const kino_feature_config *config, size_t steps)
{
    return KINO_MIN(steps, config->scan_bytes / features->video_count / (features->width * sizeof(float)) + 1);
}

/* `values` holds the video's first `held` steps. A long video is sketched by its first, middle and last step. */
static bool sketch_video(const kino_features *features, const kino_video_streams *video, const float *values,
                         size_t held, uint64_t *sketch, kino_error *err)
{
    enum { SHORT_VIDEO_VALUES = 1 << 16, PICKS = 3 };
    KINO_SCOPED_ARENA(scratch);
    const size_t width = features->width, steps = video->steps;
    const bool is_short = steps * width <= SHORT_VIDEO_VALUES;
    if (is_short && held == steps) {
        *sketch = kino_digest_values(steps, values, steps * width);
        return true;
    }
    const size_t picks = is_short ? 1 : PICKS, steps_each = is_short ? steps : 1;
    float *picked = KINO_NEW(&scratch, float, picks *steps_each *width);
    for (size_t i = 0; i < picks; i++) {
        const size_t first = i * (steps - 1) / (PICKS - 1);
        if (first + steps_each <= held)
            memcpy(picked + i * width, values + first * width, width * sizeof *values);
        else if (!kino_read_steps(features, video, first, steps_each, picked + i * width, err))
            return false;
    }
    *sketch = kino_digest_values(steps, picked, picks * steps_each * width);
    return true;
}

static bool scan_video(kino_features *features, const kino_feature_config *config, kino_stored_video *stored,
                       kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video_streams video;
    if (!kino_open_streams(features, stored, &scratch, &video, err))
        return false;
    const size_t step_bytes = features->width * sizeof(float), scanned = steps_to_scan(features, config, video.steps);
    stored->steps = (int)video.steps;
    stored->cached = take_from_cache(features, video.steps * step_bytes, config->cache_bytes);
    float *values = stored->cached ? stored->cached : kino_alloc(&scratch, scanned, step_bytes);
    if (!kino_read_steps(features, &video, 0, stored->cached ? video.steps : scanned, values, err))
        return false;
    stored->fingerprint = kino_hash(video.steps, values, scanned * step_bytes);
    stored->head = kino_rows_head(&(kino_rows){values, .count = stored->steps, .width = (int)features->width});
    const size_t least = kino_array_rows(&video.shortest->array);
    stored->is_uneven = kino_array_rows(&video.longest->array) > least + least / 25 + 3;
    return sketch_video(features, &video, values, stored->cached ? video.steps : scanned, &stored->sketch, err);
}

static const char *share_key(const kino_features *features, const kino_stored_video *stored, kino_arena *arena)
{
    const char *key = kino_format(arena, "%s %zu %zu %d %d %d", features->keys, features->width, features->row_step,
                                  features->unit_rows, features->average_rows, features->white);
    for (size_t i = 0; i < features->stream_count; i++)
        key = kino_format(arena, "%s\n%s %d", key, stored->places[i]->label, stored->places[i]->transposed);
    return key;
}

/* Another store may have had a longer or a shorter list of videos, and so have scanned less or more of each. */
static bool scan_or_recall(kino_features *features, const kino_feature_config *config, kino_stored_video *stored,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *key = share_key(features, stored, &scratch);
    kino_scanned_video known = {0};
    kino_recall_video(key, &known);
    const size_t steps = (size_t)known.video.steps, scanned = steps_to_scan(features, config, steps);
    if (steps && (known.video.cached || known.scanned == scanned)) {
        known.video.places = stored->places;
        *stored = known.video;
        if (known.scanned != scanned)
            stored->fingerprint = kino_hash(steps, stored->cached, scanned * features->width * sizeof(float));
        return true;
    }
    if (!scan_video(features, config, stored, err)) {
        free(stored->cached);
        return false;
    }
    kino_scanned_video read = {*stored, steps_to_scan(features, config, (size_t)stored->steps)};
    read.video.places = NULL;
    kino_share_video(key, read);
    return true;
}

/* Windows of different lengths end a few rows apart. Where most videos differ by more, their streams' rates do. */
static bool check_rates(const kino_features *features, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_stored_video *first = NULL;
    size_t uneven = 0;
    for (size_t i = 0; i < features->video_count; i++)
        if (features->videos[i].is_uneven && !uneven++)
            first = &features->videos[i];
    if (2 * uneven <= features->video_count)
        return true;
    kino_video_streams video;
    return kino_open_streams(features, first, &scratch, &video, err) && kino_fail_uneven_streams(&video, err);
}

/* Of several faults, the first video's is reported, whichever thread meets it. */
bool kino_scan_features(kino_features *features, const kino_feature_config *config, kino_error *err)
{
    const size_t count = features->video_count;
    atomic_size_t first_fault = count;
    kino_progress_bar progress = kino_progress_start("reading features", 0, (long)count);
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t i = 0; i < count; i++) {
        kino_error fault;
        if (i < first_fault && (!kino_guest_goes_on(&fault) || !(features->shared ? scan_or_recall : scan_video)(
                                                                   features, config, &features->videos[i], &fault))) {
#pragma omp critical(kino_feature_fault)
            if (i < first_fault) {
                first_fault = i;
                *err = fault;
            }
        }
        if (omp_get_thread_num() == 0)
            kino_progress_show(&progress, (long)i, "");
    }
    kino_progress_clear();
    return first_fault == count && check_rates(features, err);
}
