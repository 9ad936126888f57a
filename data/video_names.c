/* Finds ids under either spelling, and reads lists of them. */
#include "data/video_names.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/json.h"
#include "data/formats/table.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char prefix[] = "v_";

const char *kino_without_video_prefix(const char *name)
{
    return kino_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

int kino_find_id(const kino_names *names, const char *name)
{
    char prefixed[PATH_MAX];
    int number = kino_names_find(names, name);
    if (number < 0 && snprintf(prefixed, sizeof prefixed, "%s%s", prefix, name) < (int)sizeof prefixed)
        number = kino_names_find(names, prefixed);
    return number >= 0 ? number : kino_names_find(names, kino_without_video_prefix(name));
}

bool kino_read_id_table(const char *path, kino_arena *arena, kino_names *ids, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_column columns[] = {{.names = "video|video-name|video-id|id|name"}, {0}};
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_OPTIONAL, &scratch, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++) {
        const char *video;
        if (!kino_table_name(&table, row, 0, &video, err))
            return false;
        kino_names_add(arena, ids, video);
    }
    return true;
}

static bool read_id_list(const char *path, const char *text, kino_arena *arena, kino_names *ids, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_json_parse(path, text, &scratch, &json, err))
        return false;
    for (const cJSON *item = json.root->child; item; item = item->next) {
        const char *id;
        if (!kino_json_id(&json, item, NULL, &scratch, &id, err))
            return false;
        kino_names_add(arena, ids, id);
    }
    return true;
}

bool kino_read_ids(const char *path, kino_arena *arena, kino_names *ids, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (kino_has_any_extension(path, ".csv .tsv"))
        return kino_read_id_table(path, arena, ids, err);
    if (!kino_read_text(path, &scratch, &file, err))
        return false;
    if (file.data[strspn(file.data, " \t\r\n")] == '[')
        return read_id_list(path, file.data, arena, ids, err);
    for (char *line; (line = kino_next_line(&file.data));) {
        line += strspn(line, " \t\"");
        for (char *end = line + strlen(line); end > line && strchr(" \t\"", end[-1]); end--)
            end[-1] = '\0';
        if (*line)
            kino_names_add(arena, ids, line);
    }
    return ids->list.count || kino_fail(err, "%s: lists no ids", path);
}
