#include "kino/data/table.h"

#include <csv.h>
#include <string.h>

void kino_table_put_text(FILE *file, const char *text)
{
    if (strpbrk(text, ",;\"\t\r\n "))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
}
