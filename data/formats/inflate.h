/* Deflated bytes whose full size is known, by libdeflate. Streams are base/files.h's business. */
#pragma once /* private to data/formats */

#include "base/files.h"

#include <stdint.h>

typedef enum { KINO_BARE_DEFLATE, KINO_ZLIB } kino_wrapping;

/* False unless they are whole and fill `to` exactly. */
bool kino_inflate(kino_wrapping wrapping, kino_bytes stored, kino_bytes to);
uint32_t kino_crc32(kino_bytes bytes);
