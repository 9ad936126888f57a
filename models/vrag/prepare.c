/* What is worked out from the training videos before the first step. Both results live among the weights, where they
 * are zeros until then, so a resumed run finds them. */
#include "models/vrag/model.h"

#include "base/interrupt.h"
#include "base/whitening.h"

enum { FRAMES_AT_ONCE = 256 };
/* Of an anchor's nearer distractors. The published run draws about 55 for each. */
enum { MOST_NEARER = 256 };

static const char *const tables[2] = {KINO_MODEL_STATE "negatives.copies", KINO_MODEL_STATE "negatives.augmented"};

static int table_width(const vrag_model *vrag, int pool)
{
    return KINO_MAX(vrag->nearest, pool == 0 ? MOST_NEARER : 0);
}

/* A row has an entry's negatives, each plus 1. */
void kino_vrag_keep_negatives(const vrag_model *vrag, kino_graph *graph)
{
    for (int pool = 0; vrag->mines && pool < 2; pool++)
        if (vrag->pool[pool].count)
            kino_parameter(graph, tables[pool], .dims = {(int)vrag->pool[pool].count, table_width(vrag, pool)});
}

/* A frame is the mean of its regions, which it overwrites. */
static void add_frame(const vrag_model *vrag, float *regions, float *vector)
{
    for (size_t region = 1; region < (size_t)vrag->regions; region++)
        for (int c = 0; c < vrag->channels; c++)
            regions[c] += regions[region * vrag->channels + c];
    kino_standardize(regions, vrag->channels);
    for (int c = 0; c < vrag->channels; c++)
        vector[c] += regions[c];
}

static const float *describe_videos(const kino_model_context *model, kino_arena *arena, kino_error *err)
{
    const vrag_model *vrag = model->self;
    const size_t videos = model->training->videos.count, step = model->width;
    float *vectors = kino_alloc(arena, videos * vrag->channels, sizeof(float));
    float *frames = kino_alloc(arena, FRAMES_AT_ONCE * step, sizeof(float));
    kino_progress_bar progress = kino_progress_start("mining", 0, (long)videos);
    for (size_t v = 0; v < videos; v++) {
        const kino_rows *video = &model->training->videos.items[v].features;
        float *vector = vectors + v * vrag->channels;
        for (int first = 0; first < video->count; first += FRAMES_AT_ONCE) {
            const int count = KINO_MIN(FRAMES_AT_ONCE, video->count - first);
            if (!kino_may_go_on(&progress, (long)v, err) || !kino_copy_rows(video, first, count, frames, err))
                return NULL;
            for (int t = 0; t < count; t++)
                add_frame(vrag, frames + t * step, vector);
        }
        kino_standardize(vector, vrag->channels);
    }
    kino_progress_clear();
    return vectors;
}

static bool find_negatives(const kino_model_context *model, kino_weights *weights, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const vrag_model *vrag = model->self;
    const kino_annotations *copies = model->training;
    kino_mining mining = {(int)copies->videos.count, vrag->channels, .families = vrag->families,
                          .nearest = vrag->nearest, .seed = model->seed};
    for (int p = 0; p < 2; p++) {
        const kino_triplet_pool *pool = &vrag->pool[p];
        if (!pool->count)
            continue;
        float *table = (float *)kino_weights_get(weights, tables[p], &scratch); /* a copy */
        mining.most = table_width(vrag, p);
        if (*table == 0) {
            mining.vectors = mining.vectors ? mining.vectors : describe_videos(model, &scratch, err);
            if (!mining.vectors || !kino_mine_negatives(&mining, pool, table, err))
                return false;
            kino_weights_set(weights, tables[p], table);
        }
        for (size_t entry = 0; entry < pool->count; entry++, table += mining.most)
            for (int i = 0; i < mining.most && table[i] > 0; i++)
                KINO_PUSH(copies->arena, &pool->items[entry].negatives, (int)table[i] - 1);
    }
    return true;
}

/* Of the regions of random frames of random videos, as the whitening will get them. */
static bool sample_moments(const kino_model_context *model, kino_weights *weights, kino_moments *moments,
                           kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const vrag_model *vrag = model->self;
    const kino_annotations *copies = model->training;
    kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
    kino_tensor *x = kino_input(graph, "features", kino_matrix(FRAMES_AT_ONCE * vrag->regions, vrag->channels));
    kino_function normalize;
    if (!kino_compile_function(kino_detach(kino_vrag_normalized(&vrag->net, x)), &normalize, err))
        return false;
    kino_random random = kino_random_stream(model->seed, "whitening", 0);
    const int total = vrag->whitening_frames;
    kino_progress_bar progress = kino_progress_start("whitening", 0, total);
    for (int first = 0; first < total; first += FRAMES_AT_ONCE) {
        const int count = KINO_MIN(FRAMES_AT_ONCE, total - first);
        for (size_t i = 0; i < (size_t)count; i++) {
            const kino_rows *video = &copies->videos.items[kino_random_below(&random, copies->videos.count)].features;
            const int frame = (int)kino_random_below(&random, (uint32_t)video->count);
            float *to = kino_batch_floats(normalize.batch, "features") + i * video->width;
            if (!kino_may_go_on(&progress, first, err) || !kino_copy_rows(video, frame, 1, to, err))
                return false;
        }
        if (!kino_add_moments(moments, kino_call_function(&normalize), count * vrag->regions, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

bool kino_vrag_lacks_whitening(const vrag_model *vrag, const kino_weights *weights, int channels)
{
    KINO_SCOPED_ARENA(scratch);
    const float *row = vrag->net.whitening ? kino_weights_get(weights, KINO_WHITENING_MATRIX, &scratch) : NULL;
    for (int c = 0; row && c < channels; c++)
        if (row[c] != 0)
            return false;
    return row;
}

bool kino_vrag_fit_whitening(kino_model_context *model, kino_weights *weights, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const vrag_model *vrag = model->self;
    if (!kino_vrag_lacks_whitening(vrag, weights, vrag->channels))
        return true;
    kino_moments moments = kino_new_moments(vrag->channels, &scratch);
    float *mean = KINO_NEW(&scratch, float, vrag->channels);
    float *matrix = kino_alloc(&scratch, (size_t)vrag->net.whitening * vrag->channels, sizeof(float));
    if (!sample_moments(model, weights, &moments, err))
        return false;
    if (!kino_fit_whitening(&moments, vrag->net.whitening, mean, matrix, err))
        return kino_fail_at(err, "model.whitening");
    kino_weights_set(weights, KINO_WHITENING_MEAN, mean);
    kino_weights_set(weights, KINO_WHITENING_MATRIX, matrix);
    return true;
}

bool kino_vrag_mine(kino_model_context *model, kino_weights *weights, long epoch __attribute__((unused)),
                    bool midway __attribute__((unused)), kino_error *err)
{
    vrag_model *vrag = model->self;
    if (!vrag->mines || vrag->has_mined)
        return true;
    vrag->has_mined = true;
    return find_negatives(model, weights, err);
}
