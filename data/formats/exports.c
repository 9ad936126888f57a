/* Small readers of what annotation tools and other frameworks write. Each only finds the segments; whether they make
 * sense is for the manifest's reader to say. */
#include "data/formats/exports.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/table_cells.h"

#include <stdlib.h>

#define FRAMES_NEED_RATE "counts frames, but not how many are in a second; give that as data.label_rate"

/* `place` says where in its file the row comes from. */
static cJSON *add_row(kino_export *out, const char *path, const char *place, const char *video)
{
    cJSON *row = kino_json_new(out->arena);
    cJSON_AddStringToObject(row, "video", video);
    KINO_PUSH(out->arena, &out->rows, (kino_json){path, row, .place = place});
    return row;
}

static void add_segment(cJSON *row, double start, double end, const char *label)
{
    cJSON_AddNumberToObject(row, "start", start);
    cJSON_AddNumberToObject(row, "end", end);
    cJSON_AddStringToObject(row, "label", label);
}

static void copy_member(const cJSON *from, const char *key, cJSON *row, const char *new_key)
{
    const cJSON *member = kino_json_find(from, key);
    if (member)
        cJSON_AddItemToObject(row, new_key, cJSON_Duplicate(member, true));
}

/* The first member or item of what is under the key, or NULL. */
static const cJSON *first_under(const cJSON *object, const char *key)
{
    const cJSON *member = kino_json_find(object, key);
    return member ? member->child : NULL;
}

/* ActionFormer and OpenTAD: {"database": {video: {"subset", "duration", "annotations": [{"segment", "label"}]}}}. */

/* Its fps is the video's and not the features', so it says less than a duration does. */
static cJSON *add_database_row(const kino_json *json, const cJSON *video, const char *place, kino_export *out)
{
    cJSON *row = add_row(out, json->path, place, video->string);
    copy_member(video, "subset", row, "split");
    copy_member(video, kino_json_find(video, "duration") ? "duration" : "duration_second", row, "duration");
    if (!kino_json_find(row, "duration"))
        copy_member(video, "fps", row, "fps");
    return row;
}

static bool flatten_database(const kino_json *json, const cJSON *videos, kino_export *out, kino_error *err)
{
    for (const cJSON *video = videos->child; video; video = video->next) {
        const cJSON *actions = NULL;
        const bool is_unlabelled = kino_is_called(kino_json_text_at(video, "subset"), "unlabelled") ||
                                   kino_is_called(kino_json_text_at(video, "subset"), "unlabeled");
        if (!is_unlabelled && !kino_json_list(json, video, "annotations", &actions, err))
            return false;
        if (!actions || !actions->child)
            add_database_row(json, video, video->string, out);
        int index = 0;
        for (const cJSON *action = actions ? actions->child : NULL; action; action = action->next) {
            double times[2];
            const char *label = "", *key = kino_json_find(action, "label") ? "label" : "label_id";
            if (!kino_json_tuple(json, action, "segment", 2, times, err) ||
                (kino_json_find(action, key) && !kino_json_id(json, action, key, out->arena, &label, err)))
                return false;
            const char *place = kino_format(out->arena, "%s.annotations[%d]", video->string, index++);
            add_segment(add_database_row(json, video, place, out), times[0], times[1], label);
        }
    }
    return true;
}

/* VIA 3: each of "metadata" has its times in "z", its attributes' values in "av", and in "vid" a view of a file. */

/* The values are joined. One that is chosen from an attribute's options is stored as that option's key. */
static const char *via_label(const cJSON *attributes, const cJSON *first_value, kino_arena *arena)
{
    kino_strings names = {0};
    for (const cJSON *value = first_value; value; value = value->next) {
        if (!cJSON_IsString(value) || !*value->valuestring)
            continue;
        const cJSON *options =
            value->string ? kino_json_find(kino_json_find(attributes, value->string), "options") : NULL;
        const char *chosen = kino_json_text_at(options, value->valuestring);
        KINO_PUSH(arena, &names, *chosen ? chosen : value->valuestring);
    }
    return kino_join(names, " ", arena);
}

const char *kino_unwrap_via_cell(const char *cell, kino_arena *arena)
{
    kino_json json;
    if (!kino_json_parse("", cell, arena, &json, &(kino_error){0}))
        return cell;
    return via_label(NULL, json.root->child, arena);
}

/* The members of an object, of which a large project has too many to search each time. */
typedef struct {
    kino_names keys;
    const cJSON **members;
} member_index;

static member_index index_members(const cJSON *object, kino_arena *arena)
{
    member_index index = {.members = KINO_NEW(arena, const cJSON *, cJSON_GetArraySize(object))};
    for (const cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member; member = member->next)
        index.members[kino_names_add(arena, &index.keys, member->string)] = member;
    return index;
}

static const cJSON *indexed_member(const member_index *index, const char *key)
{
    const int place = kino_names_find(&index->keys, key);
    return place < 0 ? NULL : index->members[place];
}

/* A file without segments may just not have had its turn, and so is left out. */
static bool flatten_via(const kino_json *json, kino_export *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const member_index views = index_members(kino_json_find(json->root, "view"), &scratch);
    const member_index files = index_members(kino_json_find(json->root, "file"), &scratch);
    for (const cJSON *mark = first_under(json->root, "metadata"); mark; mark = mark->next) {
        if (cJSON_GetArraySize(kino_json_find(mark, "z")) != 2) /* a region of one frame, or the whole file */
            continue;
        double times[2];
        const char *view_id, *file_id = "", *name;
        if (!kino_json_tuple(json, mark, "z", 2, times, err) ||
            !kino_json_id(json, mark, "vid", &scratch, &view_id, err))
            return false;
        const cJSON *shown = first_under(indexed_member(&views, view_id), "fid_list");
        if (shown && !kino_json_id(json, shown, NULL, &scratch, &file_id, err))
            return false;
        const cJSON *file = indexed_member(&files, file_id);
        if (!file)
            return kino_json_fail(json, mark, err, "the view %s shows no file", view_id);
        if (!kino_json_string(json, file, "fname", &name, err))
            return false;
        const char *label = via_label(kino_json_find(json->root, "attribute"), first_under(mark, "av"), &scratch);
        const char *place = kino_format(out->arena, "metadata.%s", mark->string ? mark->string : "");
        add_segment(add_row(out, json->path, place, name), times[0], times[1], label);
    }
    return true;
}

/* Label Studio: a list of tasks, each with its "data" and its "annotations"; in JSON-MIN a task is all in one. */

typedef struct {
    const kino_json *json;
    const char *place, *video;
    kino_export *out;
} studio_task;

/* An upload has a random prefix, and a URL may have its file in the query, or a signature there. */
static const char *studio_file(const char *address, kino_arena *arena)
{
    const char *local = strstr(address, "?d=");
    address = local ? local + strlen("?d=") : kino_copy_text(arena, address, strcspn(address, "?"));
    const char *name = kino_base_name(address);
    const bool has_prefix = strstr(address, "/upload/") && strspn(name, "0123456789abcdef") == 8 && name[8] == '-';
    kino_text plain;
    FILE *out = kino_text_open(&plain);
    if (has_prefix) /* as a folder, so that two uploads of one name can be told apart */
        address = kino_format(arena, "%.8s/%s", name, name + strlen("01234567-"));
    for (const char *at = address; *at; at++) {
        const bool is_escape = *at == '%' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2;
        fputc(is_escape ? (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at, out);
        at += is_escape ? 2 : 0;
    }
    return kino_text_close(&plain, arena);
}

/* A timeline's frames count from 1, and both ends belong to a range. A sound track's regions are in seconds. */
static bool add_region(const studio_task *task, const cJSON *ends, const cJSON *first_label, bool in_frames,
                       kino_error *err)
{
    const double rate = task->out->frame_rate;
    double start, end;
    if (!kino_json_number(task->json, ends, "start", &start, err) ||
        !kino_json_number(task->json, ends, "end", &end, err))
        return false;
    if (in_frames && rate == 0)
        return kino_fail(err, "%s: " FRAMES_NEED_RATE ", which is the frameRate of the project", task->json->path);
    for (const cJSON *label = first_label; label; label = label->next)
        add_segment(add_row(task->out, task->json->path, task->place, task->video),
                    in_frames ? (start - 1) / rate : start, in_frames ? end / rate : end,
                    cJSON_IsString(label) ? label->valuestring : "");
    return true;
}

/* Finds the regions at any depth, since the two exports nest them differently. */
static bool add_regions(const studio_task *task, const cJSON *item, kino_error *err)
{
    if (kino_json_find(item, "start") && first_under(item, "labels"))
        return add_region(task, item, first_under(item, "labels"), false, err);
    for (const cJSON *range = first_under(item, "ranges"); range; range = range->next)
        if (!add_region(task, range, first_under(item, "timelinelabels"), true, err))
            return false;
    for (const cJSON *child = item ? item->child : NULL; child; child = child->next)
        if (!add_regions(task, child, err))
            return false;
    return true;
}

/* The one that is marked as the truth, or the only one that was not skipped; NULL if there is none. */
static bool choose_annotation(const kino_json *json, const cJSON *task, const cJSON **chosen, kino_error *err)
{
    int count = 0;
    *chosen = NULL;
    for (const cJSON *one = first_under(task, "annotations"); one; one = one->next) {
        if (cJSON_IsTrue(kino_json_find(one, "was_cancelled")))
            continue;
        *chosen = one;
        count++;
        if (cJSON_IsTrue(kino_json_find(one, "ground_truth")))
            return true;
    }
    return count <= 1 || kino_json_fail(json, task, err, "has %d annotations; mark one as the ground truth", count);
}

static const char *studio_address(const cJSON *data)
{
    static const char *const keys[] = {"video", "video_url", "url", "audio"};
    for (size_t i = 0; i < KINO_COUNT(keys); i++)
        if (*kino_json_text_at(data, keys[i]))
            return kino_json_text_at(data, keys[i]);
    return cJSON_GetArraySize(data) == 1 ? cJSON_GetStringValue(data->child) : NULL;
}

static bool flatten_studio(const kino_json *json, kino_export *out, kino_error *err)
{
    kino_names addresses = {0};
    int index = 0;
    for (const cJSON *item = json->root->child; item; item = item->next, index++) {
        const cJSON *data = kino_json_find(item, "data"), *annotation = item;
        if (data && !choose_annotation(json, item, &annotation, err))
            return false;
        if (!annotation)
            continue;
        const char *address = studio_address(data ? data : item);
        if (!address)
            return kino_json_fail(json, item, err, "has no key \"video\" or \"video_url\"");
        if (kino_names_find(&addresses, address) >= 0)
            return kino_json_fail(json, item, err, "%s is annotated twice; keep one annotation", address);
        kino_names_add(out->arena, &addresses, address);

        const studio_task task = {json, kino_format(out->arena, "[%d]", index), studio_file(address, out->arena), out};
        const size_t first = out->rows.count;
        if (!add_regions(&task, data ? kino_json_find(annotation, "result") : annotation, err))
            return false;
        if (out->rows.count == first)
            add_row(out, json->path, task.place, task.video);
        for (size_t row = first; row < out->rows.count; row++) {
            copy_member(data ? data : item, "split", (cJSON *)out->rows.items[row].root, "split");
            copy_member(data ? data : item, "duration", (cJSON *)out->rows.items[row].root, "duration");
        }
    }
    return true;
}

bool kino_flatten_json(const kino_json *json, kino_export *out, kino_error *err)
{
    const cJSON *root = json->root, *first = root->child, *database = kino_json_find(root, "database");
    const bool is_studio =
        cJSON_IsArray(root) && (kino_json_find(first, "annotation_id") ||
                                (kino_json_find(first, "data") && kino_json_find(first, "annotations")));
    const bool is_via = kino_json_find(root, "metadata") && kino_json_find(root, "view");
    out->names_files = is_studio || is_via;
    if (out->names_files)
        return is_via ? flatten_via(json, out, err) : flatten_studio(json, out, err);
    if (cJSON_IsObject(database) || (cJSON_IsObject(root) && kino_json_find(first, "annotations")))
        return flatten_database(json, cJSON_IsObject(database) ? database : root, out, err);
    if (!cJSON_IsArray(root))
        KINO_PUSH(out->arena, &out->rows, (kino_json){json->path, root, .line = 1});
    int index = 0;
    for (const cJSON *item = cJSON_IsArray(root) ? first : NULL; item; item = item->next)
        KINO_PUSH(out->arena, &out->rows,
                  (kino_json){json->path, item, .place = kino_format(out->arena, "[%d]", index++)});
    return true;
}

/* A label for each frame, as in the datasets of action segmentation. */

static kino_strings lines_of(const char *text, kino_arena *arena)
{
    kino_strings lines = {0};
    size_t filled = 0;
    char *rest = kino_format(arena, "%s", text);
    for (char *line; (line = kino_next_line(&rest));) {
        line += strspn(line, " \t");
        for (char *end = line + strlen(line); end > line && strchr(" \t", end[-1]); end--)
            end[-1] = '\0';
        KINO_PUSH(arena, &lines, line);
        filled = *line ? lines.count : filled;
    }
    lines.count = filled;
    return lines;
}

bool kino_has_frame_labels(const char *text)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings lines = strpbrk(text, ",;|{") ? (kino_strings){0} : lines_of(text, &scratch);
    bool repeats = false;
    for (size_t i = 0; i < lines.count; i++) {
        if (strchr(lines.items[i], '\t'))
            return false;
        repeats |= i > 0 && *lines.items[i] && strcmp(lines.items[i], lines.items[i - 1]) == 0;
    }
    return repeats;
}

static bool is_background(const char *label)
{
    static const char *const names[] = {"", "background", "bg", "SIL", "none", "0"};
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        if (kino_is_called(label, names[i]))
            return true;
    return false;
}

bool kino_flatten_frame_labels(const char *path, const char *text, kino_export *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const double rate = out->frame_rate;
    if (rate == 0)
        return kino_fail(err, "%s: has a label on each line, and so " FRAMES_NEED_RATE, path);
    const kino_strings labels = lines_of(text, &scratch);
    const char *video = kino_file_stem(path, &scratch);
    cJSON_AddNumberToObject(add_row(out, path, "line 1", video), "duration", (double)labels.count / rate);
    for (size_t start = 0, end = 0; start < labels.count; start = end) {
        while (end < labels.count && strcmp(labels.items[end], labels.items[start]) == 0)
            end++;
        if (!is_background(labels.items[start]))
            add_segment(add_row(out, path, kino_format(out->arena, "line %zu", start + 1), video), (double)start / rate,
                        (double)end / rate, labels.items[start]);
    }
    return true;
}
