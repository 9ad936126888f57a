/* Videos of one or a few long actions, already rescaled to 100 steps, as ActivityNet's public features are. */
#include "demo.h"

#include "base/files.h"
#include "data/formats/json.h"

#include <string.h>

enum { TRAINING_VIDEOS = 160, TEST_VIDEOS = 48, VIDEO_COUNT = TRAINING_VIDEOS + TEST_VIDEOS };
enum { STEPS = 100, FPS = 25, SNIPPET_FRAMES = 16 };

/* From 30 s to 4 min, and mostly not a whole number of snippets. */
static int frames_of(int number) { return 30 * FPS + number * 997 % (210 * FPS); }
static int feature_frames_of(int number) { return frames_of(number) / SNIPPET_FRAMES * SNIPPET_FRAMES; }
static double duration_of(int number) { return (double)frames_of(number) / FPS; }
static double seconds_per_step(int number) { return (double)feature_frames_of(number) / FPS / STEPS; }
static const char *subset_of(const demo_video *video) { return video->is_test ? "validation" : "training"; }
static const char *id_of(const demo_video *video) { return video->name + strlen("v_"); }

static void put_features(FILE *file, const void *video)
{
    for (int c = 0; c < WIDTH; c++)
        fprintf(file, "f%d%c", c, c + 1 < WIDTH ? ',' : '\n');
    for (int i = 0; i < STEPS * WIDTH; i++)
        fprintf(file, "%.4f%c", ((const demo_video *)video)->features[i], (i + 1) % WIDTH ? ',' : '\n');
}

static void put_video_info(FILE *file, const void *content)
{
    const demo_video *videos = content;
    fputs("video,numFrame,seconds,fps,rfps,subset,featureFrame\n", file);
    for (int i = 0; i < VIDEO_COUNT; i++)
        fprintf(file, "%s,%d,%g,%d,%d,%s,%d\n", videos[i].name, frames_of(i), duration_of(i), FPS, FPS,
                subset_of(&videos[i]), feature_frames_of(i));
}

static const cJSON *annotations(const demo_video *videos, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena);
    for (int i = 0; i < VIDEO_COUNT; i++) {
        cJSON *entry = cJSON_AddObjectToObject(root, videos[i].name);
        cJSON_AddNumberToObject(entry, "duration_second", duration_of(i));
        cJSON_AddNumberToObject(entry, "duration_frame", frames_of(i));
        cJSON_AddNumberToObject(entry, "feature_frame", feature_frames_of(i));
        add_annotations(entry, &videos[i], seconds_per_step(i));
    }
    return root;
}

static const cJSON *ground_truth(const demo_video *videos, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena);
    cJSON_AddStringToObject(root, "version", "GENERATED");
    cJSON_AddArrayToObject(root, "taxonomy");
    cJSON *database = cJSON_AddObjectToObject(root, "database");
    for (int i = TRAINING_VIDEOS; i < VIDEO_COUNT; i++) {
        cJSON *entry = cJSON_AddObjectToObject(database, id_of(&videos[i]));
        cJSON_AddStringToObject(entry, "subset", subset_of(&videos[i]));
        cJSON_AddNumberToObject(entry, "duration", duration_of(i));
        add_annotations(entry, &videos[i], seconds_per_step(i));
    }
    return root;
}

static const cJSON *class_scores(const demo_video *videos, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena);
    cJSON_AddItemToObject(root, "class", cJSON_CreateStringArray(class_names, CLASS_COUNT));
    cJSON *results = cJSON_AddObjectToObject(root, "results");
    for (int i = TRAINING_VIDEOS; i < VIDEO_COUNT; i++)
        kino_json_add_numbers(results, id_of(&videos[i]), videos[i].class_scores, CLASS_COUNT);
    return root;
}

bool write_activitynet(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *features = kino_join_path(&arena, folder, "csv_mean_100");
    if (!kino_make_folder(features, err))
        return false;
    demo_video *videos = KINO_NEW(&arena, demo_video, VIDEO_COUNT);
    for (int i = 0; i < VIDEO_COUNT; i++) {
        kino_random random = kino_random_stream(0, "activitynet", (uint64_t)i);
        videos[i] = (demo_video){.name = kino_format(&arena, "v_demo%07d", i),
                                 .is_test = i >= TRAINING_VIDEOS,
                                 .class = i % CLASS_COUNT,
                                 .steps = STEPS};
        plant_actions(&videos[i], (demo_lengths){6, 48}, &random, &arena);
        if (!kino_write_file(kino_format(&arena, "%s/%s.csv", features, videos[i].name), put_features, &videos[i], err))
            return false;
    }
    const demo_sampling i3d = {.stride = 1.5, .channels = WIDTH};
    return write_resampled(kino_join_path(&arena, folder, "i3d"), videos, VIDEO_COUNT, i3d, err) &&
           kino_write_file(kino_join_path(&arena, folder, "video_info_new.csv"), put_video_info, videos, err) &&
           kino_json_write(kino_join_path(&arena, folder, "anet_anno_action.json"), annotations(videos, &arena), err) &&
           kino_json_write(kino_join_path(&arena, folder, "validation_gt.json"), ground_truth(videos, &arena), err) &&
           kino_json_write(kino_join_path(&arena, folder, "cuhk_val_simp_share.json"), class_scores(videos, &arena),
                           err);
}
