/* Building annotations, and looking videos up in them. */
#include "kino/annotations.h"

#include "data/video_names.h"

#include <string.h>

kino_video *kino_add_video(kino_annotations *annotations, const char *id)
{
    const size_t number = (size_t)kino_names_add(annotations->arena, &annotations->ids, id);
    for (size_t next = annotations->videos.count; next <= number; next++)
        KINO_PUSH(annotations->arena, &annotations->videos,
                  (kino_video){annotations->ids.list.items[next], .split = KINO_NO_ROLE, .role = KINO_NO_ROLE});
    return &annotations->videos.items[number];
}

kino_video *kino_find_video(const kino_annotations *annotations, const char *id)
{
    const int number = kino_find_id(&annotations->ids, id);
    return number < 0 || (size_t)number >= annotations->videos.count ? NULL : &annotations->videos.items[number];
}

static const char *copy_of(const char *text, kino_arena *arena)
{
    return text ? kino_copy_text(arena, text, strlen(text)) : NULL;
}

kino_query *kino_add_query(kino_annotations *annotations, const char *video, const char *id, const char *text)
{
    kino_arena *arena = annotations->arena;
    const kino_video *about = kino_add_video(annotations, video);
    KINO_PUSH(
        arena, &annotations->queries,
        (kino_query){copy_of(id, arena), copy_of(text, arena), .video = (int)(about - annotations->videos.items)});
    return &annotations->queries.items[annotations->queries.count - 1];
}

bool kino_visit_queries(const kino_annotations *annotations, kino_query_visitor *visit, void *context, kino_error *err)
{
    if (annotations->stream)
        return annotations->stream(annotations, visit, context, err);
    for (size_t q = 0; q < annotations->queries.count; q++)
        if (!visit(context, &annotations->queries.items[q], annotations->ids.list.items, err))
            return false;
    return true;
}

void kino_add_segment(kino_annotations *annotations, kino_labels *labels, kino_segment segment, const char *class_name)
{
    if (class_name)
        segment.label = kino_names_add(annotations->arena, &annotations->classes, class_name);
    /* Most queries have one window, and there may be millions of them. */
    if (!labels->segments.count)
        labels->segments = (kino_segments){kino_copy(annotations->arena, &segment, 1, sizeof segment), 1, 1};
    else
        KINO_PUSH(annotations->arena, &labels->segments, segment);
}
