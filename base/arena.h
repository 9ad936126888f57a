/* An arena owns memory and handles until it is freed whole, so an early return leaks nothing.
 * A zeroed arena is empty and ready. One thread uses an arena at a time. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdio.h>

typedef struct {
    struct kino_arena_block *blocks;
    struct kino_arena_cleanup *cleanups;
    char *next;
    size_t left;
} kino_arena;

/* Zeroed memory, never NULL: the process ends if there is none. Check sizes that come from a file first. */
void *kino_alloc(kino_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *kino_copy(kino_arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *kino_copy_text(kino_arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));
char *kino_format(kino_arena *arena, const char *format, ...) KINO_PRINTF(2) __attribute__((returns_nonnull));

_Noreturn void kino_out_of_memory(size_t count, size_t size);

/* Calls release(handle) when the arena is freed, the last deferred first. */
void kino_defer(kino_arena *arena, void (*release)(void *), void *handle);

/* Leaves the arena empty and ready again. */
void kino_arena_free(kino_arena *arena);

/* Declares an arena that is freed when its scope ends. */
#define KINO_SCOPED_ARENA(name) kino_arena name __attribute__((cleanup(kino_arena_free))) = {0}

#define KINO_NEW(arena, type, count) ((type *)kino_alloc(arena, count, sizeof(type)))
#define KINO_COUNT(array) (sizeof(array) / sizeof *(array))
#define KINO_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KINO_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A list that grows in an arena; zeroed, it is empty. Pushing may move the items. */
#define KINO_LIST(type)                                \
    struct {                                           \
        type *items; /* NOLINT(*-macro-parentheses) */ \
        size_t count, capacity;                        \
    }
#define KINO_PUSH(arena, list, ...)                                                                               \
    do {                                                                                                          \
        (list)->items = kino_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items); \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                             \
        (list)->count++;                                                                                          \
    } while (0)

/* Makes room for one more item. */
void *kino_grow(kino_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

typedef KINO_LIST(const char *) kino_strings;
typedef KINO_LIST(double) kino_numbers;
typedef KINO_LIST(int) kino_ints;

/* Text built by printing: open gives the stream, and close hands what was printed to the arena. */
typedef struct {
    FILE *stream;
    char *data;
    size_t size;
} kino_text;
FILE *kino_text_open(kino_text *text);
char *kino_text_close(kino_text *text, kino_arena *arena);
