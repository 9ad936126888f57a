/* Keyframes as bytes, [shots, 16, 16, 3] or [shots, 3, 16, 16, 3] for each video. A scene is a pattern of coloured
 * blocks. Each video shows its scenes under a light of its own, which is stronger than they are, so a model must learn
 * to look past it. */
#include "copies.h"
#include "demo.h"

#include <math.h>

enum { SIDE = 16, BLOCK = 4, BLOCKS = SIDE / BLOCK, RGB = 3, FRAME = SIDE * SIDE * RGB };
static const double CONTRAST = 25, LIGHT = 35, GRAIN = 5;

static void draw_frame(int scene, const float light[RGB], kino_random *random, float *frame)
{
    float blocks[BLOCKS][BLOCKS][RGB];
    kino_random pattern = kino_random_stream(0, "scene", (uint64_t)scene);
    kino_random_normals(&pattern, &blocks[0][0][0], sizeof blocks / sizeof(float));
    kino_random_normals(random, frame, FRAME);
    for (int i = 0; i < FRAME; i++) {
        const int y = i / RGB / SIDE, x = i / RGB % SIDE, c = i % RGB;
        const double value = 128 + CONTRAST * blocks[y / BLOCK][x / BLOCK][c] + LIGHT * light[c] + GRAIN * frame[i];
        frame[i] = (float)fmin(fmax(rint(value), 0), 255);
    }
}

/* The frames of a shot differ in their grain. */
static float *draw_shots(const demo_copy *video, size_t number, size_t frames_per_shot, kino_arena *arena)
{
    float light[RGB], *frames = kino_alloc(arena, SHOTS * frames_per_shot, FRAME * sizeof *frames);
    kino_random random = kino_random_stream(0, "light", number);
    kino_random_normals(&random, light, RGB);
    for (size_t i = 0; i < SHOTS * frames_per_shot; i++)
        draw_frame(video->scenes[i / frames_per_shot], light, &random, frames + i * FRAME);
    return frames;
}

static kino_array draw_middles(const demo_copy *video, size_t number, kino_arena *arena)
{
    return (kino_array){4, {SHOTS, SIDE, SIDE, RGB}, draw_shots(video, number, 1, arena), NULL};
}

static kino_array draw_first_middle_last(const demo_copy *video, size_t number, kino_arena *arena)
{
    return (kino_array){5, {SHOTS, 3, SIDE, SIDE, RGB}, draw_shots(video, number, 3, arena), NULL};
}

bool write_keyframes(const char *folder, kino_error *err)
{
    return write_copies(folder, draw_middles, "_keyframes.h5", err);
}

bool write_shots(const char *folder, kino_error *err)
{
    return write_copies(folder, draw_first_middle_last, "_keyframes.h5", err);
}
