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
    /* `cpu:avx2` stands for the processors that have no more than AVX2, and so leaves VNNI unused. */
    const bool held_to_avx2 = place == FIRST_NAMED_ISA + KINO_AVX2;
    const kino_device *in_int16 = kino_cpu_in_int16(isa, !held_to_avx2 && kino_cpu_in_int16(isa, true));
    if ((precision == KINO_INT16 || precision == KINO_AUTO_PRECISION) && in_int16)
        return in_int16;
    if (precision == KINO_BF16 && isa == KINO_AVX512 && kino_cpu_in_bf16())
        return kino_cpu_in_bf16();
    if (precision > KINO_FP32)
        kino_warn("precision: this CPU has no instructions for it, and computes in fp32");
    return kino_cpu(isa);
}

static const kino_device *open_cuda(kino_precision precision, kino_error *err)
{
    if (precision == KINO_INT16) {
        kino_warn("precision: int16 is for CPUs; a GPU computes in tf32, which rounds about as much");
        precision = KINO_TF32;
    }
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

kino_precision kino_device_precision(const kino_device *device) { return device->precision; }

const char *kino_precision_name(kino_precision precision)
{
    return (const char *const[]){"auto", "fp32", "tf32", "bf16", "int16"}[precision];
}
