/* Opens a video through the plug-in, and gives its frames whole, or resized and cropped. */
#include "data/video/reader.h"

#include "base/crash.h"
#include "base/files.h"
#include "base/plugins.h"
#include "data/video/plugin.h"
#include "data/video/resize.h"

#include <assert.h>

enum { MOST_THREADS = 16, MOST_HOURS = 100 };

bool kino_is_video_name(const char *path)
{
    return kino_has_any_extension(path, ".mp4 .m4v .mov .qt .mkv .webm .avi .divx .mpg .mpeg .m2v .vob .ts .mts .m2ts "
                                        ".flv .f4v .wmv .asf .ogv .ogg .3gp .3g2 .gif .mxf .dv .rm .rmvb .y4m .ivf "
                                        ".nut .mjpeg .mjpg .h264 .264 .h265 .265 .hevc");
}

kino_video_reader *kino_video_open(const char *path, kino_arena *arena, kino_error *err)
{
    kino_video_reader *video = KINO_NEW(arena, kino_video_reader, 1);
    video->path = kino_format(arena, "%s", path);
    video->plugin = kino_load_plugin("video", err);
    if (!video->plugin) {
        kino_prefix_error(err, "%s: this Kino reads no videos; install FFmpeg's libraries and build with VIDEO=1",
                          path);
        return NULL;
    }
    if (kino_owns_process())
        video->plugin->silence();
    video->decoder = video->plugin->open(path, KINO_MIN(kino_threads(), MOST_THREADS), &video->facts, arena, err);
    if (!video->decoder)
        kino_prefix_error(err, "%s", path);
    return video->decoder ? video : NULL;
}

const kino_video_facts *kino_facts_of(const kino_video_reader *video) { return &video->facts; }

bool kino_next_frame(kino_video_reader *video, kino_frame *frame, kino_error *err)
{
    *frame = (kino_frame){video, .index = video->facts.frames};
    if (!video->plugin->next(video->decoder, &frame->time))
        frame->video = NULL;
    frame->until = video->facts.duration;
    return video->facts.duration <= MOST_HOURS * 3600 ||
           kino_fail(err, "%s: frame %d ends after %.0f hours, by its timestamp; the limit is %d", video->path,
                     frame->index, video->facts.duration / 3600, MOST_HOURS);
}

static bool convert(const kino_frame *frame, int width, int height, bool tone_mapped, kino_image *image,
                    kino_error *err)
{
    const kino_video_reader *video = frame->video;
    assert(frame->index >= video->facts.frames - 2);
    return video->plugin->convert(video->decoder, frame->index, width, height, tone_mapped, image, err) ||
           kino_fail_at(err, "%s: frame %d", video->path, frame->index);
}

bool kino_frame_image(const kino_frame *frame, kino_image *image, kino_error *err)
{
    return convert(frame, frame->video->facts.width, frame->video->facts.height, true, image, err);
}

bool kino_frame_as_stored(const kino_frame *frame, kino_image *image, kino_error *err)
{
    return convert(frame, frame->video->facts.width, frame->video->facts.height, false, image, err);
}

bool kino_view_frame(const kino_frame *frame, kino_view view, uint8_t *out, kino_error *err)
{
    kino_image image;
    if (view.filter != KINO_SWSCALE_BICUBIC) {
        if (!kino_frame_image(frame, &image, err))
            return false;
        kino_view_image(image, view, out);
        return true;
    }
    const kino_view_plan plan = kino_plan_view(view, frame->video->facts.width, frame->video->facts.height);
    if (!convert(frame, plan.x.scaled, plan.y.scaled, true, &image, err))
        return false;
    const uint8_t *corner = kino_pixel_at(image, plan.x.first, plan.y.first);
    kino_pack_image((kino_image){corner, view.width, view.height, image.across, image.down}, out);
    return true;
}
