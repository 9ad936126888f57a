/* What every other header builds on: errors, arenas, sets of names, random numbers and threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Errors are values: a function that can fail returns false (or NULL) and leaves a message for the user. */

#define KINO_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { KINO_STATUS_FAILED = 1, KINO_STATUS_USAGE = 2, KINO_STATUS_SIGNAL = 128 };

typedef struct {
    int status; /* the exit status that the failure deserves */
    char message[2048];
} kino_error;

void kino_set_error(kino_error *err, int status, const char *format, ...) KINO_PRINTF(3);
void kino_prefix_error(kino_error *err, const char *format, ...) KINO_PRINTF(2);

/* Each is false, so that `return kino_fail(err, "%s: line %d: cause", ...)` ends a function. */
#define kino_fail(err, ...) (kino_set_error(err, KINO_STATUS_FAILED, __VA_ARGS__), false)
#define kino_fail_usage(err, ...) (kino_set_error(err, KINO_STATUS_USAGE, __VA_ARGS__), false)
/* Puts "place: " before the message of a failure that has already happened. */
#define kino_fail_at(err, ...) (kino_prefix_error(err, __VA_ARGS__), false)

/* An arena owns memory and handles until it is freed whole, so an early return leaks nothing.
 * A zeroed arena is empty and ready. One thread uses an arena at a time. */

typedef struct {
    struct kino_arena_block *blocks;
    struct kino_arena_cleanup *cleanups;
    char *next;
    size_t left, block_bytes;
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
#define KINO_PUSH(arena, list, ...)                                                                                   \
    do {                                                                                                              \
        if (!(list)->items || (list)->count >= (list)->capacity)                                                      \
            (list)->items = kino_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof *(list)->items); \
        (list)->items[(list)->count] = (__VA_ARGS__);                                                                 \
        (list)->count++;                                                                                              \
    } while (0)

/* Gives an empty list its capacity at once. A long list that grows by itself takes twice the memory. */
#define KINO_RESERVE(arena, list, most) \
    ((list)->capacity = (most), (list)->items = kino_alloc(arena, (list)->capacity, sizeof *(list)->items))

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

/* A set of distinct names, numbered from 0 in the order of their arrival. Zeroed, it is empty. */

typedef struct {
    kino_strings list;
    int *slots; /* open addressing: a name's number + 1, or 0 */
    size_t slot_count;
} kino_names;

/* The name's number, or -1. */
int kino_names_find(const kino_names *names, const char *name);

/* The name's number; a new name is copied into the arena. */
int kino_names_add(kino_arena *arena, kino_names *names, const char *name);

/* By byte. */
void kino_sort_names(kino_strings *names);

/* The candidate that `name` is most likely a slip for, or NULL if none is near. */
const char *kino_nearest_name(const char *name, const char *const *candidates, size_t count);

/* Chains `bytes` onto a fingerprint, which starts at 0. The same on every machine. */
uint64_t kino_hash(uint64_t so_far, const void *bytes, size_t size);

/* Counter-based random numbers (Philox 4x32-10). A stream is a pure function of a seed, a purpose and an index,
 * such as the step, so no generator's state is ever saved and one draw never shifts another. */

typedef struct {
    uint32_t key[2], counter[4];
    uint32_t block[4];
    int left; /* unread words of the block */
} kino_random;

kino_random kino_random_stream(uint64_t seed, const char *purpose, uint64_t index);

uint32_t kino_random_bits(kino_random *random);
/* Puts a stream where it would be after so many calls of kino_random_bits from its start. */
void kino_random_seek(kino_random *random, uint64_t draws);
/* In [0, 1), in steps of 2^-24, so that it stays below 1 as a float. */
double kino_random_uniform(kino_random *random);
double kino_random_normal(kino_random *random);
/* Many at once, in single precision and several times as fast. */
void kino_random_normals(kino_random *random, float *values, size_t count);
/* In [0, limit). */
uint32_t kino_random_below(kino_random *random, uint32_t limit);
/* Writes 0 ... count - 1 in a random order. */
void kino_random_permutation(kino_random *random, int *order, int count);

/* The size of the one OpenMP team. Every parallel region says `num_threads(kino_threads())`. */

/* 0 asks for every available core, which is also the default. */
void kino_set_threads(int count);
int kino_threads(void);

/* The baseline is SSE2 on x86-64 and NEON on Arm. */
typedef enum { KINO_BASELINE, KINO_AVX2, KINO_AVX512 } kino_isa;

kino_isa kino_widest_isa(void);

/* What this build was made from. The Makefile writes the values. */

extern const char kino_version[];
extern const char kino_commit[];           /* "unknown" outside a git checkout */
extern const char kino_code_fingerprint[]; /* of every source file, committed or not */
