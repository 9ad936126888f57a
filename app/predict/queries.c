/* Turns each --query, a sentence or a file, into text features. */
#include "app/predict/predictor.h"
#include "base/files.h"
#include "base/text.h"
#include "data/features/stream.h"

#include <string.h>

/* A word may happen to be the name of a file or folder too, and "on/off" is no path unless there is a folder "on". */
static bool names_features(const kino_predictor *asker, const char *query)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_config format = asker->format.query;
    kino_strings names;
    if (kino_has_any_extension(query, KINO_FEATURE_EXTENSIONS " .csv " KINO_PICKLED_EXTENSIONS))
        return true;
    if (strchr(query, '/'))
        return kino_is_folder(kino_folder_of(&scratch, query));
    return kino_exists(query) && kino_list_input(query, &format, &scratch, &names, &(kino_error){0}) && names.count;
}

static bool read_features(kino_predictor *asker, const char *path, kino_error *err)
{
    if (!kino_exists(path))
        return kino_fail(err, "--query %s: no such file of text features", path);
    kino_feature_config format = asker->format.query;
    kino_strings names;
    if (!kino_list_input(path, &format, asker->arena, &names, err))
        return false;
    const kino_features *features = kino_features_open(&format, names, asker->arena, err);
    for (size_t i = 0; features && i < names.count; i++) {
        kino_named_array query = {.name = names.items[i]};
        if (!kino_features_load(features, (int)i, asker->arena, &query.array, err))
            return false;
        KINO_PUSH(asker->arena, &asker->queries, query);
    }
    return features;
}

static bool encode_text(kino_predictor *asker, kino_extractor *encoder, const char *text, kino_error *err)
{
    const kino_feature_config *format = &asker->format.query;
    kino_array tokens, sentence;
    if (!kino_extract_text(encoder, text, asker->arena, &tokens, &sentence, err))
        return false;
    sentence = (kino_array){2, {1, sentence.shape[0]}, .floats = sentence.floats};
    const kino_array rows = format->key && strcmp(format->key, KINO_SENTENCE_KEY) == 0 ? sentence : tokens;
    if (format->width && rows.shape[1] != (size_t)format->width)
        return kino_fail(err, "these weights give a text %zu values in a row, but the model takes %d", rows.shape[1],
                         format->width);
    if (format->unit_rows)
        kino_unit_features(rows.floats, rows.shape[0], rows.shape[1]);
    KINO_PUSH(asker->arena, &asker->queries, (kino_named_array){text, rows});
    return true;
}

bool kino_read_queries(kino_predictor *asker, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings queries = asker->job->queries;
    if (asker->format.needs_query != (queries.count > 0))
        return kino_fail_usage(err, "predict: the task %s %s --query", asker->run->setup->task->name,
                               queries.count ? "takes no" : "needs a");
    kino_extractor *encoder = NULL;
    for (size_t i = 0; i < queries.count; i++) {
        const char *query = queries.items[i];
        if (!query[strspn(query, " \t\r\n")])
            return kino_fail_usage(err, "--query: is empty");
        if (names_features(asker, query)) {
            if (!read_features(asker, query, err))
                return false;
            continue;
        }
        encoder = encoder ? encoder : kino_extractor_of_run(asker->run, true, &scratch, err);
        if (!encoder || !encode_text(asker, encoder, query, err))
            return kino_fail_at(err, "--query \"%s\"", kino_printable(query, &scratch));
    }
    if (!queries.count)
        KINO_PUSH(asker->arena, &asker->queries, (kino_named_array){0});
    return true;
}
