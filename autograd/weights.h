/* What checkpoints and importers need of weights, beyond kino/graph.h. */
#pragma once

#include "kino/graph.h"

/* kino_weights_restore for weights that nothing will change, with no optional ones. Where its layout allows, the CPU
 * reads a tensor where it lies in `stored`, which must then last as long as the weights. */
void kino_weights_borrow(kino_weights *weights, kino_weight_list stored, const char *origin);

/* kino_weights_export without a copy of the tensors that the host holds in the checkpoint's layout. The list is valid
 * until the weights next change. */
kino_weight_list kino_weights_lend(const kino_weights *weights, kino_arena *arena);

/* Values in the graph's layout of a parameter, such as its gradient's, as a checkpoint would hold them. */
kino_weight kino_as_weight(const kino_tensor *parameter, const float *values, kino_arena *arena);

/* Whether a parameter is the weight of a convolution, a linear layer or an embedding, and no bias, norm or scale. */
bool kino_is_matrix(const kino_tensor *parameter);

int kino_weight_rank(const int dims[KINO_MAX_AXES]);
/* Such as "[64, 3, 7, 7]". */
const char *kino_describe_dims(kino_arena *arena, const int dims[KINO_MAX_AXES]);
