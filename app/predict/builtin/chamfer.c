/* Search with no model: a video's embedding is its rows of features, at length 1, and Chamfer compares two. A sentence
 * is a query of one row, so a video's score for it is its best frame's cosine. */
#include "app/predict/builtin/tasks.h"
#include "eval/metrics/similarity.h"

typedef struct {
    enum { REGIONS_MEAN, REGIONS_CHAMFER } regions;
    enum { SIMILARITY_CHAMFER, SIMILARITY_SYMMETRIC } similarity;

    int stored_regions, kept_regions, channels;
} chamfer_model;

#define OPTION(field, ...) KINO_OPTION(chamfer_model, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(regions, .preset = "mean", .choices = "mean|chamfer",
           .help = "A frame is the mean of its regions, or all of them, as in ViSiL."),
    OPTION(similarity, .preset = "chamfer", .choices = "chamfer|symmetric",
           .help = "How the frames of two videos are compared."),
    {0},
};
static const kino_section sections[] = {{"eval", options, 0}, {0}};

static void fit_rows(kino_retriever *self, int regions, int channels)
{
    chamfer_model *chamfer = self->model;
    chamfer->channels = channels;
    chamfer->stored_regions = regions;
    chamfer->kept_regions = self->regions = chamfer->regions == REGIONS_MEAN ? 1 : regions;
    self->width = self->regions * channels;
}

/* Each stored region of a row is added to a kept one. */
static void add_row(const chamfer_model *chamfer, float *row, float *out)
{
    const size_t channels = chamfer->channels;
    kino_unit_vectors(row, chamfer->stored_regions, chamfer->channels);
    for (size_t region = 0; region < (size_t)chamfer->stored_regions; region++)
        for (size_t c = 0; c < channels; c++)
            out[region % chamfer->kept_regions * channels + c] += row[region * channels + c];
}

static bool embed(void *model, const kino_rows *video, kino_arena *arena, kino_embedding *out, kino_error *err)
{
    enum { ROWS_AT_ONCE = 256 };
    KINO_SCOPED_ARENA(scratch);
    const chamfer_model *chamfer = model;
    const size_t stored = (size_t)chamfer->stored_regions * chamfer->channels;
    const size_t kept = (size_t)chamfer->kept_regions * chamfer->channels;
    const int steps = video->count;
    if ((size_t)video->width != stored)
        return kino_fail(err, "a row has %d values, but those of the index have %zu", video->width, stored);
    float *rows = kino_alloc(&scratch, KINO_MIN(steps, ROWS_AT_ONCE) * stored, sizeof *rows);
    float *vectors = kino_alloc(arena, steps * kept, sizeof *vectors);
    int *firsts = KINO_NEW(arena, int, steps + 1);
    for (int step = 0; step < steps; step++) {
        const int place = step % ROWS_AT_ONCE, count = KINO_MIN(ROWS_AT_ONCE, steps - step);
        if (!place && !kino_features_read(video->store, video->number, step, count, rows, err))
            return false;
        add_row(chamfer, rows + place * stored, vectors + step * kept);
        firsts[step + 1] = step + 1;
    }
    *out = (kino_embedding){steps, vectors, firsts};
    return true;
}

static bool retriever(kino_model_context *model, kino_weights *weights __attribute__((unused)),
                      kino_arena *arena __attribute__((unused)), kino_retriever *out,
                      kino_error *err __attribute__((unused)))
{
    chamfer_model *chamfer = model->self;
    *out = (kino_retriever){chamfer, .embed = embed, .symmetric = chamfer->similarity == SIMILARITY_SYMMETRIC,
                            .settings = chamfer->regions == REGIONS_MEAN ? "eval.regions=mean" : "eval.regions=chamfer",
                            .fit_rows = fit_rows};
    return true;
}

static bool open_to_predict(void *self __attribute__((unused)), const kino_request *request __attribute__((unused)),
                            kino_input_format *format, kino_error *err __attribute__((unused)))
{
    format->video.key = "features|rmac-features";
    return true;
}

static const kino_model no_weights = {"chamfer", .size = sizeof(chamfer_model), .sections = sections,
                                      .retriever = retriever};

#define SEARCHES .model = &no_weights, .open_to_predict = open_to_predict

const kino_task kino_copies_builtin = {"copies", "the Chamfer similarity of frozen frame features",
                                       .recipe = "resnet50-visil", .takes_any_recipe = true, SEARCHES};
const kino_task kino_text_builtin = {"text", "CLIP's cosine of the query and a video's best frame", .recipe = "clip",
                                     SEARCHES};
