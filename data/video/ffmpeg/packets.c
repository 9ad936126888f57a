/* Counts and times the packets of each stream, to choose the video and to check its rate and its length. */
#include "packets.h"

#include <math.h>

enum { FIRST_PACKETS = 256 };
static const double RATE_TOLERANCE = 1.25, FASTEST_RATE = 1000, ASSUMED_RATE = 25;

typedef struct {
    long packets;
    long stamped;            /* of those */
    double first, last, end; /* the earliest and the latest timestamp, and the latest end of a packet, in seconds */
} stream_tally;
typedef KINO_LIST(stream_tally) stream_tallies;

static void count_packet(stream_tally *tally, const AVFormatContext *input, const AVPacket *packet)
{
    const double tick = av_q2d(input->streams[packet->stream_index]->time_base);
    const int64_t ticks = packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts;
    tally->packets++;
    if (ticks == AV_NOPTS_VALUE)
        return;
    const double stamp = (double)ticks * tick;
    tally->first = tally->stamped ? fmin(tally->first, stamp) : stamp;
    tally->last = tally->stamped ? fmax(tally->last, stamp) : stamp;
    tally->end = fmax(tally->end, stamp + (double)packet->duration * tick);
    tally->stamped++;
}

/* By the index of the stream, for at least `streams` of them. It stops once one video stream has `most` packets. */
static stream_tallies tally_packets(const char *path, size_t streams, long most, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    stream_tallies tallies = {KINO_NEW(arena, stream_tally, streams), streams, streams};
    AVFormatContext *input = kino_open_container(path, &scratch, &(kino_error){0});
    AVPacket *packet = kino_new_av_packet(&scratch);
    for (bool enough = !input; !enough && av_read_frame(input, packet) >= 0; av_packet_unref(packet)) {
        while (tallies.count <= (size_t)packet->stream_index)
            KINO_PUSH(arena, &tallies, (stream_tally){0});
        stream_tally *tally = &tallies.items[packet->stream_index];
        if (packet->size)
            count_packet(tally, input, packet);
        enough =
            tally->packets == most && input->streams[packet->stream_index]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO;
    }
    return tallies;
}

static double header_rate(const AVStream *stream)
{
    const double rates[] = {av_q2d(stream->avg_frame_rate), av_q2d(stream->r_frame_rate)};
    for (size_t i = 0; i < KINO_COUNT(rates); i++)
        if (rates[i] > 0 && rates[i] <= FASTEST_RATE)
            return rates[i];
    return ASSUMED_RATE;
}

/* The mean rate of the packets if that is far from `rate`, and else `rate`. */
static double corrected(double rate, stream_tally tally)
{
    const double mean = tally.last > tally.first ? (double)(tally.packets - 1) / (tally.last - tally.first) : rate;
    const bool far = mean > rate * RATE_TOLERANCE || mean < rate / RATE_TOLERANCE;
    return far && mean <= FASTEST_RATE ? mean : rate;
}

/* The whole file is read only if its first packets contradict the header. Packets tell nothing where the clock may
 * jump, or where a frame is interlaced, and so may be two. */
static double true_rate(const char *path, const AVFormatContext *input, const AVStream *stream, stream_tally first)
{
    KINO_SCOPED_ARENA(scratch);
    const double rate = header_rate(stream);
    if (input->iformat->flags & AVFMT_TS_DISCONT || stream->codecpar->field_order > AV_FIELD_PROGRESSIVE ||
        corrected(rate, first) == rate)
        return rate;
    return corrected(rate, tally_packets(path, stream->index + 1, -1, &scratch).items[stream->index]);
}

AVStream *kino_choose_video(const char *path, AVFormatContext *input, double *rate)
{
    KINO_SCOPED_ARENA(scratch);
    const stream_tallies first = tally_packets(path, input->nb_streams, FIRST_PACKETS, &scratch);
    AVStream *chosen = NULL;
    int best = -1;
    for (unsigned i = 0; i < input->nb_streams; i++) {
        AVStream *stream = input->streams[i];
        const bool moves = first.items[i].packets > 1, is_default = stream->disposition & AV_DISPOSITION_DEFAULT;
        const int rank = 2 * moves + is_default;
        const bool is_cover = stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover && rank > best) {
            chosen = stream;
            best = rank;
        }
    }
    kino_read_only(input, chosen);
    if (chosen)
        *rate = true_rate(path, input, chosen, first.items[chosen->index]);
    return chosen;
}

double kino_end_of_packets(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    const stream_tallies all = tally_packets(path, 0, -1, &scratch);
    double end = 0;
    for (size_t i = 0; i < all.count; i++)
        end = fmax(end, all.items[i].end);
    return end;
}
