/* Resamples a sound track piece by piece, and fills its gaps with silence. */
#include "sound.h"

#include <libswresample/swresample.h>

/* Timestamps are rounded, so only a larger difference from the count of samples is a gap or an overlap. */
enum { SLACK_SAMPLES = SOUND_RATE / 100 };

struct kino_sound {
    kino_track track;
    kino_clock clock;
    const kino_clock *pictures;
    SwrContext *resampler;
    AVFrame *decoded, *piece;
    int64_t start; /* of the piece, in samples */
    bool ended;
};

static void free_resampler(void *resampler) { swr_free(resampler); }

void kino_describe_sound(AVFrame *frame)
{
    frame->format = AV_SAMPLE_FMT_FLTP;
    frame->sample_rate = SOUND_RATE;
    av_channel_layout_default(&frame->ch_layout, SOUND_CHANNELS);
}

static AVStream *first_sound(const AVFormatContext *input)
{
    for (unsigned i = 0; i < input->nb_streams; i++)
        if (input->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
            return input->streams[i];
    return NULL;
}

bool kino_open_sound(const char *path, const kino_clock *pictures, kino_arena *arena, kino_sound **out, kino_error *err)
{
    *out = NULL;
    AVFormatContext *input = kino_open_input(path, arena, err);
    AVStream *stream = input ? first_sound(input) : NULL;
    if (!stream)
        return input;
    kino_read_only(input, stream);
    kino_sound *sound = KINO_NEW(arena, kino_sound, 1);
    *sound = (kino_sound){.pictures = pictures,
                          .resampler = swr_alloc(),
                          .decoded = kino_new_av_frame(arena),
                          .piece = kino_new_av_frame(arena)};
    kino_defer(arena, free_resampler, &sound->resampler);
    if (!kino_open_track(input, stream, 1, arena, &sound->track, err))
        return false;
    *out = sound;
    return true;
}

static int resample(kino_sound *sound)
{
    av_frame_unref(sound->piece);
    kino_describe_sound(sound->piece);
    return swr_convert_frame(sound->resampler, sound->piece, sound->decoded);
}

/* Makes the piece from the frame decoded at `time`. A broadcast may change its rate or its channels on the way. */
static void make_piece(kino_sound *sound, double time)
{
    AVChannelLayout *layout = &sound->decoded->ch_layout;
    if (layout->order == AV_CHANNEL_ORDER_UNSPEC)
        av_channel_layout_default(layout, layout->nb_channels);
    const int64_t counted = sound->start + sound->piece->nb_samples;
    const int64_t held_back = swr_is_initialized(sound->resampler) ? swr_get_delay(sound->resampler, SOUND_RATE) : 0;
    const int64_t stamped = llround(time * SOUND_RATE) - held_back;
    sound->start = sound->piece->nb_samples && llabs(stamped - counted) <= SLACK_SAMPLES ? counted : stamped;
    if (resample(sound) >= 0)
        return;
    swr_close(sound->resampler);
    if (resample(sound) < 0)
        av_frame_unref(sound->piece);
}

/* Reads on until the piece ends after that sample. */
static void reach(kino_sound *sound, int64_t sample)
{
    while (!sound->ended && sound->start + sound->piece->nb_samples <= sample) {
        sound->ended = !kino_read_track(&sound->track, sound->decoded);
        if (sound->ended || sound->decoded->sample_rate <= 0)
            continue;
        const double lasts = (double)sound->decoded->nb_samples / sound->decoded->sample_rate;
        kino_tick(&sound->clock, sound->track.input, kino_stamp_of(sound->decoded, sound->track.stream), lasts);
        kino_follow_clock(&sound->clock, sound->pictures);
        if (sound->clock.next * SOUND_RATE > (double)sample - SOUND_RATE / 10.0)
            make_piece(sound, sound->clock.now);
    }
}

void kino_read_sound(kino_sound *sound, int64_t first, int count, float *const *out)
{
    for (int done = 0, run; done < count; done += run) {
        const int64_t sample = first + done;
        reach(sound, sample);
        const bool silent = sound->ended || sample < sound->start;
        const int64_t end = silent ? sound->start : sound->start + sound->piece->nb_samples;
        run = sound->ended ? count - done : (int)KINO_MIN(end - sample, count - done);
        for (int channel = 0; channel < SOUND_CHANNELS; channel++)
            if (silent)
                memset(out[channel] + done, 0, run * sizeof(float));
            else
                memcpy(out[channel] + done, (const float *)sound->piece->data[channel] + (sample - sound->start),
                       run * sizeof(float));
    }
}
