/* A unit's tracks, one below another over a common axis. */
#include "app/report/plot.h"
#include "app/report/runs.h"
#include "app/report/svg.h"

#include <math.h>

enum { WIDTH = KINO_WHOLE, MARGIN = 14, LEFT = 112, LANE = 14, MOST_LANES = 6, CURVE = 34, PICTURE = 58, GAP = 7 };
enum { NARROWEST_NAMED = 30 }; /* a narrower segment shows its name only under the pointer */

/* Overlapping segments take lanes of their own, the earlier the higher, and the last lane takes all the rest. */
static int lane_for(const kino_points *drawn, double start, double end)
{
    unsigned taken = 0;
    for (size_t i = 0; i < drawn->count; i++)
        if (drawn->items[i].low < end && start < drawn->items[i].high)
            taken |= 1U << (int)drawn->items[i].y;
    return KINO_MIN(__builtin_ctz(~taken), MOST_LANES - 1);
}

/* Each of the three returns its height. */
static int draw_segments(kino_canvas *canvas, const kino_axis *axis, const cJSON *first, int top)
{
    kino_points drawn = {0};
    int lanes = 1;
    for (const cJSON *segment = first; segment; segment = segment->next) {
        const double start = cJSON_GetNumberValue(cJSON_GetArrayItem(segment, 0)),
                     end = cJSON_GetNumberValue(cJSON_GetArrayItem(segment, 1)), x = kino_place(axis, start);
        const int lane = lane_for(&drawn, start, end);
        KINO_PUSH(canvas->arena, &drawn, (kino_point){.y = lane, .low = start, .high = end});
        lanes = KINO_MAX(lanes, lane + 1);
        const char *text = cJSON_GetStringValue(cJSON_GetArrayItem(segment, 2));
        const double width = fmax(kino_place(axis, end) - x - 0.6, 1.2);
        fprintf(canvas->out,
                "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"1.5\"><title>%s%s%.6g to "
                "%.6g</title></rect>\n",
                x, top + lane * LANE, width, LANE - 2, text ? kino_escape(text, canvas->arena) : "", text ? ": " : "",
                start, end);
        if (text && width >= NARROWEST_NAMED && lane < MOST_LANES - 1)
            kino_draw_text(canvas, x + 2, top + lane * LANE + LANE - 4.5, "font-size=\"10\" style=\"fill:#fff\"", text,
                           width - 2);
    }
    return lanes * LANE;
}

/* Scaled to its own range, since scores and marks have no common unit. */
static int draw_curve(kino_canvas *canvas, const kino_axis *axis, const cJSON *first, double step, int top)
{
    kino_axis values = {INFINITY, -INFINITY, top + CURVE - 1, .to = top};
    for (const cJSON *value = first; value; value = value->next) {
        values.low = fmin(values.low, value->valuedouble);
        values.high = fmax(values.high, value->valuedouble);
    }
    fprintf(canvas->out, "<path d=\"M%.1f %d", axis->from, top + CURVE);
    int steps = 0;
    for (const cJSON *value = first; value; value = value->next)
        fprintf(canvas->out, "V%.1fH%.1f", kino_place(&values, value->valuedouble), kino_place(axis, ++steps * step));
    fprintf(canvas->out, "V%dZ\" opacity=\".7\"><title>%.4g to %.4g</title></path>\n", top + CURVE, values.low,
            values.high);
    return CURVE;
}

/* Side by side, each cropped to its share of the axis. */
static int draw_pictures(kino_canvas *canvas, const kino_axis *axis, const cJSON *pictures, int top)
{
    const double width = (axis->to - axis->from) / cJSON_GetArraySize(pictures);
    int drawn = 0;
    for (const cJSON *picture = pictures->child; picture; picture = picture->next)
        if (cJSON_IsString(picture))
            fprintf(canvas->out,
                    "<image x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" preserveAspectRatio=\"xMidYMid slice\" "
                    "href=\"%s\"/>\n",
                    axis->from + width * drawn++, top, width - 1, PICTURE,
                    kino_escape(picture->valuestring, canvas->arena));
    return PICTURE;
}

static int draw_marks(kino_canvas *canvas, const kino_axis *axis, const cJSON *track, int top)
{
    const cJSON *curve = kino_first_item(track, "curve"), *pictures = kino_json_find(track, "pictures");
    if (pictures)
        return draw_pictures(canvas, axis, pictures, top);
    return curve ? draw_curve(canvas, axis, curve, kino_json_number_at(track, "step"), top)
                 : draw_segments(canvas, axis, kino_first_item(track, "segments"), top);
}

static int draw_track(kino_canvas *canvas, const kino_axis *axis, const cJSON *track, int top)
{
    fprintf(canvas->out, "<g fill=\"%s\">\n", kino_colour(cJSON_IsTrue(kino_json_find(track, "truth")) ? 2 : 0));
    const int height = draw_marks(canvas, axis, track, top);
    fputs("</g>\n", canvas->out);
    kino_draw_text(canvas, LEFT - 14, top + height / 2.0 + 3, KINO_FLUSH_RIGHT, kino_json_text_at(track, "name"),
                   LEFT - MARGIN);
    return height;
}

void kino_put_timeline(kino_page *page, const char *title, const char *heading, const cJSON *timeline)
{
    kino_canvas *canvas = kino_new_canvas(page->arena);
    const kino_axis axis = {0, kino_json_number_at(timeline, "length"), LEFT, .to = WIDTH - 2 * MARGIN};
    const char *caption = kino_json_text_at(timeline, "caption");
    const int top = *caption ? 50 : 34;
    kino_draw_text(canvas, MARGIN, 22, KINO_TITLE, heading, 0.88 * (WIDTH - 2 * MARGIN));
    kino_draw_text(canvas, MARGIN, 39, KINO_SOFT, caption, WIDTH - 2 * MARGIN);
    int y = top + 3;
    for (const cJSON *track = kino_first_item(timeline, "tracks"); track; track = track->next)
        y += draw_track(canvas, &axis, track, y) + GAP;
    kino_draw_x_ticks(canvas, &axis, kino_ticks(&axis, 16, canvas->arena), top, y - 4);
    kino_draw_text(canvas, LEFT - 14, y + 11, KINO_FLUSH_RIGHT, kino_json_text_at(timeline, "axis"), LEFT - MARGIN);
    kino_put_drawing(page, kino_finish_canvas(canvas, title, WIDTH, y + 21));
}
