/* Reads and writes predictions for ActivityNet and THUMOS'14, as JSON or as tables; and reads ActionFormer's pickle. */
#include "base/files.h"
#include "data/formats/pickle.h"
#include "eval/benchmarks/proposals/joined.h"
#include "eval/coverage.h"

typedef struct {
    const kino_action_rules *rules;
    kino_annotations *predictions;
} reader;

bool kino_is_action_table(const kino_action_rules *rules, const char *path)
{
    return kino_has_any_extension(path, ".csv .tsv .txt") || (rules->in_frames && !kino_has_extension(path, ".json"));
}

/* Only detections have a label. */
static void add_row(const reader *in, kino_video *video, kino_segment row, const char *label)
{
    kino_annotations *out = in->predictions;
    kino_ints *order = out->detail;
    if (label) {
        row.label = kino_names_add(out->arena, &out->classes, label);
        KINO_PUSH(out->arena, order, (int)(video - out->videos.items));
    }
    KINO_PUSH(out->arena, &video->labels.segments, row);
}

static bool read_table(const reader *in, const char *path, kino_error *err)
{
    enum { VIDEO, START, END, SCORE, LABEL, LABEL_INDEX };
    KINO_SCOPED_ARENA(scratch);
    const bool frames = in->rules->in_frames;
    const kino_column columns[] = {[VIDEO] = {.names = "video-name|video|video-id"},
                                   [START] = {.names = frames ? "f-init|startFrame" : "t-init|t-start|start"},
                                   [END] = {.names = frames ? "f-end|endFrame" : "t-end|end"},
                                   [SCORE] = {.names = "score"},
                                   [LABEL] = {"label|type", .optional = true},
                                   [LABEL_INDEX] = {"label-idx", .optional = true},
                                   {0}};
    kino_table table;
    if (!kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    const long earlier = (long)in->predictions->videos.count;
    for (size_t i = 0; i < table.rows; i++) {
        kino_segment row = {0};
        const char *id, *label = NULL;
        if (!kino_table_name(&table, i, VIDEO, &id, err) || !kino_table_seconds(&table, i, START, &row.start, err) ||
            !kino_table_seconds(&table, i, END, &row.end, err) ||
            !kino_table_number(&table, i, SCORE, &row.score, err) ||
            (in->rules->detection && !kino_table_action_label(&table, i, LABEL, LABEL_INDEX, true, &label, err)))
            return false;
        kino_video *video = kino_add_video(in->predictions, id);
        if (video - in->predictions->videos.items < earlier)
            return kino_table_fail(&table, i, err, "%s is in an earlier file too", id);
        add_row(in, video, row, label);
    }
    return true;
}

static bool read_video(const kino_json *member, void *context, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const reader *in = context;
    const char *key = in->rules->in_frames ? "segment(frames)" : "segment";
    const cJSON *list;
    if (!kino_json_list(member, member->root, NULL, &list, err))
        return false;
    if (kino_names_find(&in->predictions->ids, list->string) >= 0)
        return kino_json_fail(member, list, err, "the video comes twice");
    kino_video *video = kino_add_video(in->predictions, list->string);
    const size_t count = cJSON_GetArraySize(list);
    video->labels.segments = (kino_segments){KINO_NEW(in->predictions->arena, kino_segment, count), .capacity = count};
    for (const cJSON *item = list->child; item; item = item->next) {
        double times[2], score;
        const char *label = NULL;
        if (in->rules->in_frames && !kino_json_find(item, key))
            return kino_json_fail(member, item, err, KINO_FRAMES_WANTED);
        if (!kino_json_tuple(member, item, key, 2, times, err) ||
            !kino_json_number(member, item, "score", &score, err) ||
            (in->rules->detection && !kino_json_id(member, item, "label", &scratch, &label, err)))
            return false;
        add_row(in, video, (kino_segment){times[0], times[1], .score = score}, label);
    }
    return true;
}

/* ActionFormer's eval_results.pkl is a dict of columns. */
static bool read_columns(const reader *in, const char *path, kino_error *err)
{
    enum { VIDEO, START, END, SCORE, LABEL, COLUMNS };
    static const char *const keys[COLUMNS] = {"video-id", "t-start", "t-end", "score", "label"};
    KINO_SCOPED_ARENA(scratch);
    kino_json json;
    if (in->rules->in_frames)
        return kino_fail(err, "%s: " KINO_FRAMES_WANTED, path);
    if (!kino_pickle_or_json_read(path, &scratch, &json, err))
        return false;
    const int columns = in->rules->detection ? COLUMNS : LABEL;
    const cJSON *cells[COLUMNS] = {0};
    for (int c = 0, rows = 0; c < columns; c++) {
        const cJSON *list;
        if (!kino_json_list(&json, json.root, keys[c], &list, err))
            return false;
        if (c > 0 && cJSON_GetArraySize(list) != rows)
            return kino_json_fail(&json, list, err, "has %d rows, but video-id has %d", cJSON_GetArraySize(list), rows);
        rows = cJSON_GetArraySize(list);
        cells[c] = list->child;
    }
    while (cells[VIDEO]) {
        kino_segment row = {0};
        const char *id, *label = NULL;
        if (!kino_json_id(&json, cells[VIDEO], NULL, &scratch, &id, err) ||
            !kino_json_number(&json, cells[START], NULL, &row.start, err) ||
            !kino_json_number(&json, cells[END], NULL, &row.end, err) ||
            !kino_json_number(&json, cells[SCORE], NULL, &row.score, err) ||
            (cells[LABEL] && !kino_json_id(&json, cells[LABEL], NULL, &scratch, &label, err)))
            return false;
        add_row(in, kino_add_video(in->predictions, id), row, label);
        for (int c = 0; c < columns; c++)
            cells[c] = cells[c]->next;
    }
    return true;
}

/* Labels are the truth's label_id if they are ActionFormer's, or if none is the name of a class. */
static void name_classes(const kino_annotations *truth, bool are_ids, kino_annotations *predictions)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_ints *ids = truth->detail;
    const kino_names labels = predictions->classes;
    for (size_t i = 0; !are_ids && i < labels.list.count; i++)
        if (kino_names_find(&truth->classes, labels.list.items[i]) >= 0)
            return;
    if (!ids || !labels.list.count)
        return;
    const char **names = KINO_NEW(&scratch, const char *, labels.list.count);
    for (size_t c = 0; c < ids->count; c++) {
        const int label = kino_names_find(&labels, kino_format(&scratch, "%d", ids->items[c]));
        if (label >= 0 && ids->items[c] >= 0)
            names[label] = truth->classes.list.items[c];
    }
    predictions->classes = (kino_names){0};
    for (size_t i = 0; i < labels.list.count; i++) /* the names are distinct, so each keeps its number */
        kino_names_add(predictions->arena, &predictions->classes,
                       names[i] ? names[i]
                                : kino_format(&scratch, "%s%s", are_ids ? "label_id " : "", labels.list.items[i]));
}

static bool read_file(reader *in, const char *path, kino_error *err)
{
    if (kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS))
        return read_columns(in, path, err);
    return kino_is_action_table(in->rules, path) ? read_table(in, path, err)
                                                 : kino_json_walk(path, "results", read_video, in, err);
}

bool kino_read_action_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                                  kino_error *err)
{
    reader in = {job->benchmark->variant, predictions};
    kino_strings files = {0};
    predictions->detail = KINO_NEW(predictions->arena, kino_ints, 1);
    if (!kino_gather_files(job->pred, KINO_ACTION_EXTENSIONS, predictions->arena, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        if (!read_file(&in, files.items[i], err))
            return false;
    name_classes(truth, kino_has_any_extension(job->pred, KINO_PICKLE_EXTENSIONS), predictions);
    return true;
}

typedef struct {
    const kino_action_rules *rules;
    const kino_annotations *predictions;
} writer;

static void put_table(FILE *file, const void *data)
{
    const kino_annotations *all = ((const writer *)data)->predictions;
    fputs("video-name,f-init,f-end,score\n", file);
    for (const kino_video *video = all->videos.items; video < all->videos.items + all->videos.count; video++)
        for (size_t i = 0; i < video->labels.segments.count; i++) {
            const kino_segment *row = &video->labels.segments.items[i];
            kino_table_put_text(file, video->id);
            fprintf(file, ",%s,%s,%s\n", kino_json_digits(row->start).text, kino_json_digits(row->end).text,
                    kino_json_digits(row->score).text);
        }
}

static void put_json(FILE *file, const void *data)
{
    KINO_SCOPED_ARENA(arena);
    const writer *out = data;
    const kino_strings *classes = &out->predictions->classes.list;
    const char **labels = KINO_NEW(&arena, const char *, classes->count);
    for (size_t i = 0; i < classes->count; i++)
        labels[i] = kino_format(&arena, "\"label\": %s, ", kino_json_quote(classes->items[i], &arena));
    fprintf(file, "{\"version\": \"%s\", \"external_data\": {}, \"results\": {",
            out->rules->thumos ? "THUMOS14" : "VERSION 1.3");
    for (size_t v = 0; v < out->predictions->videos.count; v++) {
        const kino_video *video = &out->predictions->videos.items[v];
        fprintf(file, "%s\n%s: [", v ? "," : "", kino_json_quote(video->id, &arena));
        for (size_t i = 0; i < video->labels.segments.count; i++) {
            const kino_segment *row = &video->labels.segments.items[i];
            fprintf(file, "%s{%s\"score\": %s, \"segment\": [%s, %s]}", i ? ", " : "",
                    out->rules->detection ? labels[row->label] : "", kino_json_digits(row->score).text,
                    kino_json_digits(row->start).text, kino_json_digits(row->end).text);
        }
        fputc(']', file);
    }
    fputs("\n}}\n", file);
}

/* The proposals and the detections of one dataset get different names. */
bool kino_write_action_predictions(const kino_scoring *job, const kino_annotations *truth __attribute__((unused)),
                                   const kino_annotations *predictions, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_action_rules *rules = job->benchmark->variant;
    const char *name = rules->in_frames ? "predictions.csv" : "predictions.json";
    if (rules->detection && !rules->thumos)
        name = "predictions.detections.json";
    return kino_write_file(kino_join_path(&scratch, folder, name), rules->in_frames ? put_table : put_json,
                           &(writer){rules, predictions}, err);
}
