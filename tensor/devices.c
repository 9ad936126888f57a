/* Opens the device that the options `device` and `precision` name. */
#include "base/cpu.h"
#include "base/plugins.h"
#include "base/progress.h"
#include "base/ranks.h"
#include "tensor/queue.h"

enum { FIRST_NAMED_ISA = 2, CUDA = 5 }; /* places in KINO_DEVICES */

static const kino_device *open_cpu(unsigned place, kino_precision precision, kino_error *err)
{
    const kino_isa widest = kino_widest_isa(), isa = place < FIRST_NAMED_ISA ? widest : place - FIRST_NAMED_ISA;
    if (isa > widest) {
        kino_set_error(err, KINO_STATUS_FAILED, "device: this processor has no %s", kino_isa_name(isa));
        return NULL;
    }
    if (precision == KINO_BF16 && isa == KINO_AVX512 && kino_cpu_in_bf16())
        return kino_cpu_in_bf16();
    if (precision > KINO_FP32)
        kino_warn("precision: this CPU has no instructions for it, and computes in fp32");
    return kino_cpu(isa);
}

static const kino_device *open_cuda(kino_precision precision, kino_error *err)
{
    const kino_cuda_calls *cuda = kino_load_plugin("cuda", err);
    const kino_device *device = cuda ? cuda->open(kino_place_on_machine(), precision, err) : NULL;
    if (!cuda)
        kino_prefix_error(err, "cannot load the CUDA plug-in, which `make` builds where it finds nvcc");
    if (!device)
        kino_prefix_error(err, "device=cuda");
    return device;
}

const kino_device *kino_open_device(unsigned place, kino_precision precision, kino_error *err)
{
    return place == CUDA ? open_cuda(precision, err) : open_cpu(place, precision, err);
}
