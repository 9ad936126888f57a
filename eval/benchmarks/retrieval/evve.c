/* EVVE's truth: for each event its queries, its positives, and the nulls that do not count for it. */
#include "base/files.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { QUERIES, POSITIVES, NULLS, ROLES };

/* The event's queries share one list of labels. */
static bool add_event(kino_annotations *truth, const char *path, const char *name, const kino_strings ids[ROLES],
                      kino_error *err)
{
    kino_labels labels = {0};
    for (size_t i = 0; i < ids[POSITIVES].count; i++)
        kino_add_relation(truth, &labels, kino_add_entry(truth, ids[POSITIVES].items[i]), KINO_RELEVANT);
    for (size_t i = 0; i < ids[NULLS].count; i++)
        kino_add_relation(truth, &labels, kino_add_entry(truth, ids[NULLS].items[i]), KINO_EXCLUDED);
    const char *event = kino_format(truth->arena, "%s", name);
    for (size_t i = 0; i < ids[QUERIES].count; i++) {
        kino_query *query = kino_add_video_query(truth, kino_add_entry(truth, ids[QUERIES].items[i]));
        if (!query)
            return kino_fail(err, "%s: %s: the query %s comes twice", path, name, ids[QUERIES].items[i]);
        query->text = event;
        query->labels = labels;
    }
    return true;
}

/* An event is a tuple in the pickle, and may be an object in JSON. */
static bool read_event(kino_annotations *truth, const kino_json *json, const cJSON *event, kino_error *err)
{
    static const char *const keys[ROLES] = {"queries", "positives", "null"};
    KINO_SCOPED_ARENA(scratch);
    kino_strings ids[ROLES] = {0};
    const bool tuple = cJSON_IsArray(event);
    if (tuple && cJSON_GetArraySize(event) != ROLES)
        return kino_json_fail(json, event, err, "expected three lists: queries, positives and nulls");
    for (int role = 0; role < ROLES; role++)
        if (!kino_read_id_list(json, tuple ? cJSON_GetArrayItem(event, role) : event, tuple ? NULL : keys[role],
                               &scratch, &ids[role], err))
            return false;
    return add_event(truth, json->path, event->string, ids, err);
}

static bool read_document(kino_annotations *truth, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    const cJSON *events;
    kino_strings database = {0};
    if (!kino_pickle_or_json_read(path, &scratch, &json, err) ||
        !kino_json_object(&json, json.root, "annotation", &events, err) ||
        !kino_read_id_list(&json, json.root, "database", &scratch, &database, err))
        return false;
    kino_fill_database(truth, database);
    for (const cJSON *event = events->child; event; event = event->next)
        if (!read_event(truth, &json, event, err))
            return false;
    return true;
}

/* "id label role", where label 1 is a positive, -1 a null and any other a negative. */
static bool read_row(kino_annotations *truth, char *row, kino_arena *scratch, kino_strings ids[ROLES], kino_error *err)
{
    const char *separators = " \t,;\"", *id = strtok_r(row, separators, &row),
               *label = strtok_r(NULL, separators, &row);
    const char *role = strtok_r(NULL, separators, &row);
    if (!id)
        return true;
    char *end = NULL;
    const double number = role ? strtod(label, &end) : 0;
    if (!role || *end || strtok_r(NULL, separators, &row))
        return kino_fail(err, "expected an id, a number and a role");
    if (strcasecmp(role, "query") == 0) {
        KINO_PUSH(scratch, &ids[QUERIES], id);
        return true;
    }
    if (strcasecmp(role, "database") != 0)
        return kino_fail(err, "the role '%.40s' is neither query nor database", role);
    kino_add_to_database(truth, id);
    if (number == 1 || number == -1)
        KINO_PUSH(scratch, &ids[number == 1 ? POSITIVES : NULLS], id);
    return true;
}

static bool read_event_file(kino_annotations *truth, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes text;
    kino_strings ids[ROLES] = {0};
    if (!kino_read_text(path, &scratch, &text, err))
        return false;
    char *row;
    for (int line = 1; (row = kino_next_line(&text.data)); line++)
        if (!read_row(truth, row, &scratch, ids, err))
            return kino_fail_at(err, "%s: line %d", path, line);
    return add_event(truth, path, kino_file_stem(path, &scratch), ids, err);
}

bool kino_read_evve(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    kino_start_truth(truth, kino_evve_rules);
    kino_strings files;
    if (!kino_gather_truth(job, "/evve.pickle /evve.json .dat", &files, err))
        return false;
    bool whole = false;
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        const bool document = kino_has_any_extension(path, KINO_DOCUMENT_EXTENSIONS);
        if (whole || (document && i))
            kino_add_truth_note(truth, "%s is not read: an earlier file has the events.", path);
        else if (!(document ? read_document : read_event_file)(truth, path, err))
            return false;
        whole |= document && !i;
    }
    return true;
}
