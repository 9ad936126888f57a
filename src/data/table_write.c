#include "kino/data/table.h"

#include "data/table_cells.h"

#include <csv.h>
#include <string.h>

void kino_table_put_text(FILE *file, const char *text)
{
    KINO_SCOPED_ARENA(scratch);
    if (kino_starts_as_formula(text))
        text = kino_format(&scratch, "'%s", text);
    if (strpbrk(text, ",;\"\t\r\n "))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
}
