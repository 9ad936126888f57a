/* The one GPU of this process, and its memory. */
#pragma once /* private to tensor/cuda */

#include "kernels.h"

/* Launches that do not depend on each other go to different streams. All work starts and ends in the main one. */
enum { MAIN_STREAM, STREAMS = 5 };
enum { GPU_ALIGNMENT = 256, WORKSPACE_BYTES = 32 << 20 }; /* what cuBLASLt recommends for Hopper */

typedef struct {
    int ordinal, multiprocessors;
    gpu_occupancy small_tiles, large_tiles;
    size_t bytes;
    cudaStream_t streams[STREAMS];
    cudaStream_t copies, averages; /* of the next step's inputs, and of gradients over ranks; both run meanwhile */
    void *workspaces[STREAMS];
} gpu_state;

extern gpu_state kino_gpu;

/* Each thread must say which GPU it means. */
void kino_gpu_use(void);

/* A fault in mid-run leaves nothing on the GPU that could be read. So, like a lack of memory, it ends the process,
 * before anything wrong is written; the last checkpoint stays. */
_Noreturn void kino_gpu_fatal(const char *format, ...) KINO_PRINTF(1);
void kino_gpu_check(cudaError_t status, const char *call);
#define CHECK(call) kino_gpu_check(call, #call)

size_t kino_gpu_free_bytes(void);
/* Both return NULL if the GPU is full. kino_gpu_allocate also zeroes the memory, in the main stream. */
void *kino_gpu_allocate(size_t bytes);
void *kino_gpu_reserve(size_t bytes);
void kino_gpu_release(void *memory);
void kino_gpu_copy(void *to, const void *from, size_t bytes);

/* For order alone, without times. */
cudaEvent_t kino_gpu_new_event(kino_arena *arena);

static inline int gpu_divide_up(long total, long part) { return (int)((total + part - 1) / part); }
static inline int gpu_round_up(long total, int multiple) { return gpu_divide_up(total, multiple) * multiple; }
