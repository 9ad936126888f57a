/* Crops, borders, tilts, mirrors, changes of colour and captions. One edit serves all frames of a clip. */
#include "models/multi_embed/edits.h"

#include <math.h>

static float between(kino_random *random, float low, float high)
{
    return low + (high - low) * (float)kino_random_uniform(random);
}

static bool happens(kino_random *random, double chance) { return kino_random_uniform(random) < chance; }

static void draw_colour(kino_random *random, float colour[KINO_RGB])
{
    const float shade = between(random, 0, 1);
    for (int c = 0; c < KINO_RGB; c++)
        colour[c] = shade * between(random, 0, 1);
}

/* A zoom below 1 crops, and one above it leaves a border. The shift keeps the smaller frame inside the larger. */
static void draw_warp(kino_random *random, float warp[2][3])
{
    const float zoom = happens(random, 0.7) ? expf(between(random, -0.5F, 0.5F)) : 1;
    const float tilt = happens(random, 0.3) ? between(random, -0.3F, 0.3F) : 0;
    const float mirror = happens(random, 0.5) ? -1 : 1, slack = fabsf(1 - zoom) / 2;
    warp[0][0] = mirror * zoom * cosf(tilt);
    warp[0][1] = -zoom * sinf(tilt);
    warp[0][2] = between(random, -slack, slack);
    warp[1][0] = mirror * zoom * sinf(tilt);
    warp[1][1] = zoom * cosf(tilt);
    warp[1][2] = between(random, -slack, slack);
}

kino_frame_edit kino_draw_edit(kino_random *random)
{
    kino_frame_edit edit = {.saturation = 1, .gains = {1, 1, 1}};
    draw_warp(random, edit.warp);
    draw_colour(random, edit.border);
    if (happens(random, 0.5)) {
        const float contrast = between(random, 0.6F, 1.4F);
        edit.saturation = between(random, 0.5F, 1.5F);
        edit.brightness = between(random, -0.15F, 0.15F);
        for (int c = 0; c < KINO_RGB; c++)
            edit.gains[c] = contrast * between(random, 0.9F, 1.1F);
    }
    if (happens(random, 0.2))
        edit.saturation = 0;
    if (happens(random, 0.25)) {
        edit.caption.left = between(random, -0.5F, 0);
        edit.caption.right = between(random, 0, 0.5F);
        edit.caption.top = between(random, -0.5F, 0.4F);
        edit.caption.bottom = edit.caption.top + between(random, 0.05F, 0.25F);
        draw_colour(random, edit.caption.colour);
    }
    return edit;
}

/* The copy's colour at a place, before its colours change. */
static const float *colour_at(const kino_frame_edit *edit, const float *frame, int side, float x, float y)
{
    if (x > edit->caption.left && x < edit->caption.right && y > edit->caption.top && y < edit->caption.bottom)
        return edit->caption.colour;
    const float across = edit->warp[0][0] * x + edit->warp[0][1] * y + edit->warp[0][2] + 0.5F;
    const float down = edit->warp[1][0] * x + edit->warp[1][1] * y + edit->warp[1][2] + 0.5F;
    const int column = (int)(across * (float)side), line = (int)(down * (float)side);
    if (across < 0 || down < 0 || column >= side || line >= side)
        return edit->border;
    return frame + ((size_t)line * side + column) * KINO_RGB;
}

static void recolour(const kino_frame_edit *edit, const float from[KINO_RGB], float to[KINO_RGB])
{
    const float luma = 0.299F * from[0] + 0.587F * from[1] + 0.114F * from[2]; /* of ITU-R BT.601 */
    for (int c = 0; c < KINO_RGB; c++) {
        const float value = luma + edit->saturation * (edit->gains[c] * from[c] - luma);
        to[c] = KINO_MIN(KINO_MAX(value + edit->brightness, 0), 1);
    }
}

/* A pixel is the mean of four samples. */
void kino_edit_frame(const kino_frame_edit *edit, const float *frame, int side, float *out)
{
    const float step = 0.5F / (float)side, first = step / 2 - 0.5F;
    for (int line = 0; line < side; line++)
        for (int column = 0; column < side; column++, out += KINO_RGB) {
            float mean[KINO_RGB] = {0};
            for (int y = 2 * line; y < 2 * line + 2; y++)
                for (int x = 2 * column; x < 2 * column + 2; x++) {
                    const float *sample =
                        colour_at(edit, frame, 2 * side, first + (float)x * step, first + (float)y * step);
                    for (int c = 0; c < KINO_RGB; c++)
                        mean[c] += sample[c] / 4;
                }
            recolour(edit, mean, out);
        }
}
