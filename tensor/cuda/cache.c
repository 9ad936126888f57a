/* Features that stay on the GPU. They are known by their address and size on the host, and are taken in as batches
 * first ask for them, for as long as half of the GPU's memory stays free for plans and for other jobs. */
#include "kino/base.h"
#include "staging.h"

enum { SLAB_BYTES = 64 << 20 };

struct kino_device_cache {
    kino_arena arena; /* its own, since the loader's thread fills it */
    kino_names keys;
    KINO_LIST(const void *) copies; /* as the keys */
    char *next;
    size_t left;
    bool full;
};

static void free_cache(void *cache) { kino_arena_free(&((kino_device_cache *)cache)->arena); }

kino_device_cache *kino_gpu_new_cache(kino_arena *arena)
{
    kino_device_cache *cache = KINO_NEW(arena, kino_device_cache, 1);
    kino_defer(arena, free_cache, cache);
    return cache;
}

static bool add_slab(kino_device_cache *cache, size_t bytes)
{
    const bool fits = !cache->full && kino_gpu_free_bytes() >= bytes + kino_gpu.bytes / 2;
    char *slab = fits ? kino_gpu_reserve(bytes) : NULL;
    cache->full = !slab;
    if (!slab)
        return false;
    kino_defer(&cache->arena, kino_gpu_release, slab);
    cache->next = slab;
    cache->left = bytes;
    return true;
}

const void *kino_gpu_cached(kino_device_cache *cache, const void *values, size_t bytes)
{
    char key[48];
    snprintf(key, sizeof key, "%p %zu", values, bytes);
    const int known = kino_names_find(&cache->keys, key);
    if (known >= 0)
        return cache->copies.items[known];

    const size_t aligned = (bytes + GPU_ALIGNMENT - 1) / GPU_ALIGNMENT * GPU_ALIGNMENT;
    if (aligned > cache->left && !add_slab(cache, KINO_MAX(aligned, SLAB_BYTES)))
        return NULL;
    char *copy = cache->next;
    cache->next += aligned;
    cache->left -= aligned;
    kino_gpu_use();
    CHECK(cudaMemcpyAsync(copy, values, bytes, cudaMemcpyHostToDevice, kino_gpu.copies));
    CHECK(cudaStreamSynchronize(kino_gpu.copies));
    kino_names_add(&cache->arena, &cache->keys, key);
    KINO_PUSH(&cache->arena, &cache->copies, copy);
    return copy;
}
