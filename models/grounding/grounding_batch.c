/* The inputs of a grounding model, and how samples are packed into them. */
#include "kino/layers.h"
#include "models/grounding/grounding.h"

#include <string.h>

enum {
    ENDPOINTS = 2,
    MOST_TOKENS = 8192, /* of a sample, whose attention takes memory by their square */
};

const char *kino_grounding_name(const kino_grounding_room *room, const char *name, kino_arena *arena)
{
    return kino_format(arena, "%s%s", room->prefix, name);
}

static const char *row_starts(const kino_grounding_room *room, bool padded)
{
    return padded && room->padding ? "padded_starts" : "clip_starts";
}

static kino_tensor *packed_input(const kino_grounding_room *room, kino_graph *graph, const char *name,
                                 const char *starts, int longest, int width)
{
    kino_arena *arena = kino_graph_arena(graph);
    return kino_input(graph, kino_grounding_name(room, name, arena),
                      kino_packed(graph, kino_grounding_name(room, starts, arena), room->samples,
                                  room->samples * longest, longest, width));
}

kino_grounding_batch kino_grounding_inputs(const kino_grounding_room *room, kino_graph *graph)
{
    const char *padded = row_starts(room, true);
    const int rows = room->clips + room->padding;
    if (room->clips + room->words > MOST_TOKENS)
        kino_reject(graph, "a video of %d clips and a query of %d words are more than the limit of %d together",
                    room->clips, room->words, MOST_TOKENS);
    kino_grounding_batch in = {.room = room};
    in.video = packed_input(room, graph, "video", padded, rows, room->video_width + ENDPOINTS);
    in.position = packed_input(room, graph, "position", padded, rows, room->position_width);
    in.anchor = packed_input(room, graph, "anchor", row_starts(room, false), room->clips, 1);
    in.text = packed_input(room, graph, "text", "word_starts", room->words, room->text_width);
    if (room->shares_videos) {
        const char *name = kino_grounding_name(room, "video_of", kino_graph_arena(graph));
        in.video_of = kino_integer_input(graph, name, kino_matrix(room->samples, 1));
        in.position = kino_take(in.position, in.video_of);
        in.anchor = kino_take(in.anchor, in.video_of);
    }
    return in;
}

static float *floats(const kino_grounding_room *room, const char *name, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_batch_floats(batch, kino_grounding_name(room, name, &scratch));
}

static int *integers(const kino_grounding_room *room, const char *name, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_batch_integers(batch, kino_grounding_name(room, name, &scratch));
}

const int *kino_grounding_starts(const kino_grounding_room *room, bool padded, kino_batch *batch)
{
    return integers(room, row_starts(room, padded), batch);
}

int kino_grounding_rows_of(const kino_grounding_room *room, const kino_grounding_sample *sample, int longest)
{
    return KINO_MIN(sample->clips + room->padding, sample->span ? sample->span : longest);
}

int kino_most_clips(const kino_grounding_sample *samples, int count)
{
    int most = 0;
    for (int i = 0; i < count; i++)
        most = KINO_MAX(most, samples[i].clips);
    return most;
}

static void put(const kino_grounding_room *room, const char *name, kino_batch *batch, kino_piece piece)
{
    KINO_SCOPED_ARENA(scratch);
    kino_batch_put(batch, kino_grounding_name(room, name, &scratch), piece);
}

/* Padding is zeros. Only inside a span does it have endpoints. */
static void put_rows(const kino_grounding_room *room, const kino_grounding_sample *sample, int first, int rows,
                     kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const int width = room->video_width, span = sample->span ? sample->span : sample->clips;
    const int padding = rows - sample->clips;
    float(*endpoints)[ENDPOINTS] = kino_alloc(&scratch, rows, sizeof *endpoints);
    for (int row = 0; row < KINO_MIN(rows, span); row++) {
        endpoints[row][0] = (float)row / (float)span;
        endpoints[row][1] = endpoints[row][0] + 1 / (float)span;
    }
    const float *zeros = kino_alloc(&scratch, padding, width * sizeof *zeros);
    put(room, "video", batch,
        (kino_piece){sample->video, sample->clips, width, .row = first, .lasting = sample->lasting});
    put(room, "video", batch, (kino_piece){zeros, padding, width, .row = first + sample->clips});
    put(room, "video", batch, (kino_piece){*endpoints, rows, ENDPOINTS, .row = first, .column = width});
}

/* Those of an earlier item of the same length, if there is one. Padding has the last clip's position. */
static void fill_positions(const kino_grounding_room *room, const int *clip_starts, const int *starts, int item,
                           float *positions)
{
    const size_t width = room->position_width;
    const int clips = clip_starts[item + 1] - clip_starts[item];
    float *own = positions + starts[item] * width;
    int twin = 0;
    while (clip_starts[twin + 1] - clip_starts[twin] != clips)
        twin++;
    if (twin < item)
        memcpy(own, positions + starts[twin] * width, clips * width * sizeof *own);
    else
        kino_sine_positions(clips, room->position_width, own);
    for (int row = clips; row < starts[item + 1] - starts[item]; row++)
        memcpy(own + row * width, own + (row - 1) * width, width * sizeof *own);
}

static void fill_video(const kino_grounding_room *room, const kino_grounding_sample *sample, int longest, int item,
                       kino_batch *batch)
{
    int *clip_starts = integers(room, row_starts(room, false), batch);
    int *starts = integers(room, row_starts(room, true), batch);
    const int rows = kino_grounding_rows_of(room, sample, longest);
    clip_starts[item + 1] = clip_starts[item] + sample->clips;
    starts[item + 1] = starts[item] + rows;
    if (!sample->clips)
        return;
    memcpy(floats(room, "anchor", batch) + clip_starts[item], sample->anchor, sample->clips * sizeof(float));
    put_rows(room, sample, starts[item], rows, batch);
    fill_positions(room, clip_starts, starts, item, floats(room, "position", batch));
}

void kino_fill_grounding(const kino_grounding_room *room, const kino_grounding_sample *samples, int count,
                         kino_batch *batch)
{
    int *word_starts = integers(room, "word_starts", batch), *video_of = integers(room, "video_of", batch);
    const int longest = kino_most_clips(samples, count);
    int videos = 0;
    for (int i = 0; i < count; i++) {
        const kino_grounding_sample *sample = &samples[i];
        if (!video_of || !i || sample->video != sample[-1].video || sample->clips != sample[-1].clips)
            fill_video(room, sample, longest, videos++, batch);
        if (video_of)
            video_of[i] = videos - 1;
        put(room, "text", batch,
            (kino_piece){sample->text, sample->words, room->text_width, .row = word_starts[i],
                         .lasting = sample->lasting});
        word_starts[i + 1] = word_starts[i] + sample->words;
    }
    for (int i = count; i < room->samples; i++) {
        word_starts[i + 1] = word_starts[i];
        if (video_of)
            video_of[i] = videos;
    }
    while (videos < room->samples)
        fill_video(room, &(kino_grounding_sample){0}, 0, videos++, batch);
}
