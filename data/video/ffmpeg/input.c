/* Opens a file with FFmpeg so that it can reach no other, and decodes the packets of one stream. */
#include "input.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <string.h>
#include <sys/stat.h>

static void close_file(void *file) { avio_close(file); }
static void close_input(void *input) { avformat_close_input(input); }
static void free_frame(void *frame) { av_frame_free(&(AVFrame *){frame}); }
static void free_packet(void *packet) { av_packet_free(&(AVPacket *){packet}); }
static void free_codec(void *codec) { avcodec_free_context(&(AVCodecContext *){codec}); }

static void *owned(void *handle, void (*release)(void *), kino_arena *arena)
{
    if (!handle)
        kino_out_of_memory(1, sizeof(AVCodecContext));
    kino_defer(arena, release, handle);
    return handle;
}

AVFrame *kino_new_av_frame(kino_arena *arena) { return owned(av_frame_alloc(), free_frame, arena); }
AVPacket *kino_new_av_packet(kino_arena *arena) { return owned(av_packet_alloc(), free_packet, arena); }

AVCodecContext *kino_new_av_codec(const AVCodec *codec, kino_arena *arena)
{
    AVCodecContext *context = owned(avcodec_alloc_context3(codec), free_codec, arena);
    context->log_level_offset = AV_LOG_TRACE; /* quiet at whatever level a host has FFmpeg's log */
    return context;
}

bool kino_av_check(int status, const char *failure, kino_error *err)
{
    return status >= 0 || kino_fail(err, "%s: %s", failure, av_err2str(status));
}

bool kino_allocate_frame(AVFrame *frame, kino_error *err)
{
    return kino_av_check(frame->buf[0] ? av_frame_make_writable(frame) : av_frame_get_buffer(frame, 64),
                         "no memory for a frame", err);
}

static bool open_file(const char *path, kino_arena *arena, AVIOContext **file, kino_error *err)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return kino_fail(err, "%s", strerror(errno));
    if (!S_ISREG(about.st_mode))
        return kino_fail(err, "is %s, not a video file", S_ISDIR(about.st_mode) ? "a folder" : "a pipe or a device");
    if (about.st_size == 0)
        return kino_fail(err, "the file is empty");
    if (!kino_av_check(avio_open(file, kino_url_of(path, arena), AVIO_FLAG_READ), "cannot be read", err))
        return false;
    kino_defer(arena, close_file, *file);
    return true;
}

/* FFmpeg gets the open file and never its name, in which %d would be a pattern. */
static bool open_format(AVIOContext *file, AVFormatContext **input, kino_error *err)
{
    const AVInputFormat *format = NULL;
    if (av_probe_input_buffer2(file, &format, "", NULL, 0, 0) < 0)
        return kino_fail(err, "is not a video, or not in a format that FFmpeg knows");
    if (av_match_name(format->name, "concat,hls,dash,imf,sdp"))
        return kino_fail(err, "is a playlist, and what it points to is not read; name the video files themselves");
    *input = avformat_alloc_context();
    if (!*input)
        kino_out_of_memory(1, sizeof **input);
    (*input)->pb = file;
    AVDictionary *options = NULL;
    av_dict_set(&options, "protocol_whitelist", "none", 0); /* so no format opens anything else */
    const int status = avformat_open_input(input, "", format, &options);
    av_dict_free(&options);
    return kino_av_check(status, "cannot be opened, and may be damaged or cut short", err);
}

AVFormatContext *kino_open_container(const char *path, kino_arena *arena, kino_error *err)
{
    AVIOContext *file = NULL;
    AVFormatContext **input = KINO_NEW(arena, AVFormatContext *, 1);
    if (!open_file(path, arena, &file, err) || !open_format(file, input, err))
        return NULL;
    kino_defer(arena, close_input, input);
    return *input;
}

AVFormatContext *kino_open_input(const char *path, kino_arena *arena, kino_error *err)
{
    AVFormatContext *input = kino_open_container(path, arena, err);
    if (input)
        avformat_find_stream_info(input, NULL); /* what it cannot learn, the decoder may */
    return input;
}

void kino_read_only(AVFormatContext *input, const AVStream *stream)
{
    for (unsigned i = 0; i < input->nb_streams; i++)
        if (input->streams[i] != stream)
            input->streams[i]->discard = AVDISCARD_ALL;
}

bool kino_open_track(AVFormatContext *input, AVStream *stream, int threads, kino_arena *arena, kino_track *track,
                     kino_error *err)
{
    const AVCodecParameters *coded = stream->codecpar;
    if (coded->width > LONGEST_SIDE || coded->height > LONGEST_SIDE)
        return kino_fail(err, "frames of %d x %d; the limit is %d each way", coded->width, coded->height, LONGEST_SIDE);
    const AVCodec *decoder = avcodec_find_decoder(coded->codec_id);
    if (!decoder)
        return kino_fail(err, "this FFmpeg has no decoder for its codec, %s", avcodec_get_name(coded->codec_id));
    *track = (kino_track){input, stream, kino_new_av_codec(decoder, arena), .packet = kino_new_av_packet(arena)};
    const int status = avcodec_parameters_to_context(track->codec, coded);
    track->codec->pkt_timebase = stream->time_base;
    track->codec->thread_count = threads;
    return kino_av_check(status < 0 ? status : avcodec_open2(track->codec, decoder, NULL), "cannot be decoded", err);
}

/* Packets that an edit list hides are sent too: later frames need them, and the decoder withholds theirs. */
static void send_packet(kino_track *track)
{
    AVPacket *packet = track->packet;
    int status;
    while ((status = av_read_frame(track->input, packet)) >= 0 &&
           (packet->stream_index != track->stream->index || packet->size == 0))
        av_packet_unref(packet);
    track->draining = status < 0;
    track->errors += status < 0 && status != AVERROR_EOF;
    track->errors += avcodec_send_packet(track->codec, track->draining ? NULL : packet) < 0;
    av_packet_unref(packet);
}

bool kino_read_track(kino_track *track, AVFrame *frame)
{
    enum { MOST_ERRORS_IN_A_ROW = 1000 }; /* with no new packet: the decoder is stuck */
    for (int in_a_row = 0; in_a_row < MOST_ERRORS_IN_A_ROW;) {
        const int status = avcodec_receive_frame(track->codec, frame);
        if (status >= 0) {
            track->errors += frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
            return true;
        }
        if (status == AVERROR_EOF || (status == AVERROR(EAGAIN) && track->draining))
            return false;
        track->errors += status != AVERROR(EAGAIN);
        if (status == AVERROR(EAGAIN))
            send_packet(track);
        in_a_row = status == AVERROR(EAGAIN) ? 0 : in_a_row + 1;
    }
    return false;
}
