/* Keyframes as bytes, [shots, 16, 16, 3] for each video. A scene is a pattern of coloured blocks. Each video shows its
 * scenes under a light of its own, which is stronger than they are, so a model must learn to look past it. */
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

static kino_array draw_video(const demo_copy *video, size_t number, kino_arena *arena)
{
    float light[RGB], *frames = kino_alloc(arena, SHOTS, FRAME * sizeof *frames);
    kino_random random = kino_random_stream(0, "light", number);
    kino_random_normals(&random, light, RGB);
    for (size_t shot = 0; shot < SHOTS; shot++)
        draw_frame(video->scenes[shot], light, &random, frames + shot * FRAME);
    return (kino_array){4, {SHOTS, SIDE, SIDE, RGB}, frames, NULL};
}

bool write_keyframes(const char *folder, kino_error *err)
{
    return write_copies(folder, draw_video, "vcdb_keyframes.h5", "fivr_5k_keyframes.h5", err);
}
