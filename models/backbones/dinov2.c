/* DINOv2 under Hugging Face's names: a ViT with LayerScale, whose positions are interpolated to the picture's patches.
 */
#include "models/backbones/transformer.h"

#include <math.h>
#include <string.h>

#define PATCHES "embeddings.patch_embeddings.projection."
#define POSITIONS "embeddings.position_embeddings"

static const kino_layer_names LAYER = {.norm_1 = "norm1",
                                       .query = "attention.attention.query.",
                                       .key = "attention.attention.key.",
                                       .value = "attention.attention.value.",
                                       .output = "attention.output.dense.",
                                       .norm_2 = "norm2",
                                       .expand = "mlp.fc1.",
                                       .contract = "mlp.fc2.",
                                       .scale_1 = "layer_scale1.lambda1",
                                       .scale_2 = "layer_scale2.lambda1"};

/* Keys' cubic with a = -0.75, as in PyTorch's bicubic interpolation. */
static double cubic_weight(double distance)
{
    const double x = fabs(distance), a = -0.75;
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

/* Adds to out [width] the grid [side, side, width] at a place between its cells. Beyond it the edge repeats. */
static void add_interpolated(const float *grid, int side, size_t width, double y, double x, float *out)
{
    for (int row = (int)floor(y) - 1; row <= (int)floor(y) + 2; row++)
        for (int column = (int)floor(x) - 1; column <= (int)floor(x) + 2; column++) {
            const size_t cell = KINO_MIN(KINO_MAX(row, 0), side - 1) * side + KINO_MIN(KINO_MAX(column, 0), side - 1);
            const double weight = cubic_weight(y - row) * cubic_weight(x - column);
            for (size_t i = 0; i < width; i++)
                out[i] += (float)(weight * grid[cell * width + i]);
        }
}

/* [1 + side * side, width], from those of the larger pictures that the weights were trained on. NULL after a failure.
 */
static const float *positions_for(kino_frozen *frozen, int side, size_t width)
{
    const int stored_side = (int)lrint(sqrt(KINO_MAX(kino_frozen_size(frozen, POSITIONS, 1) - 1, 1)));
    const float *stored = kino_frozen_values(frozen, POSITIONS, 1, 1 + stored_side * stored_side, (int)width);
    if (!stored)
        return NULL;
    float *positions = kino_alloc(frozen->arena, 1 + (size_t)side * side, width * sizeof *positions);
    memcpy(positions, stored, width * sizeof *positions);
    const double step = (double)stored_side / side;
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            add_interpolated(stored + width, stored_side, width, (y + 0.5) * step - 0.5, (x + 0.5) * step - 0.5,
                             positions + (1 + (size_t)y * side + x) * width);
    return positions;
}

kino_tensor *kino_dinov2(kino_frozen *frozen, kino_tensor *pictures)
{
    const kino_frozen_transformer net = {&LAYER, "encoder.layer.", "layernorm", kino_gelu, .eps = 1e-6F};
    const char *mark = "encoder.layer.0.layer_scale1.lambda1";
    if (!kino_frozen_locate(frozen, mark))
        return kino_frozen_reject(
            frozen, mark, "there is no such tensor, so these are not DINOv2's weights as transformers has them");
    if (kino_frozen_has(frozen, "embeddings.register_tokens"))
        return kino_frozen_reject(frozen, "embeddings.register_tokens", "Kino does not run DINOv2 with registers");

    const int d = kino_transformer_width(frozen, net.last_norm);
    kino_tensor *x = kino_embed_patches(frozen, pictures, PATCHES "weight", d);
    x = kino_add(x, kino_frozen_tensor(frozen, PATCHES "bias", d));
    const float *positions = positions_for(frozen, (int)lrint(sqrt(kino_shape_of(x).length)), d);
    x = kino_vit_tokens(frozen, kino_frozen_tensor(frozen, "embeddings.cls_token", 1, 1, d), x, positions);
    return kino_run_transformer(frozen, &net, x, kino_with_length(kino_shape_of(x), 1, d));
}
