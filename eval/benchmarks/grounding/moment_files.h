/* Queries with true or predicted windows, as QVHighlights, Charades-STA, TACoS and Ego4D-NLQ have them. */
#pragma once /* private to eval/benchmarks/grounding */

#include "data/query_rows.h"
#include "eval/metrics/highlights.h"
#include "eval/metrics/segments.h"
#include "kino/score.h"

enum { KINO_CLIP_SECONDS = 2 }; /* of QVHighlights' marks */

typedef struct {
    const char *video;    /* a prediction may have none */
    const char *sentence; /* or NULL */
    double duration;      /* 0 if the file has none */
    kino_segments windows;
    kino_clip_marks marks; /* of the truth */
    kino_numbers saliency; /* of a prediction */
} kino_moment_query;

typedef struct {
    kino_names ids;
    KINO_LIST(kino_moment_query) queries; /* in the order of the ids */
    bool has_windows, has_saliency;       /* all predictions have the same parts */
    bool numbered; /* the truth is Charades-STA's text, whose queries have no ids but 0, 1, 2, ... */
} kino_moment_queries;

/* A clip that is not listed has marks of 0. */
kino_clip_marks kino_spread_marks(const kino_marked_clips *marked, int clips, int annotators, kino_arena *arena);

/* Saliency is read only if `highlights`. */
bool kino_read_moment_truth(const kino_scoring *job, bool highlights, kino_moment_queries *truth, kino_error *err);
bool kino_read_moment_predictions(const kino_scoring *job, bool highlights, kino_moment_queries *predictions,
                                  kino_error *err);
