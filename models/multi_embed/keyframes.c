/* A video's keyframes as one scale sees them. */
#include "models/multi_embed/model.h"

#include <string.h>

enum { RGB = 3 };
enum { FIRST, MIDDLE, LAST, FRAMES_OF_A_SHOT };

bool kino_check_shots(kino_array shot, const multi_scale *scales, int count, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *shape = kino_array_shape_text(&shot, &scratch);
    const bool three_frames = shot.rank == 4 && shot.shape[0] == FRAMES_OF_A_SHOT;
    if ((shot.rank != 3 && !three_frames) || shot.shape[shot.rank - 1] != RGB)
        return kino_fail(
            err, "a shot is %s, but keyframes are [shots, height, width, 3] or [shots, 3, height, width, 3]", shape);
    for (int s = 0; s < count && !three_frames; s++)
        if (scales[s].first_and_last)
            return kino_fail(
                err, "a shot is one frame, %s, but model.first_and_last needs [shots, 3, height, width, 3]", shape);
    return true;
}

static int keyframes_in_shot(const multi_scale *scale) { return scale->first_and_last ? 2 : 1; }
int kino_count_keyframes(const kino_rows *video, const multi_scale *scale)
{
    return video->count * keyframes_in_shot(scale);
}

/* With an axis cut into `sources` pixels and into `size`: how much of a target a source covers, out of `sources`. */
static long overlap(long source, long sources, long target, long size)
{
    return KINO_MIN((source + 1) * size, (target + 1) * sources) - KINO_MAX(source * size, target * sources);
}

/* Each pixel becomes the mean of the area that it covers. */
static void resize(const float *from, long height, long width, long size, float *to)
{
    for (long line = 0; line < size; line++)
        for (long column = 0; column < size; column++, to += RGB) {
            double sums[RGB] = {0};
            for (long y = line * height / size; y * size < (line + 1) * height; y++)
                for (long x = column * width / size; x * size < (column + 1) * width; x++) {
                    const double area = (double)(overlap(y, height, line, size) * overlap(x, width, column, size));
                    for (int c = 0; c < RGB; c++)
                        sums[c] += area * from[(y * width + x) * RGB + c];
                }
            for (int c = 0; c < RGB; c++)
                to[c] = (float)(sums[c] / (double)(height * width));
        }
}

bool kino_read_keyframes(const kino_rows *video, const multi_scale *scale, int first, int count, float *out,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_array shot = kino_features_step_shape(video->store);
    const long height = (long)shot.shape[shot.rank - 3], width = (long)shot.shape[shot.rank - 2];
    const long size = scale->net.width;
    const int each = keyframes_in_shot(scale), start = first / each, shots = (first + count - 1) / each + 1 - start;
    const float *stored = kino_read_rows(video, start, shots, &scratch, err);
    if (!stored)
        return false;
    for (int key = first; key < first + count; key++, out += size * size * RGB) {
        const int which = scale->first_and_last ? (key % 2 ? LAST : FIRST) : shot.rank == 4 ? MIDDLE : 0;
        const float *frame = stored + (key / each - start) * kino_array_size(&shot) + which * height * width * RGB;
        if (height == size && width == size)
            memcpy(out, frame, size * size * RGB * sizeof *out);
        else
            resize(frame, height, width, size, out);
    }
    return true;
}
