/* A video becomes rows. One thread decodes it and fills a ring of batches of pictures, while the caller's thread runs
 * the backbone on each batch that is full. */
#include "app/extract/backbone.h"
#include "base/crowding.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "data/video/scan.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { BATCHES = 6 };

typedef struct {
    const kino_extractor *extractor;
    const char *path;
    kino_view view;
    int pictures_in_row;
    size_t picture_bytes, batch; /* a batch is so many pictures, of whole rows */
    uint8_t *ring;               /* [BATCHES, batch, picture_bytes] */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, used; /* pictures so far */
    bool ended, unwanted;

    /* The decoder's own, until it has ended. */
    kino_arena *arena;
    kino_ints picks;
    kino_numbers times;
    kino_progress_bar progress;
    kino_scanned scanned;
    bool decoded;
    kino_error fault;
} pipeline;

static uint8_t *picture_at(const pipeline *line, size_t number)
{
    return line->ring + number % (BATCHES * line->batch) * line->picture_bytes;
}

/* Changes what the other thread may be waiting for. */
#define ANNOUNCE(line, change)                    \
    do {                                          \
        pthread_mutex_lock(&(line)->lock);        \
        change;                                   \
        pthread_cond_broadcast(&(line)->changed); \
        pthread_mutex_unlock(&(line)->lock);      \
    } while (0)

static bool await_room(pipeline *line)
{
    pthread_mutex_lock(&line->lock);
    while (!line->unwanted && line->filled - line->used == BATCHES * line->batch)
        pthread_cond_wait(&line->changed, &line->lock);
    const bool wanted = !line->unwanted;
    pthread_mutex_unlock(&line->lock);
    return wanted;
}

/* The number of pictures in the next batch, which only the last falls short of; 0 after that. */
static size_t await_batch(pipeline *line)
{
    pthread_mutex_lock(&line->lock);
    while (!line->ended && line->filled - line->used < line->batch)
        pthread_cond_wait(&line->changed, &line->lock);
    const size_t count = line->ended && !line->decoded ? 0 : KINO_MIN(line->filled - line->used, line->batch);
    pthread_mutex_unlock(&line->lock);
    return count;
}

static bool take_picture(void *context, const kino_frame *frame, kino_error *err)
{
    pipeline *line = context;
    if (!await_room(line))
        return kino_fail(err, "no more frames are wanted");
    if (!kino_view_frame(frame, line->view, picture_at(line, line->filled), err))
        return false;
    if ((int)(line->filled % line->pictures_in_row) == line->pictures_in_row / 2) {
        KINO_PUSH(line->arena, &line->picks, frame->index);
        KINO_PUSH(line->arena, &line->times, frame->time);
    }
    ANNOUNCE(line, line->filled++);
    return true;
}

/* Shows the progress, and looks for a signal. */
static bool watch(void *context, const kino_frame *frame, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    pipeline *line = context;
    const kino_extractor *extractor = line->extractor;
    const char *name = kino_base_name(line->path);
    const long second = (long)frame->time, length = KINO_MAX((long)kino_facts_of(frame->video)->promised, second + 1);
    line->progress.total = length;
    if (extractor->progress && (long)*extractor->done > extractor->progress->first)
        kino_progress_show(extractor->progress, (long)*extractor->done,
                           kino_format(&scratch, "%.24s %ld%%", name, 100 * second / length));
    else
        kino_progress_show(&line->progress, second, kino_format(&scratch, "%.24s", name));
    return kino_not_interrupted(err);
}

static kino_sampling_rule rule_of(const kino_recipe_config *config)
{
    if (config->kind->input == KINO_FROM_SHOTS)
        return KINO_SHOT_KEYFRAMES;
    return config->rate > 0 ? KINO_BY_TIME : config->step ? KINO_EVERY_NTH : KINO_EACH_SECOND;
}

static void *decode(void *context)
{
    pipeline *line = context;
    const kino_recipe_config *config = &line->extractor->config;
    const kino_frame_sampler samplers[] = {
        {rule_of(config), config->step, config->rate, .take = take_picture, .context = line},
        {KINO_EACH_SECOND, .take = watch, .context = line},
    };
    const kino_scan scan = {samplers, KINO_COUNT(samplers),
                            .shots = config->kind->input == KINO_FROM_SHOTS ? &config->shots : NULL};
    line->decoded = kino_scan_video(line->path, &scan, line->arena, &line->scanned, &line->fault);
    ANNOUNCE(line, line->ended = true);
    return NULL;
}

static bool encode(const pipeline *line, size_t pictures, float *rows, kino_error *err)
{
    const kino_picture_encoder *encoder = line->extractor->pictures;
    const uint8_t *bytes = picture_at(line, line->used);
    if (!encoder) {
        for (size_t i = 0; i < pictures * line->picture_bytes; i++)
            rows[i] = bytes[i];
        return true;
    }
    kino_encode_pictures(encoder, bytes, (int)pictures, rows);
    for (size_t i = 0; i < pictures * encoder->regions * encoder->width; i++)
        if (!isfinite(rows[i]))
            return kino_fail(err, "%s: its features are not finite, so the weights are damaged", line->path);
    return true;
}

static bool drain(pipeline *line, kino_row_sink *sink, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_array row = kino_extractor_row_shape(line->extractor);
    float *rows = kino_alloc(&scratch, line->batch / line->pictures_in_row * kino_array_size(&row), sizeof *rows);
    for (size_t count; (count = await_batch(line));) {
        if (!encode(line, count, rows, err) || !sink(context, rows, (int)count / line->pictures_in_row, err))
            return false;
        ANNOUNCE(line, line->used += count);
    }
    return true;
}

static void lay_out(pipeline *line, kino_arena *arena)
{
    const kino_recipe_config *config = &line->extractor->config;
    const kino_picture_encoder *encoder = line->extractor->pictures;
    /* torchvision, which resizes with Pillow, rounds an odd margin's half to even. Other code rounds it down. */
    const bool rounds_down = config->resize == KINO_OPENCV_BICUBIC || config->resize == KINO_SWSCALE_BICUBIC ||
                             config->kind->network == KINO_DINOV2;
    line->view =
        encoder ? (kino_view){config->resize, KINO_PICTURE_SIDE, KINO_PICTURE_SIDE, config->short_side, rounds_down}
                : (kino_view){KINO_AREA, config->size, .height = config->size};
    line->pictures_in_row = encoder ? 1 : KINO_FRAMES_OF_A_SHOT;
    line->batch = encoder ? encoder->batch : KINO_FRAMES_OF_A_SHOT;
    line->picture_bytes = (size_t)line->view.width * line->view.height * 3;
    line->ring = kino_alloc(arena, BATCHES * line->batch, line->picture_bytes);
}

bool kino_extract_rows(kino_extractor *extractor, const char *path, kino_row_sink *sink, void *context,
                       kino_arena *arena, kino_row_times *times, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (extractor->texts)
        return kino_fail(err, "%s: the recipe %s reads text, not videos", path, extractor->config.kind->name);
    pipeline line = {extractor,
                     path,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER,
                     .arena = &scratch,
                     .progress = kino_progress_start("seconds", 0, 1)};
    lay_out(&line, &scratch);
    pthread_t decoder;
    const int refusal = pthread_create(&decoder, NULL, decode, &line);
    if (refusal)
        return kino_fail(err, "%s: cannot start a thread to decode it: %s", path, strerror(refusal));
    kino_expect_company(true);
    const bool drained = drain(&line, sink, context, err);
    kino_expect_company(false);
    ANNOUNCE(&line, line.unwanted = true);
    pthread_join(decoder, NULL);
    if (!extractor->progress)
        kino_progress_clear();
    if (drained && !line.decoded)
        *err = line.fault;
    *times = (kino_row_times){(int)line.picks.count, kino_copy(arena, line.picks.items, line.picks.count, sizeof(int)),
                              kino_copy(arena, line.times.items, line.times.count, sizeof(double)),
                              line.scanned.facts.frames, line.scanned.facts.duration};
    return drained && line.decoded;
}
