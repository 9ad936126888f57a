/* Decodes a video stream into timed frames, and converts them to upright RGB on demand. */
#include "decoder.h"

#include <libavutil/parseutils.h>

enum { MATRIX_BYTES = 9 * sizeof(int32_t) };

static const int32_t *stream_matrix(const AVStream *stream)
{
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 0)
    const AVPacketSideData *side = av_packet_side_data_get(
        stream->codecpar->coded_side_data, stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return side && side->size >= MATRIX_BYTES ? (const int32_t *)side->data : NULL;
#else
    size_t size = 0;
    const uint8_t *data = av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    return size >= MATRIX_BYTES ? (const int32_t *)data : NULL;
#endif
}

static int64_t ticks_lasted(const AVFrame *frame)
{
#if LIBAVUTIL_VERSION_MAJOR >= 58
    return frame->duration;
#else
    return frame->pkt_duration;
#endif
}

/* The display matrix shows (x, y) at (m0 x + m3 y, m1 x + m4 y). Other angles go to the nearest right one. */
static kino_orientation orientation_of(const AVStream *stream, const AVFrame *frame)
{
    const AVFrameSideData *side = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    const int32_t *m = side && side->size >= MATRIX_BYTES ? (const int32_t *)side->data : stream_matrix(stream);
    if (!m)
        return (kino_orientation){0};
    const bool swap = llabs(m[1]) > llabs(m[0]);
    return (kino_orientation){swap, m[swap ? 3 : 0] < 0, m[swap ? 1 : 4] < 0};
}

kino_image kino_upright(kino_image stored, kino_orientation turn)
{
    kino_image image =
        turn.swap ? (kino_image){stored.pixels, stored.height, stored.width, stored.down, stored.across} : stored;
    image.pixels = kino_pixel_at(image, turn.reverse_x ? image.width - 1 : 0, turn.reverse_y ? image.height - 1 : 0);
    image.across *= turn.reverse_x ? -1 : 1;
    image.down *= turn.reverse_y ? -1 : 1;
    return image;
}

static double rate_of(const AVStream *stream)
{
    const double rates[] = {av_q2d(stream->avg_frame_rate), av_q2d(stream->r_frame_rate)};
    for (size_t i = 0; i < KINO_COUNT(rates); i++)
        if (rates[i] > 0 && rates[i] <= 1000)
            return rates[i];
    return 25;
}

/* The sound may outlast the picture, so the file's length is the last resort. Matroska gives a stream's as a tag. */
static double promise_of(const AVFormatContext *input, const AVStream *stream, double first_stamp)
{
    if (input->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE)
        return 0;
    if (stream->duration > 0)
        return (double)stream->duration * av_q2d(stream->time_base);
    const AVDictionaryEntry *tag = av_dict_get(stream->metadata, "DURATION", NULL, 0);
    int64_t end = 0;
    if (!tag || av_parse_time(&end, tag->value, true) < 0 || end > input->duration)
        end = input->duration;
    return fmax((double)end / AV_TIME_BASE - fmax(first_stamp, 0), 0);
}

static bool decode_first(kino_decoder *decoder, kino_error *err)
{
    const AVStream *stream = decoder->track.stream;
    const AVFrame *first = decoder->ahead;
    if (!kino_read_track(&decoder->track, decoder->ahead))
        return kino_fail(err, "no frame of its video stream decodes");
    decoder->turn = orientation_of(stream, first);
    *decoder->facts = (kino_video_facts){
        .width = decoder->turn.swap ? first->height : first->width,
        .height = decoder->turn.swap ? first->width : first->height,
        .rate = rate_of(stream),
        .promised = promise_of(decoder->track.input, stream, kino_stamp_of(first, stream)),
    };
    return true;
}

kino_decoder *kino_decoder_open(const char *path, int threads, kino_video_facts *facts, kino_arena *arena,
                                kino_error *err)
{
    AVFormatContext *input = kino_open_input(path, arena, err);
    if (!input)
        return NULL;
    AVStream *stream = kino_choose_stream(input, AVMEDIA_TYPE_VIDEO);
    kino_decoder *decoder = KINO_NEW(arena, kino_decoder, 1);
    *decoder = (kino_decoder){
        .path = path,
        .threads = threads,
        .facts = facts,
        .held = {kino_new_av_frame(arena), kino_new_av_frame(arena)},
        .ahead = kino_new_av_frame(arena),
        .whole = {kino_new_scaler(arena), -1},
        .scaled = {kino_new_scaler(arena), -1},
    };
    const bool opened = (stream || kino_fail(err, "no video stream")) &&
                        kino_open_track(input, stream, threads, arena, &decoder->track, err) &&
                        decode_first(decoder, err);
    return opened ? decoder : NULL;
}

bool kino_decoder_next(kino_decoder *decoder, double *time)
{
    kino_video_facts *facts = decoder->facts;
    const bool decoded = facts->frames == 0 || kino_read_track(&decoder->track, decoder->ahead);
    facts->errors = decoder->track.errors;
    if (!decoded)
        return false;
    AVFrame *frame = decoder->held[facts->frames++ % 2];
    av_frame_unref(frame);
    av_frame_move_ref(frame, decoder->ahead);
    const AVStream *stream = decoder->track.stream;
    const double lasts = (double)ticks_lasted(frame) * av_q2d(stream->time_base);
    *time = kino_tick(&decoder->clock, kino_stamp_of(frame, stream), lasts > 0 ? lasts : 1 / facts->rate);
    facts->duration = decoder->clock.next;
    return true;
}

bool kino_decoder_convert(kino_decoder *decoder, int index, int width, int height, kino_image *image, kino_error *err)
{
    if (width > LONGEST_SIDE || height > LONGEST_SIDE)
        return kino_fail(err, "needs frames of %d x %d; the limit is %d each way", width, height, LONGEST_SIDE);
    const bool swap = decoder->turn.swap, whole = width == decoder->facts->width && height == decoder->facts->height;
    const kino_picture_form rgb = {swap ? height : width, swap ? width : height, AV_PIX_FMT_RGB24, .full_range = true};
    kino_conversion *made = whole ? &decoder->whole : &decoder->scaled;
    const bool at_hand = made->index == index && memcmp(&made->scaler->to, &rgb, sizeof rgb) == 0;
    if (!at_hand && !kino_scale(made->scaler, decoder->held[index % 2], rgb, err))
        return false;
    made->index = index;
    const AVFrame *out = made->scaler->out;
    *image = kino_upright((kino_image){out->data[0], out->width, out->height, 3, out->linesize[0]}, decoder->turn);
    return true;
}

bool kino_decoder_planes(const kino_decoder *decoder, int index, kino_yuv *yuv)
{
    const AVFrame *frame = decoder->held[index % 2];
    const kino_orientation turn = decoder->turn;
    return !turn.swap && !turn.reverse_x && !turn.reverse_y && frame->width == decoder->facts->width &&
           frame->height == decoder->facts->height && kino_describe_planes(frame, yuv);
}
