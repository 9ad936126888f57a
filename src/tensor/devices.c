#include "kino/tensor/device.h"

const kino_device *kino_open_device(unsigned place, kino_error *err)
{
    enum { FIRST_NAMED_ISA = 2 };
    const kino_isa widest = kino_widest_isa(), isa = place < FIRST_NAMED_ISA ? widest : place - FIRST_NAMED_ISA;
    if (isa <= widest)
        return kino_cpu(isa);
    kino_set_error(err, KINO_STATUS_FAILED, "device: this processor has no %s", kino_isa_name(isa));
    return NULL;
}
