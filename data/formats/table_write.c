#include "data/formats/table.h"

#include "data/formats/table_cells.h"

#include <string.h>

void kino_table_put_text(FILE *file, const char *text)
{
    KINO_SCOPED_ARENA(scratch);
    if (kino_starts_as_formula(text))
        text = kino_format(&scratch, "'%s", text);
    if (!strpbrk(text, ",;\"\t\r\n ")) {
        fputs(text, file);
        return;
    }
    fputc('"', file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputc('"', file);
}
