#include "grounding.h"

kino_grounding_room kino_grounding_room_for(const grounding_task *task, const char *prefix,
                                            const kino_grounding_queries *queries, int batch)
{
    kino_grounding_room room = {prefix, .video_width = task->video_width, .text_width = task->data.text_width,
                                .position_width = task->univtg.trunk.width,
                                .padding = task->network->padding ? task->network->padding(task) : 0};
    kino_grounding_widen_room(&room, queries, batch);
    return room;
}

void kino_grounding_widen_room(kino_grounding_room *room, const kino_grounding_queries *queries, int batch)
{
    for (size_t i = 0; i < queries->count; i++) {
        const kino_grounding_query *query = queries->items[i];
        const int whole[] = {kino_query_timeline(query).clips, 0};
        const int *lengths = query->video->segments ? query->video->segments : whole;
        for (int segment = 0; lengths[segment]; segment++) {
            room->samples = KINO_MAX(room->samples, batch * (segment + 1));
            room->clips = KINO_MAX(room->clips, lengths[segment]);
        }
        room->words = KINO_MAX(room->words, query->tokens->rows);
    }
}

/* Neighbouring queries of one video get the same memory, by which a batch knows them. */
static const float *read_video(const grounding_task *task, const kino_grounding_query *query,
                               const grounding_examples *examples, kino_error *err)
{
    const size_t count = examples->origins.count;
    if (count && examples->origins.items[count - 1].query->video == query->video && !query->video->segments)
        return examples->samples.items[count - 1].video;
    if (task->data.zero_video)
        return kino_alloc(examples->arena, (size_t)query->video->clips.rows * task->video_width, sizeof(float));
    return kino_grounding_read(&query->video->clips, examples->arena, err);
}

bool kino_grounding_add_examples(const grounding_task *task, const kino_grounding_query *query,
                                 grounding_examples *examples, kino_error *err)
{
    const float *video = read_video(task, query, examples, err);
    const float *text = video ? kino_grounding_read(query->tokens, examples->arena, err) : NULL;
    if (!text)
        return false;
    const kino_clip_timeline timeline = kino_query_timeline(query);
    float *anchors = KINO_NEW(examples->arena, float, timeline.clips);
    for (int clip = 0; clip < timeline.clips; clip++)
        anchors[clip] = kino_clip_anchor(&timeline, clip);

    /* Only training comes back to the same features. */
    const bool lasting = task->request.training && video == query->video->clips.values && text == query->tokens->values;
    const int *segment = query->video->segments;
    const int words = task->data.max_words ? KINO_MIN(query->tokens->rows, task->data.max_words) : query->tokens->rows;
    for (int first = 0, clips; first < timeline.clips; first += clips) {
        clips = segment ? *segment++ : timeline.clips;
        KINO_PUSH(examples->arena, &examples->samples,
                  (kino_grounding_sample){video + (size_t)first * task->video_width, anchors + first, text, clips,
                                          words, .span = segment ? KINO_QFVS_SPAN : 0, .lasting = lasting});
        KINO_PUSH(examples->arena, &examples->origins, (grounding_origin){query, first});
    }
    return true;
}
