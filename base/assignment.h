/* The linear assignment problem, by shortest augmenting paths: O(n^2 m) time for n <= m. */
#pragma once

/* Pairs min(rows, columns) rows with distinct columns at the least total of the finite costs [rows, columns].
 * Writes each row's column, or -1, to column_of [rows] and returns the total. */
double kino_assign(const double *costs, int rows, int columns, int *column_of);
