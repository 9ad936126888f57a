/* The sums are in double and in the authors' order, so that a label rounds to their float and falls on their side of
 * a threshold. */
#include "data/action_labels.h"

#include "kino/base.h"

#include <assert.h>
#include <math.h>
#include <string.h>

size_t kino_label_cells(int length, int durations)
{
    return (size_t)durations * (size_t)(2 * length - durations + 1) / 2;
}

/* Negative where the two lie apart, which raises no label. */
static inline double overlap(double low, double high, double other_low, double other_high)
{
    return KINO_MIN(high, other_high) - KINO_MAX(low, other_low);
}

static int step_within(double step, int limit) { return (int)fmin(fmax(step, 0), limit); }

/* Step t's window reaches `margin` steps beyond it on both sides. */
static void raise_boundary(double at, double margin, int length, float *labels)
{
    const double gap = 1.0 / length;
    for (int t = step_within(at * length - 4, length), last = step_within(at * length + 4, length); t < last; t++) {
        const double low = gap * (t - margin), high = gap * (t + 1 + margin);
        labels[t] = fmaxf(labels[t], (float)(overlap(low, high, at - 1.5 * gap, at + 1.5 * gap) / (high - low)));
    }
}

/* Visits only the cells that can touch the segment. */
static void raise_iou(kino_clip_segment segment, int length, int durations, float *row)
{
    const double gap = 1.0 / length;
    for (int d = 0; d < durations; row += length - d, d++) {
        const int first = step_within(segment.start * length - d - 2, length - d);
        const int last = step_within(segment.end * length + 2, length - d);
#pragma omp simd
        for (int s = first; s < last; s++) {
            const double low = gap * s, high = low + gap * (d + 1);
            const double shared = overlap(low, high, segment.start, segment.end);
            const float iou = (float)(shared / (high - low - shared + segment.end - segment.start));
            row[s] = KINO_MAX(iou, row[s]);
        }
    }
}

static void clear(int length, int durations, float *start, float *end, float *iou)
{
    assert(durations <= length);
    memset(start, 0, (size_t)length * sizeof *start);
    memset(end, 0, (size_t)length * sizeof *end);
    memset(iou, 0, kino_label_cells(length, durations) * sizeof *iou);
}

void kino_action_labels(const kino_clip_segment *segments, size_t count, int length, int durations, float *start,
                        float *end, float *iou)
{
    clear(length, durations, start, end, iou);
    for (size_t i = 0; i < count; i++) {
        raise_boundary(segments[i].start, 0.5, length, start);
        raise_boundary(segments[i].end, 0.5, length, end);
        raise_iou(segments[i], length, durations, iou);
    }
}

void kino_gtad_labels(const kino_clip_segment *segments, size_t count, double shift, int length, int durations,
                      float *start, float *end, float *iou)
{
    clear(length, durations, start, end, iou);
    for (size_t i = 0; i < count; i++) {
        raise_boundary(segments[i].start, 0, length, start);
        raise_boundary(segments[i].end, 0, length, end);
        raise_iou((kino_clip_segment){fmax(segments[i].start + shift, 0), fmin(segments[i].end + shift, 1)}, length,
                  durations, iou);
    }
}
