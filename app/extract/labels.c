/* Matches videos to SumMe's or TVSum's labels by name, and fits those labels to the extracted steps. */
#include "app/extract/labels.h"

#include <stdlib.h>
#include <string.h>

/* Decoders differ by a few frames at a video's end. More than these means another cut or another frame rate. */
static const double SLACK_FRAMES = KINO_FRAMES_PER_STEP, SLACK_SHARE = 0.01;

void kino_find_labels(const kino_annotations *set, kino_sources *sources, kino_arena *arena)
{
    const kino_source **owners = KINO_NEW(arena, const kino_source *, set->videos.count);
    for (kino_source *source = sources->items; source < sources->items + sources->count; source++) {
        const kino_video *labels = kino_find_summary_video(set, source->id);
        const ptrdiff_t found = labels ? labels - set->videos.items : -1;
        if (source->fault)
            continue;
        if (found < 0) {
            source->fault = kino_format(arena, "%s: the labels have no video of this name", source->path);
        } else if (owners[found]) {
            source->fault = kino_format(arena, "%s: its labels are those of %s", source->path, owners[found]->path);
        } else {
            owners[found] = source;
            source->id = set->videos.items[found].id;
        }
    }
}

uint64_t kino_hash_labels(uint64_t so_far, const kino_summary_truth *truth)
{
    const kino_summary_timeline *timeline = &truth->timeline;
    so_far = kino_hash(so_far, truth->ratings, (size_t)truth->raters * timeline->frames);
    for (int u = 0; u < truth->annotators; u++)
        so_far = kino_hash(so_far, truth->summaries[u].items, truth->summaries[u].count * sizeof(kino_excerpt));
    return kino_hash(so_far, timeline->bounds, timeline->shots * sizeof *timeline->bounds);
}

static bool take_steps(kino_summary_truth *truth, const char *path, kino_row_times *times, kino_arena *arena,
                       kino_error *err)
{
    kino_summary_timeline *timeline = &truth->timeline;
    if (abs(times->frames - timeline->frames) > SLACK_FRAMES + SLACK_SHARE * timeline->frames)
        return kino_fail(err, "%s: has %d frames, but its labels are for %d", path, times->frames, timeline->frames);
    while (times->rows > 1 && times->picks[times->rows - 1] >= timeline->frames)
        times->rows--;
    if (!timeline->picks || times->rows > timeline->steps ||
        memcmp(times->picks, timeline->picks, times->rows * sizeof *times->picks) != 0)
        truth->importance = NULL;
    timeline->steps = times->rows;
    timeline->picks = kino_copy(arena, times->picks, times->rows, sizeof *times->picks);
    return times->picks[0] < timeline->frames || kino_fail(err, "%s: its labels end before its first step", path);
}

static bool find_shots(const kino_annotations *set, kino_summary_detail *labels, const char *path,
                       const kino_spooled_video *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = video->extractor->pictures->width, steps = video->times.rows;
    float *features = kino_alloc(&scratch, steps * width, sizeof *features);
    if (fseek(video->rows, 0, SEEK_SET) != 0 || fread(features, width * sizeof *features, steps, video->rows) != steps)
        return kino_fail(err, "%s: its features cannot be read back", path);
    return kino_cut_into_shots(labels, features, (int)width, (kino_kts_settings){.fixed = true, .count = -1}, path,
                               set->arena, err);
}

bool kino_join_labels(const kino_annotations *set, kino_video *labels, const char *path, kino_spooled_video *video,
                      kino_error *err)
{
    kino_summary_detail *detail = labels->detail;
    return take_steps(&detail->truth, path, &video->times, set->arena, err) &&
           (detail->truth.timeline.shots || find_shots(set, detail, path, video, err)) &&
           kino_complete_summary_video(set, labels, &(kino_summary_settings){.shots = KINO_STORED_SHOTS}, err) &&
           (detail->truth.importance ||
            kino_fail(err, "%s: the labels have no scores for its steps; add the raw annotations to labels=", path));
}
