/* Arenas: blocks from calloc that are handed out in order, and a list of clean-ups that run before they are freed. */
#include "base/guest.h"
#include "kino/base.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Under AddressSanitizer every allocation is a block of its own, so that overruns show. */
#ifdef __SANITIZE_ADDRESS__
static const size_t BLOCK_BYTES = 0;
#else
static const size_t BLOCK_BYTES = 64 << 10;
#endif

struct kino_arena_block {
    struct kino_arena_block *older;
    alignas(max_align_t) char bytes[];
};

struct kino_arena_cleanup {
    struct kino_arena_cleanup *older;
    void (*release)(void *);
    void *handle;
};

void kino_out_of_memory(size_t count, size_t size)
{
    char message[96];
    snprintf(message, sizeof message, "out of memory: %.0f more bytes are needed", (double)count * (double)size);
    if (kino_is_guest() && kino_host()->out_of_memory) {
        kino_host()->out_of_memory(message);
        for (;;)
            pause();
    }
    fprintf(stderr, "kino: %s\n", message);
    _Exit(EXIT_FAILURE);
}

static char *add_block(kino_arena *arena, size_t bytes)
{
    struct kino_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        kino_out_of_memory(bytes, 1);
    block->older = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *kino_alloc(kino_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        kino_out_of_memory(count, size);
    if (bytes >= BLOCK_BYTES / 4)
        return add_block(arena, bytes);
    bytes = (KINO_MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > arena->left) {
        /* Most scoped arenas hold a few short texts, so blocks start small and double. From 1 KiB on, glibc's malloc
         * would also first merge all the small blocks that are free, which slows the reading of JSON. */
        arena->block_bytes = KINO_MIN(KINO_MAX(2 * arena->block_bytes, BLOCK_BYTES / 128), BLOCK_BYTES);
        arena->left = KINO_MAX(bytes, arena->block_bytes);
        arena->next = add_block(arena, arena->left);
    }
    arena->next += bytes;
    arena->left -= bytes;
    return arena->next - bytes;
}

void *kino_copy(kino_arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = kino_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *kino_copy_text(kino_arena *arena, const char *text, size_t length)
{
    return memcpy(kino_alloc(arena, length + 1, 1), text, length);
}

char *kino_format(kino_arena *arena, const char *format, ...)
{
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    char *text = kino_alloc(arena, size, 1);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(args);
    return text;
}

void *kino_grow(kino_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = KINO_MAX(2 * count, 4);
    void *grown = kino_alloc(arena, *capacity, size);
    return items ? memcpy(grown, items, count * size) : grown;
}

void kino_defer(kino_arena *arena, void (*release)(void *), void *handle)
{
    struct kino_arena_cleanup *cleanup = KINO_NEW(arena, struct kino_arena_cleanup, 1);
    *cleanup = (struct kino_arena_cleanup){arena->cleanups, release, handle};
    arena->cleanups = cleanup;
}

void kino_arena_free(kino_arena *arena)
{
    for (const struct kino_arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->older)
        cleanup->release(cleanup->handle);
    while (arena->blocks) {
        struct kino_arena_block *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
    *arena = (kino_arena){0};
}

FILE *kino_text_open(kino_text *text)
{
    text->stream = open_memstream(&text->data, &text->size);
    if (!text->stream)
        kino_out_of_memory(1, BUFSIZ);
    return text->stream;
}

char *kino_text_close(kino_text *text, kino_arena *arena)
{
    if (fclose(text->stream) != 0)
        kino_out_of_memory(text->size, 1);
    kino_defer(arena, free, text->data);
    return text->data;
}
