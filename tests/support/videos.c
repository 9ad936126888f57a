#include "support/videos.h"

void require_video(void)
{
    if (!kino_exists(BUILD_FOLDER "/libkino-video.so"))
        skip();
}

const char *scratch_video(const char *name, const char *arguments, ...)
{
    require_video();
    kino_text text;
    va_list values;
    va_start(values, arguments);
    vfprintf(kino_text_open(&text), arguments, values);
    va_end(values);
    const char *path = scratch_file(name, "");
    const outcome made = run("cd '%s' && ffmpeg -nostdin -v error -y %s 'file:%s'", scratch_path("."),
                             kino_text_close(&text, arena), path);
    if (made.status != 0)
        fail_at(__FILE__, __LINE__, "ffmpeg could not make %s: %s", name, made.err);
    return path;
}
