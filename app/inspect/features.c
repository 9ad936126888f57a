/* A large dump is sampled: videos are visited in passes that each spread over all of it, until a budget is spent. */
#include "app/inspect/inspection.h"

#include "base/progress.h"
#include "base/text.h"
#include "data/features/rows.h"
#include "data/formats/h5_stored.h"
#include "data/formats/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VIDEOS_IN_A_PASS = 64,
    MOST_VIDEOS = 1 << 13,
    MOST_VALUES = 1 << 25,
    VALUES_AT_ONCE = 1 << 20,
    CSV_VALUE_COST = 4, /* text is so much slower to read */
};
static const char usual_keys[] = KINO_DEFAULT_KEY "|last_hidden_state|rmac-features|keyframes";

typedef struct {
    const char *label;
    size_t rows, width;
    int step_shape; /* its number in the tally */
} seen_video;

typedef struct {
    kino_inspection *report;
    kino_arena *arena;
    KINO_LIST(seen_video) videos;
    kino_name_counts types, step_shapes;
    kino_names hashes;
    kino_strings hashed; /* the first video with each hash */
    size_t spent, read_whole, rows_read;
    double least, most, norms;
} survey;

static const char *keys_of(const kino_inspect_config *config) { return config->key ? config->key : usual_keys; }

static bool has_budget(const survey *all) { return all->report->config->all || all->spent < MOST_VALUES; }

static const char *type_name(const kino_feature_rows *rows, kino_arena *arena)
{
    kino_element type = rows->view.type;
    kino_error ignored; /* its shape has just been read */
    if (rows->file)
        kino_h5_element(rows->file, rows->key, &type, &ignored);
    if (!type.kind) /* it has been converted already */
        return kino_has_extension(rows->label, ".csv") ? "text" : "tensor";
    if (type.kind == 'b')
        return "bool";
    return kino_format(arena, "%s%zu", type.kind == 'f' ? "float" : type.kind == 'i' ? "int" : "uint", 8 * type.size);
}

static void look_at_row(survey *all, const char *label, size_t row, const float *values, size_t width)
{
    double squares = 0;
    float least = INFINITY, most = -INFINITY;
#pragma omp simd reduction(+ : squares) reduction(min : least) reduction(max : most)
    for (size_t i = 0; i < width; i++) {
        squares += (double)values[i] * values[i];
        least = KINO_MIN(least, values[i]);
        most = KINO_MAX(most, values[i]);
    }
    if (!isfinite(squares)) {
        kino_add_problem(all->report, KINO_ERROR, "rows with NaN or infinity", "%s: row %zu (counted from 0)", label,
                         row);
        return;
    }
    if (squares == 0 && width > 1)
        kino_add_problem(all->report, KINO_WARNING, "rows of zeros", "%s: row %zu (counted from 0)", label, row);
    all->least = fmin(all->least, least);
    all->most = fmax(all->most, most);
    all->norms += sqrt(squares);
    all->rows_read++;
}

static void look_for_twin(survey *all, const char *label, uint64_t hash)
{
    const char *name = kino_format(all->arena, "%llx", (unsigned long long)hash);
    const size_t number = (size_t)kino_names_add(all->arena, &all->hashes, name);
    if (number < all->hashed.count)
        kino_add_problem(all->report, KINO_WARNING, "duplicate videos", "%s has the same values as %s", label,
                         all->hashed.items[number]);
    else
        KINO_PUSH(all->arena, &all->hashed, label);
}

static bool look_at_values(survey *all, const kino_feature_rows *rows, const seen_video *video, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t at_once = KINO_MIN(VALUES_AT_ONCE / video->width + 1, video->rows);
    kino_array piece = {2, {at_once, video->width}, NULL, NULL};
    if (!kino_allocate_array(&piece, KINO_AS_FLOAT, &scratch, err))
        return kino_fail_at(err, "%s", video->label);
    uint64_t hash = video->width;
    for (size_t first = 0; first < video->rows; first += at_once) {
        if (!has_budget(all))
            return true;
        const size_t count = KINO_MIN(at_once, video->rows - first);
        if (!kino_feature_rows_fetch(rows, (kino_row_range){first, count, 1}, piece.floats, err))
            return false;
        for (size_t row = 0; row < count; row++)
            look_at_row(all, video->label, first + row, piece.floats + row * video->width, video->width);
        hash = kino_hash(hash, piece.floats, count * video->width * sizeof(float));
        all->spent += count * video->width * (kino_has_extension(video->label, ".csv") ? CSV_VALUE_COST : 1);
    }
    all->read_whole++;
    look_for_twin(all, video->label, hash);
    return true;
}

static bool look_at_video(survey *all, const kino_feature_place *place, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_rows rows;
    if (!kino_feature_rows_open(place, keys_of(all->report->config), &scratch, &rows, err))
        return false;
    if (!kino_array_size(&rows.array)) {
        kino_add_problem(all->report, KINO_ERROR, "videos without values", "%s has the shape %s", rows.label,
                         kino_array_shape_text(&rows.array, &scratch));
        return true;
    }
    kino_count_name(&all->types, type_name(&rows, &scratch), all->arena);
    if (rows.array.rank == 1 && !kino_feature_rows_unsqueeze(&rows, &scratch, err))
        return false;
    const kino_array step = kino_feature_row_shape(&rows);
    const seen_video video = {kino_format(all->arena, "%s", rows.label), kino_array_rows(&rows.array),
                              kino_array_width(&rows.array),
                              kino_count_name(&all->step_shapes, kino_array_shape_text(&step, &scratch), all->arena)};
    KINO_PUSH(all->arena, &all->videos, video);
    return !has_budget(all) || look_at_values(all, &rows, &video, err);
}

/* Only these give their shape without being read whole. */
static bool has_cheap_shape(const kino_feature_place *place)
{
    return place->file || (!kino_has_extension(place->label, ".gz") &&
                           kino_has_any_extension(place->label, ".npy " KINO_H5_EXTENSIONS));
}

static size_t look_at_videos(survey *all, const kino_feature_stream *stream)
{
    const size_t count = stream->places.count, stride = (count - 1) / VIDEOS_IN_A_PASS + 1;
    const size_t most = all->report->config->all ? count : KINO_MIN(count, MOST_VIDEOS);
    kino_progress_bar progress = kino_progress_start("inspecting", 0, (long)most);
    size_t opened = 0;
    for (size_t pass = 0; pass < stride; pass++)
        for (size_t i = pass; i < count && opened < most; i += stride) {
            if (!has_budget(all) && !has_cheap_shape(&stream->places.items[i]))
                continue;
            kino_error fault;
            if (!look_at_video(all, &stream->places.items[i], &fault))
                kino_add_problem(all->report, KINO_ERROR, "unreadable videos", "%s", fault.message);
            kino_progress_show(&progress, (long)++opened, "");
        }
    kino_progress_clear();
    return opened;
}

static bool is_usual_width(size_t size) { return size >= 512 && size % 256 == 0; }

static void compare_shapes(const survey *all)
{
    const seen_video *videos = all->videos.items, *usual = videos;
    const int *counts = all->step_shapes.counts.items;
    bool one_length = true;
    for (size_t i = 0; i < all->videos.count; i++) {
        usual = counts[videos[i].step_shape] > counts[usual->step_shape] ? &videos[i] : usual;
        one_length &= videos[i].rows == videos[0].rows;
    }
    if (one_length && videos->rows > 1 && all->step_shapes.counts.count > KINO_MAX(all->videos.count / 2, 1)) {
        kino_add_problem(all->report, KINO_ERROR, "transposed arrays",
                         "every video has %zu rows, while their widths differ; time must be the first axis",
                         videos->rows);
        return;
    }
    kino_add_figure(all->report, "width", (double)usual->width);
    if (one_length && is_usual_width(usual->rows) && usual->width % 8 && usual->width > 8)
        kino_add_problem(all->report, KINO_WARNING, "perhaps transposed",
                         "%s has %zu rows of %zu values; time must be the first axis", usual->label, usual->rows,
                         usual->width);
    for (size_t i = 0; i < all->videos.count; i++)
        if (videos[i].width != usual->width)
            kino_add_problem(all->report, KINO_ERROR,
                             videos[i].rows == usual->width ? "transposed arrays" : "differing widths",
                             "%s has %zu rows of %zu values, but most videos' rows have %zu", videos[i].label,
                             videos[i].rows, videos[i].width, usual->width);
}

static void add_survey(const survey *all)
{
    kino_add_name_counts(all->report, "types", &all->types);
    kino_add_name_counts(all->report, "step_shapes", &all->step_shapes);
    if (all->videos.count)
        compare_shapes(all);
    kino_numbers steps = {0};
    for (size_t i = 0; i < all->videos.count; i++)
        KINO_PUSH(all->arena, &steps, (double)all->videos.items[i].rows);
    kino_add_spread(all->report, "steps", &steps);
    if (!all->rows_read)
        return;
    cJSON *values = cJSON_AddObjectToObject(all->report->facts, "values");
    cJSON_AddNumberToObject(values, "least", all->least);
    cJSON_AddNumberToObject(values, "most", all->most);
    cJSON_AddNumberToObject(values, "mean_row_norm", all->norms / (double)all->rows_read);
}

/* False if none of them seems to be features, and the user has chosen none. */
static bool add_first_arrays(kino_inspection *report, const kino_feature_place *place)
{
    enum { MOST_ARRAYS = 64 };
    KINO_SCOPED_ARENA(scratch);
    kino_feature_arrays arrays;
    kino_error ignored; /* the survey will meet it */
    if (!kino_feature_arrays_list(place, &scratch, &arrays, &ignored) || !arrays.keys.count || !*arrays.keys.items[0])
        return true;
    cJSON *shapes = cJSON_AddObjectToObject(report->facts, "first_arrays");
    for (size_t i = 0; i < KINO_MIN(arrays.keys.count, MOST_ARRAYS); i++) {
        KINO_SCOPED_ARENA(values);
        kino_feature_rows rows;
        const bool opened = kino_feature_rows_open(place, arrays.keys.items[i], &values, &rows, &ignored);
        cJSON_AddStringToObject(shapes, arrays.keys.items[i],
                                opened ? kino_array_shape_text(&rows.array, &values) : "no numbers");
    }
    if (report->config->key || arrays.keys.count == 1 || kino_choose_key(usual_keys, arrays.keys))
        return true;
    kino_add_problem(report, KINO_WARNING, "not checked", "%s has no array called %s; --key names another",
                     place->label, usual_keys);
    return false;
}

bool kino_inspect_features(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "features");
    kino_feature_stream stream;
    if (!kino_feature_stream_open("", report->path, keys_of(report->config), &scratch, &stream, err))
        return false;
    kino_add_figure(report, "videos", (double)stream.places.count);
    if (!stream.places.count)
        return kino_fail(err, "%s: it holds no features", report->path);
    kino_add_examples(report, "first_ids", stream.videos.list);
    const bool has_features = add_first_arrays(report, stream.places.items);
    if (stream.places.items->file && kino_json_find(kino_json_find(report->facts, "first_arrays"), "user_summary"))
        kino_inspect_summary_labels(report);
    if (!has_features)
        return true;

    survey all = {report, &scratch, .least = INFINITY, .most = -INFINITY};
    const size_t opened = look_at_videos(&all, &stream);
    add_survey(&all);
    if (opened < stream.places.count || all.read_whole < all.videos.count) {
        cJSON *sample = cJSON_AddObjectToObject(report->facts, "sampled");
        cJSON_AddNumberToObject(sample, "videos_opened", (double)opened);
        cJSON_AddNumberToObject(sample, "videos_read_whole", (double)all.read_whole);
        kino_add_problem(report, KINO_WARNING, "not checked", "%s: only a sample is read; --all reads everything",
                         report->path);
    }
    return true;
}

/* NaN counts, and so does a decimal comma. */
static bool looks_like_number(const char *cell)
{
    char *end;
    strtod(cell, &end);
    return end > cell && (!*end || *end == ',');
}

bool kino_is_feature_table(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_column columns[] = {KINO_VIDEO_COLUMN, {0}};
    kino_table table;
    kino_error ignored;
    return kino_has_extension(path, ".csv") &&
           !kino_table_read(path, columns, KINO_HEADER_REQUIRED, &scratch, &table, &ignored) &&
           kino_table_read_all(path, &scratch, &table, &ignored) && table.rows &&
           looks_like_number(kino_table_text(&table, 0, 0)) &&
           looks_like_number(kino_table_text(&table, 0, table.columns - 1));
}

/* A model's tensors have several shapes, or names such as "fc.weight". */
bool kino_holds_pickled_features(const char *path, const kino_inspect_config *config)
{
    KINO_SCOPED_ARENA(scratch);
    kino_safetensors file;
    if (!kino_has_any_extension(path, KINO_PICKLED_EXTENSIONS) ||
        !kino_tensor_file_read(path, &scratch, &file, &(kino_error){0}) || !file.arrays.count)
        return false;
    const kino_named_array *arrays = file.arrays.items;
    bool are_alike = true;
    for (size_t i = 0; i < file.arrays.count; i++) {
        const char *dot = strrchr(arrays[i].name, '.'), *last_word = dot ? dot + 1 : arrays[i].name;
        if (kino_is_one_of(last_word, "weight|bias"))
            return false;
        if (kino_is_one_of(last_word, keys_of(config)))
            return true;
        are_alike &= arrays[i].array.rank > 1 && kino_array_width(&arrays[i].array) == kino_array_width(&arrays->array);
    }
    return are_alike || !*arrays->name;
}

static bool is_one_video(const char *path, const kino_inspect_config *config)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_rows rows;
    kino_error ignored;
    if (kino_has_any_extension(path, KINO_H5_EXTENSIONS))
        return kino_feature_rows_open(&(kino_feature_place){.label = path}, keys_of(config), &scratch, &rows, &ignored);
    return kino_has_any_extension(path, KINO_FEATURE_EXTENSIONS) || kino_is_feature_table(path) ||
           kino_holds_pickled_features(path, config);
}

bool kino_is_feature_folder(const char *path, kino_strings entries, const kino_inspect_config *config)
{
    enum { VOTERS = 7 };
    KINO_SCOPED_ARENA(scratch);
    int lead = 0;
    for (size_t i = 0; i < entries.count; i += entries.count / VOTERS + 1)
        lead += is_one_video(kino_join_path(&scratch, path, entries.items[i]), config) ? 1 : -1;
    return lead > 0;
}
