/* Passes the frames inside a clip's spans to the plug-in's writer, and asks it for thumbnails. */
#include "data/video/clips.h"

#include "base/files.h"
#include "data/video/plugin.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double SHORTEST_SECONDS = 1e-3;

struct kino_clip_writer {
    const char *path, *partial;
    kino_spans spans; /* apart and in order */
    size_t done;      /* of those */
    const kino_video_plugin *plugin;
    kino_writer *writer;
    kino_arena encoders;
    bool finished;
};

static int by_start(const void *a, const void *b)
{
    const double first = ((const kino_span *)a)->start, second = ((const kino_span *)b)->start;
    return (first > second) - (first < second);
}

static kino_spans merged(kino_spans spans, kino_arena *arena)
{
    kino_span *sorted = kino_copy(arena, spans.items, spans.count, sizeof *sorted);
    qsort(sorted, spans.count, sizeof *sorted, by_start);
    kino_spans apart = {sorted, 0, spans.count};
    for (size_t i = 0; i < spans.count; i++) {
        if (apart.count && sorted[i].start < apart.items[apart.count - 1].end + SHORTEST_SECONDS)
            apart.items[apart.count - 1].end = fmax(apart.items[apart.count - 1].end, sorted[i].end);
        else if (sorted[i].end - sorted[i].start >= SHORTEST_SECONDS)
            apart.items[apart.count++] = sorted[i];
    }
    return apart;
}

static void discard(void *handle)
{
    kino_clip_writer *clip = handle;
    kino_arena_free(&clip->encoders);
    if (clip->writer && !clip->finished)
        unlink(clip->partial);
}

kino_clip_writer *kino_new_clip(const char *path, kino_spans spans, kino_arena *arena)
{
    kino_clip_writer *clip = KINO_NEW(arena, kino_clip_writer, 1);
    *clip = (kino_clip_writer){.path = path, .partial = kino_partial_path(arena, path), .spans = merged(spans, arena)};
    kino_defer(arena, discard, clip);
    return clip->spans.count ? clip : NULL;
}

bool kino_finish_clip(kino_clip_writer *clip, kino_error *err)
{
    if (clip->finished)
        return true;
    if (!clip->writer)
        return kino_fail(err, "%s: the video ends before %g s", clip->path, clip->spans.items->start);
    if (!clip->plugin->finish(clip->writer, err))
        return kino_fail_at(err, "%s", clip->path);
    kino_arena_free(&clip->encoders);
    return clip->finished = kino_commit_file(clip->path, err);
}

static bool append(kino_clip_writer *clip, const kino_frame *frame, double from, double to, kino_error *err)
{
    const kino_decoder *decoder = frame->video->decoder;
    if (!clip->writer) {
        clip->plugin = frame->video->plugin;
        unlink(clip->partial);
        clip->writer = clip->plugin->create(clip->partial, decoder, frame->index, &clip->encoders, err);
    }
    return (clip->writer && clip->plugin->append(clip->writer, decoder, frame->index, from, to, err)) ||
           kino_fail_at(err, "%s", clip->path);
}

static bool take(void *context, const kino_frame *frame, kino_error *err)
{
    kino_clip_writer *clip = context;
    for (; clip->done < clip->spans.count; clip->done++) {
        const kino_span span = clip->spans.items[clip->done];
        const double from = fmax(span.start, frame->time), to = fmin(span.end, frame->until);
        if (from < to && !append(clip, frame, from, to, err))
            return false;
        if (span.end > frame->until)
            return true;
    }
    return kino_finish_clip(clip, err);
}

kino_frame_sampler kino_clip_sampler(kino_clip_writer *clip)
{
    return (kino_frame_sampler){KINO_EVERY_NTH, .step = 1, .take = take, .context = clip};
}

const char *kino_thumbnail(const kino_frame *frame, int width, int height, kino_arena *arena, kino_error *err)
{
    const kino_video_reader *video = frame->video;
    const double scale = fmin((double)width / video->facts.width, (double)height / video->facts.height);
    const char *url = video->plugin->thumbnail(video->decoder, frame->index, (int)lrint(scale * video->facts.width),
                                               (int)lrint(scale * video->facts.height), arena, err);
    if (!url)
        kino_prefix_error(err, "%s: frame %d", video->path, frame->index);
    return url;
}
