/* Reads the rows of contiguous datasets with pread, and inflates gzip and LZF chunks, without HDF5. */
#include "data/formats/h5_direct.h"

#include "data/formats/inflate.h"

#include <errno.h>
#include <lzf.h>
#include <string.h>
#include <unistd.h>

/* A stored chunk that passes twice its size by more than this is left for HDF5 to judge. */
enum { CHUNK_OVERHEAD = 64, LARGEST_CHUNK = 1 << 30, READ_AT_ONCE = 1 << 18 };

typedef struct {
    hsize_t corner[KINO_MAX_ARRAY_RANK];
    uint32_t skipped; /* bit i: the writer left out filter i, as LZF does where it gains nothing */
    kino_bytes stored;
} chunk;

struct kino_h5_fetched {
    kino_array array; /* the shape alone */
    kino_element type;
    kino_row_range rows;

    int descriptor; /* of the file, if the values lie in one piece from `offset` on; else -1 */
    size_t offset;

    hsize_t chunk_shape[KINO_MAX_ARRAY_RANK];
    size_t chunk_values;
    bool shuffled; /* by filter 0, and then compressed by filter 1 */
    H5Z_filter_t compression;
    KINO_LIST(chunk) chunks;
};

bool kino_h5_is_half(hid_t type)
{
    return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == 2 && H5Tget_ebias(type) == 15;
}

static bool is_usual(hid_t type, kino_element *element)
{
    const bool byte = H5Tequal(type, H5T_STD_U8LE) > 0;
    *element = (kino_element){byte ? 'u' : 'f', H5Tget_size(type), false};
    return byte || H5Tequal(type, H5T_IEEE_F32LE) > 0 || H5Tequal(type, H5T_IEEE_F64LE) > 0 ||
           (kino_h5_is_half(type) && H5Tget_order(type) == H5T_ORDER_LE);
}

static bool locate(const kino_h5 *file, const kino_h5_dataset *set, kino_h5_fetched *found)
{
    found->descriptor = file->descriptor;
    found->offset = H5Dget_offset(set->id); /* all ones if nothing was written */
    return file->descriptor >= 0 && found->offset <= INT64_MAX / 2 &&
           H5Dget_storage_size(set->id) == kino_array_size(&set->array) * found->type.size;
}

H5Z_filter_t kino_h5_filter_at(hid_t creation, unsigned place)
{
    return H5Pget_filter2(creation, place, NULL, NULL, NULL, 0, NULL, NULL);
}

static bool read_chunking(hid_t creation, kino_h5_fetched *found)
{
    unsigned options;
    if (H5Pget_chunk(creation, KINO_MAX_ARRAY_RANK, found->chunk_shape) != found->array.rank ||
        H5Pget_chunk_opts(creation, &options) < 0 || options)
        return false;
    double values = 1;
    for (int axis = 0; axis < found->array.rank; axis++)
        values *= (double)found->chunk_shape[axis];
    if (values < 1 || values * (double)found->type.size > LARGEST_CHUNK)
        return false;
    found->chunk_values = (size_t)values;
    found->shuffled = kino_h5_filter_at(creation, 0) == H5Z_FILTER_SHUFFLE;
    found->compression = kino_h5_filter_at(creation, found->shuffled);
    return H5Pget_nfilters(creation) == 1 + found->shuffled &&
           (found->compression == H5Z_FILTER_DEFLATE || found->compression == KINO_H5_LZF);
}

/* Counts through all axes but the first like an odometer, below `ends`. False once it is back at zero. */
static bool advance(hsize_t *place, int rank, const hsize_t *steps, const hsize_t *ends)
{
    for (int axis = rank - 1; axis > 0; axis--) {
        place[axis] += steps ? steps[axis] : 1;
        if (place[axis] < ends[axis])
            return true;
        place[axis] = 0;
    }
    return false;
}

/* The first of the wanted rows that is not before `row`, as a place among them. */
static size_t first_wanted(kino_row_range rows, size_t row)
{
    return row > rows.first ? (row - rows.first + rows.step - 1) / rows.step : 0;
}

static bool fetch_chunk(hid_t set, chunk next, kino_h5_fetched *found, kino_arena *arena)
{
    hsize_t size;
    if (H5Dget_chunk_storage_size(set, next.corner, &size) < 0 || !size ||
        size > 2 * found->chunk_values * found->type.size + CHUNK_OVERHEAD)
        return false;
    next.stored = (kino_bytes){kino_alloc(arena, size, 1), size};
    if (H5Dread_chunk(set, H5P_DEFAULT, next.corner, &next.skipped, next.stored.data) < 0)
        return false;
    KINO_PUSH(arena, &found->chunks, next);
    return true;
}

static bool fetch_chunks(hid_t set, kino_h5_fetched *found, kino_arena *arena)
{
    const kino_row_range rows = found->rows;
    const size_t height = found->chunk_shape[0];
    hsize_t shape[KINO_MAX_ARRAY_RANK];
    kino_h5_copy_shape(&found->array, shape);
    chunk next = {0};
    for (size_t wanted = 0; wanted < rows.count; wanted = first_wanted(rows, next.corner[0] + height)) {
        next.corner[0] = (rows.first + wanted * rows.step) / height * height;
        do
            if (!fetch_chunk(set, next, found, arena))
                return false;
        while (advance(next.corner, found->array.rank, found->chunk_shape, shape));
    }
    return true;
}

const kino_h5_fetched *kino_h5_fetch(const kino_h5 *file, const kino_h5_dataset *set, kino_row_range rows,
                                     kino_arena *arena)
{
    kino_h5_fetched found = {set->array, .rows = rows, .descriptor = -1};
    if (set->array.rank < 2 || !kino_array_size(&set->array) || !is_usual(set->type, &found.type))
        return NULL;

    const H5D_layout_t layout = H5Pget_layout(set->creation);
    const bool fetched = layout == H5D_CHUNKED
                             ? read_chunking(set->creation, &found) && fetch_chunks(set->id, &found, arena)
                             : layout == H5D_CONTIGUOUS && locate(file, set, &found);
    return fetched ? kino_copy(arena, &found, 1, sizeof found) : NULL;
}

static bool read_bytes(int descriptor, char *to, size_t size, size_t offset, kino_error *err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, to + done, size - done, (off_t)(offset + done));
        if (got == 0 || (got < 0 && errno != EINTR))
            return kino_fail(err, "cannot be read: %s", got ? strerror(errno) : "the file is cut short");
        done += (size_t)KINO_MAX(got, 0);
    }
    return true;
}

/* Other types than float32 pass through a buffer that stays in the cache. */
static bool read_in_place(const kino_h5_fetched *found, const kino_array *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_row_range rows = found->rows;
    const size_t width = kino_array_width(&found->array), row_bytes = width * found->type.size;
    const size_t at_once = rows.step == 1 ? KINO_MIN(READ_AT_ONCE / row_bytes + 1, rows.count) : 1;
    char *buffer = found->type.size == sizeof(float) ? NULL : kino_alloc(&scratch, at_once, row_bytes);
    for (size_t row = 0; row < rows.count; row += at_once) {
        const size_t count = KINO_MIN(at_once, rows.count - row);
        if (!read_bytes(found->descriptor, buffer ? buffer : (char *)(out->floats + row * width), count * row_bytes,
                        found->offset + (rows.first + row * rows.step) * row_bytes, err))
            return false;
        if (buffer)
            kino_convert_elements(found->type, buffer, count * width, out, row * width);
    }
    return true;
}

/* The shuffle filter stores every value's first byte, then every second one, and so on. */
static inline __attribute__((always_inline)) void interleave(const char *planes, size_t count, size_t size, char *to)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
#pragma GCC unroll 8
        for (size_t byte = 0; byte < size; byte++)
            to[i * size + byte] = planes[byte * count + i];
}

static const char *unshuffled(const char *planes, size_t count, size_t size, char *to)
{
    if (size == sizeof(float)) /* a size that the compiler knows, for the type that most files have */
        interleave(planes, count, sizeof(float), to);
    else
        interleave(planes, count, size, to);
    return to;
}

typedef struct {

    char *inflated, *ordered; /* a chunk each */
} decoder;

/* NULL if it is damaged. */
static const char *decode(const kino_h5_fetched *found, const chunk *one, const decoder *with)
{
    const size_t bytes = found->chunk_values * found->type.size;
    const kino_bytes stored = one->stored;
    const char *values = with->inflated;
    if (one->skipped >> found->shuffled & 1)
        values = stored.size == bytes ? stored.data : NULL;
    else if (found->compression == KINO_H5_LZF
                 ? lzf_decompress(stored.data, (unsigned)stored.size, with->inflated, (unsigned)bytes) != bytes
                 : !kino_inflate(KINO_ZLIB, stored, (kino_bytes){with->inflated, bytes}))
        values = NULL;
    return values && found->shuffled && !(one->skipped & 1)
               ? unshuffled(values, found->chunk_values, found->type.size, with->ordered)
               : values;
}

/* Converts the chunk's lines, along its last axis, in the wanted rows. A chunk may overhang the dataset. */
static void scatter(const kino_h5_fetched *found, const chunk *one, const char *values, const kino_array *out)
{
    const kino_row_range rows = found->rows;
    const int rank = found->array.rank;
    hsize_t inside[KINO_MAX_ARRAY_RANK] = {0}, place[KINO_MAX_ARRAY_RANK] = {0};
    for (int axis = 0; axis < rank; axis++)
        inside[axis] = KINO_MIN(found->chunk_shape[axis], found->array.shape[axis] - one->corner[axis]);
    const size_t end = KINO_MIN(first_wanted(rows, one->corner[0] + inside[0]), rows.count);
    for (size_t wanted = first_wanted(rows, one->corner[0]); wanted < end; wanted++)
        do {
            size_t from = rows.first + wanted * rows.step - one->corner[0], to = wanted;
            for (int axis = 1; axis < rank; axis++) {
                from = from * found->chunk_shape[axis] + place[axis];
                to = to * found->array.shape[axis] + one->corner[axis] + place[axis];
            }
            kino_convert_elements(found->type, values + from * found->type.size, inside[rank - 1], out, to);
        } while (advance(place, rank - 1, NULL, inside));
}

bool kino_h5_unpack(const kino_h5_fetched *fetched, const kino_array *out, kino_error *err)
{
    if (fetched->descriptor >= 0)
        return read_in_place(fetched, out, err);
    KINO_SCOPED_ARENA(scratch);
    const size_t bytes = fetched->chunk_values * fetched->type.size;
    const decoder with = {kino_alloc(&scratch, bytes, 1), kino_alloc(&scratch, bytes, fetched->shuffled)};

    for (size_t i = 0; i < fetched->chunks.count; i++) {
        const chunk *one = &fetched->chunks.items[i];
        const char *values = decode(fetched, one, &with);
        if (!values)
            return kino_fail(err, "cannot be read: the compressed chunk at row %zu is damaged", (size_t)one->corner[0]);
        scatter(fetched, one, values, out);
    }
    return true;
}
