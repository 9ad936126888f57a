/* Stretches, crops and disturbs the features of some footage, and makes its labels follow. */
#include "data/augment.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(kino_augment_config, field, __VA_ARGS__)
const kino_option kino_augment_options[] = {
    OPTION(rescale, .preset = "0", .range = "[0, 2]",
           .help = "Stretch time by a random factor between exp(-this) and exp(this)."),
    OPTION(crop, .preset = "0", .range = "[0, 1000000]", .may_be_auto = true,
           .help = "Train on a random stretch of at most so many steps; 0 for no limit."),
    OPTION(
        crop_share, .preset = "1", .range = "(0, 1]",
        .help =
            "A video that is shorter than augment.crop is cropped to between this share of its steps and all of them."),
    OPTION(min_inside, .preset = "0.5", .range = "(0, 1]",
           .help = "A segment keeps its label if this share of it lies inside the crop."),
    OPTION(blend, .preset = "0", .range = "[0, 0.5]",
           .help = "Mix in a random share of another video, up to this; the labels stay."),
    OPTION(noise, .preset = "0", .range = "[0, 100]", .help = "Add noise of so many deviations of each channel."),
    OPTION(offset, .preset = "0", .range = "[0, 100]",
           .help = "Add the same random vector to every step, of so many deviations of each channel."),
    {0},
};

enum { CROP_TRIES = 200, ROWS_OF_NOISE = 1 << 18 };

bool kino_changes_time(const kino_augment_config *cfg) { return cfg->rescale || cfg->crop || cfg->crop_share < 1; }

bool kino_disturbs_values(const kino_augment_config *cfg) { return cfg->blend || cfg->noise || cfg->offset; }

static int stretched_steps(int steps, double log_factor) { return (int)fmax(round(steps * exp(log_factor)), 1); }

int kino_most_augmented_steps(const kino_augment_config *cfg, int steps)
{
    const int stretched = stretched_steps(steps, cfg->rescale);
    return cfg->crop ? KINO_MIN(stretched, cfg->crop) : stretched;
}

/* The footage is first stretched, and then `steps` of the result are taken from step `first` on. */
typedef struct {
    const kino_footage *old;
    double stretch;
    int first, steps;
} time_change;

/* A row stands for the middle of its step, unless the timeline has allowed for that with a lead. */
static double moved_position(const time_change *change, double position)
{
    const double to_edge = fmin(change->old->lead, 0.5);
    return (position + to_edge) * change->stretch - to_edge - change->first;
}

static double moved_seconds(const time_change *change, double seconds)
{
    const kino_timeline *line = &change->old->timeline;
    return kino_seconds_at(line, moved_position(change, kino_position_at(line, seconds)));
}

/* The part of a segment within the first `steps` of the footage, widened by its lead. It may run backwards. */
static kino_segment clamped(const kino_footage *footage, int steps, kino_segment segment)
{
    segment.start = fmax(segment.start, kino_seconds_at(&footage->timeline, -footage->lead));
    segment.end = fmin(segment.end, kino_seconds_at(&footage->timeline, steps + footage->lead));
    return segment;
}

/* Those of which the crop keeps `least` of what the footage had. */
static kino_segments moved_segments(const time_change *change, double least, kino_arena *arena)
{
    const kino_footage *old = change->old;
    kino_segments kept = {0};
    for (size_t i = 0; i < old->labels->segments.count; i++) {
        kino_segment whole = clamped(old, old->timeline.steps, old->labels->segments.items[i]);
        whole.start = moved_seconds(change, whole.start);
        whole.end = moved_seconds(change, whole.end);
        const kino_segment inside = clamped(old, change->steps, whole);
        if (inside.end >= inside.start && inside.end - inside.start >= least * (whole.end - whole.start))
            KINO_PUSH(arena, &kept, inside);
    }
    return kept;
}

/* Draws where the crop starts, among `places`, until it keeps a segment. Where none fits, it goes into the first. */
static kino_segments place_crop(const kino_augment_config *cfg, time_change *change, int places, kino_random *random,
                                kino_arena *arena)
{
    const kino_labels *labels = change->old->labels;
    for (int try = 0; try < CROP_TRIES; try++) {
        change->first = (int)kino_random_below(random, (uint32_t)places);
        if (!labels || !labels->segments.count)
            return (kino_segments){0};
        const kino_segments kept = moved_segments(change, cfg->min_inside, arena);
        if (kept.count)
            return kept;
    }
    const double start = kino_position_at(&change->old->timeline, labels->segments.items[0].start);
    change->first = (int)fmin(fmax(start * change->stretch, 0), places - 1);
    return moved_segments(change, 0, arena);
}

/* Where a new step lies among the old rows. */
static double source_of(const time_change *change, int step)
{
    return fmin(fmax((change->first + step + 0.5) / change->stretch - 0.5, 0), change->old->timeline.steps - 1);
}

static const float *moved_features(const time_change *change, kino_arena *arena)
{
    const size_t width = change->old->width;
    const float *rows = change->old->features;
    if (change->stretch == 1)
        return rows + change->first * width;
    float *const moved = KINO_NEW(arena, float, change->steps *width), *out = moved;
    for (int step = 0; step < change->steps; step++, out += width) {
        const double at = source_of(change, step);
        const float *before = rows + (size_t)floor(at) * width, *after = rows + (size_t)ceil(at) * width;
        const float share = (float)(at - floor(at));
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            out[c] = (1 - share) * before[c] + share * after[c];
    }
    return moved;
}

/* A curve may end before its footage does. */
static kino_curve moved_curve(kino_curve old, const int *sources, int steps, kino_arena *arena)
{
    if (!old.values)
        return old;
    const size_t annotators = old.annotators;
    double *values = KINO_NEW(arena, double, steps *annotators);
    int step = 0;
    for (; step < steps && sources[step] < old.steps; step++)
        for (size_t a = 0; a < annotators; a++)
            values[step * annotators + a] = old.values[sources[step] * annotators + a];
    return (kino_curve){values, step, old.annotators};
}

static int cropped_steps(const kino_augment_config *cfg, int steps, kino_random *random)
{
    if (cfg->crop && steps > cfg->crop)
        return cfg->crop;
    const int fewest = (int)fmax(round(cfg->crop_share * steps), 1);
    return fewest + (int)kino_random_below(random, (uint32_t)(steps - fewest + 1));
}

const int *kino_change_time(const kino_augment_config *cfg, kino_footage *footage, kino_random *random,
                            kino_arena *arena)
{
    const kino_footage old = *footage;
    const int stretched = stretched_steps(old.timeline.steps, cfg->rescale * (2 * kino_random_uniform(random) - 1));
    time_change change = {&old, (double)stretched / old.timeline.steps, .steps = cropped_steps(cfg, stretched, random)};
    const kino_segments segments = place_crop(cfg, &change, stretched - change.steps + 1, random, arena);

    int *sources = KINO_NEW(arena, int, change.steps);
    for (int step = 0; step < change.steps; step++)
        sources[step] = (int)round(source_of(&change, step));
    footage->features = moved_features(&change, arena);
    footage->timeline.steps = change.steps;
    footage->timeline.duration = kino_seconds_at(&old.timeline, change.steps + old.lead);
    if (old.labels) {
        const kino_labels labels = {segments, moved_curve(old.labels->curve, sources, change.steps, arena)};
        footage->labels = kino_copy(arena, &labels, 1, sizeof labels);
    }
    return sources;
}

kino_noise_source kino_new_noise_source(uint64_t seed, const float *deviations, int width, kino_arena *arena)
{
    const size_t count = (size_t)ROWS_OF_NOISE + width;
    float *normals = KINO_NEW(arena, float, count);
    kino_random random = kino_random_stream(seed, "noise of features", 0);
    kino_random_normals(&random, normals, count);
    return (kino_noise_source){width, deviations, normals};
}

static const float *row_of_noise(const kino_noise_source *source, kino_random *random)
{
    return source->normals + kino_random_below(random, ROWS_OF_NOISE);
}

const float *kino_disturb(const kino_augment_config *cfg, const kino_noise_source *source, const kino_footage *footage,
                          const kino_footage *other, kino_random *random, kino_arena *arena)
{
    const size_t width = footage->width, steps = footage->timeline.steps;
    const float blend = other ? (float)(cfg->blend * kino_random_uniform(random)) : 0;
    const float noise = (float)cfg->noise, offset = (float)cfg->offset;
    other = other ? other : footage;
    const size_t other_steps = other->timeline.steps, other_first = kino_random_below(random, (uint32_t)other_steps);
    const float *shift = row_of_noise(source, random), *deviations = source->deviations;

    float *disturbed = KINO_NEW(arena, float, steps *width);
    for (size_t step = 0; step < steps; step++) {
        const float *own = footage->features + step * width, *jitter = row_of_noise(source, random);
        const float *foreign = other->features + (other_first + step) % other_steps * width;
        float *out = disturbed + step * width;
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            out[c] = own[c] + blend * (foreign[c] - own[c]) + deviations[c] * (offset * shift[c] + noise * jitter[c]);
    }
    return disturbed;
}
