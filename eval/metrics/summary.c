/* Knapsacks over shots, and the F-score of a summary. */
#include "eval/metrics/summary.h"

#include <math.h>

static const double ANNOTATORS_BUDGET = 0.15;

kino_summary kino_summary_of_marks(const double *marks, int frames, kino_arena *arena)
{
    kino_summary summary = {0};
    for (int frame = 0; frame < frames; frame++) {
        const int start = frame;
        while (frame < frames && marks[frame] > 0)
            frame++;
        if (frame > start)
            KINO_PUSH(arena, &summary, (kino_excerpt){start, frame});
    }
    return summary;
}

void kino_summary_tally(const kino_summary *summary, int frames, double *counts)
{
    for (size_t i = 0; i < summary->count; i++)
        for (int frame = summary->items[i].start; frame < KINO_MIN(summary->items[i].end, frames); frame++)
            counts[frame]++;
}

/* Offers a shot to every capacity, and sets bit c of `taken` where it is strictly better to take it. */
static void offer_shot(double value, int length, int capacity, double *best, uint64_t *taken)
{
    for (int c = capacity; c >= length;) {
        const int word = c / 64, lowest = KINO_MAX(64 * word, length);
        uint64_t bits = 0;
        for (; c >= lowest; c--) {
            const double with = best[c - length] + value, without = best[c];
            bits = 2 * bits + (with > without);
            best[c] = KINO_MAX(with, without);
        }
        taken[word] = bits << lowest % 64;
    }
}

kino_summary kino_choose_shots(const kino_summary_timeline *timeline, const double *values, kino_knapsack knapsack,
                               double budget, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const bool milli = knapsack == KINO_KNAPSACK_MILLI;
    const int *bounds = timeline->bounds, shots = timeline->shots;
    int room = (int)floor(budget * (milli ? timeline->frames : bounds[shots]));
    const size_t words = room / 64 + 1;
    double *best = KINO_NEW(&scratch, double, room + 1);
    uint64_t *taken = KINO_NEW(&scratch, uint64_t, shots * words);
    for (int s = 0; s < shots; s++)
        offer_shot(milli ? trunc(1000 * values[s]) : values[s], bounds[s + 1] - bounds[s], room, best,
                   taken + s * words);

    kino_excerpt *end = KINO_NEW(arena, kino_excerpt, shots) + shots, *first = end;
    for (int s = shots - 1; s >= 0; s--) {
        const int length = bounds[s + 1] - bounds[s];
        if (taken[s * words + room / 64] >> room % 64 & 1 || (milli && s == 0 && length <= room)) {
            *--first = (kino_excerpt){bounds[s], bounds[s + 1]};
            room -= length;
        }
    }
    return (kino_summary){first, end - first, end - first};
}

float *kino_frame_scores(const kino_summary_timeline *timeline, const float *scores, kino_arena *arena)
{
    float *frame_scores = KINO_NEW(arena, float, timeline->frames);
    for (int t = 0; t < timeline->steps; t++) {
        const int end = t + 1 < timeline->steps ? timeline->picks[t + 1] : timeline->frames;
        for (int frame = timeline->picks[t]; frame < KINO_MIN(end, timeline->frames); frame++)
            frame_scores[frame] = scores[t];
    }
    return frame_scores;
}

/* Adds in NumPy's order. Its rounding decides between shots whose scores tie. */
static float pairwise_sum(const float *x, int count)
{
    enum { LANES = 8, BLOCK = 128 };
    if (count > BLOCK) {
        const int half = count / 2 - count / 2 % LANES;
        return pairwise_sum(x, half) + pairwise_sum(x + half, count - half);
    }
    float lane[LANES] = {0};
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int l = 0; l < LANES; l++)
            lane[l] += x[i + l];
    float sum = ((lane[0] + lane[1]) + (lane[2] + lane[3])) + ((lane[4] + lane[5]) + (lane[6] + lane[7]));
    for (; i < count; i++)
        sum += x[i];
    return sum;
}

/* The last shot of a home-made file may overhang the video. */
static int frames_in_shot(const kino_summary_timeline *timeline, int shot)
{
    return KINO_MIN(timeline->bounds[shot + 1], timeline->frames) - timeline->bounds[shot];
}

kino_summary kino_summarize(const kino_summary_timeline *timeline, const float *scores, kino_knapsack knapsack,
                            double budget, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const float *frame_scores = kino_frame_scores(timeline, scores, &scratch);
    double *means = KINO_NEW(&scratch, double, timeline->shots);
    for (int s = 0; s < timeline->shots; s++) {
        const int count = frames_in_shot(timeline, s);
        means[s] = pairwise_sum(frame_scores + timeline->bounds[s], count) / (float)count;
    }
    return kino_choose_shots(timeline, means, knapsack, budget, arena);
}

kino_summary kino_summarize_ratings(const kino_summary_timeline *timeline, const uint8_t *ratings, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    double *means = KINO_NEW(&scratch, double, timeline->shots);
    for (int s = 0; s < timeline->shots; s++) {
        const int count = frames_in_shot(timeline, s);
        for (int i = 0; i < count; i++)
            means[s] += ratings[timeline->bounds[s] + i];
        means[s] /= count;
    }
    return kino_choose_shots(timeline, means, KINO_KNAPSACK_FLOAT, ANNOTATORS_BUDGET, arena);
}

static int shared_frames(const kino_summary *a, const kino_summary *b)
{
    int shared = 0;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const kino_excerpt x = a->items[i], y = b->items[j];
        const int start = KINO_MAX(x.start, y.start), end = KINO_MIN(x.end, y.end);
        shared += KINO_MAX(end - start, 0);
        i += x.end == end;
        j += y.end == end;
    }
    return shared;
}

static kino_f_score f_score(int shared, int chosen, int wanted)
{
    if (!shared)
        return (kino_f_score){0};
    const double precision = (double)shared / chosen, recall = (double)shared / wanted;
    return (kino_f_score){2.0 * shared / (chosen + wanted), precision, recall};
}

kino_f_score kino_summary_f_score(const kino_summary *summary, const kino_summary *annotators, int count, int frames,
                                  kino_reduction reduction)
{
    const kino_summary video = {&(kino_excerpt){0, frames}, 1, 1};
    const int chosen = shared_frames(summary, &video);
    kino_f_score best = {0}, sum = {0};
    for (const kino_summary *annotator = annotators; annotator < annotators + count; annotator++) {
        const kino_f_score one = f_score(shared_frames(summary, annotator), chosen, shared_frames(annotator, &video));
        sum = (kino_f_score){sum.f + one.f, sum.precision + one.precision, sum.recall + one.recall};
        if (one.f > best.f)
            best = one;
    }
    return reduction == KINO_BEST_ANNOTATOR ? best
                                            : (kino_f_score){sum.f / count, sum.precision / count, sum.recall / count};
}
