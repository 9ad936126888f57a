/* Line plots and timelines. */
#pragma once /* private to app/report */

#include "app/report/svg.h"

typedef struct {
    double x, y;
    double low, high;   /* the band around it, or NaN */
    kino_numbers seeds; /* the figures that y is the mean of */
} kino_point;
typedef KINO_LIST(kino_point) kino_points;

typedef struct {
    const char *name;
    kino_points points; /* finite, by rising x */
    size_t colour;      /* past the last, the colours come again with dashes */
    enum { KINO_LINE, KINO_FAINT_LINE, KINO_MEASURED, KINO_QUOTED } look;
    const char *latex; /* the name as LaTeX, or NULL */
} kino_series;

typedef struct {
    const char *title, *x_name;
    KINO_LIST(kino_series) series;
    const char *y_name; /* or NULL */
    bool large;
    bool of_fractions;  /* x is logarithmic, with a tick for each point */
    double least, most; /* that y can be; both 0 if that is not known */
} kino_plot;

/* For an axis: "mAP on the test videos". */
const char *kino_name_on_splits(const char *metric, kino_strings splits, kino_arena *arena);

/* pgfplots.c: a tikzpicture of the plot, on those axes. `x_ticks` may be empty. */
const char *kino_pgfplots_of(const kino_plot *plot, kino_axis x, kino_axis y, kino_numbers x_ticks, kino_arena *arena);

/* Unless it has no points. */
void kino_put_plot(kino_page *page, const kino_plot *plot);

/* One item of a run's timelines.json. The short title names its file. */
void kino_put_timeline(kino_page *page, const char *title, const char *heading, const cJSON *timeline);
