/* What is worked out from the training videos before the first step. Both results live among the weights, where they
 * are zeros until then, so a resumed run finds them. */
#include "vrag.h"

#include "base/interrupt.h"
#include "base/progress.h"
#include "base/whitening.h"
#include "eval/metrics/negatives.h"

#include <string.h>

enum { FRAMES_AT_ONCE = 256 };
/* Of an anchor's nearer distractors. The published run draws about 55 for each. */
enum { MOST_NEARER = 256 };

static const char *const tables[2] = {KINO_MODEL_STATE "negatives.copies", KINO_MODEL_STATE "negatives.augmented"};

static int table_width(const vrag_task *task, int pool)
{
    return KINO_MAX(task->training.nearest, pool == 0 ? MOST_NEARER : 0);
}

/* A row has an entry's negatives, each plus 1. */
void kino_vrag_keep_negatives(const vrag_task *task, kino_graph *graph)
{
    for (int pool = 0; task->mines && pool < 2; pool++)
        if (task->pools[pool].count)
            kino_parameter(graph, tables[pool], .dims = {(int)task->pools[pool].count, table_width(task, pool)});
}

/* A frame is the mean of its regions, which it overwrites. */
static void add_frame(const vrag_task *task, float *regions, float *vector)
{
    for (size_t region = 1; region < (size_t)task->regions; region++)
        for (int c = 0; c < task->channels; c++)
            regions[c] += regions[region * task->channels + c];
    kino_standardize(regions, task->channels);
    for (int c = 0; c < task->channels; c++)
        vector[c] += regions[c];
}

static const float *describe_videos(const vrag_task *task, kino_arena *arena, kino_error *err)
{
    const size_t videos = task->set.copies.videos.list.count, step = (size_t)task->regions * task->channels;
    float *vectors = kino_alloc(arena, videos * task->channels, sizeof(float));
    float *frames = kino_alloc(arena, FRAMES_AT_ONCE * step, sizeof(float));
    kino_progress_bar progress = kino_progress_start("mining", 0, (long)videos);
    for (size_t video = 0; video < videos; video++) {
        float *vector = vectors + video * task->channels;
        for (int first = 0; first < task->frames[video]; first += FRAMES_AT_ONCE) {
            const int count = KINO_MIN(FRAMES_AT_ONCE, task->frames[video] - first);
            if (!kino_may_go_on(&progress, (long)video, err) ||
                !kino_features_read(task->set.features, (int)video, first, count, frames, err))
                return NULL;
            for (int t = 0; t < count; t++)
                add_frame(task, frames + t * step, vector);
        }
        kino_standardize(vector, task->channels);
    }
    kino_progress_clear();
    return vectors;
}

static bool mine(const vrag_task *task, int pool, const float *vectors, kino_weights *weights, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_mining mining = {(int)task->set.copies.videos.list.count,
                                task->channels,
                                vectors,
                                task->set.families,
                                task->training.nearest,
                                table_width(task, pool),
                                task->request.seed};
    const size_t entries = task->pools[pool].count, size = entries * mining.most;
    int *pairs = KINO_NEW(&scratch, int, 2 * entries), *negatives = KINO_NEW(&scratch, int, size);
    for (size_t i = 0; i < entries; i++)
        memcpy(pairs + 2 * i, task->pools[pool].items[i].videos, 2 * sizeof *pairs);
    if (!kino_mine_negatives(&mining, pairs, (int)entries, negatives, err))
        return false;
    float *table = KINO_NEW(&scratch, float, size);
    for (size_t i = 0; i < size; i++)
        table[i] = (float)(negatives[i] + 1);
    kino_weights_set(weights, tables[pool], table);
    return true;
}

static bool find_negatives(vrag_task *task, kino_weights *weights, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const float *vectors = NULL;
    for (int pool = 0; pool < 2; pool++) {
        if (!task->pools[pool].count)
            continue;
        if (*kino_weights_get(weights, tables[pool], &scratch) == 0) {
            vectors = vectors ? vectors : describe_videos(task, &scratch, err);
            if (!vectors || !mine(task, pool, vectors, weights, err))
                return false;
        }
        const float *row = kino_weights_get(weights, tables[pool], &scratch);
        const int width = table_width(task, pool);
        for (size_t entry = 0; entry < task->pools[pool].count; entry++, row += width)
            for (int i = 0; i < width && row[i] > 0; i++)
                KINO_PUSH(task->request.arena, &task->pools[pool].items[entry].negatives, (int)row[i] - 1);
    }
    return true;
}

/* Of the regions of random frames of random videos, as the whitening will get them. */
static bool sample_moments(const vrag_task *task, kino_weights *weights, kino_moments *moments, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
    kino_tensor *x = kino_input(graph, "features", kino_matrix(FRAMES_AT_ONCE * task->regions, task->channels));
    kino_function normalize;
    if (!kino_compile_function(kino_detach(kino_vrag_normalized(&task->model, x)), &normalize, err))
        return false;
    kino_random random = kino_random_stream(task->request.seed, "whitening", 0);
    const int total = task->training.whitening_frames;
    kino_progress_bar progress = kino_progress_start("whitening", 0, total);
    for (int first = 0; first < total; first += FRAMES_AT_ONCE) {
        const int count = KINO_MIN(FRAMES_AT_ONCE, total - first);
        for (size_t i = 0; i < (size_t)count; i++) {
            const int video = (int)kino_random_below(&random, (uint32_t)task->set.copies.videos.list.count);
            const int frame = (int)kino_random_below(&random, (uint32_t)task->frames[video]);
            float *to = kino_batch_floats(normalize.batch, "features") + i * task->regions * task->channels;
            if (!kino_may_go_on(&progress, first, err) ||
                !kino_features_read(task->set.features, video, frame, 1, to, err))
                return false;
        }
        if (!kino_add_moments(moments, kino_call_function(&normalize), count * task->regions, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

bool kino_vrag_lacks_whitening(const vrag_task *task, const kino_weights *weights, int channels)
{
    KINO_SCOPED_ARENA(scratch);
    const float *row = task->model.whitening ? kino_weights_get(weights, KINO_WHITENING_MATRIX, &scratch) : NULL;
    for (int c = 0; row && c < channels; c++)
        if (row[c] != 0)
            return false;
    return row;
}

static bool fit_whitening(const vrag_task *task, kino_weights *weights, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_moments moments = kino_new_moments(task->channels, &scratch);
    float *mean = KINO_NEW(&scratch, float, task->channels);
    float *matrix = kino_alloc(&scratch, (size_t)task->model.whitening * task->channels, sizeof(float));
    if (!sample_moments(task, weights, &moments, err))
        return false;
    if (!kino_fit_whitening(&moments, task->model.whitening, mean, matrix, err))
        return kino_fail_at(err, "model.whitening");
    kino_weights_set(weights, KINO_WHITENING_MEAN, mean);
    kino_weights_set(weights, KINO_WHITENING_MATRIX, matrix);
    return true;
}

bool kino_vrag_prepare(vrag_task *task, kino_weights *weights, kino_error *err)
{
    return (!kino_vrag_lacks_whitening(task, weights, task->channels) || fit_whitening(task, weights, err)) &&
           (!task->mines || find_negatives(task, weights, err));
}
