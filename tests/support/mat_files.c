#include "support/mat_files.h"

#include "support/support.h"

#include <string.h>

matvar_t *mat_matrix(const char *name, size_t rows, size_t columns, const double *values)
{
    return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, (size_t[]){rows, columns}, (void *)values, 0);
}

matvar_t *mat_text(const char *text)
{
    return Mat_VarCreate(NULL, MAT_C_CHAR, MAT_T_UINT8, 2, (size_t[]){1, strlen(text)}, (void *)text, 0);
}

matvar_t *mat_cells(const char *name, size_t count, matvar_t **cells)
{
    return Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, (size_t[]){count, 1}, (void *)cells, 0);
}

matvar_t *mat_struct(const char *name, const char *first_field, matvar_t *first, const char *second_field,
                     matvar_t *second)
{
    matvar_t *whole = Mat_VarCreateStruct(name, 2, (size_t[]){1, 1}, (const char *[]){first_field, second_field}, 2);
    Mat_VarSetStructFieldByIndex(whole, 0, 0, first);
    Mat_VarSetStructFieldByIndex(whole, 1, 0, second);
    return whole;
}

const char *scratch_mat(const char *name, enum mat_ft version, matvar_t *variable)
{
    const char *path = scratch_file(name, "");
    mat_t *file = Mat_CreateVer(path, NULL, version);
    assert_int_equal(Mat_VarWrite(file, variable, MAT_COMPRESSION_ZLIB), 0);
    Mat_VarFree(variable);
    Mat_Close(file);
    return path;
}
