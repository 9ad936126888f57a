/* CC_WEB_VIDEO labels videos by number. The pickles add an index of ids, the queries and the cleaning. */
#include "base/files.h"
#include "data/formats/table.h"
#include "eval/benchmarks/retrieval/files.h"
#include "eval/coverage.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 1 << 20 };

typedef struct {
    int video;       /* + 1, or 0 */
    int labelled_in; /* the last list of labels that had it */
    bool is_a_copy;
} numbered;

typedef struct {
    kino_annotations *truth;
    numbered *numbers; /* [MOST_NUMBERS] */
    int lists;         /* of labels, begun so far */
    bool indexed;      /* otherwise a video's id is its number */
} catalogue;

static bool check_number(double number, kino_error *err)
{
    return (number >= 0 && number < MOST_NUMBERS && number == (int)number) ||
           kino_fail(err, "a video's number must be whole, from 0 and below %d", MOST_NUMBERS);
}

/* A number that the index lacks is a video that no result can name, but that may still have to be found. */
static int video_numbered(const catalogue *c, int number)
{
    KINO_SCOPED_ARENA(scratch);
    if (!c->numbers[number].video)
        c->numbers[number].video =
            1 + (c->indexed ? kino_add_entry(c->truth, kino_format(&scratch, "number %d", number))
                            : kino_add_to_database(c->truth, kino_format(&scratch, "%d", number)));
    return c->numbers[number].video - 1;
}

/* E, S, L, M and V are kinds of copy, X is none, and -1 marks a video that could not be judged. */
static bool add_label(const catalogue *c, kino_query *query, double number, const char *label, kino_error *err)
{
    if (!check_number(number, err))
        return false;
    const int video = video_numbered(c, (int)number), letter = toupper((unsigned char)label[0]);
    if (strcmp(label, "-1") == 0)
        return true;
    if (strlen(label) != 1 || !strchr("ESLMVX", letter))
        return kino_fail(err, "'%.20s' is none of the labels E, S, L, M, V, X and -1", label);
    const bool copy = letter != 'X';
    numbered *known = &c->numbers[(int)number];
    if (known->labelled_in == c->lists && known->is_a_copy != copy)
        return kino_fail(err, "video %.0f has another label already", number);
    *known = (numbered){known->video, c->lists, copy};
    kino_add_relation(c->truth, &query->labels, video, KINO_JUDGED | (copy ? KINO_RELEVANT : 0));
    /* The original files do not say which of a query's exact copies is the query, so any of them stands for it. */
    kino_database_entry *entry = &kino_database_of(c->truth)->entries.items[video];
    if (!c->indexed && letter == 'E' && entry->query < 0)
        entry->query = (int)(query - c->truth->queries.items);
    return true;
}

static bool blame(const kino_json *json, const cJSON *item, kino_error *err)
{
    const kino_error cause = *err;
    return kino_json_fail(json, item, err, "%s", cause.message);
}

static bool read_number(const kino_json *json, const cJSON *item, int *number, kino_error *err)
{
    return kino_json_int(json, item, NULL, number, err) && (check_number(*number, err) || blame(json, item, err));
}

/* The index is {id: number}, or a list by number with blanks. */
static bool read_index_entry(const kino_json *json, const cJSON *item, int place, const char **id, int *number,
                             kino_error *err)
{
    *id = item->string;
    *number = place;
    if (*id)
        return read_number(json, item, number, err);
    return kino_json_string(json, item, NULL, id, err) && (check_number(place, err) || blame(json, item, err));
}

/* If an id has several numbers, the last counts. */
static bool read_index(catalogue *c, const kino_json *json, kino_error *err)
{
    const char *key = kino_json_find(json->root, "vid2index") ? "vid2index" : "index";
    const cJSON *index = kino_json_find(json->root, key);
    if (!cJSON_IsArray(index) && !kino_json_object(json, json->root, key, &index, err))
        return false;
    KINO_SCOPED_ARENA(scratch);
    numbered **place_of_video = KINO_NEW(&scratch, numbered *, cJSON_GetArraySize(index));
    int place = 0;
    for (const cJSON *item = index->child; item; item = item->next) {
        const char *id;
        int number;
        if (!read_index_entry(json, item, place++, &id, &number, err))
            return false;
        if (!*id)
            continue;
        if (c->numbers[number].video)
            return kino_json_fail(json, item, err, "another id has the number %d too", number);
        const int video = kino_add_to_database(c->truth, id);
        if (place_of_video[video])
            place_of_video[video]->video = 0;
        place_of_video[video] = &c->numbers[number];
        c->numbers[number].video = video + 1;
    }
    c->indexed = true;
    return true;
}

static kino_query *read_query(const catalogue *c, const kino_json *json, const cJSON *item, kino_error *err)
{
    int number = 0;
    if (!cJSON_IsString(item) && !read_number(json, item, &number, err))
        return NULL;
    const int video =
        cJSON_IsString(item) ? kino_find_entry(c->truth, item->valuestring) : c->numbers[number].video - 1;
    kino_query *query = video < 0 ? NULL : kino_add_video_query(c->truth, video);
    if (!query)
        kino_json_set_error(json, item, err, video < 0 ? "this query is not in the index" : "this query comes twice");
    return query;
}

static bool read_labels(catalogue *c, const kino_json *json, const cJSON *labels, kino_query *query, kino_error *err)
{
    if (!kino_json_object(json, labels, NULL, &labels, err))
        return false;
    c->lists++;
    for (const cJSON *item = labels->child; item; item = item->next) {
        KINO_SCOPED_ARENA(scratch);
        char *end;
        const double number = strtod(item->string, &end);
        const char *label;
        if (!kino_json_id(json, item, NULL, &scratch, &label, err))
            return false;
        if (!add_label(c, query, end > item->string && !*end ? number : -1, label, err))
            return blame(json, item, err);
    }
    return true;
}

static bool read_excluded(const catalogue *c, const kino_json *json, const cJSON *list, kino_query *query,
                          kino_error *err)
{
    if (!kino_json_list(json, list, NULL, &list, err))
        return false;
    for (const cJSON *item = list->child; item; item = item->next) {
        int number;
        if (!read_number(json, item, &number, err))
            return false;
        kino_add_relation(c->truth, &query->labels, video_numbered(c, number), KINO_EXCLUDED);
    }
    return true;
}

static bool read_document(catalogue *c, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    const cJSON *queries, *labels, *excluded;
    if (!kino_pickle_or_json_read(path, &scratch, &json, err) || !read_index(c, &json, err) ||
        !kino_json_list(&json, json.root, "queries", &queries, err) ||
        !kino_json_list(&json, json.root, "ground_truth", &labels, err) ||
        !kino_json_list(&json, json.root, "excluded", &excluded, err))
        return false;
    const int count = cJSON_GetArraySize(queries);
    if (cJSON_GetArraySize(labels) != count || cJSON_GetArraySize(excluded) != count)
        return kino_fail(err, "%s: ground_truth and excluded need an entry for each of the %d queries", path, count);
    labels = labels->child;
    excluded = excluded->child;
    for (const cJSON *item = queries->child; item;
         item = item->next, labels = labels->next, excluded = excluded->next) {
        kino_query *query = read_query(c, &json, item, err);
        if (!query || !read_labels(c, &json, labels, query, err) || !read_excluded(c, &json, excluded, query, err))
            return false;
    }
    return true;
}

/* GT_7.rst has the labels of the seventh query. With an index, they replace those that came with it. */
static kino_query *query_of_file(const catalogue *c, const char *path, kino_error *err)
{
    const char *underscore = strrchr(kino_base_name(path), '_');
    const long topic = underscore ? strtol(underscore + 1, NULL, 10) : 0;
    kino_query *query = NULL;
    if (topic >= 1 && c->indexed && (size_t)topic <= c->truth->queries.count)
        query = &c->truth->queries.items[topic - 1];
    else if (topic >= 1 && !c->indexed)
        query =
            kino_add_video_query(c->truth, kino_add_entry(c->truth, kino_format(c->truth->arena, "query %ld", topic)));
    if (!query)
        kino_set_error(err, KINO_STATUS_FAILED, "%s: the name must give a query's number once, as GT_7.rst does", path);
    return query;
}

/* Keeps the cleaning. */
static void forget_labels(kino_segments *labels)
{
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (labels->items[i].label == KINO_EXCLUDED)
            labels->items[kept++] = labels->items[i];
    labels->count = kept;
}

static bool read_label_file(catalogue *c, const char *path, kino_error *err)
{
    enum { NUMBER, LABEL };
    static const kino_column columns[] = {
        [NUMBER] = {.names = "video_id|video|id|number"}, [LABEL] = {.names = "label|status"}, {0}};
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    kino_query *query = query_of_file(c, path, err);
    if (!query || !kino_table_read(path, columns, KINO_HEADER_OPTIONAL, &scratch, &table, err))
        return false;
    forget_labels(&query->labels.segments);
    c->lists++;
    for (size_t row = 0; row < table.rows; row++) {
        int number;
        if (!kino_table_int(&table, row, NUMBER, &number, err))
            return false;
        if (!add_label(c, query, number, kino_table_text(&table, row, LABEL), err))
            return kino_table_fail_at(&table, row, err);
    }
    return table.rows || kino_fail(err, "%s: has no labels", path);
}

bool kino_read_cc_web_video(const kino_scoring *job, kino_annotations *truth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_database *database = kino_start_truth(truth, kino_cc_web_video_rules);
    database->bare_ids = true;
    catalogue c = {truth, .numbers = KINO_NEW(&scratch, numbered, MOST_NUMBERS)};
    kino_strings files, label_files = {0};
    if (!kino_gather_truth(job, "/cc_web_video.pickle /cc_web_video.json .rst", &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        if (!kino_has_any_extension(files.items[i], KINO_DOCUMENT_EXTENSIONS))
            KINO_PUSH(&scratch, &label_files, files.items[i]);
        else if (c.indexed)
            kino_add_truth_note(truth, "%s is not read: an earlier file has the index.", files.items[i]);
        else if (!read_document(&c, files.items[i], err))
            return false;
    }
    for (size_t i = 0; i < label_files.count; i++)
        if (!read_label_file(&c, label_files.items[i], err))
            return false;
    if (!c.indexed && job->available)
        return kino_fail_usage(err,
                               "--available: only cc_web_video.pickle names the queries; add it as another --truth");
    if (!c.indexed) {
        database->undefined = KINO_EXCLUDED;
        kino_add_truth_note(truth,
                            "Without cc_web_video.pickle, videos go by number and there are no cleaned figures.");
    }
    return true;
}
