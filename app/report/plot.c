/* Draws a line plot as SVG: axes, bands, lines, marks and a legend. */
#include "app/report/plot.h"

#include "base/text.h"
#include "eval/metrics/ranking.h"

#include <math.h>

enum { MARGIN = 14, TOP = 38, LEGEND_LINE = 17, SWATCH = 24, FEW_POINTS = 12 };
/* An axis is logarithmic if it spans this factor, and the mean would otherwise lie in its lowest tenth. */
static const double WIDE_RANGE = 100;

typedef struct {
    kino_canvas *canvas;
    kino_axis x, y;
    int width;
    kino_numbers x_ticks; /* empty for round ones */
} frame;

static void include(kino_axis *axis, double value)
{
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

static void widen(kino_axis *axis, double share)
{
    const double span = axis->high - axis->low, size = fabs(axis->high);
    const double room = span > 1e-6 * size ? share * span : size > 0 ? size / 10 : 1;
    axis->low -= room;
    axis->high += room;
}

/* A tick for each x that has a point, but for those too near to the tick before them. */
static void fit_to_fractions(const kino_plot *plot, frame *f, kino_arena *arena)
{
    kino_numbers all = {0};
    for (const kino_series *series = plot->series.items; series < plot->series.items + plot->series.count; series++)
        for (size_t i = 0; i < series->points.count; i++)
            KINO_PUSH(arena, &all, series->points.items[i].x);
    const int *falling = kino_rank(all.items, sizeof *all.items, (int)all.count, KINO_EARLIER_FIRST, arena);
    const double span = fmax(f->x.high / f->x.low, 2);
    for (size_t i = 0; i < all.count; i++)
        if (!i || all.items[falling[i]] * pow(span, 0.05) < f->x_ticks.items[f->x_ticks.count - 1])
            KINO_PUSH(arena, &f->x_ticks, all.items[falling[i]]);
    f->x = (kino_axis){f->x.low / pow(span, 0.04), f->x.high * pow(span, 0.04), .logarithmic = true};
}

/* False if there is no point. */
static bool fit_axes(const kino_plot *plot, frame *f, kino_arena *arena)
{
    f->x = f->y = (kino_axis){.low = INFINITY, .high = -INFINITY};
    bool marked = false;
    double sum = 0, count = 0;
    for (const kino_series *series = plot->series.items; series < plot->series.items + plot->series.count; series++)
        for (size_t i = 0; i < series->points.count; i++) {
            const kino_point *point = &series->points.items[i];
            include(&f->x, point->x);
            include(&f->y, point->y);
            include(&f->y, point->low);
            include(&f->y, point->high);
            for (size_t s = 0; s < point->seeds.count; s++)
                include(&f->y, point->seeds.items[s]);
            sum += point->y;
            count++;
            marked |= series->look >= KINO_MEASURED;
        }
    if (count == 0)
        return false;
    if (plot->of_fractions && f->x.low > 0)
        fit_to_fractions(plot, f, arena);
    else
        widen(&f->x, marked ? 0.04 : 0);
    f->y.logarithmic = !marked && f->y.low > 0 && f->y.high > WIDE_RANGE * f->y.low && sum / count < f->y.high / 10;
    if (!f->y.logarithmic)
        widen(&f->y, 0.05);
    if (plot->least < plot->most) {
        f->y.low = fmax(f->y.low, plot->least);
        f->y.high = fmin(f->y.high, plot->most);
    }
    return true;
}

/* The y axis's labels decide where the x axis starts. */
static void draw_axes(frame *f, const kino_plot *plot, int bottom)
{
    kino_canvas *canvas = f->canvas;
    const kino_numbers ticks = kino_ticks(&f->y, 7, canvas->arena);
    double widest = 0;
    for (size_t i = 0; i < ticks.count; i++)
        widest = fmax(widest, kino_text_width(kino_tick_label(ticks.items[i], canvas->arena)));
    f->x.from = MARGIN + (plot->y_name ? LEGEND_LINE : 0) + widest + 6;
    f->x.to = f->width - MARGIN - 6;
    f->y.from = bottom;
    f->y.to = TOP;
    for (size_t i = 0; i < ticks.count; i++) {
        const double y = kino_place(&f->y, ticks.items[i]);
        kino_draw_rule(canvas, f->x.from, y, f->x.to, y);
        kino_draw_text(canvas, f->x.from - 6, y + 4, KINO_FLUSH_RIGHT, kino_tick_label(ticks.items[i], canvas->arena),
                       INFINITY);
    }
    const kino_numbers x_ticks = f->x_ticks.count ? f->x_ticks : kino_ticks(&f->x, plot->large ? 10 : 6, canvas->arena);
    kino_draw_x_ticks(canvas, &f->x, x_ticks, TOP, bottom);
    fprintf(canvas->out, "<path d=\"M%.1f %dV%dH%.1f\" fill=\"none\" stroke=\"currentColor\" opacity=\".4\"/>\n",
            f->x.from, TOP, bottom, f->x.to);
    kino_draw_text(canvas, MARGIN, 23, KINO_TITLE, plot->title, 0.88 * (f->width - 2 * MARGIN));
    kino_draw_text(canvas, (f->x.from + f->x.to) / 2, bottom + 31, KINO_CENTRED, plot->x_name, f->x.to - f->x.from);
    if (plot->y_name)
        kino_draw_text(canvas, -(TOP + bottom) / 2.0, MARGIN + 8, KINO_CENTRED " transform=\"rotate(-90)\"",
                       plot->y_name, bottom);
}

static void put_vertex(const frame *f, bool first, double x, double y)
{
    fprintf(f->canvas->out, "%c%.1f %.1f", first ? 'M' : 'L', kino_place(&f->x, x), kino_place(&f->y, y));
}

/* One shape for each stretch of points that have a band. */
static void draw_band(const frame *f, const kino_series *series)
{
    const kino_point *points = series->points.items;
    for (size_t first = 0, end; first < series->points.count; first = end + 1) {
        for (end = first; end < series->points.count && isfinite(points[end].high - points[end].low);)
            end++;
        if (end - first < 2)
            continue;
        fputs("<path class=\"band\" d=\"", f->canvas->out);
        for (size_t i = first; i < end; i++)
            put_vertex(f, i == first, points[i].x, points[i].high);
        for (size_t i = end; i-- > first;)
            put_vertex(f, false, points[i].x, points[i].low);
        fprintf(f->canvas->out, "Z\" fill=\"%s\" opacity=\".14\"/>\n", kino_colour(series->colour));
    }
}

/* Closes the path's `d`. */
static void put_stroke(FILE *out, const kino_series *series)
{
    static const char *const dashes[] = {"none", "6 3", "2 2", "8 2 2 2"};
    const bool faint = series->look == KINO_FAINT_LINE;
    fprintf(out,
            "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-dasharray=\"%s\" stroke-linejoin=\"round\" "
            "opacity=\"%g\"/>\n",
            kino_colour(series->colour), faint ? 1 : 1.8, dashes[series->colour / KINO_COLOURS % KINO_COUNT(dashes)],
            series->look == KINO_QUOTED ? 0
            : faint                     ? 0.45
                                        : 1);
}

/* A dot, or a hollow diamond for a quoted figure. */
static void draw_mark(const frame *f, const kino_series *series, double x, double y, const char *hint)
{
    const char *colour = kino_colour(series->colour), *title = kino_escape(hint, f->canvas->arena);
    if (series->look == KINO_QUOTED)
        fprintf(f->canvas->out,
                "<path d=\"M%.1f %.1fl5-5 5 5-5 5z\" fill-opacity=\"0\" stroke=\"%s\" stroke-width=\"1.5\">"
                "<title>%s</title></path>\n",
                x - 5, y, colour, title);
    else
        fprintf(f->canvas->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\" fill=\"%s\"><title>%s</title></circle>\n", x,
                y, series->look == KINO_MEASURED ? 3.5 : 2.5, colour, title);
}

static void draw_series(const frame *f, const kino_series *series)
{
    FILE *out = f->canvas->out;
    const kino_points *points = &series->points;
    fputs("<path class=\"line\" d=\"", out);
    for (size_t i = 0; i < points->count; i++)
        put_vertex(f, i == 0, points->items[i].x, points->items[i].y);
    put_stroke(out, series);
    if (series->look < KINO_MEASURED && points->count > (series->look == KINO_LINE ? FEW_POINTS : 1))
        return;
    for (size_t i = 0; i < points->count; i++) {
        const kino_point *point = &points->items[i];
        const double x = kino_place(&f->x, point->x);
        if (series->look == KINO_MEASURED && isfinite(point->high - point->low))
            fprintf(out, "<path d=\"M%.1f %.1fh6m-3 0V%.1fm-3 0h6\" fill=\"none\" stroke=\"%s\" opacity=\".6\"/>\n",
                    x - 3, kino_place(&f->y, point->low), kino_place(&f->y, point->high), kino_colour(series->colour));
        for (size_t s = 0; point->seeds.count > 1 && s < point->seeds.count; s++)
            fprintf(out, "<circle class=\"seed\" cx=\"%.1f\" cy=\"%.1f\" r=\"1.8\" fill=\"%s\" opacity=\".55\"/>\n", x,
                    kino_place(&f->y, point->seeds.items[s]), kino_colour(series->colour));
        draw_mark(f, series, x, kino_place(&f->y, point->y),
                  kino_format(f->canvas->arena, "%s%s%.5g at %g", series->name, *series->name ? ": " : "", point->y,
                              point->x));
    }
}

/* From the baseline `y` on. Returns the last baseline. */
static int draw_legend(const frame *f, const kino_plot *plot, int y)
{
    const double room = f->width - 2 * MARGIN - SWATCH;
    double x = MARGIN;
    for (const kino_series *series = plot->series.items; series < plot->series.items + plot->series.count; series++) {
        if (!series->points.count || !*series->name)
            continue;
        const double width = SWATCH + fmin(kino_text_width(series->name), room);
        if (x == MARGIN || x + width > f->width - MARGIN) {
            x = MARGIN;
            y += LEGEND_LINE;
        }
        fprintf(f->canvas->out, "<path d=\"M%.1f %dh18", x, y - 4);
        put_stroke(f->canvas->out, series);
        if (series->look >= KINO_MEASURED)
            draw_mark(f, series, x + 9, y - 4, series->name);
        kino_draw_text(f->canvas, x + SWATCH, y, "", series->name, room);
        x += width + 12;
    }
    return y;
}

const char *kino_name_on_splits(const char *metric, kino_strings splits, kino_arena *arena)
{
    return splits.count ? kino_format(arena, "%s on the %s", metric, kino_join(splits, " or ", arena)) : metric;
}

void kino_put_plot(kino_page *page, const kino_plot *plot)
{
    frame f = {.width = plot->large ? KINO_HALF : KINO_THIRD};
    if (!fit_axes(plot, &f, page->arena))
        return;
    f.canvas = kino_new_canvas(page->arena);
    const int bottom = plot->large ? 300 : 210;
    draw_axes(&f, plot, bottom);
    for (size_t i = 0; i < plot->series.count; i++)
        draw_band(&f, &plot->series.items[i]);
    for (size_t i = 0; i < plot->series.count; i++)
        if (plot->series.items[i].points.count)
            draw_series(&f, &plot->series.items[i]);
    const int height = draw_legend(&f, plot, bottom + 33) + 12;
    kino_drawing drawing = kino_finish_canvas(f.canvas, plot->title, f.width, height);
    if (plot->large)
        drawing.pgfplots = kino_pgfplots_of(plot, f.x, f.y, f.x_ticks, page->arena);
    kino_put_drawing(page, drawing);
}
