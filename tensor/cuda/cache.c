/* Features that stay on the GPU. They are known by their address and size on the host, and are taken in as batches
 * first ask for them, for as long as half of the GPU's memory stays free for plans and for other jobs. */
#include "kino/base.h"
#include "tray.h"

enum { SLAB_BYTES = 64 << 20 };

struct kino_shelf {
    kino_arena arena; /* its own, since the loader's thread fills it */
    kino_names keys;
    KINO_LIST(const void *) copies; /* as the keys */
    char *next;
    size_t left;
    bool full;
};

static void free_shelf(void *shelf) { kino_arena_free(&((kino_shelf *)shelf)->arena); }

kino_shelf *kino_gpu_new_shelf(kino_arena *arena)
{
    kino_shelf *shelf = KINO_NEW(arena, kino_shelf, 1);
    kino_defer(arena, free_shelf, shelf);
    return shelf;
}

static bool add_slab(kino_shelf *shelf, size_t bytes)
{
    char *slab = !shelf->full && kino_gpu_free_bytes() >= bytes + kino_gpu.bytes / 2 ? kino_gpu_reserve(bytes) : NULL;
    shelf->full = !slab;
    if (slab) {
        kino_defer(&shelf->arena, kino_gpu_release, slab);
        shelf->next = slab;
        shelf->left = bytes;
    }
    return slab != NULL;
}

const void *kino_gpu_shelve(kino_shelf *shelf, const void *values, size_t bytes)
{
    char key[48];
    snprintf(key, sizeof key, "%p %zu", values, bytes);
    const int known = kino_names_find(&shelf->keys, key);
    if (known >= 0)
        return shelf->copies.items[known];

    const size_t room = (bytes + GPU_ALIGNMENT - 1) / GPU_ALIGNMENT * GPU_ALIGNMENT;
    if (room > shelf->left && !add_slab(shelf, KINO_MAX(room, SLAB_BYTES)))
        return NULL;
    char *copy = shelf->next;
    shelf->next += room;
    shelf->left -= room;
    kino_gpu_use();
    CHECK(cudaMemcpyAsync(copy, values, bytes, cudaMemcpyHostToDevice, kino_gpu.copies));
    CHECK(cudaStreamSynchronize(kino_gpu.copies));
    kino_names_add(&shelf->arena, &shelf->keys, key);
    KINO_PUSH(&shelf->arena, &shelf->copies, copy);
    return copy;
}
