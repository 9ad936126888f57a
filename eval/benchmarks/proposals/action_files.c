/* The JSON files and the tables in which ActivityNet and THUMOS'14 are annotated. */
#include "base/files.h"
#include "data/formats/json.h"
#include "eval/benchmarks/proposals/actions.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const char ambiguous[] = "Ambiguous", reversed[] = "the action ends before it starts";

bool kino_is_ambiguous(const char *class_name) { return strcasecmp(class_name, ambiguous) == 0; }

const kino_action_detail *kino_action_detail_of(const kino_video *video)
{
    static const kino_action_detail none;
    return video->detail ? video->detail : &none;
}

void kino_set_label_id(kino_annotations *annotations, const char *class_name, int id)
{
    const int label = kino_names_find(&annotations->classes, class_name);
    if (label < 0 || id < 0)
        return;
    if (!annotations->detail)
        annotations->detail = KINO_NEW(annotations->arena, kino_ints, 1);
    kino_ints *ids = annotations->detail;
    while (ids->count <= (size_t)label)
        KINO_PUSH(annotations->arena, ids, -1);
    ids->items[label] = id;
}

kino_segment kino_segment_in_frames(const kino_video *video, size_t segment)
{
    const kino_segments *frames = &kino_action_detail_of(video)->frames;
    if (segment < frames->count && !isnan(frames->items[segment].start))
        return frames->items[segment];
    const double stated_fps = video->fps > 0 ? video->fps : kino_action_detail_of(video)->counted_fps;
    const double fps = video->timeline.steps ? video->timeline.fps : stated_fps;
    const kino_segment *seconds = &video->labels.segments.items[segment];
    return fps > 0 ? (kino_segment){seconds->start * fps, .end = seconds->end * fps} : (kino_segment){NAN, .end = NAN};
}

bool kino_is_in_subset(const kino_video *video, const char *subset)
{
    return video->subset && (!subset || strcasecmp(video->subset, subset) == 0);
}

bool kino_has_subset(const kino_annotations *file, const char *subset)
{
    for (size_t v = 0; v < file->videos.count; v++)
        if (kino_is_in_subset(&file->videos.items[v], subset))
            return true;
    return false;
}

void kino_add_subsets(const kino_annotations *file, kino_arena *arena, kino_names *subsets)
{
    for (size_t v = 0; v < file->videos.count; v++)
        if (file->videos.items[v].subset)
            kino_names_add(arena, subsets, file->videos.items[v].subset);
}

static kino_video *with_detail(kino_annotations *out, kino_video *video)
{
    if (!video->detail)
        video->detail = KINO_NEW(out->arena, kino_action_detail, 1);
    return video;
}

static kino_video *add_video(kino_annotations *out, const char *id, const char *subset, bool has_prefix)
{
    kino_video *video = with_detail(out, kino_add_video(out, id));
    ((kino_action_detail *)video->detail)->has_prefix = has_prefix;
    if (*subset && !video->subset)
        video->subset = kino_copy_text(out->arena, subset, strlen(subset));
    return video;
}

/* False if it ends before it starts. `frames` is NULL for all of a file's actions or for none. */
static bool add_action(kino_annotations *out, kino_video *video, kino_segment seconds, const kino_segment *frames,
                       const char *label)
{
    kino_action_detail *detail = video->detail;
    kino_add_segment(out, &video->labels, seconds, label);
    if (frames)
        KINO_PUSH(out->arena, &detail->frames, *frames);
    return !(seconds.end < seconds.start) && !(frames && frames->end < frames->start);
}

/* A fact is a positive number about a video, or 0 while it is unknown. */
enum { DURATION, FPS, FRAMES, FEATURE_FRAMES, FACT_COUNT };

static double *fact_of(kino_video *video, int fact)
{
    kino_action_detail *detail = video->detail;
    return (double *[]){&video->duration, &video->fps, &detail->frame_count, &detail->feature_frames}[fact];
}

void kino_add_video_info(kino_annotations *file, const kino_annotations *info)
{
    const bool sets_subsets = !kino_has_extension(info->path, ".json") && kino_has_subset(info, NULL);
    for (size_t v = 0; sets_subsets && v < file->videos.count; v++)
        file->videos.items[v].subset = NULL;
    for (kino_video *told = info->videos.items; told < info->videos.items + info->videos.count; told++) {
        kino_video *video = kino_find_video(file, told->id);
        if (!video && !sets_subsets)
            continue;
        video = with_detail(file, video ? video : kino_add_video(file, told->id));
        if (sets_subsets)
            video->subset = told->subset;
        for (int fact = 0; fact < FACT_COUNT; fact++)
            if (*fact_of(video, fact) == 0)
                *fact_of(video, fact) = *fact_of(told, fact);
    }
}

/* JSON. */

static bool read_json_facts(const kino_json *json, const cJSON *item, kino_video *video, kino_error *err)
{
    static const struct {
        const char *key;
        int fact;
    } keys[] = {{"duration", DURATION},
                {"duration_second", DURATION},
                {"fps", FPS},
                {"duration_frame", FRAMES},
                {"feature_frame", FEATURE_FRAMES}};
    for (size_t i = 0; i < KINO_COUNT(keys); i++) {
        const cJSON *value = kino_json_find(item, keys[i].key);
        double *fact = fact_of(video, keys[i].fact);
        if (value && !kino_json_number(json, value, NULL, fact, err))
            return false;
        if (*fact < 0)
            return kino_json_fail(json, value, err, "%g is negative", *fact);
    }
    const double frames = kino_json_number_at(item, "frame");
    if (frames > 0 && isfinite(frames) && video->duration > 0)
        ((kino_action_detail *)video->detail)->counted_fps = frames / video->duration;
    return true;
}

static bool read_json_action(const kino_json *json, const cJSON *item, int needs, kino_annotations *out,
                             kino_video *video, kino_error *err)
{
    double seconds[2], frames[2] = {NAN, NAN};
    const char *label = "";
    const bool has_label = (needs & KINO_NEEDS_LABELS) || kino_json_find(item, "label");
    const bool has_frames = (needs & KINO_NEEDS_FRAMES) && kino_json_find(item, "segment(frames)");
    if (!kino_json_tuple(json, item, "segment", 2, seconds, err) ||
        (has_label && !kino_json_id(json, item, "label", out->arena, &label, err)) ||
        (has_frames && !kino_json_tuple(json, item, "segment(frames)", 2, frames, err)))
        return false;
    const kino_segment in_seconds = {seconds[0], .end = seconds[1]}, in_frames = {frames[0], .end = frames[1]};
    if (!add_action(out, video, in_seconds, needs & KINO_NEEDS_FRAMES ? &in_frames : NULL, label))
        return kino_json_fail(json, item, err, reversed);
    int label_id;
    if (kino_json_find(item, "label_id") && kino_json_int(json, item, "label_id", &label_id, &(kino_error){0}))
        kino_set_label_id(out, label, label_id);
    return true;
}

static bool read_json_video(const kino_json *json, const cJSON *item, int needs, bool has_prefix, kino_annotations *out,
                            kino_error *err)
{
    const char *subset = "";
    if (!kino_json_object(json, item, NULL, &item, err) ||
        (kino_json_find(item, "subset") && !kino_json_string(json, item, "subset", &subset, err)))
        return false;
    kino_video *video = add_video(out, item->string, subset, has_prefix);
    const cJSON *actions = kino_json_find(item, "annotations"), *action;
    video->annotated = actions;
    if (!read_json_facts(json, item, video, err) || (actions && !kino_json_list(json, actions, NULL, &actions, err)))
        return false;
    cJSON_ArrayForEach(action, actions)
        if (!read_json_action(json, action, needs, out, video, err))
            return false;
    return true;
}

/* The official layout has the videos under "database"; anet_anno_action.json has them at the top. */
static bool read_json(int needs, kino_annotations *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (!kino_json_read(out->path, &scratch, &json, err))
        return false;
    const bool has_database = kino_json_find(json.root, "database");
    if (!has_database && kino_json_find(json.root, "results"))
        return kino_fail(err, "%s: has no key \"database\" but \"results\", so it holds predictions, not the truth",
                         out->path);
    const cJSON *videos, *item;
    if (!kino_json_object(&json, json.root, has_database ? "database" : NULL, &videos, err))
        return false;
    out->videos.capacity = cJSON_GetArraySize(videos);
    out->videos.items = KINO_NEW(out->arena, kino_video, out->videos.capacity);
    cJSON_ArrayForEach(item, videos)
        if (!read_json_video(&json, item, needs, !has_database, out, err))
            return false;
    return true;
}

/* Tables. */

enum { VIDEO = FACT_COUNT, SUBSET, LABEL, LABEL_INDEX, LABEL_NUMBER, START, END, START_FRAME, END_FRAME, SCORE, SPLIT };

const kino_thumos_class kino_thumos_classes[KINO_THUMOS_CLASSES] = {
    {"BaseballPitch", 7},  {"BasketballDunk", 9},  {"Billiards", 12},   {"CleanAndJerk", 21},
    {"CliffDiving", 22},   {"CricketBowling", 23}, {"CricketShot", 24}, {"Diving", 26},
    {"FrisbeeCatch", 31},  {"GolfSwing", 33},      {"HammerThrow", 36}, {"HighJump", 40},
    {"JavelinThrow", 45},  {"LongJump", 51},       {"PoleVault", 68},   {"Shotput", 79},
    {"SoccerPenalty", 85}, {"TennisSwing", 92},    {"ThrowDiscus", 93}, {"VolleyballSpiking", 97},
};

bool kino_table_action_label(const kino_table *table, size_t row, int name_column, int index_column, bool needed,
                             const char **label, kino_error *err)
{
    *label = "";
    if (kino_table_has(table, name_column))
        return kino_table_name(table, row, name_column, label, err);
    if (!kino_table_has(table, index_column))
        return !needed || kino_fail(err, "%s: has no column label, type or label-idx", table->path);
    int index;
    if (!kino_table_int(table, row, index_column, &index, err))
        return false;
    if (index < -1 || index >= KINO_THUMOS_CLASSES)
        return kino_table_fail(table, row, err, "label-idx is %d, but must be from -1 to 19", index);
    *label = index < 0 ? ambiguous : kino_thumos_classes[index].name;
    return true;
}

/* The column `first` and the next, if the table has both. */
static bool read_ends(const kino_table *table, size_t row, int first, kino_segment *ends, kino_error *err)
{
    *ends = (kino_segment){NAN, .end = NAN};
    if (!kino_table_has(table, first) || !kino_table_has(table, first + 1))
        return true;
    return kino_table_seconds(table, row, first, &ends->start, err) &&
           kino_table_seconds(table, row, first + 1, &ends->end, err);
}

static bool read_table_row(const kino_table *table, size_t row, int needs, kino_annotations *out, kino_error *err)
{
    const char *id, *label, *subset = kino_table_text(table, row, SUBSET);
    if (!kino_table_name(table, row, VIDEO, &id, err))
        return false;
    kino_video *video = add_video(out, id, subset, true);
    if (*subset && !kino_is_in_subset(video, subset))
        return kino_table_fail(table, row, err, "%s is in the subsets %s and %s", id, video->subset, subset);
    for (int column = 0; column < FACT_COUNT; column++) {
        double *fact = fact_of(video, column);
        if (!kino_table_is_blank(table, row, column) && !kino_table_seconds(table, row, column, fact, err))
            return false;
        if (*fact < 0)
            return kino_table_fail(table, row, err, "%s is negative", kino_table_heading(table, column));
    }
    if (!(needs & ~KINO_AS_TRUTH))
        return true;

    kino_segment seconds, frames;
    if (!kino_table_action_label(table, row, LABEL, LABEL_INDEX, needs & KINO_NEEDS_LABELS, &label, err) ||
        !read_ends(table, row, START, &seconds, err) || !read_ends(table, row, START_FRAME, &frames, err) ||
        (kino_table_has(table, LABEL_NUMBER) && !kino_table_int(table, row, LABEL_NUMBER, &frames.label, err)))
        return false;
    video->annotated = true;
    return add_action(out, video, seconds, &frames, label) || kino_table_fail(table, row, err, reversed);
}

static bool read_table(int needs, kino_annotations *out, kino_error *err)
{
    const kino_column columns[] = {
        [DURATION] = {"video-duration|duration|seconds", true},
        [FPS] = {"frame-rate|fps", true},
        [FRAMES] = {"video-frames|numFrame", true},
        [FEATURE_FRAMES] = {"featureFrame", true},
        [VIDEO] = {"video|video-name|video-id", false},
        [SUBSET] = {"subset", true},
        [LABEL] = {"type|label|class", true},
        [LABEL_INDEX] = {"label-idx", true},
        [LABEL_NUMBER] = {"type_idx", true},
        [START] = {"start|t-init|t-start", !(needs & KINO_NEEDS_SECONDS)},
        [END] = {"end|t-end", !(needs & KINO_NEEDS_SECONDS)},
        [START_FRAME] = {"startFrame|f-init", !(needs & KINO_NEEDS_FRAMES)},
        [END_FRAME] = {"endFrame|f-end", !(needs & KINO_NEEDS_FRAMES)},
        [SCORE] = {"score", true},
        [SPLIT] = {"split", true},
        {0},
    };
    KINO_SCOPED_ARENA(scratch);
    kino_table table;
    if (!kino_table_read(out->path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    if ((needs & KINO_AS_TRUTH) && kino_table_has(&table, SCORE))
        return kino_fail(err, "%s: has a column of scores, so it holds predictions, not the truth", out->path);
    if ((needs & KINO_AS_TRUTH) && kino_table_has(&table, SPLIT))
        return kino_fail(err, "%s: has a column split, as a manifest does, but no column start", out->path);
    for (size_t row = 0; row < table.rows; row++)
        if (!read_table_row(&table, row, needs, out, err))
            return false;
    return true;
}

bool kino_read_action_file(const char *path, bool is_table, int needs, kino_arena *arena, kino_annotations *out,
                           kino_error *err)
{
    *out = (kino_annotations){arena, path, .official = true};
    return is_table ? read_table(needs, out, err) : read_json(needs, out, err);
}
