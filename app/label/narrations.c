/* Point labels by EgoVLP's rule: a narration at t becomes the window t +- gap / (2 x the corpus's mean gap), where a
 * video's gap is the mean time from one of its narrations to the next. */
#include "app/label/rows.h"

#include <math.h>

static const kino_option options[] = {
    LABEL_OPTION(corpus_gap, .preset = "0", .range = "[0, inf)",
                 .help =
                     "The mean seconds between two narrations, which are 4.9 in Ego4D; 0 measures them on the inputs."),
    FEATURES_OPTION,
    CLIP_SECONDS_OPTION,
    {0},
};

/* [videos]; 0 for a video whose narrations are all at one time. */
static double *gaps_of(const kino_transcripts *all)
{
    const size_t videos = all->durations.count;
    kino_segment *spans = KINO_NEW(all->arena, kino_segment, videos);
    int *counts = KINO_NEW(all->arena, int, videos);
    double *gaps = KINO_NEW(all->arena, double, videos);
    for (size_t i = 0; i < all->texts.count; i++) {
        const kino_timed_text *text = &all->texts.items[i];
        kino_segment *span = &spans[text->video];
        const int earlier = counts[text->video]++;
        *span = earlier
                    ? (kino_segment){fmin(span->start, text->window.start), .end = fmax(span->end, text->window.end)}
                    : text->window;
        gaps[text->video] = (span->end - span->start) / KINO_MAX(earlier, 1);
    }
    return gaps;
}

static double mean_of_positive(const double *values, size_t count)
{
    double sum = 0, positive = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        positive += values[i] > 0;
    }
    return sum / fmax(positive, 1);
}

static bool produce(FILE *file, void *labelling, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_labelling *job = labelling;
    kino_transcripts all = {.arena = &arena};
    for (size_t i = 0; i < job->inputs.count; i++)
        if (!kino_read_timed_texts(job->inputs.items[i], true, &all, err))
            return false;
    const double *gaps = gaps_of(&all);
    job->corpus_gap = job->config.corpus_gap > 0 ? job->config.corpus_gap : mean_of_positive(gaps, all.durations.count);
    for (size_t i = 0; i < all.texts.count; i++) {
        kino_timed_text *text = &all.texts.items[i];
        const double length = gaps[text->video] > 0 ? gaps[text->video] / job->corpus_gap : 1;
        text->window.start -= length / 2;
        text->window.end += length / 2;
    }
    return kino_put_timed_texts(file, &all, job, err);
}

const kino_label_kind kino_narration_labels = {
    .name = "narrations",
    .summary = "point labels: a window around each narration",
    .inputs = "CSV or JSON lines with video, time, text, and perhaps duration and qid",
    .dropped = "they lie outside their video",
    .options = options,
    .produce = produce,
};
