/* Encodes pictures and sound into an MP4 file. */
#include "writer.h"

#include "base/progress.h"
#include "pictures.h"
#include "sound.h"

#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>

enum { TICKS = 60000, SOUND_BITS = 128000 }; /* in a second */
static const double BITS_PER_PIXEL = 0.2;    /* for encoders that have no constant quality */
static const char NOT_WRITTEN[] = "cannot be written";

typedef struct {
    AVCodecContext *encoder;
    AVStream *stream;
} output;

/* Pictures and sound are both placed by `length`, so they cannot drift apart. */
struct kino_writer {
    AVFormatContext *file;
    AVPacket *packet;
    output video, audio;
    double length, reached; /* seconds written, and where in the source they end */

    kino_pictures pictures;
    int64_t shown_until; /* of the last picture, in ticks */

    kino_sound *sound; /* NULL without any */
    AVFrame *samples;  /* being filled */
    int filled;
    int64_t lead; /* a sample's number in the source, less that in the file */
};

static void close_file(void *handle)
{
    AVFormatContext *file = handle;
    avio_closep(&file->pb);
    avformat_free_context(file);
}

static bool open_output(kino_writer *writer, output *to, kino_error *err)
{
    to->encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    to->stream = avformat_new_stream(writer->file, NULL);
    if (!to->stream)
        kino_out_of_memory(1, sizeof *to->stream);
    to->stream->time_base = to->encoder->time_base;
    to->stream->sample_aspect_ratio = to->encoder->sample_aspect_ratio;
    return kino_av_check(avcodec_open2(to->encoder, to->encoder->codec, NULL), "cannot be encoded", err) &&
           kino_av_check(avcodec_parameters_from_context(to->stream->codecpar, to->encoder), NOT_WRITTEN, err);
}

static const AVCodec *best_encoder(void)
{
    const AVCodec *found = avcodec_find_encoder_by_name("libx264");
    found = found ? found : avcodec_find_encoder_by_name("libopenh264");
    return found ? found : avcodec_find_encoder(AV_CODEC_ID_MPEG4);
}

/* YUV keeps its matrix and its tags, so that a player shows the clip as it shows the video. */
static int matrix_for(const AVFrame *like)
{
    const bool rgb = av_pix_fmt_desc_get(like->format)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
    return rgb || like->colorspace == AVCOL_SPC_RGB ? AVCOL_SPC_SMPTE170M : like->colorspace;
}

static bool add_video(kino_writer *writer, const kino_decoder *decoder, AVFrame *like, kino_arena *arena,
                      kino_error *err)
{
    const kino_video_facts *facts = decoder->facts;
    AVCodecContext *encoder = writer->video.encoder = kino_new_av_codec(best_encoder(), arena);
    const kino_picture_form form = {facts->width, facts->height, .matrix = matrix_for(like)};
    writer->pictures = kino_new_pictures(form, decoder->turn, encoder, arena);
    const AVRational shape = av_guess_sample_aspect_ratio(decoder->track.input, decoder->track.stream, like);
    encoder->sample_aspect_ratio = decoder->turn.swap && shape.num ? av_inv_q(shape) : shape;
    encoder->color_primaries = like->color_primaries;
    encoder->color_trc = like->color_trc;
    encoder->time_base = (AVRational){1, TICKS};
    encoder->framerate = av_d2q(facts->rate, TICKS);
    encoder->gop_size = (int)ceil(2 * facts->rate);
    encoder->max_b_frames = 0; /* with them, MP4 gets the length of a variable rate wrong */
    encoder->thread_count = decoder->threads;
    const bool constant_quality = av_opt_set(encoder, "crf", "20", AV_OPT_SEARCH_CHILDREN) >= 0;
    av_opt_set(encoder, "preset", "veryfast", AV_OPT_SEARCH_CHILDREN);
    encoder->bit_rate = constant_quality ? 0 : llround(BITS_PER_PIXEL * facts->width * facts->height * facts->rate);
    return open_output(writer, &writer->video, err);
}

static bool add_audio(kino_writer *writer, const kino_decoder *decoder, kino_arena *arena, kino_error *err)
{
    kino_error cause;
    if (!kino_open_sound(decoder->path, &decoder->clock, arena, &writer->sound, &cause))
        kino_warn("%s: its sound is left out: %s", decoder->path, cause.message);
    if (!writer->sound)
        return true;
    AVCodecContext *encoder = writer->audio.encoder = kino_new_av_codec(avcodec_find_encoder_by_name("aac"), arena);
    writer->samples = kino_new_av_frame(arena);
    kino_describe_sound(writer->samples);
    encoder->sample_fmt = writer->samples->format;
    encoder->sample_rate = SOUND_RATE;
    encoder->ch_layout = writer->samples->ch_layout;
    encoder->time_base = (AVRational){1, SOUND_RATE};
    encoder->bit_rate = SOUND_BITS;
    av_opt_set(encoder, "aac_coder", "fast", AV_OPT_SEARCH_CHILDREN);
    if (!open_output(writer, &writer->audio, err))
        return false;
    writer->samples->nb_samples = encoder->frame_size;
    writer->samples->pts = 0;
    return true;
}

kino_writer *kino_writer_create(const char *path, const kino_decoder *decoder, int index, kino_arena *arena,
                                kino_error *err)
{
    kino_writer *writer = KINO_NEW(arena, kino_writer, 1);
    *writer = (kino_writer){.packet = kino_new_av_packet(arena), .reached = NAN};
    const char *url = kino_url_of(path, arena);
    if (!kino_av_check(avformat_alloc_output_context2(&writer->file, NULL, "mp4", url), NOT_WRITTEN, err))
        return NULL;
    kino_defer(arena, close_file, writer->file);
    av_opt_set(writer->file, "movflags", "faststart", AV_OPT_SEARCH_CHILDREN); /* so that it plays as it loads */
    const bool begun = add_video(writer, decoder, decoder->held[index % 2], arena, err) &&
                       add_audio(writer, decoder, arena, err) &&
                       kino_av_check(avio_open(&writer->file->pb, url, AVIO_FLAG_WRITE), NOT_WRITTEN, err) &&
                       kino_av_check(avformat_write_header(writer->file, NULL), NOT_WRITTEN, err);
    return begun ? writer : NULL;
}

/* NULL drains the encoder. */
static bool encode(kino_writer *writer, const output *to, const AVFrame *frame, kino_error *err)
{
    AVPacket *packet = writer->packet;
    int status = avcodec_send_frame(to->encoder, frame);
    while (status >= 0 && (status = avcodec_receive_packet(to->encoder, packet)) >= 0) {
        if (to == &writer->video && packet->pts == writer->pictures.frame->pts) /* the others end at the next */
            packet->duration = writer->shown_until - packet->pts;
        packet->stream_index = to->stream->index;
        av_packet_rescale_ts(packet, to->encoder->time_base, to->stream->time_base);
        status = av_interleaved_write_frame(writer->file, packet);
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF || kino_av_check(status, NOT_WRITTEN, err);
}

static bool add_picture(kino_writer *writer, const AVFrame *decoded, kino_error *err)
{
    const int64_t until = llround(writer->length * TICKS);
    if (until == writer->shown_until)
        return true;
    writer->pictures.frame->pts = writer->shown_until;
    writer->shown_until = until;
    return kino_prepare_picture(&writer->pictures, decoded, err) &&
           encode(writer, &writer->video, writer->pictures.frame, err);
}

static bool send_samples(kino_writer *writer, kino_error *err)
{
    writer->samples->nb_samples = writer->filled;
    const bool sent = !writer->filled || encode(writer, &writer->audio, writer->samples, err);
    writer->samples->pts += writer->filled;
    writer->filled = 0;
    return sent;
}

static bool add_sound(kino_writer *writer, kino_error *err)
{
    AVFrame *samples = writer->samples;
    const int64_t until = llround(writer->length * SOUND_RATE);
    for (int64_t at; (at = samples->pts + writer->filled) < until;) {
        if (!kino_allocate_frame(samples, err))
            return false;
        const int count = (int)KINO_MIN(until - at, samples->nb_samples - writer->filled);
        float *const out[] = {(float *)samples->data[0] + writer->filled, (float *)samples->data[1] + writer->filled};
        kino_read_sound(writer->sound, at + writer->lead, count, out);
        writer->filled += count;
        if (writer->filled == samples->nb_samples && !send_samples(writer, err))
            return false;
    }
    return true;
}

bool kino_writer_append(kino_writer *writer, const kino_decoder *decoder, int index, double from, double to,
                        kino_error *err)
{
    if (from != writer->reached)
        writer->lead = llround((from - writer->length) * SOUND_RATE);
    writer->reached = to;
    writer->length += to - from;
    return add_picture(writer, decoder->held[index % 2], err) && (!writer->sound || add_sound(writer, err));
}

bool kino_writer_finish(kino_writer *writer, kino_error *err)
{
    return encode(writer, &writer->video, NULL, err) &&
           (!writer->sound || (send_samples(writer, err) && encode(writer, &writer->audio, NULL, err))) &&
           kino_av_check(av_write_trailer(writer->file), NOT_WRITTEN, err) &&
           kino_av_check(avio_closep(&writer->file->pb), NOT_WRITTEN, err);
}
