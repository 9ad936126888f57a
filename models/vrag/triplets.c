/* Cuts the three clips of a triplet at random places, as the authors' code does. */
#include "models/vrag/triplets.h"

#include <math.h>

/* The share of a crop that it has in common with the other. */
static const double SHARED = 0.6;

typedef struct {
    const kino_video *videos;
    int longest;
    kino_random *random;
} cutter;

/* In [low, high), or `low` if that is empty. */
static int between(const cutter *c, int low, int high)
{
    return low < high ? low + (int)kino_random_below(c->random, (uint32_t)(high - low)) : low;
}

/* A clip that has at least `overlap` frames of [start, end). */
static kino_clip window(const cutter *c, int video, int start, int end, int overlap)
{
    const int frames = c->videos[video].features.count, least = KINO_MIN(overlap, c->longest);
    const int first = between(c, KINO_MAX(start + least - c->longest, 0), KINO_MAX(end - least, 0));
    const int last = between(c, KINO_MIN(KINO_MAX(start, first) + least, frames), KINO_MIN(first + c->longest, frames));
    return (kino_clip){video, first, last - first, 1};
}

/* The shorter side is cut first. The longer plays slower, and loses as much at each end in proportion. */
static void cut_copies(const cutter *c, const kino_pool_entry *entry, kino_clip clips[2])
{
    const kino_copied_frames *copied = &entry->segments.items[between(c, 0, (int)entry->segments.count)];
    const int *start = copied->start, *end = copied->end;
    const int shorter = end[0] - start[0] >= end[1] - start[1], longer = !shorter;
    const double ratio = (double)(end[longer] - start[longer]) / (end[shorter] - start[shorter]);
    const kino_clip cut = clips[shorter] =
        window(c, entry->videos[shorter], start[shorter], end[shorter], KINO_LEAST_OVERLAP);
    const int before = KINO_MAX(cut.first - start[shorter], 0),
              after = KINO_MAX(end[shorter] - cut.first - cut.count, 0);
    clips[longer] = window(c, entry->videos[longer], start[longer] + (int)(ratio * before),
                           end[longer] - (int)(ratio * after), (int)(ratio * KINO_LEAST_OVERLAP));
}

static void cut_crops(const cutter *c, int video, kino_clip clips[2])
{
    const int frames = c->videos[video].features.count, most = KINO_MIN(c->longest, frames);
    const int most_shared = KINO_MAX((int)rint(SHARED * most), 1);
    const int shared = between(c, KINO_MIN(KINO_LEAST_OVERLAP, most_shared), most_shared);
    const int start = between(c, 0, frames - shared), end = start + shared;
    const int length = KINO_MIN((int)rint(shared / SHARED), most);
    for (int i = 0; i < 2; i++) {
        const int first = between(c, KINO_MAX(end - length, 0), start);
        clips[i] = (kino_clip){video, first, between(c, end, KINO_MIN(first + length, frames)) - first, 1};
    }
}

static void cut_fast_forward(const cutter *c, int video, kino_clip clips[2])
{
    const int most = KINO_MIN(c->longest, c->videos[video].features.count), speed = between(c, 2, 5);
    const int count = between(c, KINO_MIN(KINO_LEAST_OVERLAP * speed, most), most);
    const int first = between(c, 0, c->videos[video].features.count - count);
    clips[0] = (kino_clip){video, first, count, 1};
    clips[1] = (kino_clip){video, first, (count - 1) / speed + 1, speed};
}

static kino_clip cut_negative(const cutter *c, int video)
{
    const int frames = c->videos[video].features.count, first = between(c, 0, frames - c->longest);
    const int last = between(c, KINO_MIN(first + KINO_LEAST_OVERLAP, frames), KINO_MIN(first + c->longest, frames));
    return (kino_clip){video, first, last - first, 1};
}

kino_triplet kino_draw_triplet(const kino_pool_entry *entry, const kino_video *videos, int longest, kino_random *random)
{
    const cutter c = {videos, longest, random};
    kino_clip clips[2];
    if (entry->segments.count)
        cut_copies(&c, entry, clips);
    else if (between(&c, 0, 2))
        cut_crops(&c, entry->videos[0], clips);
    else
        cut_fast_forward(&c, entry->videos[0], clips);
    const int negative = entry->negatives.items[between(&c, 0, (int)entry->negatives.count)];
    return (kino_triplet){clips[0], clips[1], cut_negative(&c, negative)};
}
