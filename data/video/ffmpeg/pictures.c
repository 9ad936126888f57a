/* Turns decoded frames upright for an encoder, and encodes thumbnails as JPEG. */
#include "pictures.h"

#include <libavutil/base64.h>

enum { JPEG_QUANTIZER = 4 };

kino_pictures kino_new_pictures(kino_picture_form upright, kino_orientation turn, AVCodecContext *encoder,
                                kino_arena *arena)
{
    kino_pictures pictures = {kino_new_scaler(arena), upright, turn, kino_new_av_frame(arena)};
    AVFrame *frame = pictures.frame;
    frame->width = encoder->width = KINO_MAX(upright.width / 2, 1) * 2;
    frame->height = encoder->height = KINO_MAX(upright.height / 2, 1) * 2;
    frame->format = pictures.stored.format = encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    frame->colorspace = encoder->colorspace = upright.matrix;
    frame->color_range = encoder->color_range = upright.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    pictures.stored.width = turn.swap ? frame->height : frame->width;
    pictures.stored.height = turn.swap ? frame->width : frame->height;
    return pictures;
}

static void copy_plane(kino_image plane, uint8_t *out, ptrdiff_t stride)
{
    for (int y = 0; y < plane.height; y++, out += stride)
        if (plane.across == 1)
            memcpy(out, kino_pixel_at(plane, 0, y), plane.width);
        else
            for (int x = 0; x < plane.width; x++)
                out[x] = *kino_pixel_at(plane, x, y);
}

bool kino_prepare_picture(kino_pictures *pictures, const AVFrame *decoded, kino_error *err)
{
    AVFrame *frame = pictures->frame;
    const AVFrame *stored = pictures->scaler->out;
    if (!kino_scale(pictures->scaler, decoded, pictures->stored, err) || !kino_allocate_frame(frame, err))
        return false;
    for (int i = 0; i < 3; i++) {
        const int shrink = i ? 2 : 1;
        const kino_image plane = {stored->data[i], stored->width / shrink, stored->height / shrink, 1,
                                  stored->linesize[i]};
        copy_plane(kino_upright(plane, pictures->turn), frame->data[i], frame->linesize[i]);
    }
    return true;
}

const char *kino_decoder_thumbnail(kino_decoder *decoder, int index, int width, int height, kino_arena *arena,
                                   kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const AVCodec *jpeg = avcodec_find_encoder(AV_CODEC_ID_MJPEG);
    AVCodecContext *encoder = kino_new_av_codec(jpeg, &scratch);
    AVPacket *packet = kino_new_av_packet(&scratch);
    const kino_picture_form form = {width, height, .matrix = AVCOL_SPC_BT470BG, .full_range = true,
                                    .tone_mapped = true};
    kino_pictures pictures = kino_new_pictures(form, decoder->turn, encoder, &scratch);
    encoder->time_base = (AVRational){1, 1};
    encoder->flags |= AV_CODEC_FLAG_QSCALE;
    pictures.frame->quality = encoder->global_quality = JPEG_QUANTIZER * FF_QP2LAMBDA;
    const char *failure = "cannot be made a JPEG";
    if (!kino_av_check(avcodec_open2(encoder, jpeg, NULL), failure, err) ||
        !kino_prepare_picture(&pictures, decoder->held[index % 2], err) ||
        !kino_av_check(avcodec_send_frame(encoder, pictures.frame), failure, err) ||
        !kino_av_check(avcodec_receive_packet(encoder, packet), failure, err))
        return NULL;
    const int size = AV_BASE64_SIZE(packet->size);
    return kino_format(arena, "data:image/jpeg;base64,%s",
                       av_base64_encode(KINO_NEW(&scratch, char, size), size, packet->data, packet->size));
}
