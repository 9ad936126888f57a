/* Named tensors from a safetensors or a PyTorch file, told apart by their content.
 *
 * PyTorch's files are torch.save's zip archives, its older format, and TorchScript archives. They are read as data:
 * nothing in them is imported, called or run. */
#pragma once

#include "data/formats/safetensors.h"

#define KINO_TENSOR_FILE_EXTENSIONS ".safetensors .pt .pth .bin .ckpt .tar"

/* All the tensors, as read-only floats in row-major order. Nested dicts, lists and objects give dotted names
 * ("model.fc.weight", "optimizer.state.0.exp_avg"). The numbers and strings beside the tensors are the metadata, under
 * such names too ("epoch", "opt.hidden_dim"). NumPy's arrays count as tensors, and a plain pickle of them is read too.
 * A bare tensor is called "". */
bool kino_tensor_file_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err);

/* A model's tensors alone, under the model's own names: those of the entry that training scripts keep them in
 * ("state_dict", "model", ...), if there is one, and without the "module." of DataParallel. The metadata is whole. */
bool kino_state_dict_read(const char *path, kino_arena *arena, kino_safetensors *out, kino_error *err);
