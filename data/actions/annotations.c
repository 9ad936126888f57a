/* A config's annotations: its file or manifest, checked, and completed from the `video_info` files. */
#include "data/actions/annotations.h"

#include "base/files.h"
#include "data/video_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool check_spelling(const kino_action_file *file, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings labels = file->labels.list;
    kino_names lowered = {0};
    for (size_t i = 0; i < labels.count; i++) {
        char *lower = kino_format(&scratch, "%s", labels.items[i]);
        for (char *letter = lower; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        const size_t twin = (size_t)kino_names_add(&scratch, &lowered, lower);
        if (twin != i)
            return kino_fail(err, "%s: the classes '%s' and '%s' differ only in letter case", file->path,
                             labels.items[twin], labels.items[i]);
    }
    return true;
}

static bool read_file(const char *path, bool with_actions, kino_arena *arena, kino_action_file *out, kino_error *err)
{
    const kino_action_needs needs = with_actions ? KINO_NEEDS_LABELS | KINO_NEEDS_SECONDS : 0;
    return kino_has_extension(path, ".json") ? kino_read_json_annotations(path, needs, arena, out, err)
                                             : kino_read_table_annotations(path, needs, arena, out, err);
}

/* Facts fill gaps. A table's subsets replace the file's own, since such a table lists the videos that have features. */
static void add_video_info(kino_action_file *file, const kino_action_file *info, kino_arena *arena)
{
    const bool sets_subsets = info->has_subsets && !info->official;
    file->has_subsets |= sets_subsets;
    for (size_t i = 0; sets_subsets && i < file->videos.count; i++)
        file->videos.items[i].subset = NULL;
    for (size_t i = 0; i < info->videos.count; i++) {
        kino_annotated_video *known = &info->videos.items[i];
        const int number = kino_find_id(&file->names, known->video.name);
        if (number < 0 && !sets_subsets)
            continue;
        kino_annotated_video *entry =
            number < 0 ? kino_annotated_video_called(file, known->video.name, arena) : &file->videos.items[number];
        entry->subset = sets_subsets ? known->subset : entry->subset;
        kino_fill_video_facts(&entry->video, known->video);
    }
}

static int compare(double a, double b) { return (a > b) - (a < b); }

static int by_time(const void *left, const void *right)
{
    const kino_action *a = left, *b = right;
    if (a->start != b->start)
        return compare(a->start, b->start);
    return a->end != b->end ? compare(a->end, b->end) : strcmp(a->label, b->label);
}

bool kino_annotations_read(const kino_action_config *config, const char *name, kino_arena *arena, kino_action_file *out,
                           kino_error *err)
{
    const char *path = kino_data_file(&config->common, name, arena);
    if (!(*config->manifest ? kino_read_action_manifest(path, arena, out, err)
                            : read_file(path, true, arena, out, err)) ||
        !check_spelling(out, err))
        return false;
    for (size_t i = 0; i < config->video_info.count; i++) {
        kino_action_file info;
        if (!read_file(kino_data_file(&config->common, config->video_info.items[i], arena), false, arena, &info, err))
            return false;
        add_video_info(out, &info, arena);
    }
    const bool drop_prefix = config->layout == KINO_LAYOUT_ACTIVITYNET && !out->official;
    for (size_t i = 0; i < out->videos.count; i++) {
        kino_action_video *video = &out->videos.items[i].video;
        video->result_name = drop_prefix ? kino_without_video_prefix(video->name) : video->name;
        if (video->actions.count)
            qsort(video->actions.items, video->actions.count, sizeof *video->actions.items, by_time);
    }
    return true;
}
