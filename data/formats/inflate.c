/* The one caller of libdeflate. */
#include "data/formats/inflate.h"

#include <libdeflate.h>

bool kino_inflate(kino_wrapping wrapping, kino_bytes stored, kino_bytes to)
{
    struct libdeflate_decompressor *tables = libdeflate_alloc_decompressor();
    if (!tables)
        kino_out_of_memory(1, BUFSIZ);
    const enum libdeflate_result result =
        (wrapping == KINO_ZLIB ? libdeflate_zlib_decompress : libdeflate_deflate_decompress)(
            tables, stored.data, stored.size, to.data, to.size, NULL);
    libdeflate_free_decompressor(tables);
    return result == LIBDEFLATE_SUCCESS;
}

uint32_t kino_crc32(kino_bytes bytes) { return libdeflate_crc32(0, bytes.data, bytes.size); }
