/* A line plot for LaTeX, in the fonts of the paper that includes it. */
#include "app/report/plot.h"
#include "base/text.h"

#include <math.h>

static void put_axis(const char *letter, kino_axis axis, const char *name, FILE *out, kino_arena *arena)
{
    fprintf(out, "  %smode=%s, %smin=%.6g, %smax=%.6g, %slabel={%s},\n", letter, axis.logarithmic ? "log" : "normal",
            letter, axis.low, letter, axis.high, letter, kino_latex_text(name, arena));
}

static void put_ticks(kino_numbers ticks, FILE *out, kino_arena *arena)
{
    kino_strings labels = {0};
    for (size_t i = 0; i < ticks.count; i++)
        KINO_PUSH(arena, &labels, kino_format(arena, "%g", ticks.items[i]));
    const char *list = kino_join(labels, ",", arena);
    if (ticks.count)
        fprintf(out, "  xtick={%s}, xticklabels={%s},\n", list, list);
}

/* Along the upper ends, and back along the lower. */
static void put_band(const kino_series *series, FILE *out)
{
    const kino_point *first = series->points.items, *end = first + series->points.count;
    fprintf(out, "\\addplot[draw=none, fill=kino%zu, fill opacity=0.14, forget plot] coordinates {",
            series->colour % KINO_COLOURS);
    for (const kino_point *point = first; point < end; point++)
        fprintf(out, "(%.6g,%.6g)", point->x, isfinite(point->high) ? point->high : point->y);
    for (const kino_point *point = end; point-- > first;)
        fprintf(out, "(%.6g,%.6g)", point->x, isfinite(point->low) ? point->low : point->y);
    fputs("} -- cycle;\n", out);
}

static void put_seeds(const kino_series *series, FILE *out)
{
    fprintf(out, "\\addplot[only marks, mark size=0.8pt, kino%zu, opacity=0.55, forget plot] coordinates {",
            series->colour % KINO_COLOURS);
    for (const kino_point *point = series->points.items; point < series->points.items + series->points.count; point++)
        for (size_t s = 0; s < point->seeds.count; s++)
            fprintf(out, "(%.6g,%.6g)", point->x, point->seeds.items[s]);
    fputs("};\n", out);
}

/* Measured series differ in their marks too, for print in grey. */
static void put_series(const kino_series *series, FILE *out, kino_arena *arena)
{
    static const char *const marks[] = {"*", "square*", "triangle*", "pentagon*", "x", "+", "star"};
    const char *style = series->look == KINO_QUOTED       ? "only marks, mark=diamond, mark size=3pt"
                        : series->look == KINO_FAINT_LINE ? "thin, opacity=0.45"
                        : series->look == KINO_LINE       ? "thick"
                                                          : kino_format(arena, "thick, mark size=1.6pt, mark=%s",
                                                                        marks[series->colour % KINO_COUNT(marks)]);
    if (series->points.items->seeds.count)
        put_seeds(series, out);
    fprintf(out, "\\addplot[kino%zu, %s%s] coordinates {", series->colour % KINO_COLOURS, style,
            *series->name ? "" : ", forget plot");
    for (size_t i = 0; i < series->points.count; i++)
        fprintf(out, "(%.6g,%.6g)", series->points.items[i].x, series->points.items[i].y);
    fputs("};\n", out);
    if (*series->name)
        fprintf(out, "\\addlegendentry{%s}\n", series->latex ? series->latex : kino_latex_text(series->name, arena));
}

const char *kino_pgfplots_of(const kino_plot *plot, kino_axis x, kino_axis y, kino_numbers x_ticks, kino_arena *arena)
{
    kino_text text;
    FILE *out = kino_text_open(&text);
    fputs(KINO_PGFPLOTS_START "% Needs \\usepackage{pgfplots}.\n\\begin{tikzpicture}\n", out);
    for (size_t i = 0; i < KINO_COLOURS; i++)
        fprintf(out, "\\definecolor{kino%zu}{HTML}{%s}\n", i, kino_colour(i) + 1);
    fputs("\\begin{axis}[\n  width=\\linewidth, height=0.68\\linewidth, font=\\small, grid=major, "
          "grid style={black!10},\n",
          out);
    put_axis("x", x, plot->x_name, out, arena);
    put_axis("y", y, plot->y_name ? plot->y_name : plot->title, out, arena);
    put_ticks(x_ticks, out, arena);
    fputs("  xlabel near ticks, ylabel near ticks, legend cell align=left, legend columns=2,\n"
          "  legend style={at={(0.5,1.02)}, anchor=south, draw=none, font=\\footnotesize}]\n",
          out);
    const kino_series *const end = plot->series.items + plot->series.count;
    for (const kino_series *series = plot->series.items; series < end; series++)
        if (series->points.count > 1 && series->look != KINO_QUOTED)
            put_band(series, out);
    for (const kino_series *series = plot->series.items; series < end; series++)
        if (series->points.count)
            put_series(series, out, arena);
    fputs("\\end{axis}\n\\end{tikzpicture}\n", out);
    return kino_text_close(&text, arena);
}
