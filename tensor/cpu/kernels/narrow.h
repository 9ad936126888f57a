/* The factors of products in 16 bits. Two values of one line share a word, which takes the place of a float, so a
 * narrowed factor is tiled like any matrix of half the depth. A line is a row of the left factor or a column of the
 * right one. */
#pragma once /* private to tensor/cpu/kernels */

#include "tensor/cpu/kernels/product.h"

#define narrow PER_ISA(narrow)
#define rounds_as_well_as_tf32 PER_ISA(rounds_as_well_as_tf32)

/* Lines are narrowed in batches, which are still in the cache when they have been measured: of one band if they are
 * stored rows, and otherwise of so many, which makes the pieces of each stored row long enough to stream. */
enum { BANDS_ACROSS = 4, MOST_NARROWED = BANDS_ACROSS * CELL_COLUMNS };

enum { MOST_DEPTH = 1024 }; /* of a line, which only bf16 reaches */

/* `count` lines of `depth` floats. They are the stored rows; or, if they run `across` those, the stored columns. */
typedef struct {
    stored_rows rows;
    bool across;
    int count, depth;
    const float *balance; /* [depth] what each stored row is multiplied by, if the lines run across; or NULL */
} lines;

/* What decides how well a band of neighbouring lines rounds in int16. */
typedef struct {
    _Alignas(64) float shares[SCALED_DEPTH]; /* of the band's sum of squares, at each place along the depth */
    float squared_steps; /* summed over the lines, as a share too; 0 for zeros, NaN if int16 cannot hold them */
} band;

/* Lines in a narrow format, as the rows of a left factor or as the widest panels of a right one. */
typedef struct {
    float *words;
    ptrdiff_t step; /* from one row or panel to the next */
    bool in_panels;
    /* For int16 alone. */
    float *steps; /* [lines] what an integer's 1 stands for */
    band *bands;  /* one for every CELL_ROWS rows, or for every CELL_COLUMNS columns of panels */
} narrowed;

INLINE int words_for(int depth) { return divide_up(depth, 2 * LANES) * LANES; }

/* Narrows one batch. It writes whole vectors of lines and of words, padded with zeros. */
void narrow(factor_format format, const lines *from, const narrowed *to);

/* Whether the product of two bands is expected to have no larger a sum of squared errors in int16 than in tf32. */
bool rounds_as_well_as_tf32(const band *a, const band *b, int depth);
