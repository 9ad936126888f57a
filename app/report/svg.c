/* SVG text that fits its place, colours, and axes with round ticks. */
#include "app/report/svg.h"

#include <math.h>
#include <string.h>

kino_canvas *kino_new_canvas(kino_arena *arena)
{
    kino_canvas *canvas = KINO_NEW(arena, kino_canvas, 1);
    canvas->arena = arena;
    canvas->out = kino_text_open(&canvas->text);
    return canvas;
}

kino_drawing kino_finish_canvas(kino_canvas *canvas, const char *title, int width, int height)
{
    return (kino_drawing){title, kino_text_close(&canvas->text, canvas->arena), width, .height = height};
}

const char *kino_colour(size_t i)
{
    static const char *const colours[KINO_COLOURS] = {"#3b7dd8", "#e8782a", "#2a9d6f", "#d64561",
                                                      "#8e6bd6", "#b5902b", "#1aa3b8", "#8a8f98"};
    return colours[i % KINO_COLOURS];
}

/* Of the letter that a byte of UTF-8 begins; from U+3000 on, most are square. */
static double byte_width(unsigned char byte)
{
    if (byte >= 0x80)
        return byte < 0xc0 ? 0 : byte < 0xe3 ? 8 : 13;
    return strchr(" .,:;'()fijlrt", byte) ? 4 : strchr("mwMW@%", byte) ? 11.5 : byte >= 'A' && byte <= 'Z' ? 9 : 7.6;
}

double kino_text_width(const char *text)
{
    double width = 0;
    for (; *text; text++)
        width += byte_width(*text);
    return width;
}

void kino_draw_text(kino_canvas *canvas, double x, double y, const char *attributes, const char *text, double max_width)
{
    kino_arena *arena = canvas->arena;
    const char *shown = kino_escape(text, arena);
    if (kino_text_width(text) > max_width) {
        size_t length = 0;
        for (double width = byte_width('W'); (width += byte_width(text[length])) <= max_width;)
            length++;
        shown =
            kino_format(arena, "%s…<title>%s</title>", kino_escape(kino_copy_text(arena, text, length), arena), shown);
    }
    fprintf(canvas->out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, shown);
}

void kino_draw_rule(kino_canvas *canvas, double x1, double y1, double x2, double y2)
{
    fprintf(canvas->out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\" opacity=\".12\"/>\n", x1, y1, x2,
            y2);
}

double kino_place(const kino_axis *axis, double value)
{
    const double share = axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                           : (value - axis->low) / (axis->high - axis->low);
    return axis->from + fmin(fmax(share, 0), 1) * (axis->to - axis->from);
}

/* The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is not below `step`. */
static double round_step(double step)
{
    const double unit = pow(10, floor(log10(step)));
    return unit * (step <= unit ? 1 : step <= 2 * unit ? 2 : step <= 5 * unit ? 5 : 10);
}

kino_numbers kino_ticks(const kino_axis *axis, int most, kino_arena *arena)
{
    const double low = axis->logarithmic ? log10(axis->low) : axis->low,
                 high = axis->logarithmic ? log10(axis->high) : axis->high;
    const double step = fmax(round_step((high - low) / most), axis->logarithmic), slack = 1e-9;
    kino_numbers ticks = {0};
    for (int i = 0; i <= most; i++) {
        const double tick = (ceil(low / step - slack) + i) * step;
        if (isfinite(tick) && tick <= high + slack * step)
            KINO_PUSH(arena, &ticks, axis->logarithmic ? pow(10, tick) : tick);
    }
    return ticks;
}

const char *kino_tick_label(double value, kino_arena *arena)
{
    const double size = fabs(value);
    return size >= 1e6   ? kino_format(arena, "%gM", value / 1e6)
           : size >= 1e4 ? kino_format(arena, "%gk", value / 1e3)
                         : kino_format(arena, "%g", value);
}

void kino_draw_x_ticks(kino_canvas *canvas, const kino_axis *axis, kino_numbers ticks, double top, double bottom)
{
    for (size_t i = 0; i < ticks.count; i++) {
        const double x = kino_place(axis, ticks.items[i]);
        kino_draw_rule(canvas, x, top, x, bottom);
        kino_draw_text(canvas, x, bottom + 15, KINO_CENTRED, kino_tick_label(ticks.items[i], canvas->arena), INFINITY);
    }
}
