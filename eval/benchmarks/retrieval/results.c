/* Result files, {query: {video: score}}, read and written one query at a time. */
#include "base/files.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

#include <string.h>

/* The `detail` of predictions that are still in their files. */
typedef struct {
    const kino_annotations *truth;
    kino_strings files;
    kino_query_visitor *visit;
    void *context;
    kino_arena *arena;
    kino_segments segments; /* of the query in hand */
    kino_strings ids;
} reader;

/* What stands under a key that is no query is not looked at. */
static bool read_query(const kino_json *member, void *context, kino_error *err)
{
    reader *in = context;
    const cJSON *matches = member->root;
    const bool is_query = kino_find_video_query(in->truth, matches->string) >= 0;
    const bool empty_list = cJSON_IsArray(matches) && !matches->child;
    if (is_query && !empty_list && !kino_json_object(member, matches, NULL, &matches, err))
        return false;
    if (is_query && !in->ids.items) {
        KINO_RESERVE(in->arena, &in->segments, cJSON_GetArraySize(matches));
        KINO_RESERVE(in->arena, &in->ids, in->segments.capacity);
    }

    in->segments.count = in->ids.count = 0;
    for (const cJSON *item = is_query ? matches->child : NULL; item; item = item->next) {
        double score;
        if (!kino_json_number(member, item, NULL, &score, err))
            return false;
        KINO_PUSH(in->arena, &in->segments, (kino_segment){.score = score, .video = (int)in->ids.count});
        KINO_PUSH(in->arena, &in->ids, item->string);
    }
    const kino_query query = {matches->string, .labels.segments = in->segments};
    return in->visit(in->context, &query, in->ids.items, err) || kino_fail_at(err, "%s", member->path);
}

static bool stream_files(const kino_annotations *self, kino_query_visitor *visit, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    reader in = *(const reader *)self->detail;
    in.arena = &scratch;
    in.visit = visit;
    in.context = context;
    for (size_t i = 0; i < in.files.count; i++)
        if (!kino_json_walk(in.files.items[i], NULL, read_query, &in, err))
            return false;
    return true;
}

bool kino_read_results(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                       kino_error *err)
{
    reader *in = KINO_NEW(predictions->arena, reader, 1);
    in->truth = truth;
    predictions->detail = in;
    predictions->stream = stream_files;
    return kino_gather_files(job->pred, ".json", predictions->arena, &in->files, err);
}

typedef struct {
    FILE *file;
    kino_arena *arena;
    int queries; /* written so far */
    kino_names ids;
    kino_strings quoted; /* each of those, for JSON */
} writer;

/* A video that has the same place in every query needs no search. */
static const char *quoted_id(writer *out, const char *id, size_t place)
{
    if (place >= out->quoted.count || strcmp(out->ids.list.items[place], id) != 0)
        place = (size_t)kino_names_add(out->arena, &out->ids, id);
    if (place == out->quoted.count)
        KINO_PUSH(out->arena, &out->quoted, kino_json_quote(id, out->arena));
    return out->quoted.items[place];
}

/* Nine digits tell any two floats apart, so the file ranks as the scores do. */
static bool write_query(void *context, const kino_query *query, const char *const *ids,
                        kino_error *err __attribute__((unused)))
{
    writer *out = context;
    fprintf(out->file, "%s\n%s: {", out->queries++ ? "," : "", kino_json_quote(query->id, out->arena));
    for (size_t i = 0; i < query->labels.segments.count; i++) {
        const kino_segment *match = &query->labels.segments.items[i];
        fprintf(out->file, "%s%s: %.*g", i ? ", " : "", quoted_id(out, ids[match->video], i),
                (float)match->score == match->score ? 9 : 17, match->score);
    }
    fputc('}', out->file);
    return true;
}

static bool write_queries(FILE *file, void *predictions, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    fputc('{', file);
    const bool written = kino_visit_queries(predictions, write_query, &(writer){file, .arena = &scratch}, err);
    fputs("\n}\n", file);
    return written;
}

bool kino_write_results(const char *path, const kino_annotations *predictions, kino_error *err)
{
    return kino_produce_file(path, write_queries, (void *)predictions, err);
}
