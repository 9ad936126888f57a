/* The one place where bytes become text, and text becomes lines. */
#include "base/files.h"

#include "base/text.h"

#include <string.h>
#include <unicode/ucnv.h>

/* The binary files that are most often given in place of text. NULL for any other. */
static const char *binary_kind(const char *bytes)
{
    static const char *const kinds[][2] = {
        {"PK\3\4", "a zip archive, as an Excel workbook (.xlsx) is; save the sheet as CSV"},
        {"\xD0\xCF\x11\xE0", "an older Excel workbook (.xls); save the sheet as CSV"},
        {"\x80", "a Python pickle; write its content as CSV or JSON"},
        {"PAR1\x15", "a Parquet file; write its content as CSV or JSON"},
        {"\x93NUMPY", "a NumPy array"},
        {"\x89HDF", "an HDF5 file"},
    };
    for (size_t i = 0; i < KINO_COUNT(kinds); i++)
        if (kino_starts_with(bytes, kinds[i][0]))
            return kinds[i][1];
    return NULL;
}

bool kino_decode_text(const char *path, kino_arena *arena, kino_bytes *text, kino_error *err)
{
    if (binary_kind(text->data))
        return kino_fail(err, "%s: is not text but %s", path, binary_kind(text->data));
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark = 0;
    const char *encoding = ucnv_detectUnicodeSignature(text->data, (int32_t)text->size, &mark, &status);
    *text = (kino_bytes){text->data + mark, text->size - mark};
    if (encoding && strcmp(encoding, "UTF-8") != 0) {
        const int32_t capacity = (int32_t)(text->size + text->size / 2 + U8_MAX_LENGTH);
        char *decoded = kino_alloc(arena, (size_t)capacity + 1, 1);
        *text = (kino_bytes){
            decoded, ucnv_convert("UTF-8", encoding, decoded, capacity, text->data, (int32_t)text->size, &status)};
    }
    if (U_FAILURE(status))
        return kino_fail(err, "%s: cannot be read as %s; save it as UTF-8 text", path, encoding);
    return strlen(text->data) == text->size || kino_fail(err, "%s: " KINO_ZERO_IN_TEXT, path);
}

bool kino_read_text(const char *path, kino_arena *arena, kino_bytes *out, kino_error *err)
{
    return kino_read_file(path, arena, out, err) && kino_decode_text(path, arena, out, err);
}

size_t kino_pass_line(const char **text)
{
    const size_t length = strcspn(*text, "\r\n");
    *text += length;
    *text += **text == '\r';
    *text += **text == '\n';
    return length;
}

char *kino_next_line(char **text)
{
    char *line = *text;
    const char *next = line;
    if (!*line)
        return NULL;
    line[kino_pass_line(&next)] = '\0';
    *text += next - line;
    return line;
}
