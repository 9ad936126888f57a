/* Lists the videos of the command line's inputs, and opens the features of those that are chosen. */
#include "app/predict/inputs.h"

#include "app/extract/videos.h"
#include "base/files.h"
#include "base/text.h"

bool kino_list_input(const char *input, kino_feature_config *format, kino_arena *arena, kino_strings *names,
                     kino_error *err)
{
    const kino_strings streams = kino_split_text(input, kino_exists(input) ? "" : ",", arena), own = format->streams;
    /* Each stream is scaled on its own, so a file in which they are joined already would give other values. */
    if (format->unit_rows && own.count > 1 && streams.count != own.count)
        return kino_fail(err, "%s: the model takes %zu streams, like %s and %s; join their paths with commas", input,
                         own.count, own.items[0], own.items[1]);
    format->root = "";
    format->streams = streams;
    format->lazy = true;
    *names = (kino_strings){0};
    return kino_features_list(format, arena, names, err);
}

static bool is_chosen(const kino_video_choice *choice, const char *name)
{
    return (!choice->only || kino_names_find(choice->only, name) >= 0) &&
           (!choice->skip || kino_names_find(choice->skip, name) < 0);
}

static bool choose_features(const kino_video_choice *choice, const char *input, kino_feature_config format,
                            kino_arena *arena, kino_chosen_videos *chosen, kino_error *err)
{
    kino_strings names, kept = {0};
    format.key = choice->key ? choice->key : format.key;
    if (!kino_list_input(input, &format, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (is_chosen(choice, names.items[i]))
            KINO_PUSH(arena, &kept, names.items[i]);
    const kino_features *features = kino_features_open(&format, kept, arena, err);
    for (int i = 0; features && i < (int)kept.count; i++)
        KINO_PUSH(arena, chosen, (kino_chosen_video){kept.items[i], NULL, features, i, input});
    return features;
}

bool kino_choose_videos(const kino_video_choice *choice, kino_feature_config format, kino_arena *arena,
                        kino_chosen_videos *chosen, kino_error *err)
{
    for (const char **input = choice->inputs.items; input < choice->inputs.items + choice->inputs.count; input++) {
        kino_video_files files = {0};
        if (kino_names_videos(*input) ? !kino_list_videos(*input, arena, &files, err)
                                      : !choose_features(choice, *input, format, arena, chosen, err))
            return false;
        for (const kino_video_file *file = files.items; file < files.items + files.count; file++)
            if (is_chosen(choice, file->id))
                KINO_PUSH(arena, chosen, (kino_chosen_video){file->id, .path = file->path, .input = file->path});
    }
    return true;
}

bool kino_has_video_files(kino_chosen_videos chosen)
{
    for (size_t i = 0; i < chosen.count; i++)
        if (chosen.items[i].path)
            return true;
    return false;
}
