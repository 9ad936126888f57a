/* FIVR's truth has up to three parts: the labels, the database, and for FIVR-5K the queries. */
#include "base/files.h"
#include "data/video_names.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

#include <strings.h>

typedef struct {
    kino_json json;
    const cJSON *item; /* or NULL */
    bool on_its_own;   /* rather than in a pickle beside other parts */
} part;

typedef struct {
    part labels, split;
    const char *ids_path;
} parts;

static kino_relation relation_named(const char *name)
{
    static const struct {
        const char *name;
        kino_relation relation;
    } labels[] = {{"ND", KINO_NEAR_DUPLICATE},
                  {"DS", KINO_DUPLICATE_SCENE},
                  {"CS", KINO_COMPLEMENTARY_SCENE},
                  {"IS", KINO_INCIDENT_SCENE},
                  {"DA", KINO_DUPLICATE_AUDIO}};
    for (size_t i = 0; i < KINO_COUNT(labels); i++)
        if (strcasecmp(name, labels[i].name) == 0)
            return labels[i].relation;
    return 0;
}

/* A part in a file of its own wins over one in a pickle: DnS's pickle has labels that differ from the official ones. */
static bool offer(part *held, part offered, const char *what, kino_error *err)
{
    if (held->item && held->on_its_own && offered.on_its_own)
        return kino_fail(err, "%s: a second file of %s, after %s", offered.json.path, what, held->json.path);
    if (!held->item || offered.on_its_own)
        *held = offered;
    return true;
}

static bool find_split(const kino_json *json, const char *subset, const cJSON **split, kino_error *err)
{
    *split = cJSON_GetObjectItem(json->root, subset ? subset : "200k");
    return (*split && strcasecmp((*split)->string, "annotation") != 0) ||
           kino_fail(err, "%s: has no subset %s; FIVR's are 5k and 200k", json->path, subset ? subset : "200k");
}

static bool read_part(const kino_scoring *job, const char *path, kino_arena *arena, parts *found, kino_error *err)
{
    if (!kino_has_any_extension(path, KINO_DOCUMENT_EXTENSIONS)) {
        if (found->ids_path)
            return kino_fail(err, "%s: a second list of ids, after %s", path, found->ids_path);
        found->ids_path = path;
        return true;
    }
    kino_json json;
    const cJSON *root, *split;
    if (!kino_pickle_or_json_read(path, arena, &json, err) || !kino_json_object(&json, json.root, NULL, &root, err))
        return false;
    if (kino_json_find(root, "database"))
        return offer(&found->split, (part){json, root, true}, "queries and database", err);
    if (!kino_json_find(root, "annotation"))
        return offer(&found->labels, (part){json, root, true}, "labels", err);
    return offer(&found->labels, (part){json, kino_json_find(root, "annotation"), false}, "labels", err) &&
           find_split(&json, job->subset, &split, err) &&
           offer(&found->split, (part){json, split, false}, "splits", err);
}

static bool read_labels(kino_annotations *truth, const kino_json *json, const cJSON *lists, kino_query *query,
                        kino_error *err)
{
    if (!kino_json_object(json, lists, NULL, &lists, err))
        return false;
    for (const cJSON *list = lists->child; list; list = list->next) {
        KINO_SCOPED_ARENA(scratch);
        kino_strings ids = {0};
        const kino_relation relation = relation_named(list->string);
        if (!relation)
            return kino_json_fail(json, list, err, "is none of the labels ND, DS, CS, IS and DA");
        if (!kino_read_id_list(json, list, NULL, &scratch, &ids, err))
            return false;
        /* By a fault, DnS's lists of duplicate audio hold the names of labels. */
        if (ids.count && relation == KINO_DUPLICATE_AUDIO && relation_named(ids.items[0]))
            continue;
        for (size_t i = 0; i < ids.count; i++)
            kino_add_relation(truth, &query->labels, kino_add_entry(truth, ids.items[i]), relation);
    }
    return true;
}

/* `wanted` is NULL for every query that has labels. */
static bool read_queries(kino_annotations *truth, const part *labels, const kino_names *wanted, kino_error *err)
{
    const cJSON *queries;
    if (!kino_json_object(&labels->json, labels->item, NULL, &queries, err))
        return false;
    for (const cJSON *item = queries->child; item; item = item->next) {
        if (wanted && kino_names_find(wanted, item->string) < 0)
            continue;
        kino_query *query = kino_add_video_query(truth, kino_add_entry(truth, item->string));
        if (!query)
            return kino_json_fail(&labels->json, item, err, "this query comes twice");
        if (!read_labels(truth, &labels->json, item, query, err))
            return false;
    }
    for (size_t i = 0; wanted && i < wanted->list.count; i++)
        if (kino_find_video_query(truth, wanted->list.items[i]) < 0)
            return kino_fail(err, "%s: has no labels for the query %s", labels->json.path, wanted->list.items[i]);
    return true;
}

static bool read_split(kino_annotations *truth, const parts *found, kino_arena *scratch, kino_error *err)
{
    kino_strings queries = {0}, database = {0};
    kino_names wanted = {0};
    if (!kino_read_id_list(&found->split.json, found->split.item, "queries", scratch, &queries, err) ||
        !kino_read_id_list(&found->split.json, found->split.item, "database", scratch, &database, err))
        return false;
    kino_fill_database(truth, database);
    for (size_t i = 0; i < queries.count; i++)
        kino_names_add(scratch, &wanted, queries.items[i]);
    return read_queries(truth, &found->labels, &wanted, err);
}

bool kino_read_fivr(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_database *database = kino_start_truth(truth, kino_fivr_rules);
    kino_strings files;
    parts found = {0};
    if (!kino_gather_truth(job, "/annotation.json /youtube_ids.txt /fivr.pickle /fivr_audio.pickle", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_part(job, files.items[i], &scratch, &found, err))
            return false;
    if (!found.labels.item)
        return kino_fail(err, "%s: has no labels; add annotation.json or fivr.pickle as another --truth",
                         files.items[0]);
    if (files.count > 1)
        kino_add_truth_note(truth, "The labels are those of %s.", found.labels.json.path);
    if (found.split.item && (found.split.on_its_own || job->subset || !found.ids_path))
        return read_split(truth, &found, &scratch, err);
    if (job->subset && strcasecmp(job->subset, "200k") != 0)
        return kino_fail(err, "%s: has no subset %s; FIVR-5K is defined in fivr.pickle, so add that as another --truth",
                         found.labels.json.path, job->subset);
    kino_names ids = {0};
    if (found.ids_path && !kino_read_ids(found.ids_path, &scratch, &ids, err))
        return false;
    kino_fill_database(truth, ids.list);
    database->open = !found.ids_path;
    return read_queries(truth, &found.labels, NULL, err);
}
