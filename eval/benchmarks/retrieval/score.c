/* FIVR, CC_WEB_VIDEO and EVVE. */
#include "base/files.h"
#include "data/formats/h5.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

typedef enum { MISS, SKIP } missing_rule;
typedef enum { CHAMFER, SYMMETRIC_CHAMFER } similarity_rule;

typedef struct {
    missing_rule missing;
    similarity_rule similarity;
    int expansion;
} settings;

#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(missing, .preset = "miss", .published = "skip", .choices = "miss|skip",
           .help = "whether a query without results scores 0 or is left out"),
    OPTION(similarity, .preset = "chamfer", .choices = "chamfer|symmetric",
           .help = "how embeddings are compared; for single vectors both are the cosine"),
    OPTION(expansion, .preset = "0", .range = "[0, 1000]",
           .help = "neighbours to average a query's embedding with; VRAG takes 10"),
    {0},
};

static bool score_predictions(const kino_scoring *job, const kino_retrieval_truth *truth, kino_retrieval_scorer *scorer,
                              kino_result *result, kino_error *err)
{
    const settings *chosen = job->settings;
    const kino_search_settings search = {chosen->similarity == SYMMETRIC_CHAMFER, chosen->expansion};
    if (kino_has_any_extension(job->pred, KINO_H5_EXTENSIONS))
        return kino_score_embeddings(job->pred, &search, truth, scorer, err);
    if (search.symmetric || search.expansion)
        return kino_fail_usage(err, "%s: similarity and expansion need an HDF5 file of embeddings", job->pred);
    kino_strings files = {0};
    if (!kino_gather_files(job->pred, ".json", job->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!kino_score_result_file(files.items[i], truth, scorer, result, err))
            return false;
    return true;
}

typedef struct {
    bool (*read_truth)(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err);
} variant;

bool kino_read_retrieval_truth(const kino_scoring *job, kino_retrieval_truth *truth, kino_error *err)
{
    return ((const variant *)job->benchmark->variant)->read_truth(job, truth, err);
}

static bool score(const kino_scoring *job, kino_result *result, kino_error *err)
{
    kino_retrieval_truth truth;
    if (!kino_read_retrieval_truth(job, &truth, err))
        return false;
    kino_retrieval_scorer *scorer = kino_start_retrieval(job, &truth);
    if (!score_predictions(job, &truth, scorer, result, err))
        return false;
    kino_finish_retrieval(scorer, ((const settings *)job->settings)->missing == SKIP, result);
    return true;
}

#define RETRIEVAL(reader)                                                                                           \
    .pred = "JSON {query: {video: score}}, a folder of them, or an HDF5 file with an embedding for each video",     \
    .units = "queries", .options = options, .settings_size = sizeof(settings), .variant = &(const variant){reader}, \
    .score_files = score

const kino_benchmark kino_fivr = {
    .name = "fivr",
    .figures = "DSVR, CSVR, ISVR and DAVR mAP, with precision-recall curves",
    .truth = "annotation.json and youtube_ids.txt, fivr.pickle, or their folder",
    .subset = "200k (the default) or 5k, which needs fivr.pickle",
    RETRIEVAL(kino_read_fivr),
};

const kino_benchmark kino_cc_web_video = {
    .name = "cc-web-video",
    .figures = "mAP on the labelled videos and on all, plain and cleaned",
    .truth = "cc_web_video.pickle or its JSON form, the folder of GT_*.rst files, or both",
    RETRIEVAL(kino_read_cc_web_video),
};

const kino_benchmark kino_evve = {
    .name = "evve",
    .figures = "mAP, overall and for each event",
    .truth = "evve.pickle or its JSON form, or the folder of .dat files",
    RETRIEVAL(kino_read_evve),
};

const kino_benchmark kino_own_retrieval = {
    .name = "retrieval",
    .figures = "mAP on your own videos",
    .truth = "a manifest with the columns video, split and group",
    RETRIEVAL(kino_read_grouped_truth),
};
