/* The video files that a user names on the command line. */
#pragma once

#include "data/features/stream.h"

#include <stdint.h>

/* `kino predict` writes the first, and the second into each folder beside it. */
#define KINO_ANSWERS_FILE "answers.json"
#define KINO_ANSWER_PAGE "page.html"

typedef struct {
    const char *id; /* its path within the folder that was named, or else its name, without the extension */
    const char *path;
} kino_video_file;
typedef KINO_LIST(kino_video_file) kino_video_files;

/* Whether the path has a video's extension, or is a folder with such files and no features. A file whose extension
 * tells nothing is a video if it decodes. */
bool kino_names_videos(const char *path);

/* Appends the file, whatever its extension, or the videos in the folder and its subfolders, in the order of their
 * names. Those that `kino predict` cut into a subfolder are left out. A folder without any is an error, and so is one
 * that cannot be read. */
bool kino_list_videos(const char *path, kino_arena *arena, kino_video_files *videos, kino_error *err);

/* Of the file's size and bytes. Beyond 16 MiB they are sampled, or else resuming would read every video again. */
bool kino_fingerprint_video(const char *path, uint64_t *fingerprint, kino_error *err);
