/* What plots and timelines share: a canvas, labels and axes. */
#pragma once /* private to app/report */

#include "app/report/page.h"

typedef struct {
    kino_arena *arena;
    kino_text text;
    FILE *out;
} kino_canvas;

kino_canvas *kino_new_canvas(kino_arena *arena);
kino_drawing kino_finish_canvas(kino_canvas *canvas, const char *title, int width, int height);

/* The i-th of a few that are far apart, and clear on white and on black. */
enum { KINO_COLOURS = 8 };
const char *kino_colour(size_t i);

#define KINO_TITLE "font-size=\"13\" font-weight=\"bold\""
#define KINO_SOFT "opacity=\".72\""
#define KINO_CENTRED KINO_SOFT " text-anchor=\"middle\""
#define KINO_FLUSH_RIGHT KINO_SOFT " text-anchor=\"end\""

/* A generous guess, since the reader's font is unknown. */
double kino_text_width(const char *text);
/* Text that is wider than `max_width` is cut, and shows in full under the pointer. */
void kino_draw_text(kino_canvas *canvas, double x, double y, const char *attributes, const char *text,
                    double max_width);
/* A faint line of a grid. */
void kino_draw_rule(kino_canvas *canvas, double x1, double y1, double x2, double y2);

/* Maps values in [low, high] to places in [from, to]. */
typedef struct {
    double low, high, from, to;
    bool logarithmic;
} kino_axis;

/* Values beyond its ends lie at its ends. */
double kino_place(const kino_axis *axis, double value);
/* Round values on the axis, at most `most` + 1 of them. */
kino_numbers kino_ticks(const kino_axis *axis, int most, kino_arena *arena);
/* A line across [top, bottom] and a label below it, for each tick. */
void kino_draw_x_ticks(kino_canvas *canvas, const kino_axis *axis, kino_numbers ticks, double top, double bottom);
const char *kino_tick_label(double value, kino_arena *arena);
