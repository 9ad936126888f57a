#include "base/progress.h"
#include "data/formats/h5.h"
#include "data/summarization/listing.h"

#include <math.h>
#include <string.h>

/* Features often end a little before their video does; far more means that data.rate is wrong. */
static const double SLACK_STEPS = 2, SLACK_SHARE = 0.05;

static bool is_needed(const kino_summaries_video *video, bool training)
{
    return training ? video->in_some_fold : video->role == KINO_TEST || video->role == KINO_HELD_OUT;
}

/* The annotators' votes for each step. */
static bool count_votes(const kino_summaries *set, const kino_summaries_video *video, double *votes, kino_error *err)
{
    const double rate = video->rate;
    for (const kino_numbers *kept = video->kept.items; kept < video->kept.items + video->kept.count; kept++) {
        const double end = kept->items[kept->count - 1];
        if (end * rate > video->steps * (1 + SLACK_SHARE) + SLACK_STEPS)
            return kino_fail(err, "%s: %s keeps second %g, but its %d steps last %g seconds at %s%g", set->path,
                             video->id, end, video->steps, video->steps / rate,
                             rate == set->config.rate ? "data.rate=" : "their recorded rate of ", rate);
        kino_mark_kept(*kept, rate, video->steps, votes);
    }
    return true;
}

static bool read_gtscore(kino_h5 *file, const kino_summaries_video *video, double *scores, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *key = kino_format(&scratch, "%s/gtscore", video->id);
    kino_array stored;
    if (!kino_h5_read(file, key, KINO_AS_FLOAT, &scratch, &stored, err))
        return false;
    if (kino_array_size(&stored) != (size_t)video->steps)
        return kino_fail(err, "%s: %s: %zu scores, but the features have %d steps", kino_h5_path(file), key,
                         kino_array_size(&stored), video->steps);
    for (int t = 0; t < video->steps; t++) {
        scores[t] = stored.floats[t];
        if (!isfinite(scores[t]))
            return kino_fail(err, "%s: %s: score %d is not finite", kino_h5_path(file), key, t);
    }
    return true;
}

static const float *scaled_to_unit_range(const kino_summaries_video *video, const double *scores, kino_arena *arena)
{
    double low = scores[0], high = scores[0];
    for (int t = 0; t < video->steps; t++) {
        low = fmin(low, scores[t]);
        high = fmax(high, scores[t]);
    }
    if (low == high)
        kino_warn("%s: every step is equally important, so its target is 0 throughout", video->name);
    float *target = KINO_NEW(arena, float, video->steps);
    for (int t = 0; low < high && t < video->steps; t++)
        target[t] = (float)((scores[t] - low) / (high - low));
    return target;
}

/* `file` is NULL for a manifest's video. One that trains in another fold is checked here too. */
static bool load_target(const kino_summaries *set, kino_h5 *file, kino_summaries_video *video, bool training,
                        kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    double *scores = KINO_NEW(&scratch, double, video->steps);
    const bool may_train = training && (video->role == KINO_LABELLED || set->folds > 1);
    if (file ? may_train && !read_gtscore(file, video, scores, err) : !count_votes(set, video, scores, err))
        return false;
    if (training && video->role == KINO_LABELLED)
        video->target = scaled_to_unit_range(video, scores, arena);
    return true;
}

static uint64_t hash_video(uint64_t so_far, const kino_summaries_video *video)
{
    so_far = kino_hash(kino_hash(so_far, video->name, strlen(video->name)), &video->role, sizeof video->role);
    for (size_t i = 0; i < video->kept.count; i++)
        so_far = kino_hash(so_far, video->kept.items[i].items, video->kept.items[i].count * sizeof(double));
    return video->target ? kino_hash(so_far, video->target, video->steps * sizeof(float)) : so_far;
}

/* The files share the cache: `*cached` is what those before took. */
static bool load_source(kino_summaries *set, int source, bool training, size_t *cached, kino_arena *arena,
                        kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(kino_summaries_video *) videos = {0};
    kino_strings ids = {0};
    for (kino_summaries_video *video = set->videos.items; video < set->videos.items + set->videos.count; video++)
        if (video->source == source && is_needed(video, training)) {
            KINO_PUSH(&scratch, &videos, video);
            KINO_PUSH(arena, &ids, video->id);
        }
    if (!ids.count)
        return true;

    kino_feature_config config = kino_source_features(set, source);
    config.cache_bytes -= KINO_MIN(*cached, config.cache_bytes);
    const kino_features *features = kino_features_open(&config, ids, arena, err);
    const char *path = kino_data_file(&set->config.common, config.streams.items[0], &scratch);
    const bool has_gtscore = source || !set->from_manifest;
    kino_h5 *file = features && has_gtscore ? kino_h5_open(path, &scratch, err) : NULL;
    if (!features || (has_gtscore && !file))
        return false;
    *cached += kino_features_cached_bytes(features);
    set->fingerprint = kino_hash(set->fingerprint, &(uint64_t){kino_features_fingerprint(features)}, sizeof(uint64_t));

    for (int place = 0; place < (int)videos.count; place++) {
        kino_summaries_video *video = videos.items[place];
        video->features = features;
        video->place = place;
        video->steps = kino_features_steps(features, place);
        if (video->steps > KINO_MOST_SUMMARY_STEPS)
            return kino_fail(err, "%s: %s has %d steps, over the limit of %d", path, video->id, video->steps,
                             KINO_MOST_SUMMARY_STEPS);
        kino_row_times times;
        if (!kino_features_times(features, place, &scratch, &times, err))
            return false;
        video->rate = times.duration > 0 ? times.rows / times.duration : set->config.rate;
        if (!video->rate)
            return kino_fail(err, "%s: %s does not record its times; give data.rate, its rows in a second", path,
                             video->id);
        if (!load_target(set, file, video, training, arena, err))
            return false;
        set->fingerprint = hash_video(set->fingerprint, video);
    }
    return true;
}

bool kino_summaries_load(kino_summaries *set, bool training, kino_arena *arena, kino_error *err)
{
    size_t cached = 0;
    for (int source = 0; source <= (int)set->config.others.count; source++)
        if (!load_source(set, source, training, &cached, arena, err))
            return false;
    return true;
}

bool kino_summaries_read(const kino_summaries_video *video, float *out, kino_error *err)
{
    return kino_features_read(video->features, video->place, 0, video->steps, out, err);
}
