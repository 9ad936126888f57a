#include "data/elements.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool kino_element_is_known(kino_element type)
{
    const bool sized = type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
    return sized && (type.kind == 'i' || type.kind == 'u' || (type.kind == 'f' && type.size > 1) ||
                     (type.kind == 'b' && type.size == 1) || (type.kind == 'B' && type.size == 2));
}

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
    return (float_bits){.bits = (magnitude < 0x400 ? subnormal.bits : normal.bits) | sign}.value;
}

static inline float brain_value(uint16_t top) { return (float_bits){.bits = (uint32_t)top << 16}.value; }

#define CONVERT_TO(to, to_type, stored_type, value_of)                    \
    _Pragma("omp simd") for (size_t i = 0; i < count; i++)                \
    {                                                                     \
        typedef stored_type loose __attribute__((aligned(1), may_alias)); \
        (to)[at + i] = (to_type)value_of(((const loose *)stored)[i]);     \
    }
#define CONVERT(kind, stored_type, value_of)                        \
    case (kind)*16 + sizeof(stored_type):                           \
        if (out->floats)                                            \
            CONVERT_TO(out->floats, float, stored_type, value_of)   \
        else                                                        \
            CONVERT_TO(out->doubles, double, stored_type, value_of) \
        break

static void convert_little_endian(kino_element type, const void *stored, size_t count, const kino_array *out, size_t at)
{
    switch ((size_t)type.kind * 16 + type.size) {
        CONVERT('f', uint16_t, half_value);
        CONVERT('f', float, +);
        CONVERT('f', double, +);
        CONVERT('B', uint16_t, brain_value);
        CONVERT('b', uint8_t, !!);
        CONVERT('i', int8_t, +);
        CONVERT('i', int16_t, +);
        CONVERT('i', int32_t, +);
        CONVERT('i', int64_t, +);
        CONVERT('u', uint8_t, +);
        CONVERT('u', uint16_t, +);
        CONVERT('u', uint32_t, +);
        CONVERT('u', uint64_t, +);
    default:
        break;
    }
}

void kino_convert_elements(kino_element type, const void *stored, size_t count, const kino_array *out, size_t at)
{
    if (!type.big_endian) {
        convert_little_endian(type, stored, count, out, at);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        char turned[sizeof(uint64_t)] = {0};
        for (size_t byte = 0; byte < type.size; byte++)
            turned[byte] = ((const char *)stored)[(i + 1) * type.size - 1 - byte];
        convert_little_endian(type, turned, 1, out, at + i);
    }
}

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
