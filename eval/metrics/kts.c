/* With G = X X', the scatter of the steps [a, b) is J(a, b) = sum_i G[i, i] - sum_ij G[i, j] / (b - a), and the least
 * scatter of the first l steps under k change points is I[k][l] = min over t of I[k - 1][t] + J(t, l). */
#include "eval/metrics/kts.h"

#include "base/blas.h"
#include "base/progress.h"
#include "kino/base.h"

#include <math.h>
#include <omp.h>

typedef struct {
    int steps, shortest, longest;
    double *scatter; /* a triangle: row b holds J(a, b) for a < b, as far back as a segment may reach */
    double **least;  /* I, a row for each k that was needed */
    double rounding; /* far more than any scatter can be off by */
} segmenter;

static double *scatter_up_to(const segmenter *s, int b) { return s->scatter + (size_t)b * (b - 1) / 2; }

/* Leaves G[i, j] for j <= i in row i + 1 of the triangle. A band of rows i stays in the cache while the rows j pass. */
static void fill_kernel(segmenter *s, const float *features, size_t width, bool unit_rows, kino_arena *scratch)
{
    enum { BAND = 16 };
    double *scale = KINO_NEW(scratch, double, s->steps);
    for (int i = 0; i < s->steps; i++) {
        const double length = sqrt(kino_precise_dot(features + i * width, features + i * width, (int)width));
        scale[i] = unit_rows && length > 0 ? 1 / length : 1;
        s->rounding += 1e-9 * pow(length * scale[i], 2);
    }
    kino_progress_bar bar = kino_progress_start("shots", 0, s->steps);
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (int first = 0; first < s->steps; first += BAND) {
        const int end = KINO_MIN(first + BAND, s->steps);
        if (omp_get_thread_num() == 0 && omp_get_level() == 1)
            kino_progress_show(&bar, first, "");
        for (int j = KINO_MAX(first + 1 - s->longest, 0); j < end; j++)
            for (int i = KINO_MAX(first, j); i < end; i++)
                scatter_up_to(s, i + 1)[j] =
                    kino_precise_dot(features + i * width, features + j * width, (int)width) * scale[i] * scale[j];
    }
}

/* Turns G into J in place. Moving b on by one adds a row and a column to every block [a, b). */
static void kernel_to_scatter(const segmenter *s, kino_arena *scratch)
{
    double *traces = KINO_NEW(scratch, double, s->steps), *blocks = KINO_NEW(scratch, double, s->steps);
    for (int b = 1; b <= s->steps; b++) {
        double *row = scatter_up_to(s, b), row_sum = 0;
        const double corner = row[b - 1];
        for (int a = b - 1; a >= KINO_MAX(b - s->longest, 0); a--) {
            row_sum += row[a];
            traces[a] += corner;
            blocks[a] += 2 * row_sum - corner;
            row[a] = traces[a] - blocks[a] / (b - a);
        }
    }
}

/* The earliest start of the last segment, when k change points cut the first l steps. */
static int earliest_start(const segmenter *s, int k, int l) { return KINO_MAX(k * s->shortest, l - s->longest); }

/* Cutting a segment never adds scatter: J(t, l) >= J(t, p) + J(p, l). So a start t that is already behind at a later
 * start p stays behind p for every l, and need not be tried again. */
static bool is_behind(const segmenter *s, const double *before, int t, int p)
{
    return t < p && before[t] + scatter_up_to(s, p)[t] > before[p] + s->rounding;
}

/* Fills I[k] and returns I[k][steps]. */
static double add_change_point(const segmenter *s, int k, kino_arena *scratch)
{
    double *row = s->least[k] = KINO_NEW(scratch, double, s->steps + 1);
    for (int l = 1; k == 0 && l <= s->steps; l++)
        row[l] = l >= s->shortest && l <= s->longest ? scatter_up_to(s, l)[0] : INFINITY;
    for (int l = 1, first = 0; k > 0 && l <= s->steps; l++) {
        const double *before = s->least[k - 1], *last = scatter_up_to(s, l);
        const int latest = l - s->shortest;
        first = KINO_MAX(first, earliest_start(s, k, l));
        while (is_behind(s, before, first, latest))
            first++;
        double least = INFINITY;
#pragma omp simd reduction(min : least)
        for (int t = first; t <= latest; t++)
            least = KINO_MIN(least, before[t] + last[t]);
        row[l] = least;
    }
    return row[s->steps];
}

static double penalty(int count, int steps, double vmax)
{
    return count ? vmax * count / (2.0 * steps) * (log((double)steps / count) + 1) : 0;
}

/* The first count of least cost. The penalty only grows, so the search ends once it alone costs as much as the best. */
static int cheapest_count(const segmenter *s, int most, double vmax, kino_arena *scratch)
{
    int cheapest = 0;
    double best = INFINITY;
    for (int k = 0; k <= most && penalty(k, s->steps, vmax) < best; k++) {
        const double cost = add_change_point(s, k, scratch) / s->steps + penalty(k, s->steps, vmax);
        if (cost < best) {
            best = cost;
            cheapest = k;
        }
    }
    return cheapest;
}

/* Each minimiser is found again as the first start that gives the stored sum, so the earliest wins a tie. */
static const int *trace_back(const segmenter *s, int count, kino_arena *arena)
{
    int *points = KINO_NEW(arena, int, count);
    for (int k = count, l = s->steps; k > 0; k--) {
        int t = earliest_start(s, k, l);
        while (s->least[k - 1][t] + scatter_up_to(s, l)[t] > s->least[k][l])
            t++;
        l = points[k - 1] = t;
    }
    return points;
}

bool kino_kts(const float *features, int steps, int width, const kino_kts_settings *settings, kino_arena *arena,
              kino_change_points *out, kino_error *err)
{
    if (steps < 1 || steps > KINO_KTS_MAX_STEPS)
        return kino_fail(err, "KTS takes 1 to %d steps, not %d", KINO_KTS_MAX_STEPS, steps);
    segmenter s = {steps, KINO_MAX(settings->min_length, 1), settings->max_length ? settings->max_length : steps,
                   .scatter = NULL};
    const int most = KINO_MIN(settings->count, steps / s.shortest - 1);
    if (most < (settings->fixed ? settings->count : 0) || most < (steps - 1) / s.longest)
        return kino_fail(err, "%s%d change points cannot cut %d steps into segments of %d to %d steps",
                         settings->fixed ? "" : "up to ", settings->count, steps, s.shortest, s.longest);
    KINO_SCOPED_ARENA(scratch);
    s.scatter = KINO_NEW(&scratch, double, (size_t)steps *(steps + 1) / 2);
    s.least = KINO_NEW(&scratch, double *, most + 1);
    fill_kernel(&s, features, width, settings->unit_rows, &scratch);
    kernel_to_scatter(&s, &scratch);
    for (int k = 0; settings->fixed && k <= most; k++)
        add_change_point(&s, k, &scratch);
    const int count = settings->fixed ? most : cheapest_count(&s, most, settings->vmax, &scratch);
    kino_progress_clear();
    *out = (kino_change_points){count, trace_back(&s, count, arena), s.least[count][steps]};
    return true;
}
