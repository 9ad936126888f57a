/* The three forms of annotations, each turned into the rows of the first: JSON lines, which are read one at a time;
 * TVSum's and YouTube's object of videos, with its splits; and a user's manifest. */
#include "data/formats/records.h"
#include "data/grounding/steps.h"
#include "data/unported_manifest.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const kino_grounding_config *config;
    kino_grounding_visitor *visit;
    void *context;
    size_t corpus;
    kino_role listed;
} visit_plan;

static bool visit_row(const kino_json *row, void *context, kino_error *err)
{
    const visit_plan *plan = context;
    const cJSON *object;
    const char *fold = plan->config->fold, *domain = fold;
    if (!kino_json_object(row, row->root, NULL, &object, err) ||
        (*fold && !kino_json_string(row, object, "domain", &domain, err)))
        return false;
    return strcasecmp(domain, fold) != 0 ||
           plan->visit((kino_grounding_row){row, plan->corpus, plan->listed}, plan->context, err);
}

static bool visit_lines(visit_plan plan, const char *file, size_t corpus, kino_role listed, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    plan.corpus = corpus;
    plan.listed = listed;
    return !*file || kino_json_walk_lines(kino_data_file(&plan.config->common, file, &scratch), visit_row, &plan, err);
}

/* The query is TVSum's title, or else the domain. */
static bool visit_video(visit_plan *plan, const kino_json *videos, const cJSON *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *marks;
    const char *domain, *query;
    if (!kino_json_list(videos, video, kino_json_find(video, "anno") ? "anno" : "match", &marks, err) ||
        !kino_json_string(videos, video, "domain", &domain, err) ||
        !kino_json_string(videos, video, kino_json_find(video, "title") ? "title" : "domain", &query, err))
        return false;
    cJSON *row = kino_json_new(&scratch);
    cJSON_AddStringToObject(row, "qid", video->string);
    cJSON_AddStringToObject(row, "vid", video->string);
    cJSON_AddStringToObject(row, "query", query);
    cJSON_AddStringToObject(row, "domain", domain);
    cJSON_AddItemToObject(row, "label", cJSON_Duplicate(marks, true));
    return visit_row(&(kino_json){videos->path, row, .place = video->string}, plan, err);
}

/* cJSON finds a member by walking past all before it. */
typedef struct {
    kino_json json;
    kino_names names;
    KINO_LIST(const cJSON *) members;
} video_index;

static bool read_videos(const char *path, kino_arena *arena, video_index *videos, kino_error *err)
{
    const cJSON *all;
    if (!kino_json_read(path, arena, &videos->json, err) ||
        !kino_json_object(&videos->json, videos->json.root, NULL, &all, err))
        return false;
    for (const cJSON *video = all->child; video; video = video->next) {
        if ((size_t)kino_names_add(arena, &videos->names, video->string) < videos->members.count)
            return kino_json_fail(&videos->json, video, err, "the video is given twice");
        KINO_PUSH(arena, &videos->members, video);
    }
    return true;
}

/* The public splits name some videos that were never annotated. */
static bool visit_split(visit_plan plan, const video_index *videos, const kino_json *splits, const cJSON *domain,
                        kino_role listed, kino_error *err)
{
    const cJSON *ids;
    plan.listed = listed;
    plan.corpus = listed == KINO_TEST;
    if (!kino_json_list(splits, domain, listed == KINO_TEST ? "val" : "train", &ids, err))
        return false;
    for (const cJSON *id = ids->child; id; id = id->next) {
        const char *name;
        if (!kino_json_string(splits, id, NULL, &name, err))
            return false;
        const int video = kino_names_find(&videos->names, name);
        if (video >= 0 && !visit_video(&plan, &videos->json, videos->members.items[video], err))
            return false;
    }
    return true;
}

static bool visit_splits(visit_plan plan, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_config *config = plan.config;
    video_index videos = {0};
    kino_json splits;
    const cJSON *domains;
    if (config->train.count != 1 || *config->test)
        return kino_fail(err, "data.splits divides the one file of data.train, and goes with no data.test");
    if (!read_videos(kino_data_file(&config->common, config->train.items[0], &scratch), &scratch, &videos, err) ||
        !kino_read_domain_splits(config, &scratch, &splits, err) ||
        !kino_json_object(&splits, splits.root, NULL, &domains, err))
        return false;
    for (const cJSON *domain = domains->child; domain; domain = domain->next)
        if (!visit_split(plan, &videos, &splits, domain, KINO_LABELLED, err) ||
            !visit_split(plan, &videos, &splits, domain, KINO_TEST, err))
            return false;
    return true;
}

enum { VIDEO, SPLIT, ID, QUERY, START, END, DURATION };

/* A manifest has a row for each window, so a query may have several. */
typedef struct {
    cJSON *json;
    int line;
    kino_role listed;
} gathered;

typedef struct {
    kino_table table;
    kino_names ids;
    KINO_LIST(gathered) queries;
    kino_arena *arena;
} manifest;

static bool start_query(manifest *m, size_t row, const char *id, const char *video, kino_role listed, kino_error *err)
{
    double duration = 0;
    if (!kino_table_positive(&m->table, row, DURATION, &duration, err))
        return false;
    cJSON *json = kino_json_new(m->arena);
    cJSON_AddStringToObject(json, "qid", id);
    cJSON_AddStringToObject(json, "vid", video);
    cJSON_AddStringToObject(json, "query", kino_table_text(&m->table, row, QUERY));
    cJSON_AddArrayToObject(json, "relevant_windows");
    if (duration)
        cJSON_AddNumberToObject(json, "duration", duration);
    KINO_PUSH(m->arena, &m->queries, (gathered){json, kino_table_line(&m->table, row), listed});
    return true;
}

static bool gather_row(manifest *m, size_t row, kino_error *err)
{
    const kino_table *table = &m->table;
    const char *id, *video;
    kino_role listed;
    if (!kino_table_name(table, row, ID, &id, err) || !kino_table_name(table, row, VIDEO, &video, err) ||
        !kino_manifest_split(table, row, SPLIT, &listed, err))
        return false;
    const size_t number = (size_t)kino_names_add(m->arena, &m->ids, id);
    if (number == m->queries.count && !start_query(m, row, id, video, listed, err))
        return false;
    const gathered *query = &m->queries.items[number];
    if (query->listed != listed || strcmp(kino_json_find(query->json, "vid")->valuestring, video) != 0)
        return kino_table_fail(table, row, err, "the query %s has another video or split on line %d", id, query->line);
    if (kino_table_is_blank(table, row, START) && kino_table_is_blank(table, row, END))
        return true;
    double window[2];
    if (!kino_table_number(table, row, START, &window[0], err) || !kino_table_number(table, row, END, &window[1], err))
        return false;
    if (window[1] < window[0])
        return kino_table_fail(table, row, err, "the window ends before it starts");
    cJSON_AddItemToArray(cJSON_GetObjectItem(query->json, "relevant_windows"), cJSON_CreateDoubleArray(window, 2));
    return true;
}

static bool visit_manifest(visit_plan plan, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_grounding_config *config = plan.config;
    const kino_column columns[] = {
        KINO_VIDEO_COLUMN,  KINO_SPLIT_COLUMN, {.names = "query-id|qid"},      {"query|sentence", .optional = true},
        {.names = "start"}, {.names = "end"},  {"duration", .optional = true}, {0}};
    manifest m = {.arena = &scratch};
    if (config->train.count || *config->validation || *config->test || *config->splits)
        return kino_fail(err, "data.manifest takes the place of data.train, validation, test and splits; "
                              "empty them, or it with `data.manifest=`");
    if (!kino_records_read(kino_data_file(&config->common, config->manifest, &scratch), columns, &scratch, &m.table,
                           err))
        return false;
    for (size_t row = 0; row < m.table.rows; row++)
        if (!gather_row(&m, row, err))
            return false;
    for (size_t i = 0; i < m.queries.count; i++) {
        const gathered *query = &m.queries.items[i];
        plan.listed = query->listed;
        if (!visit_row(&(kino_json){m.table.path, query->json, .line = query->line}, &plan, err))
            return false;
    }
    return true;
}

bool kino_visit_grounding_rows(const kino_grounding_config *config, bool training, kino_grounding_visitor *visit,
                               void *context, kino_error *err)
{
    const visit_plan plan = {config, visit, .context = context};
    const size_t scored = config->train.count;
    if (*config->manifest)
        return visit_manifest(plan, err);
    if (*config->splits)
        return visit_splits(plan, err);
    for (size_t i = 0; training && i < config->train.count; i++)
        if (!visit_lines(plan, config->train.items[i], i, KINO_LABELLED, err))
            return false;
    return (!training || visit_lines(plan, config->validation, scored, KINO_HELD_OUT, err)) &&
           visit_lines(plan, config->test, scored, KINO_TEST, err);
}
