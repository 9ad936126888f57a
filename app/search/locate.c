/* The stretches that match are the runs of parts that are most like the other video. */
#include "app/search/locate.h"

#include <math.h>

/* The similarities of a query's parts and a video's. */
typedef struct {
    float *of_query, *of_video; /* each part's best */
    int *nearest;               /* the video's part that each of the query's is most like */
    double mean;
} likeness;

static bool compare_parts(const kino_retriever *retriever, const kino_embedding *query, const kino_embedding *video,
                          kino_arena *arena, likeness *out, kino_error *err)
{
    enum { ROWS_AT_ONCE = 64 };
    int *offsets = KINO_NEW(arena, int, KINO_MAX(video->parts, ROWS_AT_ONCE) + 1);
    for (int part = 0; part <= KINO_MAX(video->parts, ROWS_AT_ONCE); part++)
        offsets[part] = part;
    const size_t columns = video->parts;
    const kino_embeddings apart = {video->parts, 1, retriever->width, offsets, video->vectors};
    float *scores = kino_alloc(arena, ROWS_AT_ONCE * columns, sizeof *scores);
    *out = (likeness){KINO_NEW(arena, float, query->parts), KINO_NEW(arena, float, columns),
                      KINO_NEW(arena, int, query->parts), 0};
    for (int i = 0; i < query->parts; i++) {
        const kino_embeddings some = {KINO_MIN(ROWS_AT_ONCE, query->parts - i), 1, retriever->width, offsets,
                                      query->vectors + (size_t)i * retriever->width};
        if (i % ROWS_AT_ONCE == 0 && !kino_compare_videos(retriever, some, apart, scores, columns, err))
            return false;
        const float *row = scores + i % ROWS_AT_ONCE * columns;
        for (size_t j = 0; j < columns; j++) {
            out->nearest[i] = row[j] > row[out->nearest[i]] ? (int)j : out->nearest[i];
            out->of_video[j] = i ? fmaxf(out->of_video[j], row[j]) : row[j];
            out->mean += row[j] / (double)columns / query->parts;
        }
        out->of_query[i] = row[out->nearest[i]];
    }
    return true;
}

/* The parts from `first` to `last`. */
typedef struct {
    int first, last;
} run;

/* The run whose scores exceed a level by the most in sum. The level is halfway from the mean to the best score, less a
 * margin for rounding, so that a still video matches as a whole. */
static run best_run(const float *scores, int parts, double mean)
{
    double top = scores[0], sum = 0, best = -INFINITY;
    for (int part = 0; part < parts; part++)
        top = fmax(top, scores[part]);
    const double level = (top + mean) / 2 - 1e-5;
    run found = {0, parts - 1};
    for (int part = 0, first = 0; part < parts; part++) {
        if (sum < 0) {
            sum = 0;
            first = part;
        }
        sum += scores[part] - level;
        if (sum > best) {
            best = sum;
            found = (run){first, part};
        }
    }
    return found;
}

/* The frames next to an excerpt look like it too. So the worse end goes while the video's run is longer than the
 * query's, unless it is the best match of one of the query's parts. */
static run trimmed(run wide, run asked, const likeness *parts)
{
    run needed = {wide.last, wide.first};
    for (int i = asked.first; i <= asked.last; i++)
        if (parts->nearest[i] >= wide.first && parts->nearest[i] <= wide.last)
            needed = (run){KINO_MIN(needed.first, parts->nearest[i]), KINO_MAX(needed.last, parts->nearest[i])};
    while (wide.last - wide.first > asked.last - asked.first && (wide.first < needed.first || wide.last > needed.last))
        if (wide.last <= needed.last ||
            (wide.first < needed.first && parts->of_video[wide.first] < parts->of_video[wide.last]))
            wide.first++;
        else
            wide.last--;
    return wide;
}

static const kino_segment no_times = {NAN, .end = NAN};

static kino_segment seconds_of(const kino_indexed_video *video, run parts)
{
    if (!video->spans)
        return no_times;
    return (kino_segment){video->spans[2 * (size_t)parts.first], .end = video->spans[2 * (size_t)parts.last + 1]};
}

bool kino_locate_hit(const kino_retriever *retriever, const kino_indexed_video *query, const kino_indexed_video *video,
                     kino_search_hit *hit, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    hit->in_video = hit->in_query = no_times;
    if (!video->spans || isnan(*video->spans))
        return true;
    likeness parts;
    if (!compare_parts(retriever, &query->embedding, &video->embedding, &scratch, &parts, err))
        return false;
    const run asked = best_run(parts.of_query, query->embedding.parts, parts.mean);
    const run found = best_run(parts.of_video, video->embedding.parts, parts.mean);
    const bool has_length = query->embedding.firsts; /* which a sentence has not */
    hit->in_video = seconds_of(video, has_length ? trimmed(found, asked, &parts) : found);
    hit->in_query = seconds_of(query, asked);
    return true;
}
