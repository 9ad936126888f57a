/* Between weights and the arrays of a safetensors file. */
#include "train/checkpoint.h"

#include "autograd/weights.h"
#include "base/text.h"
#include "train/optimizer.h"

#include <string.h>

kino_weight_list kino_weights_in(const kino_safetensors *file, const char *prefix, kino_arena *arena)
{
    kino_weight_list list = {0};
    for (size_t i = 0; i < file->arrays.count; i++) {
        const kino_named_array *stored = &file->arrays.items[i];
        if (!kino_starts_with(stored->name, prefix) || stored->array.rank > KINO_MAX_AXES)
            continue;
        kino_weight weight = {stored->name + strlen(prefix), .values = stored->array.floats};
        for (int axis = 0; axis < stored->array.rank; axis++)
            weight.dims[axis] = (int)stored->array.shape[axis];
        KINO_PUSH(arena, &list, weight);
    }
    return list;
}

void kino_add_weight(kino_safetensors *file, kino_weight weight, kino_arena *arena)
{
    kino_named_array named = {weight.name, {.rank = kino_weight_rank(weight.dims), .floats = (float *)weight.values}};
    for (int axis = 0; axis < named.array.rank; axis++)
        named.array.shape[axis] = weight.dims[axis];
    KINO_PUSH(arena, &file->arrays, named);
}

bool kino_is_training_state(const char *name)
{
    return kino_starts_with(name, KINO_OPTIMIZER_STATE) || kino_starts_with(name, KINO_TEACHER KINO_OPTIMIZER_STATE);
}
