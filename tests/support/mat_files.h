/* Small MATLAB files for tests. Values are matio's, and writing one frees it. */
#pragma once

#include <matio.h>

/* values [columns, rows], as MATLAB stores them. */
matvar_t *mat_matrix(const char *name, size_t rows, size_t columns, const double *values);
matvar_t *mat_text(const char *text);
matvar_t *mat_cells(const char *name, size_t count, matvar_t **cells);
/* A struct of one element with two fields. */
matvar_t *mat_struct(const char *name, const char *first_field, matvar_t *first, const char *second_field,
                     matvar_t *second);

/* Writes one variable into the scratch folder, and returns the path. */
const char *scratch_mat(const char *name, enum mat_ft version, matvar_t *variable);
