/* Each answer has a folder with its page, its summary video and its clips. One more pass over the video makes them. */
#include "base/files.h"
#include "app/predict/predictor.h"
#include "app/report/answer.h"
#include "base/interrupt.h"
#include "data/video/clips.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME_BYTES = 100 };

typedef struct {
    cJSON *answer;
    const char *folder;
    kino_strings thumbnails;
    kino_arena *arena;
} answer_files;

typedef struct {
    kino_arena *arena;
    const char *video;
    KINO_LIST(kino_frame_sampler) samplers;
    KINO_LIST(kino_clip_writer *) clips;
} cutting;

/* The words of the video's name and of the query, between hyphens. */
static const char *name_folder(const cJSON *answer, kino_names *taken, kino_arena *arena)
{
    const char *query = cJSON_GetStringValue(kino_json_find(answer, "query"));
    const char *text = kino_format(arena, "%s %s", kino_json_find(answer, "video")->valuestring, query ? query : "");
    char stem[LONGEST_NAME_BYTES + 8] = "";
    size_t length = 0;
    bool in_word = false;
    for (const unsigned char *at = (const unsigned char *)text; *at && length + 2 < sizeof stem; at++) {
        if (length >= LONGEST_NAME_BYTES && (*at & 0xc0) != 0x80) /* never within a character */
            break;
        const bool kept = isalnum(*at) || *at == '_' || *at >= 0x80;
        if (kept && !in_word && length)
            stem[length++] = '-';
        if (kept)
            stem[length++] = (char)*at;
        in_word = kept;
    }
    const char *name = kino_format(arena, "%s", length ? stem : "answer");
    for (int copy = 2; kino_names_find(taken, name) >= 0; copy++)
        name = kino_format(arena, "%s.%d", length ? stem : "answer", copy);
    return name;
}

static kino_span span_of(const cJSON *item)
{
    return (kino_span){kino_json_number_at(item, "start"), kino_json_number_at(item, "end")};
}

/* `owner` gets the file's path under `key`, unless the spans have no length. */
static bool plan_clip(cutting *plan, const char *path, kino_spans spans, cJSON *owner, const char *key, kino_error *err)
{
    if (kino_same_file(path, plan->video))
        return kino_fail(err, "%s: would be written over; name another folder with -o", plan->video);
    kino_clip_writer *clip = kino_new_clip(path, spans, plan->arena);
    if (clip) {
        KINO_PUSH(plan->arena, &plan->clips, clip);
        KINO_PUSH(plan->arena, &plan->samplers, kino_clip_sampler(clip));
        cJSON_AddStringToObject(owner, key, path);
    }
    return true;
}

/* The summary is one file, and each of the first items of any other list is one. */
static bool plan_clips(cutting *plan, const answer_files *files, int clips, kino_error *err)
{
    kino_spans summary = {0};
    for (cJSON *list = files->answer->child; list; list = list->next) {
        int rank = 0;
        for (cJSON *item = kino_is_span_list(list) ? list->child : NULL; item; item = item->next) {
            kino_span span = span_of(item);
            if (strcmp(list->string, "summary") == 0)
                KINO_PUSH(plan->arena, &summary, span);
            else if (++rank <= clips &&
                     !plan_clip(plan, kino_format(plan->arena, "%s/%s-%d.mp4", files->folder, list->string, rank),
                                (kino_spans){&span, 1, 1}, item, "clip", err))
                return false;
        }
    }
    return !summary.count || plan_clip(plan, kino_join_path(plan->arena, files->folder, "summary.mp4"), summary,
                                       files->answer, "summary_video", err);
}

static bool take_thumbnail(void *context, const kino_frame *frame, kino_error *err)
{
    answer_files *files = context;
    const char *url = kino_thumbnail(frame, KINO_THUMBNAIL_SIDE, KINO_THUMBNAIL_SIDE, files->arena, err);
    KINO_PUSH(files->arena, &files->thumbnails, url);
    return url;
}

static bool go_on(void *context __attribute__((unused)), const kino_frame *frame __attribute__((unused)),
                  kino_error *err)
{
    return kino_not_interrupted(err);
}

static bool cut_video(const char *path, answer_files *all, size_t count, int clips, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cutting plan = {.arena = &scratch, .video = path};
    KINO_PUSH(&scratch, &plan.samplers, (kino_frame_sampler){KINO_EVERY_NTH, .step = 1, .take = go_on});
    for (answer_files *files = all; files < all + count; files++) {
        KINO_PUSH(&scratch, &plan.samplers,
                  (kino_frame_sampler){KINO_AT_TIMES, .times = kino_pictured_times(files->answer, &scratch),
                                       .take = take_thumbnail, .context = files});
        if (!plan_clips(&plan, files, clips, err))
            return false;
    }
    const kino_scan scan = {plan.samplers.items, plan.samplers.count, .label = "cutting", .quiet = true};
    if (!kino_scan_video(path, &scan, &scratch, &(kino_scanned){0}, err))
        return false;
    for (size_t i = 0; i < plan.clips.count; i++)
        if (!kino_finish_clip(plan.clips.items[i], err))
            return false;
    return true;
}

bool kino_write_answer_files(kino_predictor *asker, const kino_chosen_video *video, cJSON *first, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    KINO_LIST(answer_files) all = {0};
    for (cJSON *answer = first; answer; answer = answer->next) {
        const char *name = name_folder(answer, &asker->folders, &scratch);
        const char *folder = kino_join_path(&scratch, asker->job->folder, name);
        kino_names_add(asker->arena, &asker->folders, name);
        KINO_PUSH(&scratch, &all, (answer_files){answer, folder, .arena = &scratch});
        if (!kino_make_folder(folder, err))
            return false;
    }
    if (video->path && !cut_video(video->path, all.items, all.count, asker->job->clips, err))
        return false;
    for (const answer_files *files = all.items; files < all.items + all.count; files++) {
        const char *page = kino_join_path(&scratch, files->folder, KINO_ANSWER_PAGE);
        if (!kino_write_answer_page(page, asker->run, files->answer, files->thumbnails, err))
            return false;
        cJSON_AddStringToObject(files->answer, "page", page);
    }
    return true;
}
