/* Tensor cores multiply so much faster than memory is read that a sparse matrix is best made dense in pieces. Rows that
 * use the same sources are gathered into bands, each a dense matrix over just those. In a map of segments, a band comes
 * out as a patch of neighbouring starts and durations. */
#include "ops.h"

#include <string.h>

enum { FEWEST_ENTRIES = 8, NARROWEST = 16 }; /* in a row, on average; and of the tensor */
enum { MOST_WASTE = 32, CANDIDATES = 4096 }; /* dense values for each entry; rows from which a band chooses */

typedef struct {
    int rows, sources;
    const int *starts;
    const kino_entry *entries;
    kino_ints *users; /* the rows of each source */
} sparse_matrix;

typedef struct {
    kino_ints rows, sources;
} band;

static sparse_matrix download(const kino_call *call, kino_arena *arena)
{
    int *starts = KINO_NEW(arena, int, call->in[1].rows);
    kino_entry *entries = KINO_NEW(arena, kino_entry, call->in[2].rows);
    kino_gpu_copy(starts, call->in[1].data, sizeof *starts * call->in[1].rows);
    kino_gpu_copy(entries, call->in[2].data, sizeof *entries * call->in[2].rows);
    const sparse_matrix matrix = {call->out.length, call->in[0].length, starts, entries,
                                  KINO_NEW(arena, kino_ints, call->in[0].length)};
    for (int row = 0; row < matrix.rows; row++)
        for (int i = starts[row]; i < starts[row + 1]; i++)
            KINO_PUSH(arena, &matrix.users[entries[i].source], row);
    return matrix;
}

/* Starts with the row `first`, and keeps adding the one that brings the fewest new sources. */
static band grow_band(const sparse_matrix *matrix, int first, bool *taken, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const int end = KINO_MIN(first + CANDIDATES, matrix->rows);
    int *lacking = KINO_NEW(&scratch, int, end - first);
    bool *present = KINO_NEW(&scratch, bool, matrix->sources);
    for (int row = first; row < end; row++)
        lacking[row - first] = matrix->starts[row + 1] - matrix->starts[row];

    band grown = {0};
    for (int next = first; next >= 0 && grown.rows.count < BAND_ROWS;) {
        taken[next] = true;
        KINO_PUSH(arena, &grown.rows, next);
        for (int i = matrix->starts[next]; i < matrix->starts[next + 1]; i++) {
            const int source = matrix->entries[i].source;
            if (present[source])
                continue;
            present[source] = true;
            KINO_PUSH(arena, &grown.sources, source);
            for (size_t u = 0; u < matrix->users[source].count; u++)
                if (matrix->users[source].items[u] >= first && matrix->users[source].items[u] < end)
                    lacking[matrix->users[source].items[u] - first]--;
        }
        next = -1;
        for (int row = first; row < end; row++)
            if (!taken[row] && (next < 0 || lacking[row - first] < lacking[next - first]))
                next = row;
    }
    return grown;
}

static void *upload_weights(gpu_builder *builder, const float *weights, size_t count)
{
    if (builder->precision != KINO_BF16)
        return kino_gpu_constant(builder, weights, count * sizeof *weights);
    KINO_SCOPED_ARENA(scratch);
    uint16_t *halves = KINO_NEW(&scratch, uint16_t, count);
    for (size_t i = 0; i < count; i++)
        halves[i] = gpu_half_bits(weights[i]);
    return kino_gpu_constant(builder, halves, count * sizeof *halves);
}

static void upload(gpu_builder *builder, const sparse_matrix *matrix, const band *bands, gpu_bands *out)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t count = out->count, depth = out->depth;
    float *weights = KINO_NEW(&scratch, float, count *BAND_ROWS *depth);
    int *sources = KINO_NEW(&scratch, int, count *depth), *depths = KINO_NEW(&scratch, int, count);
    int *rows = KINO_NEW(&scratch, int, count *BAND_ROWS), *column_of = KINO_NEW(&scratch, int, matrix->sources);
    memset(rows, -1, sizeof *rows * count * BAND_ROWS);
    for (size_t b = 0; b < count; b++) {
        depths[b] = (int)bands[b].sources.count;
        for (int column = 0; column < depths[b]; column++) {
            sources[b * depth + column] = bands[b].sources.items[column];
            column_of[bands[b].sources.items[column]] = column;
        }
        for (size_t r = 0; r < bands[b].rows.count; r++) {
            const int row = rows[b * BAND_ROWS + r] = bands[b].rows.items[r];
            for (int i = matrix->starts[row]; i < matrix->starts[row + 1]; i++)
                weights[(b * BAND_ROWS + r) * depth + column_of[matrix->entries[i].source]] +=
                    matrix->entries[i].weight;
        }
    }
    out->weights = upload_weights(builder, weights, count * BAND_ROWS * depth);
    out->sources = kino_gpu_constant(builder, sources, sizeof *sources * count * depth);
    out->depths = kino_gpu_constant(builder, depths, sizeof *depths * count);
    out->rows = kino_gpu_constant(builder, rows, sizeof *rows * count * BAND_ROWS);
}

static gpu_bands *make_bands(gpu_builder *builder, const kino_call *call)
{
    KINO_SCOPED_ARENA(scratch);
    const sparse_matrix matrix = download(call, &scratch);
    bool *taken = KINO_NEW(&scratch, bool, matrix.rows);
    band *bands = KINO_NEW(&scratch, band, matrix.rows);
    gpu_bands *made = KINO_NEW(builder->arena, gpu_bands, 1);
    *made = (gpu_bands){call->in[1].data, call->in[2].data, .depth = DEEPEST_STEP};
    long dense = 0;
    for (int row = 0; row < matrix.rows; row++)
        if (!taken[row]) {
            const band next = bands[made->count++] = grow_band(&matrix, row, taken, &scratch);
            made->depth = KINO_MAX(made->depth, gpu_round_up((long)next.sources.count, DEEPEST_STEP));
            dense += (long)next.sources.count * BAND_ROWS;
        }
    if (dense <= (long)MOST_WASTE * call->in[2].rows)
        upload(builder, &matrix, bands, made);
    return made;
}

const gpu_bands *kino_gpu_bands(gpu_builder *builder, const kino_call *call)
{
    if (call->in[2].rows < (long)FEWEST_ENTRIES * call->out.length || call->out.width < NARROWEST)
        return NULL;
    size_t i = 0;
    while (i < builder->bands.count && (builder->bands.items[i]->starts != call->in[1].data ||
                                        builder->bands.items[i]->entries != call->in[2].data))
        i++;
    if (i == builder->bands.count)
        KINO_PUSH(builder->arena, &builder->bands, make_bands(builder, call));
    return builder->bands.items[i]->weights ? builder->bands.items[i] : NULL;
}
