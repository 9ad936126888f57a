/* The one caller of FFmpeg. */
#include "pictures.h"
#include "writer.h"

static void silence(void) { av_log_set_level(AV_LOG_QUIET); }

const kino_video_plugin kino_video = {
    .silence = silence,
    .open = kino_decoder_open,
    .next = kino_decoder_next,
    .convert = kino_decoder_convert,
    .planes = kino_decoder_planes,
    .thumbnail = kino_decoder_thumbnail,
    .create = kino_writer_create,
    .append = kino_writer_append,
    .finish = kino_writer_finish,
};
