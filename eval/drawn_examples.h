/* The best and the worst units of a result, each with its prediction beside its truth, for a report to draw. */
#pragma once

#include "eval/metrics/highlights.h"
#include "eval/metrics/segments.h"
#include "eval/result_json.h"

enum { KINO_DRAWN_EXAMPLES = 4 }; /* of each kind */
typedef enum { KINO_PREDICTED_TRACK, KINO_TRUE_TRACK } kino_track_kind;

/* Segments, or else a curve whose value i holds from i * step to (i + 1) * step. */
typedef struct {
    const char *name;
    kino_track_kind kind;
    kino_segments segments;
    kino_strings texts; /* on the segments; or none */
    kino_numbers curve;
    double step;
} kino_track;

typedef struct kino_drawn_example {
    kino_arena *arena;
    const char *unit, *metric;
    double value;
    const char *caption; /* such as the query; or NULL */
    const char *axis;    /* "seconds", "frames" or "rank" */
    double length;       /* of the axis, which grows to hold each track */
    KINO_LIST(kino_track) tracks;
} kino_drawn_example;

/* Calls `draw` for the few units on which the metric is highest and lowest, if the result has it for each unit. */
void kino_draw_examples(kino_result *result, const char *metric,
                        void (*draw)(const void *data, int unit, kino_drawn_example *example), const void *data);

/* Each copies its numbers. The second takes the `most` segments with the highest scores. A long curve is thinned. */
void kino_show_segments(kino_drawn_example *example, const char *name, kino_track_kind kind,
                        const kino_segments *segments);
void kino_show_top_segments(kino_drawn_example *example, const kino_segments *segments, size_t most);
/* Writes on the last track's segments the names of their classes, and on predicted ones their scores too. */
void kino_name_segments(kino_drawn_example *example, const kino_strings *classes);
void kino_show_curve(kino_drawn_example *example, const char *name, kino_track_kind kind, const double *values,
                     size_t count, double step);
/* The annotators' mean mark for each clip. */
void kino_show_marks(kino_drawn_example *example, const kino_curve *marks, double step);

/* Adds "timelines", a list from the best to the worst. */
void kino_drawn_examples_to_json(const kino_result *result, cJSON *object);
