#include "data/grounding/steps.h"

#include <string.h>

static uint64_t hash_query(uint64_t so_far, const kino_grounding_query *query)
{
    const kino_query_truth *truth = &query->truth;
    so_far = kino_hash(so_far, query->video->name, strlen(query->video->name));
    so_far = kino_hash(so_far, &query->duration, sizeof query->duration);
    so_far = kino_hash(so_far, truth->windows, truth->window_count * sizeof *truth->windows);
    return kino_hash(so_far, truth->curve, truth->curve_clips * sizeof *truth->curve);
}

kino_grounding_set *kino_grounding_open(const kino_grounding_config *config, const bool wanted[KINO_ROLE_COUNT],
                                        kino_arena *arena, kino_error *err)
{
    kino_grounding_set *set = KINO_NEW(arena, kino_grounding_set, 1);
    set->config = config;
    kino_grounding_opening opening = {set, wanted, kino_grounding_corpora(config, arena, err), .arena = arena};
    if (!opening.corpora || !kino_grounding_formats(config, arena, &opening.video, &opening.text, err) ||
        !kino_roster_open(&config->common, arena, &set->roster, err))
        return NULL;
    set->video_width = opening.video.width;
    if (!(config->benchmark == KINO_GROUND_QFVS ? kino_load_qfvs : kino_load_corpora)(&opening, err))
        return NULL;
    for (int role = 0; role < KINO_ROLE_COUNT; role++) {
        set->fingerprint = kino_hash(set->fingerprint, &set->queries[role].count, sizeof(size_t));
        for (size_t i = 0; i < set->queries[role].count; i++)
            set->fingerprint = hash_query(set->fingerprint, set->queries[role].items[i]);
    }
    return set;
}

kino_clip_timeline kino_query_timeline(const kino_grounding_query *query)
{
    const kino_corpus *corpus = query->corpus;
    const kino_query_truth *truth = &query->truth;
    int clips = query->video->clips.rows;
    if (truth->curve_clips && !truth->window_count && !query->video->segments)
        clips = KINO_MIN(clips, truth->curve_clips);
    if (corpus->max_clips && !query->video->segments)
        clips = KINO_MIN(clips, corpus->max_clips);
    return (kino_clip_timeline){clips, corpus->clip_seconds,
                                query->duration ? query->duration : clips * corpus->clip_seconds, corpus->min_seconds,
                                corpus->shifted_anchor};
}

const float *kino_grounding_read(const kino_grounding_rows *rows, kino_arena *arena, kino_error *err)
{
    if (rows->values)
        return rows->values;
    float *values = kino_alloc(arena, (size_t)rows->rows * kino_features_width(rows->store), sizeof *values);
    return kino_features_read(rows->store, rows->number, 0, rows->rows, values, err) ? values : NULL;
}
