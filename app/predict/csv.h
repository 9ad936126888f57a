/* The answers of `kino predict` and `kino search` as CSV. Users' text stays text in a spreadsheet. */
#pragma once

#include "data/formats/json.h"

void kino_put_csv_header(FILE *file, kino_strings columns);
/* Each cell is the member of that name of `row`, or else of `shared`, which may be NULL; or it is empty. */
void kino_put_csv_row(FILE *file, kino_strings columns, const cJSON *row, const cJSON *shared);

/* For kino_write_file: the answers of kino_predict, with a row for each item of their lists. */
void kino_put_answers_csv(FILE *file, const void *answers);
