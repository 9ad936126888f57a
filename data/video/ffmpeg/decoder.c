/* Decodes a video stream into timed frames, and converts them to upright RGB on demand. */
#include "decoder.h"

#include "hdr.h"
#include "packets.h"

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

/* The seconds by which the picture starts after the file does, as players and the ffmpeg command count. A short lead
 * is only the delay of a codec. */
static double lead_of(const AVFormatContext *input, double first_stamp)
{
    static const double CODEC_DELAY = 0.25;
    const double lead =
        input->start_time == AV_NOPTS_VALUE ? 0 : first_stamp - (double)input->start_time / AV_TIME_BASE;
    return lead > CODEC_DELAY ? lead : 0;
}

static bool decode_first(kino_decoder *decoder, double rate, kino_error *err)
{
    const AVStream *stream = decoder->track.stream;
    const AVFrame *first = decoder->ahead;
    if (!kino_read_track(&decoder->track, decoder->ahead))
        return kino_fail(err, "no frame of its video stream decodes");
    decoder->turn = orientation_of(stream, first);
    const double stamp = kino_stamp_of(first, stream);
    decoder->clock.next = lead_of(decoder->track.input, stamp);
    *decoder->facts = (kino_video_facts){
        .width = decoder->turn.swap ? first->height : first->width,
        .height = decoder->turn.swap ? first->width : first->height,
        .rate = rate,
        .promised = decoder->clock.next + promise_of(decoder->track.input, stream, stamp),
    };
    return true;
}

kino_decoder *kino_decoder_open(const char *path, int threads, kino_video_facts *facts, kino_arena *arena,
                                kino_error *err)
{
    AVFormatContext *input = kino_open_input(path, arena, err);
    if (!input)
        return NULL;
    double rate = 0;
    AVStream *stream = kino_choose_video(path, input, &rate);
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
                        decode_first(decoder, rate, err);
    return opened ? decoder : NULL;
}

/* A length that FFmpeg found from the packets themselves promises nothing. And a header may give the length of the
 * sound, so the file is whole if any stream goes on to the end. */
static bool is_cut_short(const kino_decoder *decoder)
{
    const kino_video_facts *facts = decoder->facts;
    if (facts->promised - facts->duration < 1 ||
        decoder->track.input->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return false;
    return facts->errors || facts->promised - (kino_end_of_packets(decoder->path) + decoder->clock.offset) >= 1;
}

bool kino_decoder_next(kino_decoder *decoder, double *time)
{
    kino_video_facts *facts = decoder->facts;
    const bool decoded = facts->frames == 0 || kino_read_track(&decoder->track, decoder->ahead);
    facts->errors = decoder->track.errors;
    if (!decoded) {
        facts->cut_short = is_cut_short(decoder);
        return false;
    }
    AVFrame *frame = decoder->held[facts->frames++ % 2];
    av_frame_unref(frame);
    av_frame_move_ref(frame, decoder->ahead);
    const AVStream *stream = decoder->track.stream;
    const double lasts = (double)ticks_lasted(frame) * av_q2d(stream->time_base);
    *time = kino_tick(&decoder->clock, decoder->track.input, kino_stamp_of(frame, stream),
                      lasts > 0 ? lasts : 1 / facts->rate);
    if (facts->frames == 1)
        *time = 0; /* a late picture shows its first frame from the start */
    facts->duration = decoder->clock.next;
    return true;
}

bool kino_decoder_convert(kino_decoder *decoder, int index, int width, int height, bool tone_mapped, kino_image *image,
                          kino_error *err)
{
    if (width > LONGEST_SIDE || height > LONGEST_SIDE)
        return kino_fail(err, "needs frames of %d x %d; the limit is %d each way", width, height, LONGEST_SIDE);
    const bool swap = decoder->turn.swap, whole = width == decoder->facts->width && height == decoder->facts->height;
    const kino_picture_form rgb = {swap ? height : width, swap ? width : height, AV_PIX_FMT_RGB24, .full_range = true,
                                   .tone_mapped = tone_mapped && kino_is_hdr(decoder->held[index % 2])};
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
