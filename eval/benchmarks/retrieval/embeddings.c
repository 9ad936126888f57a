/* Predictions as an HDF5 file with a dataset for each video: [width], [parts, width] or [parts, regions, width]. */
#include "base/files.h"
#include "base/finite.h"
#include "data/formats/h5.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"
#include "eval/metrics/similarity.h"
#include "eval/retrieve.h"

enum { VECTORS_IN_A_BLOCK = 1024 };

typedef struct {
    const kino_scoring *job;
    const kino_annotations *truth;
    kino_annotations *predictions;
    kino_h5 *file;
    kino_score_table table; /* its ids are the datasets' keys */
    size_t regions, width;  /* those of the first query */
} embedding_file;

/* A video that is not searched is still named, for the coverage to count. */
static void add_dataset(embedding_file *in, const char *key)
{
    kino_arena *arena = in->predictions->arena;
    const kino_database *database = kino_database_of(in->truth);
    const int video = kino_find_entry(in->truth, key);
    const kino_database_entry entry =
        video < 0 ? (kino_database_entry){key, .query = -1} : database->entries.items[video];
    const bool available = !kino_is_skipped(in->job, entry.id, video < 0 ? NULL : in->truth->ids.list.items[video]);
    if (available && entry.query >= 0)
        KINO_PUSH(arena, &in->table.queries, key);
    if (available && (database->open || entry.in_database))
        KINO_PUSH(arena, &in->table.videos, key);
    else
        kino_names_add(arena, &in->predictions->ids, key);
}

/* An id with a slash is a dataset in a group. */
static bool list_datasets(embedding_file *in, const char *group, kino_error *err)
{
    kino_strings names;
    if (!kino_h5_list(in->file, *group ? group : "/", in->predictions->arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *key = kino_join_path(in->predictions->arena, group, names.items[i]);
        if (*group || !kino_database_of(in->truth)->bare_ids || kino_h5_kind_of(in->file, key) != KINO_H5_GROUP)
            add_dataset(in, key);
        else if (!list_datasets(in, key, err))
            return false;
    }
    return true;
}

static bool read_embedding(void *self, bool is_query, int number, kino_arena *arena, kino_embedding *out,
                           kino_error *err)
{
    embedding_file *in = self;
    const char *path = in->job->pred, *key = (is_query ? in->table.queries : in->table.videos).items[number];
    kino_array video;
    if (!kino_h5_read(in->file, key, KINO_AS_FLOAT, arena, &video, err))
        return false;
    const size_t size = kino_array_size(&video);
    if (video.rank < 1 || video.rank > 3 || !size)
        return kino_fail(err, "%s: %s: the shape is %s, not [width], [parts, width] or [parts, regions, width]", path,
                         key, kino_array_shape_text(&video, arena));
    const size_t regions = video.rank == 3 ? video.shape[1] : 1, width = video.shape[video.rank - 1];
    if (!in->width) {
        in->regions = regions;
        in->width = width;
    }
    if (regions != in->regions || width != in->width)
        return kino_fail(err, "%s: %s: a part has %zu x %zu values, but %zu x %zu in %s", path, key, regions, width,
                         in->regions, in->width, in->table.queries.items[0]);
    const size_t bad = kino_first_not_finite(video.floats, size);
    if (bad < size)
        return kino_fail(err, "%s: %s: value %zu is not finite", path, key, bad);
    kino_unit_vectors(video.floats, size / width, (int)width);
    *out = (kino_embedding){(int)(size / (regions * width)), .vectors = video.floats};
    return true;
}

bool kino_search_embeddings(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                            kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    embedding_file in = {job, truth, predictions, .file = kino_h5_open(job->pred, &scratch, err)};
    if (!in.file || !list_datasets(&in, "", err))
        return false;
    if (!in.table.queries.count)
        return true;
    if (!read_embedding(&in, true, 0, &scratch, &(kino_embedding){0}, err))
        return false;

    const kino_retrieval_settings *settings = job->settings;
    const kino_retriever chamfer = {.width = (int)(in.regions * in.width),
                                    .regions = (int)in.regions,
                                    .symmetric = settings->similarity == KINO_SYMMETRIC_CHAMFER,
                                    .expansion = settings->expansion};
    const kino_embedding_source source = {&in, read_embedding,
                                          .parts_in_block = (VECTORS_IN_A_BLOCK - 1) / chamfer.regions + 1};
    if (!kino_retrieve(&chamfer, &source, &in.table, predictions->arena, err))
        return false;
    kino_stream_table(kino_copy(predictions->arena, &in.table, 1, sizeof in.table), predictions);
    return true;
}
