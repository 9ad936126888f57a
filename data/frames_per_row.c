/* Durations tell the frames of a row. Without them the labels give a least number, at which the last label still lies
 * inside its video. That is no proof, so the features must bear a number out: at the right one they change where the
 * labels begin and end, and at any other the labels drift away from those changes. */
#include "data/frames_per_row.h"

#include "base/quantile.h"
#include "data/features/features.h"

#include <math.h>

/* A lower rate is no video's, and so must be that of the rows. */
static const double LEAST_FRAME_RATE = 10, LONGEST_ROW_SECONDS = 4;
/* Labels may end a little after the last row. */
static const double SLACK = 0.02;
/* The change at the boundaries must be so many times that at any place, and that under any other number. */
static const double OVER_USUAL = 1.5, OVER_OTHERS = 1.1;
enum { ROWS_COMPARED = 4, MOST_VIDEOS = 64, LEAST_BOUNDARIES = 20 };

static double fps_of(const kino_video *video, double fps) { return video->fps > 0 ? video->fps : fps; }

/* [rows + 1] The squared distance between the mean of the few rows before each place and that of the few after it,
 * over its mean for the video. It is NaN where a video's end is too near. */
static const double *changes_of(const kino_video *video, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int rows = video->features.count, places = rows - 2 * ROWS_COMPARED + 1;
    const ptrdiff_t width = video->features.width;
    const float *x = kino_read_rows(&video->features, 0, rows, &scratch, err);
    double *changes = KINO_NEW(arena, double, rows + 1), total = 0;
    for (int t = ROWS_COMPARED; x && t < ROWS_COMPARED + places; t++) {
        for (ptrdiff_t c = 0; c < width; c++) {
            double step = 0;
            for (int i = 0; i < ROWS_COMPARED; i++)
                step += x[(t + i) * width + c] - x[(t - 1 - i) * width + c];
            changes[t] += step * step;
        }
        total += changes[t];
    }
    for (int t = 0; t <= rows; t++)
        changes[t] = t >= ROWS_COMPARED && t < ROWS_COMPARED + places && total > 0 ? changes[t] * places / total : NAN;
    return x ? changes : NULL;
}

typedef struct {
    double sum;
    int boundaries;
} evidence;

static void add_evidence(const kino_video *video, const double *changes, double rows_a_second, evidence *found)
{
    const kino_segments *labels = &video->labels.segments;
    for (size_t i = 0; i < 2 * labels->count; i++) {
        const double place = round((i % 2 ? labels->items[i / 2].end : labels->items[i / 2].start) * rows_a_second);
        if (place < 0 || place > video->features.count || isnan(changes[(int)place]))
            continue;
        found->sum += changes[(int)place];
        found->boundaries++;
    }
}

static double strength(evidence found)
{
    return found.boundaries >= LEAST_BOUNDARIES ? found.sum / found.boundaries : 0;
}

/* Tries the whole numbers from `least` to twice as many. */
static bool follow_boundaries(const kino_video *videos, size_t count, double fps, int least, kino_frames_per_row *out,
                              kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    evidence *found = KINO_NEW(&scratch, evidence, least + 1);
    for (size_t v = 0; v < count; v += count / MOST_VIDEOS + 1) {
        const double *changes = changes_of(&videos[v], &scratch, err);
        if (!changes)
            return false;
        for (int i = 0; i <= least; i++)
            add_evidence(&videos[v], changes, fps_of(&videos[v], fps) / (least + i), &found[i]);
    }
    int best = 0;
    for (int i = 1; i <= least; i++)
        best = strength(found[i]) > strength(found[best]) ? i : best;
    bool is_clear = strength(found[best]) >= OVER_USUAL;
    for (int i = 0; i <= least; i++)
        is_clear &= i == best || strength(found[best]) >= OVER_OTHERS * strength(found[i]);
    if (is_clear)
        *out = (kino_frames_per_row){least + best, "the features then change where the labels begin and end"};
    return true;
}

bool kino_find_frames_per_row(const kino_video *videos, size_t count, double fps, kino_frames_per_row *out,
                              kino_error *err)
{
    enum { MOST_FRAMES = 4096 };
    KINO_SCOPED_ARENA(scratch);
    kino_numbers by_duration = {0};
    double by_labels = 0, lowest_rate = INFINITY;
    *out = (kino_frames_per_row){1, "the rate is taken to be that of the rows"};
    for (const kino_video *video = videos; video < videos + count; video++) {
        const double rate = fps_of(video, fps), frames_a_second_and_row = rate / video->features.count;
        kino_row_times recorded;
        if (rate < LEAST_FRAME_RATE)
            continue;
        if (!kino_features_times(video->features.store, video->features.number, &scratch, &recorded, err))
            return false;
        const double duration = video->duration > 0 ? video->duration : recorded.duration;
        if (duration > 0)
            KINO_PUSH(&scratch, &by_duration, duration * frames_a_second_and_row);
        for (size_t i = 0; i < video->labels.segments.count; i++)
            by_labels = fmax(by_labels, video->labels.segments.items[i].end * frames_a_second_and_row);
        lowest_rate = fmin(lowest_rate, rate);
    }
    const double least = ceil(by_labels * (1 - SLACK)), most = fmin(LONGEST_ROW_SECONDS * lowest_rate, MOST_FRAMES);
    if (!by_duration.count)
        return least <= 1 || least > most || follow_boundaries(videos, count, fps, (int)least, out, err);

    /* Extractors leave out a video's last frames, so its duration makes the number seem a little larger than it is. */
    const double median = kino_quantile(by_duration, 0.5), whole = round(median);
    if (median > 1 && median <= most)
        *out = (kino_frames_per_row){fabs(median - whole) <= SLACK * median ? whole : round(median * 100) / 100,
                                     "the durations say so"};
    return true;
}
