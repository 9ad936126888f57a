#include "base/files.h"
#include "data/formats/json.h"
#include "data/triplets.h"

#include <math.h>
#include <string.h>

static int frame_at(const kino_pool_source *source, int video, double seconds, double (*rounded)(double))
{
    const double fps = source->fps[video] > 0 ? source->fps[video] : 1, period = fmax(1, rint(fps));
    return (int)fmin(rounded(rounded(seconds * fps) / period), source->frames[video]);
}

/* Where no file says which parts are copied, the whole videos are. */
static kino_pool_entry entry_of(const kino_pool_source *source, const kino_copy_pair *pair, int anchor,
                                kino_arena *arena)
{
    const int a = pair->videos[0] != anchor, sides[2] = {a, !a};
    kino_pool_entry entry = {.videos = {anchor, pair->videos[!a]}};
    for (size_t i = 0; i < pair->segments.count; i++) {
        kino_copied_frames frames;
        for (int side = 0; side < 2; side++) {
            frames.start[side] =
                frame_at(source, entry.videos[side], pair->segments.items[i].start[sides[side]], floor);
            frames.end[side] = frame_at(source, entry.videos[side], pair->segments.items[i].end[sides[side]], ceil);
        }
        if (KINO_MIN(frames.end[0] - frames.start[0], frames.end[1] - frames.start[1]) >= KINO_LEAST_OVERLAP)
            KINO_PUSH(arena, &entry.segments, frames);
    }
    if (!pair->segments.count)
        KINO_PUSH(arena, &entry.segments,
                  (kino_copied_frames){.end = {source->frames[entry.videos[0]], source->frames[entry.videos[1]]}});
    return entry;
}

/* The smaller share of a video that its segments cover. */
static double overlap_of(const kino_pool_source *source, const kino_pool_entry *entry)
{
    KINO_SCOPED_ARENA(scratch);
    double least = 1;
    for (int side = 0; side < 2; side++) {
        const int frames = source->frames[entry->videos[side]];
        int *opened = KINO_NEW(&scratch, int, frames + 1), covered = 0;
        for (size_t i = 0; i < entry->segments.count; i++) {
            opened[entry->segments.items[i].start[side]]++;
            opened[entry->segments.items[i].end[side]]--;
        }
        for (int t = 0, open = 0; t < frames; t++)
            covered += (open += opened[t]) > 0;
        least = fmin(least, (double)covered / frames);
    }
    return least;
}

kino_triplet_pool kino_pool_of_copies(const kino_pool_source *source, kino_arena *arena)
{
    const kino_copies *copies = source->copies;
    kino_triplet_pool pool = {0};
    for (size_t i = 0; source->listed && i < copies->listed.count; i++) {
        const kino_listed_negatives *listed = &copies->listed.items[i];
        const kino_copy_pair *pair = kino_find_pair(copies, listed->videos[0], listed->videos[1]);
        kino_pool_entry entry = pair ? entry_of(source, pair, listed->videos[0], arena) : (kino_pool_entry){0};
        entry.negatives = listed->negatives;
        if (entry.segments.count)
            KINO_PUSH(arena, &pool, entry);
    }
    for (size_t i = 0; !source->listed && i < 2 * copies->pairs.count; i++) {
        const kino_copy_pair *pair = &copies->pairs.items[i / 2];
        const kino_pool_entry entry = entry_of(source, pair, pair->videos[i % 2], arena);
        if (entry.segments.count &&
            (pair->overlap > 0 ? pair->overlap : overlap_of(source, &entry)) > source->min_overlap)
            KINO_PUSH(arena, &pool, entry);
    }
    return pool;
}

kino_triplet_pool kino_pool_of_videos(const kino_pool_source *source, kino_arena *arena)
{
    const kino_copies *copies = source->copies;
    kino_triplet_pool pool = {0};
    for (size_t i = 0; source->listed && i < copies->listed.count; i++) {
        const kino_listed_negatives *listed = &copies->listed.items[i];
        const int video = listed->videos[0];
        if (listed->videos[1] == video)
            KINO_PUSH(arena, &pool, (kino_pool_entry){{video, video}, .negatives = listed->negatives});
    }
    for (int video = 0; !source->listed && video < (int)copies->videos.list.count; video++)
        KINO_PUSH(arena, &pool, (kino_pool_entry){.videos = {video, video}});
    return pool;
}

static bool read_frame_rate(const char *path, double *fps, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    return kino_json_read(path, &scratch, &json, err) && kino_json_number(&json, json.root, "fps", fps, err) &&
           (*fps > 0 || kino_fail(err, "%s: fps: must be above 0", path));
}

bool kino_read_frame_rates(const char *folder, const kino_copies *copies, double *fps, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings files;
    if (!kino_list_folder(folder, &scratch, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const char *id = kino_file_stem(kino_file_stem(files.items[i], &scratch), &scratch), *dot = strrchr(id, '.');
        const int video = kino_names_find(&copies->videos, dot ? dot + 1 : id);
        if (video >= 0 && kino_has_extension(files.items[i], ".json") &&
            !read_frame_rate(kino_join_path(&scratch, folder, files.items[i]), &fps[video], err))
            return false;
    }
    for (size_t i = 0; i < 2 * copies->pairs.count; i++) {
        const int video = copies->pairs.items[i / 2].videos[i % 2];
        if (!(fps[video] > 0))
            return kino_fail(err, "%s: has no file for the video %s", folder, copies->videos.list.items[video]);
    }
    return true;
}
