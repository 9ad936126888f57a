/* Search with no model: a video's embedding is its rows of features, at length 1, and Chamfer compares two. A sentence
 * is a query of one row, so a video's score for it is its best frame's cosine. */
#include "app/predict/builtin/tasks.h"
#include "models/retriever.h"

typedef struct {
    enum { REGIONS_MEAN, REGIONS_CHAMFER } regions;
    enum { SIMILARITY_CHAMFER, SIMILARITY_SYMMETRIC } similarity;

    int stored_regions, kept_regions, channels;
} chamfer_task;

#define OPTION(field, ...) KINO_OPTION(chamfer_task, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(regions, .preset = "mean", .choices = "mean|chamfer",
           .help = "a frame is the mean of its regions, or all of them, as in ViSiL"),
    OPTION(similarity, .preset = "chamfer", .choices = "chamfer|symmetric", .help = "of two videos' frames"),
    {0},
};
static const kino_section sections[] = {{"eval", options, 0}, {0}};

static int fit_rows(void *model, kino_array row)
{
    chamfer_task *task = model;
    task->channels = (int)row.shape[row.rank - 1];
    task->stored_regions = (int)kino_array_size(&row) / task->channels;
    task->kept_regions = task->regions == REGIONS_MEAN ? 1 : task->stored_regions;
    return task->kept_regions * task->channels;
}

/* Each stored region of a row is added to a kept one. */
static void add_row(const chamfer_task *task, float *row, float *out)
{
    const size_t channels = task->channels;
    kino_unit_vectors(row, task->stored_regions, task->channels);
    for (size_t region = 0; region < (size_t)task->stored_regions; region++)
        for (size_t c = 0; c < channels; c++)
            out[region % task->kept_regions * channels + c] += row[region * channels + c];
    kino_unit_vectors(out, task->kept_regions, task->channels);
}

static bool embed(void *model, const kino_features *features, int video, kino_arena *arena, kino_embedding *out,
                  kino_error *err)
{
    enum { ROWS_AT_ONCE = 256 };
    KINO_SCOPED_ARENA(scratch);
    const chamfer_task *task = model;
    const size_t stored = (size_t)task->stored_regions * task->channels;
    const size_t kept = (size_t)task->kept_regions * task->channels;
    int steps;
    if ((size_t)kino_features_width(features) != stored)
        return kino_fail(err, "a row has %d values, but those of the index have %zu", kino_features_width(features),
                         stored);
    if (!kino_features_measure(features, video, &steps, err))
        return false;
    float *rows = kino_alloc(&scratch, KINO_MIN(steps, ROWS_AT_ONCE) * stored, sizeof *rows);
    float *vectors = kino_alloc(arena, steps * kept, sizeof *vectors);
    int *firsts = KINO_NEW(arena, int, steps + 1);
    for (int step = 0; step < steps; step++) {
        const int place = step % ROWS_AT_ONCE;
        if (!place && !kino_features_read(features, video, step, KINO_MIN(ROWS_AT_ONCE, steps - step), rows, err))
            return false;
        add_row(task, rows + place * stored, vectors + step * kept);
        firsts[step + 1] = step + 1;
    }
    *out = (kino_embedding){steps, vectors, firsts};
    return true;
}

static kino_embeddings by_regions(const chamfer_task *task, const kino_embeddings *whole)
{
    return (kino_embeddings){whole->videos, task->kept_regions, task->channels, whole->offsets, whole->vectors};
}

static bool compare(void *model, const kino_embeddings *queries, const kino_embeddings *videos, float *scores,
                    size_t stride, kino_error *err)
{
    const chamfer_task *task = model;
    const kino_embeddings asked = by_regions(task, queries), held = by_regions(task, videos);
    return kino_chamfer(&asked, &held, task->similarity == SIMILARITY_SYMMETRIC, scores, stride, err);
}

static bool retriever(kino_model_context *model, kino_weights *weights __attribute__((unused)),
                      kino_arena *arena __attribute__((unused)), kino_retriever *out,
                      kino_error *err __attribute__((unused)))
{
    chamfer_task *task = model->self;
    *out = (kino_retriever){task,
                            .settings = task->regions == REGIONS_MEAN ? "eval.regions=mean" : "eval.regions=chamfer",
                            .reentrant = true,
                            .fit_rows = fit_rows,
                            .embed = embed,
                            .compare = compare};
    return true;
}

static bool open_to_predict(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                            kino_input_format *format, kino_error *err __attribute__((unused)))
{
    format->video.key = "features|rmac-features";
    return true;
}

static const kino_model chamfer = {"chamfer", .size = sizeof(chamfer_task), .sections = sections,
                                   .retriever = retriever};

#define SEARCHES .model = &chamfer, .open_to_predict = open_to_predict

const kino_task kino_copies_builtin = {"copies", "the Chamfer similarity of frozen frame features",
                                       .recipe = "resnet50-visil", .takes_any_recipe = true, SEARCHES};
const kino_task kino_text_builtin = {"text", "CLIP's cosine of the query and a video's best frame", .recipe = "clip",
                                     SEARCHES};
