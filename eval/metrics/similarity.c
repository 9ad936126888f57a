/* Chamfer takes the cosines of many queries from one matrix product, and keeps running sums for each. */
#include "eval/metrics/similarity.h"

#include "base/blas.h"
#include "kino/base.h"

#include <math.h>

/* Rows of the queries in one product: enough to keep it efficient, few enough to bound its memory. */
enum { ROWS_AT_ONCE = 256 };

void kino_unit_vectors(float *vectors, size_t count, int width)
{
    for (float *vector = vectors; vector < vectors + count * width; vector += width) {
        const double scale = 1 / fmax(sqrt(kino_precise_dot(vector, vector, width)), 1e-12);
#pragma omp simd
        for (int d = 0; d < width; d++)
            vector[d] = (float)(vector[d] * scale);
    }
}

static float greatest(const float *values, int count)
{
    float most = values[0];
    for (int i = 1; i < count; i++)
        most = KINO_MAX(most, values[i]);
    return most;
}

/* One query's running sums against the whole database. */
typedef struct {
    const kino_embeddings *database;
    int parts;       /* of the database */
    float *row;      /* [parts] S[i, :] for the query's current part */
    float *backward; /* [parts] max_i S[i, j] so far */
    double *forward; /* [videos] sum_i max_j S[i, j] so far */
} comparison;

/* Takes in one part of the query, given its cosines [regions, the database's vectors]. */
static void add_part(const comparison *c, const float *cosines, int regions, bool first)
{
    const kino_embeddings *database = c->database;
    for (int j = 0; j < c->parts; j++) {
        float sum = 0;
        for (size_t r = 0; r < (size_t)regions; r++)
            sum += greatest(cosines + (r * c->parts + j) * database->regions, database->regions);
        c->row[j] = sum / (float)regions;
        c->backward[j] = first ? c->row[j] : KINO_MAX(c->backward[j], c->row[j]);
    }
    for (int v = 0; v < database->videos; v++) {
        const int start = database->offsets[v];
        c->forward[v] = (first ? 0 : c->forward[v]) + greatest(c->row + start, database->offsets[v + 1] - start);
    }
}

static void finish_query(const comparison *c, int query_parts, bool symmetric, float *scores)
{
    const int *offsets = c->database->offsets;
    for (int v = 0; v < c->database->videos; v++) {
        double backward = 0;
        for (int j = offsets[v]; j < offsets[v + 1]; j++)
            backward += c->backward[j];
        const double forward = c->forward[v] / query_parts;
        scores[v] = (float)(symmetric ? (forward + backward / (offsets[v + 1] - offsets[v])) / 2 : forward);
    }
}

/* Scores the queries [query, end). A product may hold many queries, or a piece of a long one. */
static void chamfer_of_some(const kino_blas *blas, const kino_embeddings *queries, int query, int end,
                            const kino_embeddings *database, bool symmetric, float *scores, size_t stride)
{
    KINO_SCOPED_ARENA(scratch);
    const int *offsets = queries->offsets, width = queries->width, regions = queries->regions;
    const int parts = database->offsets[database->videos], columns = parts * database->regions;
    const int at_once = KINO_MIN(KINO_MAX(ROWS_AT_ONCE / regions, 1), offsets[end] - offsets[query]);
    const comparison c = {database, parts, KINO_NEW(&scratch, float, parts), KINO_NEW(&scratch, float, parts),
                          KINO_NEW(&scratch, double, database->videos)};
    float *cosines = KINO_NEW(&scratch, float, (size_t)at_once *regions *columns);
    for (int first = offsets[query]; first < offsets[end]; first += at_once) {
        const int count = KINO_MIN(at_once, offsets[end] - first);
        kino_product(blas, count * regions, columns, width,
                     (kino_factor){queries->vectors + (size_t)first * regions * width, width, false},
                     (kino_factor){database->vectors, width, true}, cosines, columns);
        for (int part = first; part < first + count; part++) {
            add_part(&c, cosines + (size_t)(part - first) * regions * columns, regions, part == offsets[query]);
            if (part + 1 == offsets[query + 1]) {
                finish_query(&c, part + 1 - offsets[query], symmetric, scores + query * stride);
                query++;
            }
        }
    }
}

bool kino_chamfer(const kino_embeddings *queries, const kino_embeddings *database, bool symmetric, float *scores,
                  size_t stride, kino_error *err)
{
    const kino_blas *blas = kino_blas_load(err);
    if (!blas)
        return false;
    /* The groups do not depend on the number of threads, so neither does the rounding. */
    KINO_SCOPED_ARENA(scratch);
    kino_ints starts = {0};
    for (int query = 0, start = 0; query < queries->videos; query++)
        if (!query || (queries->offsets[query] - queries->offsets[start]) * queries->regions >= ROWS_AT_ONCE / 4)
            KINO_PUSH(&scratch, &starts, start = query);
    KINO_PUSH(&scratch, &starts, queries->videos);
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (size_t group = 1; group < starts.count; group++)
        chamfer_of_some(blas, queries, starts.items[group - 1], starts.items[group], database, symmetric, scores,
                        stride);
    return true;
}

int kino_nearest_videos(const float *scores, int count, int most, int *nearest)
{
    int kept = 0;
    for (int video = 0; video < count; video++) {
        int at = kept;
        for (; at > 0 && scores[nearest[at - 1]] < scores[video]; at--)
            if (at < most)
                nearest[at] = nearest[at - 1];
        if (at < most)
            nearest[at] = video;
        kept += kept < most;
    }
    return kept;
}
