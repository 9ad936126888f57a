/* Measures features, and standardises them. Sums are in double and in one order, so a run finds the same statistics
 * again when it resumes. */
#include "data/features/scale.h"

#include "base/finite.h"
#include "base/quantile.h"

#include <math.h>

/* Of one video, a sample has about so many values. A check looks at so many videos. */
enum { SAMPLED_VALUES = 1 << 22, CHECKED_VALUES = 1 << 18, CHECKED_VIDEOS = 15 };
/* Features are far from a scale if they are this many times larger or smaller than any training video's. */
static const double FAR = 5;
/* No channel's gain is more than this many times the median one's, or rare activations would swamp the rest. */
static const double MOST_GAIN = 100;

typedef struct {
    double *mean, *variance; /* [width] */
    double size;             /* the root mean square of all values */
    int rows;
} video_moments;

/* Of the rows as they are stored: all of them, or about `most_values` in a few pieces that are spread over the video.
 */
static bool measure_video(kino_rows rows, size_t most_values, kino_arena *arena, video_moments *out, kino_error *err)
{
    enum { LEAST_PIECES = 4 };
    const size_t width = (size_t)rows.width, count = (size_t)rows.count;
    const size_t wanted = KINO_MAX(most_values / width, 1);
    const size_t length = wanted >= count ? KINO_MAX(SAMPLED_VALUES / width, 1) : KINO_MAX(wanted / LEAST_PIECES, 1);
    const size_t stride = wanted >= count ? length : KINO_MAX(count / LEAST_PIECES, length);
    *out = (video_moments){KINO_NEW(arena, double, width), .variance = KINO_NEW(arena, double, width)};
    rows.standard = NULL;
    for (size_t first = (stride - length) / 2; first < count; first += stride) {
        KINO_SCOPED_ARENA(scratch);
        const int taken = (int)KINO_MIN(length, count - first);
        const float *row = kino_read_rows(&rows, (int)first, taken, &scratch, err);
        if (!row)
            return false;
        for (int t = 0; t < taken; t++, row += width) { /* Welford's update */
            const double share = 1.0 / ++out->rows;
#pragma omp simd
            for (size_t c = 0; c < width; c++) {
                const double step = row[c] - out->mean[c];
                out->mean[c] += step * share;
                out->variance[c] += (step * (row[c] - out->mean[c]) - out->variance[c]) * share;
            }
        }
    }
    for (size_t c = 0; c < width; c++)
        out->size += out->mean[c] * out->mean[c] + out->variance[c];
    out->size = sqrt(out->size / (double)width);
    return true;
}

static const kino_rows *sampled(kino_rows_list videos, size_t place, size_t count)
{
    return videos.items[place * videos.count / count];
}

/* Gives the statistics the deviations of these variances. A constant channel has no part in their median. */
static void take_deviations(double *variance, kino_feature_statistics *out)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers varying = {0};
    for (int c = 0; c < out->width; c++) {
        variance[c] = sqrt(fmax(variance[c], 0));
        if (variance[c] > 0)
            KINO_PUSH(&scratch, &varying, variance[c]);
    }
    out->deviation = variance;
    out->median_deviation = kino_quantile(varying, 0.5);
    out->largest_deviation = kino_quantile(varying, 1);
}

bool kino_measure_features(kino_rows_list videos, size_t most_videos, double video_mean, kino_arena *arena,
                           kino_feature_statistics *out, kino_error *err)
{
    const size_t count = KINO_MIN(videos.count, most_videos);
    const int width = videos.items[0]->width;
    double *mean = KINO_NEW(arena, double, width), *variance = KINO_NEW(arena, double, width), rows = 0;
    *out = (kino_feature_statistics){width, video_mean, .least = INFINITY, .mean = mean};
    for (size_t v = 0; v < count; v++) {
        KINO_SCOPED_ARENA(scratch);
        video_moments own;
        if (!measure_video(*sampled(videos, v, count), SAMPLED_VALUES, &scratch, &own, err))
            return false;
        out->most = fmax(out->most, own.size);
        if (own.size > 0) /* a video of zeros stands in for a missing one, and tells nothing */
            out->least = fmin(out->least, own.size);
        rows += own.rows;
        const double share = own.rows / rows;
        for (int c = 0; c < width; c++) {
            const double step = (1 - video_mean) * own.mean[c] - mean[c];
            mean[c] += share * step;
            variance[c] += share * (own.variance[c] - variance[c] + (1 - share) * step * step);
        }
    }
    take_deviations(variance, out);
    if (out->largest_deviation > 0)
        return true;
    if (count < videos.count)
        return kino_measure_features(videos, videos.count, video_mean, arena, out, err);
    return kino_fail(err,
                     "the features are the same at every step of the %zu training video%s, so nothing can be learned",
                     count, count == 1 ? "" : "s");
}

kino_feature_scale kino_scale_from(const kino_feature_statistics *statistics, kino_standardizing how, kino_arena *arena)
{
    const int width = statistics->width;
    if (how == KINO_STANDARDIZE_NONE)
        return (kino_feature_scale){statistics->least, .most = statistics->most};
    double overall = 0;
    for (int c = 0; c < width; c++)
        overall += statistics->deviation[c] * statistics->deviation[c] / width;
    float *standard = KINO_NEW(arena, float, 2 * (size_t)width);
    for (int c = 0; c < width; c++) {
        const double own = statistics->deviation[c] > 0 ? statistics->deviation[c] : statistics->median_deviation;
        standard[c] = (float)statistics->mean[c];
        standard[width + c] =
            (float)(1 / (how == KINO_STANDARDIZE_GLOBAL ? sqrt(overall)
                                                        : fmax(own, statistics->median_deviation / MOST_GAIN)));
    }
    return (kino_feature_scale){statistics->least, statistics->most, standard, width,
                                .video_mean = statistics->video_mean};
}

bool kino_check_scale(const kino_feature_scale *scale, kino_rows_list videos, kino_error *err)
{
    const size_t count = KINO_MIN(videos.count, (size_t)CHECKED_VIDEOS);
    if (!count || scale->most == 0)
        return true;
    double sizes[CHECKED_VIDEOS];
    for (size_t v = 0; v < count; v++) {
        KINO_SCOPED_ARENA(scratch);
        video_moments own;
        if (!measure_video(*sampled(videos, v, count), CHECKED_VALUES, &scratch, &own, err))
            return false;
        sizes[v] = own.size;
    }
    const double median = kino_quantile((kino_numbers){sizes, count, count}, 0.5);
    return (median <= FAR * scale->most && median >= scale->least / FAR) ||
           kino_fail(err,
                     "the features have a root mean square of %.3g, but the training videos have %.3g to %.3g; make "
                     "both in the same way, or add recipe=any to go on",
                     median, scale->least, scale->most);
}

bool kino_apply_scale(const kino_feature_scale *scale, kino_rows *rows, kino_arena *arena, kino_error *err)
{
    if (!scale || !scale->standard)
        return true;
    if (rows->width != scale->width)
        return kino_fail(err, "a step has %d values, but the run standardises %d", rows->width, scale->width);
    rows->standard = scale->standard;
    if (scale->video_mean == 0)
        return true;
    KINO_SCOPED_ARENA(scratch);
    video_moments whole;
    if (!measure_video(*rows, SIZE_MAX, &scratch, &whole, err))
        return false;
    float *own = kino_copy(arena, scale->standard, 2 * (size_t)scale->width, sizeof *own);
    for (int c = 0; c < scale->width; c++)
        own[c] = (float)(own[c] + scale->video_mean * whole.mean[c]);
    rows->standard = own;
    return true;
}

void kino_scale_to_json(const kino_feature_scale *scale, cJSON *facts)
{
    if (scale->most == 0)
        return;
    cJSON *object = cJSON_AddObjectToObject(facts, "scale");
    cJSON_AddNumberToObject(object, "least", scale->least);
    cJSON_AddNumberToObject(object, "most", scale->most);
    if (scale->step.usual > 0)
        kino_json_add_numbers(object, "step_seconds",
                              (double[]){scale->step.least, scale->step.usual, scale->step.most}, 3);
    if (!scale->standard)
        return;
    cJSON_AddNumberToObject(object, "video_mean", scale->video_mean);
    cJSON_AddItemToObject(object, "offset", cJSON_CreateFloatArray(scale->standard, scale->width));
    cJSON_AddItemToObject(object, "gain", cJSON_CreateFloatArray(scale->standard + scale->width, scale->width));
}

bool kino_scale_in_json(const kino_json *facts, kino_arena *arena, kino_feature_scale *scale, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *object = kino_json_find(facts->root, "scale");
    *scale = (kino_feature_scale){0};
    if (!object)
        return true;
    if (!kino_json_number(facts, object, "least", &scale->least, err) ||
        !kino_json_number(facts, object, "most", &scale->most, err))
        return false;
    double step[3] = {0};
    if (kino_json_find(object, "step_seconds") && !kino_json_tuple(facts, object, "step_seconds", 3, step, err))
        return false;
    scale->step = (struct kino_step_seconds){step[0], step[1], step[2]};
    if (!kino_json_find(object, "offset"))
        return true;
    kino_numbers offset = {0};
    if (!kino_json_number(facts, object, "video_mean", &scale->video_mean, err) ||
        !kino_json_numbers(facts, object, "offset", &scratch, &offset, err))
        return false;
    scale->width = (int)offset.count;
    double *gain = KINO_NEW(&scratch, double, offset.count);
    if (!kino_json_tuple(facts, object, "gain", scale->width, gain, err))
        return false;
    float *standard = KINO_NEW(arena, float, 2 * offset.count);
    for (size_t c = 0; c < offset.count; c++) {
        standard[c] = (float)offset.items[c];
        standard[offset.count + c] = (float)gain[c];
    }
    scale->standard = standard;
    return kino_all_finite(standard, 2 * offset.count) || kino_json_fail(facts, object, err, "is too large for floats");
}
