#include "support/cuda.h"

#include "kino/options.h"
#include "support/support.h"
#include "tensor/device.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *beside_test(const char *program)
{
    char self[PATH_MAX];
    assert_non_null(realpath("/proc/self/exe", self));
    const char *folder = kino_folder_of(arena, self);
    if (!kino_exists(kino_join_path(arena, folder, "libkino-cuda.so")))
        skip_on_this_machine();
    return kino_join_path(arena, folder, program);
}

const kino_device *open_gpu(kino_precision precision)
{
    typedef struct {
        unsigned device;
    } choice;
    const kino_option option = KINO_OPTION(choice, device, .choices = KINO_DEVICES);
    choice chosen = {0};
    beside_test("");
    assert_ok(kino_option_set(&option, "cuda", &chosen, arena, &err));
    const kino_device *gpu = kino_open_device(chosen.device, precision, &err);
    assert_ok(gpu);
    return gpu;
}

void need_standin(void)
{
    if (!strstr(open_gpu(KINO_FP32)->name, "stand-in"))
        skip_on_this_machine();
}
