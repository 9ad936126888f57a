/* Tells safetensors files from PyTorch's and from failed downloads, and strips wrappers' prefixes. */
#include "data/formats/tensor_file.h"

#include "base/text.h"
#include "data/formats/torch/torch.h"

#include <string.h>

static bool has_at(kino_bytes bytes, size_t offset, const char *text)
{
    return bytes.size >= offset + strlen(text) && memcmp(bytes.data + offset, text, strlen(text)) == 0;
}

/* What users are most often left with in place of weights. */
static const char *what_else(kino_bytes bytes)
{
    if (!bytes.size)
        return "is empty";
    if (has_at(bytes, 0, "version https://git-lfs"))
        return "is only Git LFS's pointer to the weights; `git lfs pull` fetches them";
    if (has_at(bytes, 0, "<"))
        return "is a web page, as a failed download leaves";
    if (has_at(bytes, 257, "ustar"))
        return "is a tar archive; unpack it or, if PyTorch 0.1 wrote it, save it again with a later one";
    return "is neither a safetensors nor a PyTorch file";
}

static bool read_tensors(const char *path, bool model_only, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes bytes;
    if (!kino_map_file(path, arena, &bytes, err))
        return false;
    const bool is_pickle = !model_only && has_at(bytes, 0, "\x80") && !kino_has_extension(path, ".safetensors");
    if (!kino_is_torch_file(bytes) && has_at(bytes, sizeof(uint64_t), "{") &&
        !kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS))
        return kino_safetensors_map(path, arena, out, err);
    if (!kino_is_torch_file(bytes) && !is_pickle)
        return kino_fail(err, "%s: %s", path, what_else(bytes));
    kino_torch_file file = {.arena = arena, .scratch = &scratch};
    return (kino_torch_open(bytes, &file, err) && kino_torch_read_named(&file, model_only, out, err)) ||
           kino_fail_at(err, "%s", path);
}

bool kino_tensor_file_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    return read_tensors(path, false, arena, out, err);
}

/* Only if every name has it. */
static bool drop_prefix(kino_safetensors *file, const char *prefix)
{
    for (size_t i = 0; i < file->arrays.count; i++)
        if (!kino_starts_with(file->arrays.items[i].name, prefix))
            return false;
    for (size_t i = 0; i < file->arrays.count; i++)
        file->arrays.items[i].name += strlen(prefix);
    return true;
}

bool kino_state_dict_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err)
{
    if (!read_tensors(path, true, arena, out, err))
        return false;
    if (!out->arrays.count)
        return kino_fail(err, "%s: holds no tensors", path);
    /* The wrappers of DataParallel and of torch.compile. */
    while (drop_prefix(out, "module.") || drop_prefix(out, "_orig_mod.")) {
    }
    return true;
}
