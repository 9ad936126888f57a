/* Converts stored numbers of each type to floats or doubles, checks shapes, and maps files. */
#include "data/formats/elements.h"

#include <assert.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef union {
    uint32_t bits;
    float value;
} float_bits;

/* The exponent moves from a bias of 15 to one of 127. Subnormals count in steps of 2^-24. */
static inline float half_value(uint16_t half)
{
    const uint32_t magnitude = half & 0x7FFFU, rebias = magnitude >= 0x7C00 ? 255 - 31 : 127 - 15;
    const float_bits normal = {.bits = (magnitude << 13) + (rebias << 23)};
    const float_bits subnormal = {.value = (float)(int)magnitude * 0x1p-24F};
    const uint32_t sign = (half & 0x8000U) << 16;
    const uint32_t tiny = -(uint32_t)(magnitude < 0x400); /* a mask, since with a branch the loop stays scalar */
    return (float_bits){.bits = (subnormal.bits & tiny) | (normal.bits & ~tiny) | sign}.value;
}

static inline float brain_value(uint16_t top) { return (float_bits){.bits = (uint32_t)top << 16}.value; }

typedef void converter(const void *stored, size_t count, const kino_array *out, size_t at);

#define DEFINE_CONVERTER(name, stored_type, value_of)                                                             \
    static void name(const void *stored, size_t count, const kino_array *out, size_t at)                          \
    {                                                                                                             \
        typedef stored_type unaligned __attribute__((aligned(1), may_alias));                                     \
        const unaligned *values = stored;                                                                         \
        const size_t floats = out->floats ? count : 0;                                                            \
        _Pragma("omp simd") for (size_t i = 0; i < floats; i++) out->floats[at + i] = (float)value_of(values[i]); \
        for (size_t i = floats; i < count; i++)                                                                   \
            out->doubles[at + i] = (double)value_of(values[i]);                                                   \
    }
DEFINE_CONVERTER(from_f16, uint16_t, half_value)
DEFINE_CONVERTER(from_f32, float, +)
DEFINE_CONVERTER(from_f64, double, +)
DEFINE_CONVERTER(from_bf16, uint16_t, brain_value)
DEFINE_CONVERTER(from_bool, uint8_t, !!)
DEFINE_CONVERTER(from_i8, int8_t, +)
DEFINE_CONVERTER(from_i16, int16_t, +)
DEFINE_CONVERTER(from_i32, int32_t, +)
DEFINE_CONVERTER(from_i64, int64_t, +)
DEFINE_CONVERTER(from_u8, uint8_t, +)
DEFINE_CONVERTER(from_u16, uint16_t, +)
DEFINE_CONVERTER(from_u32, uint32_t, +)
DEFINE_CONVERTER(from_u64, uint64_t, +)

static converter *converter_of(kino_element type)
{
    static const struct {
        char kind;
        unsigned char size;
        converter *convert;
    } types[] = {
        {'f', 4, from_f32}, {'f', 2, from_f16}, {'f', 8, from_f64}, {'B', 2, from_bf16}, {'b', 1, from_bool},
        {'i', 1, from_i8},  {'i', 2, from_i16}, {'i', 4, from_i32}, {'i', 8, from_i64},  {'u', 1, from_u8},
        {'u', 2, from_u16}, {'u', 4, from_u32}, {'u', 8, from_u64},
    };
    for (size_t i = 0; i < KINO_COUNT(types); i++)
        if (types[i].kind == type.kind && types[i].size == type.size)
            return types[i].convert;
    return NULL;
}

bool kino_element_is_known(kino_element type) { return converter_of(type); }

void kino_convert_elements(kino_element type, const void *stored, size_t count, const kino_array *out, size_t at)
{
    converter *convert = converter_of(type);
    assert(convert);
    if (!type.big_endian) {
        convert(stored, count, out, at);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        char turned[sizeof(uint64_t)] = {0};
        for (size_t byte = 0; byte < type.size; byte++)
            turned[byte] = ((const char *)stored)[(i + 1) * type.size - 1 - byte];
        convert(turned, 1, out, at + i);
    }
}

bool kino_is_size(double number) { return number >= 0 && number <= 0x1p53 && number == floor(number); }

bool kino_check_shape(const kino_array *array, kino_error *err)
{
    double values = 1;
    for (int axis = 0; axis < array->rank; axis++)
        values *= (double)KINO_MAX(array->shape[axis], 1);
    return values <= 0x1p48 || kino_fail(err, "the shape claims %g values, more than any file holds", values);
}

bool kino_check_rows(const kino_array *array, kino_row_range rows, size_t width, kino_error *err)
{
    if (kino_array_width(array) != width)
        return kino_fail(err, "rows have %zu values, not %zu", kino_array_width(array), width);
    const size_t last = rows.first + (rows.count - 1) * rows.step;
    if (rows.count && last >= kino_array_rows(array))
        return kino_fail(err, "row %zu is wanted, but there are only %zu rows", last, kino_array_rows(array));
    return true;
}

bool kino_allocate_array(kino_array *array, kino_read_as as, kino_arena *arena, kino_error *err)
{
    const size_t size = kino_array_size(array);
    if (size > KINO_MAX_ARRAY_VALUES)
        return kino_fail(err, "%zu values are more than the limit of %zu", size, KINO_MAX_ARRAY_VALUES);
    array->floats = as == KINO_AS_FLOAT ? KINO_NEW(arena, float, size) : NULL;
    array->doubles = as == KINO_AS_DOUBLE ? KINO_NEW(arena, double, size) : NULL;
    return true;
}

static void unmap(void *bytes) { munmap(((kino_bytes *)bytes)->data, ((kino_bytes *)bytes)->size); }

bool kino_map_file(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    struct stat status;
    const bool plain = !kino_has_extension(path, ".gz") && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    const int file = plain ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return kino_read_file(path, arena, out, err);
    *out = (kino_bytes){mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0), (size_t)status.st_size};
    close(file);
    if (out->data == MAP_FAILED)
        return kino_read_file(path, arena, out, err);
    kino_defer(arena, unmap, kino_copy(arena, out, 1, sizeof *out));
    return true;
}
