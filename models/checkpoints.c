/* What models use to read a checkpoint's shapes and to rename its tensors. */
#include "models/checkpoints.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>

int kino_stored_size(const kino_incoming *in, const char *name, int axis)
{
    const kino_array *array = kino_safetensors_find(&in->file, name);
    return array && axis < array->rank && array->shape[axis] <= INT_MAX ? (int)array->shape[axis] : 0;
}

int kino_stored_layers(const kino_incoming *in, const char *before, int first, const char *after)
{
    enum { MORE_THAN_ANY_MODEL = 1000 };
    int count = 0;
    while (count < MORE_THAN_ANY_MODEL &&
           kino_safetensors_find(&in->file, kino_format(in->arena, "%s%d%s", before, first + count, after)))
        count++;
    return count;
}

void kino_imply_size(kino_incoming *in, const char *key, int size)
{
    if (size > 0)
        kino_imply(in, "%s=%d", key, size);
}

void kino_imply_switch(kino_incoming *in, const char *key, bool on)
{
    kino_imply(in, "%s=%s", key, on ? "true" : "false");
}

bool kino_has_tensors(const kino_safetensors *file, const char *prefix)
{
    for (size_t i = 0; i < file->arrays.count; i++)
        if (kino_starts_with(file->arrays.items[i].name, prefix))
            return true;
    return false;
}

void kino_move_tensors(kino_safetensors *file, const char *prefix, const char *replacement, kino_arena *arena)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->arrays.count; i++) {
        kino_named_array tensor = file->arrays.items[i];
        const bool meant = kino_starts_with(tensor.name, prefix);
        if (meant && replacement)
            tensor.name = kino_format(arena, "%s%s", replacement, tensor.name + strlen(prefix));
        if (!meant || replacement)
            file->arrays.items[kept++] = tensor;
    }
    file->arrays.count = kept;
}
