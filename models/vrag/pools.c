/* The pools' entries from the annotations, and an epoch's draw from the pools. */
#include "models/vrag/triplets.h"

#include <math.h>

/* The features keep every round(fps)-th frame of the source; without its fps, they have one a second. */
static int frame_at(const kino_video *video, double seconds, double (*rounded)(double))
{
    const double fps = video->fps > 0 ? video->fps : 1, period = fmax(1, rint(fps));
    return (int)fmin(rounded(rounded(seconds * fps) / period), video->features.count);
}

/* Where no file says which parts are copied, the whole videos are. */
static kino_pool_entry entry_of(const kino_video *videos, const kino_query *pair, int anchor, kino_arena *arena)
{
    const kino_segments *segments = &pair->labels.segments;
    const int positive = anchor == pair->video ? kino_partner(pair)->video : pair->video;
    kino_pool_entry entry = {.videos = {anchor, positive}};
    for (size_t i = 1; i < segments->count; i += 2) {
        kino_copied_frames frames = {0};
        for (const kino_segment *part = segments->items + i; part < segments->items + i + 2; part++) {
            frames.start[part->video == positive] = frame_at(&videos[part->video], part->start, floor);
            frames.end[part->video == positive] = frame_at(&videos[part->video], part->end, ceil);
        }
        if (KINO_MIN(frames.end[0] - frames.start[0], frames.end[1] - frames.start[1]) >= KINO_LEAST_OVERLAP)
            KINO_PUSH(arena, &entry.segments, frames);
    }
    if (segments->count == 1)
        KINO_PUSH(arena, &entry.segments,
                  (kino_copied_frames){.end = {videos[anchor].features.count, videos[positive].features.count}});
    return entry;
}

/* The smaller share of a video that its segments cover. */
static double overlap_of(const kino_video *videos, const kino_pool_entry *entry)
{
    KINO_SCOPED_ARENA(scratch);
    double least = 1;
    for (int side = 0; side < 2; side++) {
        const int frames = videos[entry->videos[side]].features.count;
        int *opened = KINO_NEW(&scratch, int, frames + 1), covered = 0;
        for (size_t i = 0; i < entry->segments.count; i++) {
            opened[entry->segments.items[i].start[side]]++;
            opened[entry->segments.items[i].end[side]]--;
        }
        for (int t = 0, open = 0; t < frames; t++) {
            open += opened[t];
            covered += open > 0;
        }
        least = fmin(least, (double)covered / frames);
    }
    return least;
}

kino_triplet_pool kino_pool_of_copies(const kino_annotations *copies, bool listed, double min_overlap,
                                      kino_arena *arena)
{
    const kino_video *videos = copies->videos.items;
    const kino_queries *lists = &kino_copies_detail_of(copies)->listed;
    kino_triplet_pool pool = {0};
    for (size_t i = 0; listed && i < lists->count; i++) {
        const kino_query *list = &lists->items[i],
                         *pair = kino_find_pair(copies, list->video, kino_partner(list)->video);
        kino_pool_entry entry = pair ? entry_of(videos, pair, list->video, arena) : (kino_pool_entry){0};
        if (!entry.segments.count)
            continue;
        entry.negatives = kino_listed_negatives(list, arena);
        KINO_PUSH(arena, &pool, entry);
    }
    for (size_t i = 0; !listed && i < 2 * copies->queries.count; i++) {
        const kino_query *pair = &copies->queries.items[i / 2];
        const kino_segment *partner = kino_partner(pair);
        const kino_pool_entry entry = entry_of(videos, pair, i % 2 ? partner->video : pair->video, arena);
        if (entry.segments.count && (partner->score > 0 ? partner->score : overlap_of(videos, &entry)) > min_overlap)
            KINO_PUSH(arena, &pool, entry);
    }
    return pool;
}

kino_triplet_pool kino_pool_of_videos(const kino_annotations *copies, bool listed, kino_arena *arena)
{
    const kino_queries *lists = &kino_copies_detail_of(copies)->listed;
    kino_triplet_pool pool = {0};
    for (const kino_query *list = lists->items; listed && list < lists->items + lists->count; list++)
        if (kino_partner(list)->video == list->video)
            KINO_PUSH(arena, &pool,
                      (kino_pool_entry){{list->video, list->video}, .negatives = kino_listed_negatives(list, arena)});
    for (int video = 0; !listed && video < (int)copies->videos.count; video++)
        KINO_PUSH(arena, &pool, (kino_pool_entry){.videos = {video, video}});
    return pool;
}

const kino_pool_entry **kino_draw_entries(const kino_triplet_pool pools[2], int each, kino_random *random,
                                          kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int total = each * ((pools[0].count > 0) + (pools[1].count > 0));
    const kino_pool_entry **drawn = KINO_NEW(arena, const kino_pool_entry *, total);
    int *place = KINO_NEW(&scratch, int, total);
    kino_random_permutation(random, place, total);
    for (const kino_triplet_pool *pool = pools; pool < pools + 2; pool++) {
        const int size = (int)pool->count;
        int *order = KINO_NEW(&scratch, int, size);
        kino_random_permutation(random, order, size);
        for (int i = 0; size && i < each; i++)
            drawn[*place++] = &pool->items[size >= each ? order[i] : (int)kino_random_below(random, (uint32_t)size)];
    }
    return drawn;
}
