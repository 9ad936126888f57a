/* Small videos for tests, made with the ffmpeg command. */
#pragma once

#include "support/support.h"

/* Skips the test if Kino was built without FFmpeg. */
void require_video(void);

/* Runs `ffmpeg ARGUMENTS NAME` in the scratch folder, and returns the path. Calls require_video first. */
const char *scratch_video(const char *name, const char *arguments, ...) KINO_PRINTF(2);
