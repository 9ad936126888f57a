/* The one caller of swscale. */
#include "scaler.h"

#include "hdr.h"

#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <math.h>
#include <string.h>

static void free_context(void *scaler) { sws_freeContext(((kino_scaler *)scaler)->context); }

static kino_scaler *new_plain_scaler(kino_arena *arena)
{
    kino_scaler *scaler = KINO_NEW(arena, kino_scaler, 1);
    scaler->out = kino_new_av_frame(arena);
    kino_defer(arena, free_context, scaler);
    return scaler;
}

kino_scaler *kino_new_scaler(kino_arena *arena)
{
    kino_scaler *scaler = new_plain_scaler(arena);
    scaler->deep = new_plain_scaler(arena);
    scaler->sdr = kino_new_av_frame(arena);
    return scaler;
}

/* As in the ffmpeg command and OpenCV, an untagged matrix is BT.601 at any size, and untagged grey has the full range.
 */
static kino_picture_form form_of(const AVFrame *frame)
{
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    const bool untagged_grey = format && format->nb_components <= 2 && frame->color_range == AVCOL_RANGE_UNSPECIFIED;
    const bool full_range =
        frame->color_range == AVCOL_RANGE_JPEG || untagged_grey || (format && strncmp(format->name, "yuvj", 4) == 0);
    return (kino_picture_form){frame->width, frame->height, frame->format, frame->colorspace, .full_range = full_range};
}

/* The ranges come first, since swscale decides as it starts whether a plain copy will do.
 * There is no further flag: any would change the rounding, and shot scores with it. */
static bool start(struct SwsContext *context, kino_picture_form from, kino_picture_form to)
{
    enum { UNCHANGED = 1 << 16 }; /* contrast and saturation */
    const struct {
        const char *name;
        int value;
    } options[] = {{"srcw", from.width},           {"srch", from.height},        {"src_format", from.format},
                   {"src_range", from.full_range}, {"dstw", to.width},           {"dsth", to.height},
                   {"dst_format", to.format},      {"dst_range", to.full_range}, {"sws_flags", SWS_BICUBIC}};
    for (size_t i = 0; i < KINO_COUNT(options); i++)
        if (av_opt_set_int(context, options[i].name, options[i].value, 0) < 0)
            return false;
    if (sws_init_context(context, NULL, NULL) < 0)
        return false;
    sws_setColorspaceDetails(context, sws_getCoefficients(from.matrix), from.full_range, sws_getCoefficients(to.matrix),
                             to.full_range, 0, UNCHANGED, UNCHANGED);
    return true;
}

static bool build(kino_scaler *scaler, kino_picture_form from, kino_picture_form to, kino_error *err)
{
    sws_freeContext(scaler->context);
    scaler->context = sws_alloc_context();
    scaler->from = scaler->to = (kino_picture_form){0};
    if (!start(scaler->context, from, to))
        return kino_fail(err, "cannot scale a frame of %d x %d to %d x %d", from.width, from.height, to.width,
                         to.height);
    av_frame_unref(scaler->out);
    scaler->out->width = to.width;
    scaler->out->height = to.height;
    scaler->out->format = to.format;
    scaler->from = from;
    scaler->to = to;
    return true;
}

/* Fills scaler->sdr. */
static bool tone_map(kino_scaler *scaler, const AVFrame *frame, kino_error *err)
{
    const kino_picture_form deep = {frame->width, frame->height, AV_PIX_FMT_RGB48, .full_range = true};
    AVFrame *sdr = scaler->sdr;
    av_frame_unref(sdr);
    sdr->width = frame->width;
    sdr->height = frame->height;
    sdr->format = AV_PIX_FMT_RGB24;
    sdr->color_range = AVCOL_RANGE_JPEG;
    if (!kino_scale(scaler->deep, frame, deep, err) || !kino_allocate_frame(sdr, err))
        return false;
    kino_tone_map(frame, scaler->deep->out, sdr);
    return true;
}

bool kino_scale(kino_scaler *scaler, const AVFrame *frame, kino_picture_form to, kino_error *err)
{
    if (to.tone_mapped && kino_is_hdr(frame))
        return tone_map(scaler, frame, err) && kino_scale(scaler, scaler->sdr, to, err);
    const kino_picture_form from = form_of(frame);
    const bool built = memcmp(&from, &scaler->from, sizeof from) == 0 && memcmp(&to, &scaler->to, sizeof to) == 0;
    return (built || build(scaler, from, to, err)) && kino_allocate_frame(scaler->out, err) &&
           kino_av_check(sws_scale(scaler->context, (const uint8_t *const *)frame->data, frame->linesize, 0,
                                   frame->height, scaler->out->data, scaler->out->linesize),
                         "cannot convert a frame", err);
}

/* swscale's table is in 65536ths, for chroma of 224 levels. */
static int16_t chroma_factor(int tabled, bool full_range)
{
    return (int16_t)(((full_range ? tabled * 224 / 255 : tabled) + 4) >> 3);
}

bool kino_describe_planes(const AVFrame *frame, kino_yuv *yuv)
{
    const kino_picture_form form = form_of(frame);
    const int *table = sws_getCoefficients(form.matrix);
    *yuv = (kino_yuv){
        .planes = {frame->data[0], frame->data[1], frame->data[2]},
        .strides = {frame->linesize[0], frame->linesize[1], frame->linesize[2]},
        .subsampled = form.format == AV_PIX_FMT_YUV420P || form.format == AV_PIX_FMT_YUVJ420P,
        .black = form.full_range ? 0 : 16,
        .luma = (int16_t)lrint(form.full_range ? 8192 : 8192 * 255.0 / 219),
        .red_v = chroma_factor(table[0], form.full_range),
        .blue_u = chroma_factor(table[1], form.full_range),
        .green_u = chroma_factor(-table[2], form.full_range),
        .green_v = chroma_factor(-table[3], form.full_range),
    };
    return yuv->subsampled || form.format == AV_PIX_FMT_YUV444P || form.format == AV_PIX_FMT_YUVJ444P;
}
