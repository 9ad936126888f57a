#include "data/copies.h"
#include "data/formats/records.h"
#include "data/unported_manifest.h"

#include <strings.h>

/* A video is paired with so many earlier ones of its group, so that the pairs grow no faster than the videos. */
enum { PARTNERS = 32 };
enum { VIDEO, SPLIT, GROUP, QUERY };

typedef struct {
    kino_names videos, groups;
    kino_names shared; /* the groups of several videos */
    kino_ints listed;  /* of each group */
} census;

static bool read_query(const kino_table *table, size_t row, bool *query, kino_error *err)
{
    static const char *const words[] = {"", "0", "0.0", "no", "false", "1", "1.0", "yes", "true"};
    const char *text = kino_table_is_blank(table, row, QUERY) ? "" : kino_table_text(table, row, QUERY);
    for (size_t i = 0; i < KINO_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *query = i >= 5;
            return true;
        }
    return kino_table_fail(table, row, err, "query: '%.40s' is neither yes nor no", text);
}

static bool read_row(const kino_table *table, size_t row, census *seen, kino_arena *arena, kino_grouped_video *video,
                     kino_error *err)
{
    video->group = kino_table_is_blank(table, row, GROUP) ? "" : kino_table_text(table, row, GROUP);
    if (!kino_table_name(table, row, VIDEO, &video->name, err) ||
        !kino_manifest_split(table, row, SPLIT, &video->listed, err) || !read_query(table, row, &video->query, err))
        return false;
    if ((size_t)kino_names_add(arena, &seen->videos, video->name) < row)
        return kino_table_fail(table, row, err, "the video %s comes twice", video->name);
    if (video->listed == KINO_UNLABELLED)
        video->group = "";
    if (!*video->group)
        return !video->query || kino_table_fail(table, row, err, "the query %s has no group to find", video->name);
    const size_t group = (size_t)kino_names_add(arena, &seen->groups, video->group);
    if (group == seen->listed.count)
        KINO_PUSH(arena, &seen->listed, video->listed);
    else
        kino_names_add(arena, &seen->shared, video->group);
    return seen->listed.items[group] == video->listed ||
           kino_table_fail(table, row, err, "the group %s has videos in two splits", video->group);
}

bool kino_read_groups(const char *path, kino_arena *arena, kino_grouped_videos *videos, kino_error *err)
{
    static const kino_column columns[] = {
        KINO_VIDEO_COLUMN, KINO_SPLIT_COLUMN, {.names = "group"}, {"query", .optional = true}, {0}};
    kino_table table;
    census seen = {0};
    *videos = (kino_grouped_videos){0};
    if (!kino_records_read(path, columns, arena, &table, err))
        return false;
    for (size_t row = 0; row < table.rows; row++) {
        kino_grouped_video video;
        if (!read_row(&table, row, &seen, arena, &video, err))
            return false;
        KINO_PUSH(arena, videos, video);
    }
    for (size_t i = 0; !kino_table_has(&table, QUERY) && i < videos->count; i++)
        videos->items[i].query = kino_names_find(&seen.shared, videos->items[i].group) >= 0;
    return true;
}

void kino_add_groups(const kino_grouped_videos *videos, kino_arena *arena, kino_copies *copies)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names groups = {0};
    kino_ints *members = KINO_NEW(&scratch, kino_ints, videos->count);
    for (size_t i = 0; i < videos->count; i++) {
        const kino_grouped_video *row = &videos->items[i];
        if (row->listed == KINO_TEST)
            continue;
        const int video = kino_names_add(arena, &copies->videos, row->name);
        if (row->listed == KINO_HELD_OUT)
            kino_names_add(arena, &copies->held_out, row->name);
        if (!*row->group)
            continue;
        kino_ints *earlier = &members[kino_names_add(&scratch, &groups, row->group)];
        for (size_t j = earlier->count - KINO_MIN(earlier->count, PARTNERS); j < earlier->count; j++)
            kino_add_pair(copies, earlier->items[j], video, arena)->overlap = 1;
        KINO_PUSH(&scratch, earlier, video);
    }
}
