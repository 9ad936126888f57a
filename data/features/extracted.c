/* Reads what `kino extract` stores beside the features: their recipe and their times. */
#include "data/features/extracted.h"

#include "base/files.h"

#include <limits.h>
#include <string.h>

bool kino_read_recipe(kino_h5 *file, kino_arena *arena, kino_recipe *recipe, kino_error *err)
{
    const char *format = kino_h5_attribute(file, "/", KINO_FORMAT_ATTRIBUTE, arena);
    *recipe = (kino_recipe){"", NULL};
    if (!format)
        return true;
    if (strcmp(format, KINO_EXTRACTED_FORMAT) != 0)
        return kino_fail(err, "%s: is of format %s, and this Kino reads format " KINO_EXTRACTED_FORMAT,
                         kino_h5_path(file), format);
    *recipe = (kino_recipe){kino_h5_attribute(file, "/", KINO_RECIPE_ATTRIBUTE, arena),
                            kino_h5_attribute(file, "/", KINO_WEIGHTS_ATTRIBUTE, arena)};
    return recipe->text || kino_fail(err, "%s: has lost its attribute " KINO_RECIPE_ATTRIBUTE, kino_h5_path(file));
}

/* `count` of them, or any number if that is 0, each from 0 to INT_MAX. */
static bool read_numbers(kino_h5 *file, const char *video, const char *name, size_t count, kino_arena *arena,
                         kino_array *out, kino_error *err)
{
    const char *key = kino_join_path(arena, video, name);
    if (!kino_h5_read(file, key, KINO_AS_DOUBLE, arena, out, err))
        return false;
    if (count && kino_array_size(out) != count)
        return kino_fail(err, "%s: %s: has %zu values, not %zu", kino_h5_path(file), key, kino_array_size(out), count);
    for (size_t i = 0; i < kino_array_size(out); i++)
        if (!(out->doubles[i] >= 0 && out->doubles[i] <= INT_MAX))
            return kino_fail(err, "%s: %s: %g is no place in a video", kino_h5_path(file), key, out->doubles[i]);
    return true;
}

bool kino_read_row_times(kino_h5 *file, const char *video, kino_arena *arena, kino_row_times *times, kino_error *err)
{
    kino_array seconds, picks, frames, duration;
    if (!read_numbers(file, video, KINO_TIMES_KEY, 0, arena, &seconds, err) ||
        !read_numbers(file, video, KINO_PICKS_KEY, kino_array_size(&seconds), arena, &picks, err) ||
        !read_numbers(file, video, KINO_FRAMES_KEY, 1, arena, &frames, err) ||
        !read_numbers(file, video, KINO_DURATION_KEY, 1, arena, &duration, err))
        return false;
    const int rows = (int)kino_array_size(&seconds);
    int *whole = KINO_NEW(arena, int, rows);
    for (int row = 0; row < rows; row++)
        whole[row] = (int)picks.doubles[row];
    *times = (kino_row_times){rows, whole, seconds.doubles, (int)*frames.doubles, *duration.doubles};
    return true;
}
