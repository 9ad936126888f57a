/* Lists the videos or the queries that the inputs name, and marks those whose ids clash. */
#include "app/extract/sources.h"

#include "app/extract/videos.h"
#include "base/files.h"
#include "data/formats/records.h"
#include "eval/benchmarks/grounding/queries.h"

#include <string.h>

typedef struct {
    kino_arena *arena;
    kino_sources *sources;
    kino_names ids;
    kino_ints firsts; /* the first source of each id */
} listing;

static const char *clash(const listing *list, const kino_source *source, const kino_source *other)
{
    return kino_format(list->arena, "%s: its id %s is also that of %s; rename one", source->path, source->id,
                       other->path);
}

static void add_source(listing *list, kino_source source)
{
    const size_t number = (size_t)kino_names_add(list->arena, &list->ids, source.id);
    if (number == list->firsts.count) {
        KINO_PUSH(list->arena, &list->firsts, (int)list->sources->count);
    } else {
        kino_source *first = &list->sources->items[list->firsts.items[number]];
        if (source.text ? strcmp(source.text, first->text) == 0 : kino_same_file(source.path, first->path))
            return;
        first->fault = clash(list, first, &source);
        source.fault = clash(list, &source, first);
    }
    KINO_PUSH(list->arena, list->sources, source);
}

static bool add_videos(listing *list, const char *path, kino_error *err)
{
    kino_video_files videos = {0};
    if (!kino_list_videos(path, list->arena, &videos, err))
        return false;
    for (size_t i = 0; i < videos.count; i++)
        add_source(list, (kino_source){videos.items[i].id, .path = videos.items[i].path});
    return true;
}

static void add_query(listing *list, const char *path, int line, const char *id, const char *text)
{
    add_source(list, (kino_source){id, kino_format(list->arena, "%s: line %d", path, line), .text = text});
}

/* Numbered from 0, as `kino label teacher` numbers its concepts. */
static bool add_lines(listing *list, const char *path, kino_error *err)
{
    kino_bytes file;
    if (!kino_read_text(path, list->arena, &file, err))
        return false;
    int number = 0, count = 0;
    for (const char *line; (line = kino_next_line(&file.data));) {
        number++;
        if (line[strspn(line, " \t")])
            add_query(list, path, number, kino_format(list->arena, "%d", count++), line);
    }
    return count || kino_fail(err, "%s: has no queries", path);
}

/* A query with several windows may have its sentence in the first of its rows alone. */
static bool add_queries(listing *list, const char *path, kino_error *err)
{
    enum { ID, QUERY };
    const kino_column columns[] = {{.names = "query-id|qid"}, {.names = "query|sentence"}, {0}};
    kino_table table;
    if (kino_has_extension(path, ".txt"))
        return add_lines(list, path, err);
    if (kino_names_videos(path))
        return kino_fail_usage(err, "%s: this recipe reads label files, and the recipe clip reads videos", path);
    kino_json_rows rows;
    if (kino_is_ego4d_file(path) ? !kino_read_ego4d_rows(path, list->arena, &rows, err) ||
                                       !kino_records_of(path, rows, columns, list->arena, &table, err)
                                 : !kino_records_read(path, columns, list->arena, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++) {
        const char *id, *text = kino_table_text(&table, row, QUERY);
        if (!kino_table_name(&table, row, ID, &id, err))
            return false;
        if (*text || kino_names_find(&list->ids, id) < 0)
            add_query(list, path, kino_table_line(&table, row), id, text);
    }
    return true;
}

bool kino_list_sources(kino_strings inputs, bool of_text, kino_arena *arena, kino_sources *sources, kino_error *err)
{
    listing list = {arena, .sources = sources};
    for (size_t i = 0; i < inputs.count; i++)
        if (!(of_text ? add_queries : add_videos)(&list, inputs.items[i], err))
            return false;
    return true;
}

bool kino_fingerprint_source(const kino_source *source, uint64_t *fingerprint, kino_error *err)
{
    *fingerprint = source->text ? kino_hash(0, source->text, strlen(source->text)) : 0;
    return source->text || kino_fingerprint_video(source->path, fingerprint, err);
}
