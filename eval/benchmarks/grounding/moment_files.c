#include "eval/benchmarks/grounding/moment_files.h"

#include "base/files.h"
#include "eval/coverage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ANNOTATORS = 3, LONGEST_SECONDS = 7200 }; /* of QVHighlights, whose videos last 150 s */

typedef struct {
    bool highlights;
    kino_arena *arena;
    kino_moment_queries *out;
} reader;

static bool read_windows(const kino_json *row, const char *key, int width, kino_arena *arena, kino_segments *windows,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_numbers values;
    if (!kino_read_windows(row, key, width, &scratch, &values, err))
        return false;
    windows->capacity = values.count / width;
    windows->items = KINO_NEW(arena, kino_segment, windows->capacity);
    for (const double *own = values.items; own < values.items + values.count; own += width)
        windows->items[windows->count++] = (kino_segment){own[0], own[1], .score = width > 2 ? own[2] : 0};
    return true;
}

kino_clip_marks kino_spread_marks(const kino_marked_clips *marked, int clips, int annotators, kino_arena *arena)
{
    double *marks = kino_alloc(arena, clips, annotators * sizeof *marks);
    for (size_t i = 0; i < marked->count; i++)
        memcpy(marks + (size_t)marked->items[i].clip * annotators, marked->items[i].marks.items,
               annotators * sizeof *marks);
    return (kino_clip_marks){clips, annotators, marks};
}

static bool read_marks(const kino_json *row, kino_arena *arena, kino_clip_marks *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_marked_clips listed;
    double duration;
    if (!kino_json_number(row, row->root, "duration", &duration, err))
        return false;
    if (duration < 0 || duration > LONGEST_SECONDS)
        return kino_json_fail(row, row->root, err, "duration is %g, but must be from 0 to %d", duration,
                              LONGEST_SECONDS);
    const int clips = (int)(duration / KINO_CLIP_SECONDS);
    if (!kino_read_listed_marks(row, clips, ANNOTATORS, &scratch, &listed, err))
        return false;
    *out = kino_spread_marks(&listed, clips, ANNOTATORS, arena);
    return true;
}

static bool add_query(const reader *in, const kino_json *row, kino_moment_query query, kino_error *err)
{
    const char *id;
    if (!kino_json_id(row, row->root, "qid", in->arena, &id, err))
        return false;
    if (kino_names_add(in->arena, &in->out->ids, id) < (int)in->out->queries.count)
        return kino_json_fail(row, row->root, err, "qid %s comes twice", id);
    /* Neither changes a figure, so neither is required. */
    const char *sentence = cJSON_GetStringValue(kino_json_find(row->root, "query"));
    query.sentence = sentence ? kino_format(in->arena, "%s", sentence) : NULL;
    query.duration = fmax(kino_json_number_at(row->root, "duration"), 0);
    KINO_PUSH(in->arena, &in->out->queries, query);
    return true;
}

static bool read_true_row(const kino_json *row, void *context, kino_error *err)
{
    const reader *in = context;
    kino_moment_query query = {0};
    if (!read_windows(row, "relevant_windows", 2, in->arena, &query.windows, err) ||
        !kino_json_id(row, row->root, "vid", in->arena, &query.video, err) ||
        (in->highlights && !read_marks(row, in->arena, &query.marks, err)))
        return false;
    if (!query.windows.count)
        return kino_json_fail(row, row->root, err, "relevant_windows is empty, so there is nothing to find");
    return add_query(in, row, query, err);
}

static bool read_predicted_row(const kino_json *row, void *context, kino_error *err)
{
    const reader *in = context;
    kino_moment_queries *out = in->out;
    kino_moment_query query = {0};
    const char *windows = "pred_relevant_windows", *saliency = "pred_saliency_scores";
    const bool has_saliency = in->highlights && kino_json_find(row->root, saliency);
    const bool has_windows = !has_saliency || kino_json_find(row->root, windows);
    if ((has_windows && !read_windows(row, windows, 3, in->arena, &query.windows, err)) ||
        (has_saliency && !kino_json_numbers(row, row->root, saliency, in->arena, &query.saliency, err)) ||
        (kino_json_find(row->root, "vid") && !kino_json_id(row, row->root, "vid", in->arena, &query.video, err)))
        return false;
    if (out->queries.count && (has_windows != out->has_windows || has_saliency != out->has_saliency))
        return kino_json_fail(row, row->root, err, "%s is in some rows but not in all; write [] for none",
                              has_windows != out->has_windows ? windows : saliency);
    out->has_windows = has_windows;
    out->has_saliency = has_saliency;
    return add_query(in, row, query, err);
}

/* "3MSZA 24.3 30.4##person turn a light on." */
static bool parse_sentence(const char *line, kino_arena *arena, kino_moment_query *query)
{
    const char *times = line + strcspn(line, " \t");
    char *second, *rest;
    const double start = strtod(times, &second), end = strtod(second, &rest);
    *query = (kino_moment_query){.video = kino_copy_text(arena, line, times - line)};
    KINO_PUSH(arena, &query->windows, (kino_segment){.start = start, .end = end});
    return rest > second && strchr(" \t", *second) && isfinite(start) && isfinite(end) &&
           strncmp(rest + strspn(rest, " \t"), "##", 2) == 0;
}

static bool read_sentences(const reader *in, const char *path, char *text, kino_error *err)
{
    kino_moment_queries *out = in->out;
    out->numbered = true;
    for (int number = 1; *text; number++) {
        const char *line = kino_next_line(&text);
        kino_moment_query query;
        line += strspn(line, " \t");
        if (!*line)
            continue;
        if (!parse_sentence(line, in->arena, &query))
            return kino_fail(err, "%s: line %d: expected JSON or `video start end##sentence`", path, number);
        kino_names_add(in->arena, &out->ids, kino_format(in->arena, "%zu", out->queries.count));
        KINO_PUSH(in->arena, &out->queries, query);
    }
    return true;
}

bool kino_read_moment_truth(const kino_scoring *job, bool highlights, kino_moment_queries *truth, kino_error *err)
{
    reader in = {highlights, job->arena, truth};
    kino_strings files;
    *truth = (kino_moment_queries){0};
    if (!kino_gather_truth(job, ".jsonl .json .txt", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        KINO_SCOPED_ARENA(scratch);
        kino_bytes file;
        if (!kino_read_text(files.items[i], &scratch, &file, err))
            return false;
        /* The text form has no marks, and no ids to tell it from other files. */
        const bool sentences =
            !highlights && files.count == 1 && !strchr("[{", file.data[strspn(file.data, " \t\r\n")]);
        if (sentences ? !read_sentences(&in, files.items[i], file.data, err)
                      : !kino_json_visit_lines(files.items[i], file.data, read_true_row, &in, err))
            return false;
    }
    return true;
}

bool kino_read_moment_predictions(const kino_scoring *job, bool highlights, kino_moment_queries *predictions,
                                  kino_error *err)
{
    reader in = {highlights, job->arena, predictions};
    kino_strings files = {0};
    *predictions = (kino_moment_queries){0};
    if (!kino_gather_files(job->pred, ".jsonl .json", job->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!kino_json_walk_lines(files.items[i], read_predicted_row, &in, err))
            return false;
    return true;
}
