/* The inputs of a grounding model, and how items are packed into them. Places that a batch leaves over have no rows.
 * In inference, which has no dropout, neighbouring items of one video hold it once. */
#include "models/grounding/grounding.h"
#include "models/inputs.h"

#include <string.h>

enum {
    ENDPOINTS = 2,
    MOST_TOKENS = 8192, /* of an item, whose attention takes memory by their square */
};

kino_grounding_batch kino_grounding_inputs(const kino_model_context *model, const kino_grounding_config *cfg,
                                           int padding, kino_graph *graph)
{
    const kino_capacity *most = &model->batch;
    if (most->steps + most->words > MOST_TOKENS)
        kino_reject(graph, "a video of %d clips and a query of %d words are more than the limit of %d together",
                    most->steps, most->words, MOST_TOKENS);
    kino_grounding_batch in = {.clips = kino_packed_items(model, graph, "clip_starts", most->steps, 1)};
    const kino_shape rows =
        padding ? kino_packed_items(model, graph, "padded_starts", most->steps + padding, 1) : in.clips;
    in.video = kino_model_input(model, graph, "video", kino_with_width(rows, model->width + ENDPOINTS));
    in.position = kino_model_input(model, graph, "position", kino_with_width(rows, cfg->width));
    in.text = kino_model_input(model, graph, "tokens",
                               kino_packed_items(model, graph, "token_offsets", most->words, model->text_width));
    if (most->predicts) {
        in.video_of = kino_model_integer_input(model, graph, "video_of", kino_matrix(most->items, 1));
        in.position = kino_take(in.position, in.video_of);
    }
    return in;
}

int *kino_grounding_starts(const kino_model_context *model, bool padded, kino_batch *batch)
{
    int *starts = padded ? kino_model_integers(model, batch, "padded_starts") : NULL;
    return starts ? starts : kino_model_integers(model, batch, "clip_starts");
}

static int span_of(const kino_item *item, int otherwise)
{
    const kino_query_detail *detail = item->detail;
    return detail->corpus->span ? detail->corpus->span : otherwise;
}

/* Padding is zeros. Only inside a span does it have endpoints. */
static void put_rows(const kino_model_context *model, const kino_item *item, int first, int rows, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = model->width, clips = item->timeline.steps, span = span_of(item, clips);
    float(*endpoints)[ENDPOINTS] = kino_alloc(&scratch, rows, sizeof *endpoints);
    for (int row = 0; row < KINO_MIN(rows, span); row++) {
        endpoints[row][0] = (float)row / (float)span;
        endpoints[row][1] = endpoints[row][0] + 1 / (float)span;
    }
    const float *zeros = kino_alloc(&scratch, rows - clips, width * sizeof *zeros);
    const char *name = kino_input_name(model, "video", &scratch);
    kino_batch_put(batch, name, (kino_piece){item->features, clips, width, .row = first, .lasting = item->lasting});
    kino_batch_put(batch, name, (kino_piece){zeros, rows - clips, width, .row = first + clips});
    kino_batch_put(batch, name, (kino_piece){*endpoints, rows, ENDPOINTS, .row = first, .column = width});
}

/* Those of an earlier video of the same length, if there is one. Padding has the last clip's position. */
static void fill_positions(size_t width, const int *clip_starts, const int *starts, int video, float *positions)
{
    const int clips = clip_starts[video + 1] - clip_starts[video];
    float *own = positions + starts[video] * width;
    int twin = 0;
    while (clip_starts[twin + 1] - clip_starts[twin] != clips)
        twin++;
    if (twin < video)
        memcpy(own, positions + starts[twin] * width, clips * width * sizeof *own);
    else
        kino_sine_positions(clips, (int)width, own);
    for (int row = clips; row < starts[video + 1] - starts[video]; row++)
        memcpy(own + row * width, own + (row - 1) * width, width * sizeof *own);
}

void kino_fill_grounding(const kino_model_context *model, const kino_grounding_config *cfg, int padding,
                         const kino_item *items, int count, kino_batch *batch)
{
    int *clip_starts = kino_grounding_starts(model, false, batch), *starts = kino_grounding_starts(model, true, batch);
    int *video_of = kino_model_integers(model, batch, "video_of");
    int longest = 0, videos = 0;
    for (int i = 0; i < count; i++)
        longest = KINO_MAX(longest, items[i].timeline.steps);
    for (const kino_item *item = items; item < items + count; item++) {
        const int clips = item->timeline.steps, rows = KINO_MIN(clips + padding, span_of(item, longest));
        const bool is_held =
            video_of && item > items && item->features == item[-1].features && clips == item[-1].timeline.steps;
        if (!is_held) {
            clip_starts[videos + 1] = clip_starts[videos] + clips;
            starts[videos + 1] = starts[videos] + rows;
            put_rows(model, item, starts[videos], rows, batch);
            fill_positions(cfg->width, clip_starts, starts, videos++, kino_model_floats(model, batch, "position"));
        }
        if (video_of)
            video_of[item - items] = videos - 1;
    }
    for (int i = count; video_of && i < model->batch.items; i++)
        video_of[i] = videos;
    for (int v = videos; v < model->batch.items; v++) {
        clip_starts[v + 1] = clip_starts[v];
        starts[v + 1] = starts[v];
    }
    kino_fill_usual_inputs(model, items, count, batch); /* of which the batch has only the tokens */
}
