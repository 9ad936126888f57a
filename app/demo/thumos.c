/* Long videos of many short actions, as THUMOS'14 has them. */
#include "demo.h"

#include "base/files.h"
#include "data/formats/h5.h"
#include "data/formats/json.h"
#include "data/formats/npy.h"

enum { TRAINING_VIDEOS = 80, TEST_VIDEOS = 24, VIDEO_COUNT = TRAINING_VIDEOS + TEST_VIDEOS };
enum { FRAMES_PER_STEP = 5, FPS = 30, LEAST_STEPS = 100, MOST_STEPS = 400 };
static const double seconds_per_step = (double)FRAMES_PER_STEP / FPS;

/* Seconds and frames, in the order of both tables. */
static void put_times(FILE *file, const demo_video *video, int action)
{
    const double start = action_seconds(video, action, 0, seconds_per_step);
    const double end = action_seconds(video, action, 1, seconds_per_step);
    fprintf(file, "%.1f,%.1f,%.0f,%.0f", start, end, start * FPS, end * FPS);
}

static void put_annotations(FILE *file, const demo_video *videos, int count)
{
    fputs("video,type,type_idx,start,end,startFrame,endFrame\n", file);
    for (const demo_video *video = videos; video < videos + count; video++)
        for (int i = 0; i < video->action_count; i++) {
            fprintf(file, "%s,%s,%d,", video->name, class_names[video->class], video->class + 1);
            put_times(file, video, i);
            fputc('\n', file);
        }
}

static void put_training(FILE *file, const void *videos) { put_annotations(file, videos, TRAINING_VIDEOS); }
static void put_test(FILE *file, const void *test) { put_annotations(file, test, TEST_VIDEOS); }

static void put_ground_truth(FILE *file, const void *test)
{
    fputs("video-name,t-init,t-end,f-init,f-end,video-duration,frame-rate,video-frames,label-idx\n", file);
    for (const demo_video *video = test; video < (const demo_video *)test + TEST_VIDEOS; video++)
        for (int i = 0; i < video->action_count; i++) {
            fprintf(file, "%s,", video->name);
            put_times(file, video, i);
            fprintf(file, ",%f,%d,%d,%d\n", video->steps * seconds_per_step, FPS, video->steps * FRAMES_PER_STEP,
                    video->class);
        }
}

static const cJSON *ground_truth(const demo_video *videos, kino_arena *arena)
{
    cJSON *root = kino_json_new(arena), *database = cJSON_AddObjectToObject(root, "database");
    for (const demo_video *video = videos; video < videos + VIDEO_COUNT; video++) {
        cJSON *entry = cJSON_AddObjectToObject(database, video->name);
        cJSON_AddStringToObject(entry, "subset", video->is_test ? "test" : "train");
        add_annotations(entry, video, seconds_per_step);
    }
    return root;
}

/* The public TSN files have a row for each frame, and each stream has half of the channels. */
static bool write_tsn(const char *folder, const char *subset, const demo_video *videos, int count, kino_error *err)
{
    static const char *const streams[] = {"flow", "rgb"};
    KINO_SCOPED_ARENA(arena);
    kino_named_array *features = KINO_NEW(&arena, kino_named_array, count);
    for (int s = 0; s < 2; s++) {
        const demo_sampling frames = {0, 1.0 / FRAMES_PER_STEP, s * WIDTH / 2, WIDTH / 2};
        for (int i = 0; i < count; i++)
            features[i] = (kino_named_array){videos[i].name, resample(&videos[i], frames, &arena)};
        if (!kino_h5_write(kino_format(&arena, "%s/%s_%s.h5", folder, streams[s], subset), features, count, err))
            return false;
    }
    return true;
}

/* ActionFormer's download: step i is centred on frame 4 i + 8. */
static bool write_i3d(const char *folder, const demo_video *videos, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    cJSON *root = kino_json_new(&arena), *database = cJSON_AddObjectToObject(root, "database");
    for (const demo_video *video = videos; video < videos + VIDEO_COUNT; video++) {
        cJSON *entry = cJSON_AddObjectToObject(database, video->name);
        cJSON_AddStringToObject(entry, "subset", video->is_test ? "Test" : "Validation");
        cJSON_AddNumberToObject(entry, "duration", video->steps * seconds_per_step);
        cJSON_AddNumberToObject(entry, "fps", FPS);
        add_annotations(entry, video, seconds_per_step);
    }
    const demo_sampling steps = {8.0 / FRAMES_PER_STEP, 4.0 / FRAMES_PER_STEP, .channels = WIDTH};
    const char *annotations = kino_join_path(&arena, folder, "annotations");
    return write_resampled(kino_join_path(&arena, folder, "i3d_features"), videos, VIDEO_COUNT, steps, err) &&
           kino_make_folder(annotations, err) &&
           kino_json_write(kino_join_path(&arena, annotations, "thumos14.json"), root, err);
}

bool write_thumos(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    demo_video *videos = KINO_NEW(&arena, demo_video, VIDEO_COUNT), *test = videos + TRAINING_VIDEOS;
    kino_named_array *features = KINO_NEW(&arena, kino_named_array, VIDEO_COUNT);
    float scores[TEST_VIDEOS][CLASS_COUNT];
    for (int i = 0; i < VIDEO_COUNT; i++) {
        kino_random random = kino_random_stream(0, "thumos", (uint64_t)i);
        demo_video *video = &videos[i];
        video->is_test = i >= TRAINING_VIDEOS;
        const int number = video->is_test ? i - TRAINING_VIDEOS : i;
        video->name = kino_format(&arena, "video_%s_%07d", video->is_test ? "test" : "validation", number + 1);
        video->class = i % CLASS_COUNT;
        video->steps = LEAST_STEPS + (int)kino_random_below(&random, MOST_STEPS - LEAST_STEPS);
        plant_actions(video, (demo_lengths){5, 40}, &random, &arena);
        features[i] = (kino_named_array){video->name, {2, {(size_t)video->steps, WIDTH}, video->features, NULL}};
        for (int class = 0; video->is_test && class < CLASS_COUNT; class ++)
            scores[number][class] = (float)video->class_scores[class];
    }
    const kino_array class_scores = {2, {TEST_VIDEOS, CLASS_COUNT}, scores[0], NULL};
    return kino_h5_write(kino_join_path(&arena, folder, "features.h5"), features, VIDEO_COUNT, err) &&
           write_tsn(folder, "val", videos, TRAINING_VIDEOS, err) &&
           write_tsn(folder, "test", test, TEST_VIDEOS, err) && write_i3d(folder, videos, err) &&
           kino_write_file(kino_join_path(&arena, folder, "val_Annotation.csv"), put_training, videos, err) &&
           kino_write_file(kino_join_path(&arena, folder, "test_Annotation.csv"), put_test, test, err) &&
           kino_write_file(kino_join_path(&arena, folder, "thumos14_test_groundtruth.csv"), put_ground_truth, test,
                           err) &&
           kino_json_write(kino_join_path(&arena, folder, "thumos_gt.json"), ground_truth(videos, &arena), err) &&
           kino_npy_write(kino_join_path(&arena, folder, "uNet_test.npy"), &class_scores, err);
}
