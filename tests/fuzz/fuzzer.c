/* libFuzzer's entry. It runs in a copy of one folder of samples/, and fills ./corpus with their files as seeds.
 * An input's first byte picks a sample, and the rest takes the place of that file while its command runs. */
#include "fuzz/samples.h"

#include <stdlib.h>
#include <sys/mman.h>

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

/* The linker puts these in place of mmap, since AddressSanitizer sees an overrun only on the heap, and of fsync. */
void *refuse_to_map(void);
void *refuse_to_map(void) { return MAP_FAILED; }
int skip_sync(void);
int skip_sync(void) { return 0; }

static kino_arena arena;
static sample_list samples;
static kino_bytes *intact;

static void require(bool done, const char *what)
{
    if (!done) {
        fprintf(stderr, "the fuzzer cannot go on: %s\n", what);
        abort();
    }
}

int LLVMFuzzerInitialize(const int *argc __attribute__((unused)), char ***argv __attribute__((unused)))
{
    kino_error err;
    require(list_samples(&arena, &samples, &err) && kino_make_folder("corpus", &err), err.message);
    intact = KINO_NEW(&arena, kino_bytes, samples.count);
    for (size_t i = 0; i < samples.count; i++) {
        require(kino_read_file(samples.items[i].file, &arena, &intact[i], &err), err.message);
        char *seed = KINO_NEW(&arena, char, intact[i].size + 1);
        seed[0] = (char)i;
        memcpy(seed + 1, intact[i].data, intact[i].size);
        require(replace_file(kino_format(&arena, "corpus/seed%zu", i), seed, intact[i].size + 1), "corpus");
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (!size)
        return 0;
    const size_t i = input[0] % samples.count;
    const char *file = samples.items[i].file;
    require(replace_file(file, input + 1, size - 1), file);
    run_command(samples.items[i].command);
    require(replace_file(file, intact[i].data, intact[i].size), file);
    return 0;
}
