/* The benchmarks of retrieval, which differ only in their truth. */
#include "base/files.h"
#include "data/formats/h5.h"
#include "eval/benchmarks/benchmarks.h"
#include "eval/benchmarks/retrieval/files.h"

#define OPTION(field, ...) KINO_OPTION(kino_retrieval_settings, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(missing, .preset = "miss", .published = "skip", .choices = "miss|skip",
           .help = "Whether a query without results scores 0 or is left out."),
    OPTION(similarity, .preset = "chamfer", .choices = "chamfer|symmetric",
           .help = "How embeddings are compared; for single vectors both are the cosine."),
    OPTION(expansion, .preset = "0", .range = "[0, 1000]",
           .help = "Average a query's embedding with so many of its nearest videos."),
    {0},
};

/* Each takes a user's manifest too. */
static bool read_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    kino_truth_reader *const *official = job->benchmark->variant;
    const bool is_manifest = job->truth.count == 1 && kino_has_any_extension(truth->path, ".csv .tsv .jsonl");
    return is_manifest ? kino_read_groups(job, truth, err) : (*official)(job, truth, err);
}

static bool read_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                             kino_error *err)
{
    const kino_retrieval_settings *settings = job->settings;
    if (kino_has_any_extension(job->pred, KINO_H5_EXTENSIONS))
        return kino_search_embeddings(job, truth, predictions, err);
    if (settings->similarity != KINO_CHAMFER || settings->expansion)
        return kino_fail_usage(err, "%s: similarity and expansion need an HDF5 file of embeddings", job->pred);
    return kino_read_results(job, truth, predictions, err);
}

static bool write_predictions(const kino_scoring *job, const kino_annotations *truth __attribute__((unused)),
                              const kino_annotations *predictions, const char *folder, kino_error *err)
{
    return kino_write_results(kino_join_path(job->arena, folder, "predictions.json"), predictions, err);
}

#define RETRIEVAL(reader)                                                                                            \
    .pred = "JSON {query: {video: score}}, a folder of them, or an HDF5 file with an embedding for each video",      \
    .units = "queries", .options = options, .settings_size = sizeof(kino_retrieval_settings),                        \
    .variant = (kino_truth_reader *const[]){reader}, .read_truth = read_truth, .read_predictions = read_predictions, \
    .write_predictions = write_predictions, .score = kino_score_retrieval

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
    .subset = "the manifest's split; test unless given",
    RETRIEVAL(kino_read_groups),
};
