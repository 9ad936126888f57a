/* Curve labels from CLIP: a video's queries are the concepts with the largest sum of cosines over its clips.
 * That sum is the product of the concept with the sum of the unit clips, so the bank meets one row for each video and
 * not one for each clip. Only the chosen concepts are held against the clips. */
#include "app/label/rows.h"

#include "base/blas.h"
#include "base/files.h"
#include "base/progress.h"
#include "data/features/features.h"
#include "data/formats/json.h"
#include "data/formats/records.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const kino_option options[] = {
    LABEL_OPTION(concepts, .preset = "",
                 .help = "The concepts' text features: one array, or an entry for each concept, named by its number."),
    LABEL_OPTION(names, .preset = "",
                 .help = "The concepts' names, in order: the lines of a .txt file, a JSON list or a CSV column."),
    LABEL_OPTION(top, .preset = "5", .range = "[1, 1000]", .help = "Each video is labelled with so many concepts."),
    LABEL_OPTION(level_step, .preset = "0.05", .range = "[1e-6, 1]", .help = "A clip's level is floor(cosine / this)."),
    CLIP_SECONDS_OPTION,
    LABEL_OPTION(loses_last_run, .preset = "false", .published = "true",
                 .help = "Drop a window that reaches the video's end."),
    {0},
};

enum { VIDEOS_AT_ONCE = 64 };

typedef struct {
    kino_strings names;
    float *units; /* [concepts, width] */
    int width;
} concept_bank;

static bool read_name_lines(const char *path, kino_arena *arena, kino_strings *names, kino_error *err)
{
    kino_bytes text;
    if (!kino_read_text(path, arena, &text, err))
        return false;
    for (const char *line; (line = kino_next_line(&text.data));)
        if (line[strspn(line, " \t")])
            KINO_PUSH(arena, names, line);
    return true;
}

static bool read_name_list(const char *path, kino_arena *arena, kino_strings *names, kino_error *err)
{
    kino_json json;
    const cJSON *list, *item;
    if (!kino_json_read(path, arena, &json, err) || !kino_json_list(&json, json.root, NULL, &list, err))
        return false;
    cJSON_ArrayForEach(item, list) {
        KINO_PUSH(arena, names, NULL);
        if (!kino_json_string(&json, item, NULL, &names->items[names->count - 1], err))
            return false;
    }
    return true;
}

static bool read_names(const char *path, kino_arena *arena, kino_strings *names, kino_error *err)
{
    if (kino_has_extension(path, ".txt"))
        return read_name_lines(path, arena, names, err);
    if (kino_has_extension(path, ".json"))
        return read_name_list(path, arena, names, err);
    kino_table table;
    if (!kino_records_read(path, (kino_column[]){{.names = "display-name|name|concept|query"}, {0}}, arena, &table,
                           err))
        return false;
    for (size_t row = 0; row < table.rows; row++) {
        KINO_PUSH(arena, names, NULL);
        if (!kino_table_name(&table, row, 0, &names->items[row], err))
            return false;
    }
    return true;
}

static void make_units(float *rows, size_t count, int width)
{
    for (float *row = rows; row < rows + count * width; row += width) {
        const float norm = (float)fmax(sqrt(kino_precise_dot(row, row, width)), 1e-8);
        for (int i = 0; i < width; i++)
            row[i] /= norm;
    }
}

static bool read_bank(const kino_label_config *config, kino_arena *arena, concept_bank *bank, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_feature_config source = {.root = "", .key = "pooler_output|features"};
    KINO_PUSH(&scratch, &source.streams, config->concepts);
    kino_strings entries;
    if (!read_names(config->names, arena, &bank->names, err) || !kino_features_list(&source, &scratch, &entries, err))
        return false;
    for (size_t i = 0; entries.count > 1 && i < entries.count; i++)
        entries.items[i] = kino_format(&scratch, "%zu", i);
    const kino_features *features = kino_features_open(&source, entries, &scratch, err);
    if (!features)
        return false;
    size_t rows = 0;
    for (size_t i = 0; i < entries.count; i++)
        rows += kino_features_steps(features, (int)i);
    if (rows != bank->names.count || (entries.count > 1 && rows != entries.count))
        return kino_fail(err, "%s: it has %zu rows, but each of the %zu concepts of %s needs one, its pooler_output",
                         config->concepts, rows, bank->names.count, config->names);
    bank->width = kino_features_width(features);
    bank->units = KINO_NEW(arena, float, rows * bank->width);
    for (size_t i = 0; i < entries.count; i++)
        if (!kino_features_read(features, (int)i, 0, (int)(rows / entries.count), bank->units + i * bank->width, err))
            return false;
    make_units(bank->units, rows, bank->width);
    return true;
}

/* The windows are the runs of clips at the highest level. */
static void add_windows(kino_label_row *row, const kino_label_config *config, kino_arena *arena)
{
    const int *levels = row->levels.items, clips = (int)row->levels.count;
    int highest = INT_MIN;
    for (int clip = 0; clip < clips; clip++)
        highest = KINO_MAX(highest, levels[clip]);
    for (int first = 0, end; first < clips; first = end + 1) {
        for (end = first; end < clips && levels[end] == highest;)
            end++;
        if (end > first && !(end == clips && config->loses_last_run))
            KINO_PUSH(arena, &row->windows,
                      (kino_segment){first * config->clip_seconds, .end = end * config->clip_seconds});
    }
}

/* `scores` [concepts] is used up. Of equal scores the earlier concept comes first. */
static void label_video(FILE *file, const concept_bank *bank, const char *video, const kino_array *clips, float *scores,
                        kino_labelling *job)
{
    const kino_label_config *config = &job->config;
    for (size_t rank = 0; rank < KINO_MIN((size_t)config->top, bank->names.count); rank++) {
        KINO_SCOPED_ARENA(scratch);
        size_t best = 0;
        for (size_t other = 1; other < bank->names.count; other++)
            best = scores[other] > scores[best] ? other : best;
        scores[best] = -INFINITY;
        kino_label_row row = {kino_format(&scratch, "%zu", best), bank->names.items[best], video,
                              .duration = (double)clips->shape[0] * config->clip_seconds};
        for (size_t clip = 0; clip < clips->shape[0]; clip++) {
            const double cosine =
                kino_precise_dot(clips->floats + clip * bank->width, bank->units + best * bank->width, bank->width);
            KINO_PUSH(&scratch, &row.levels, (int)floor(cosine / config->level_step));
        }
        add_windows(&row, config, &scratch);
        kino_put_label(file, &row, job);
    }
    job->videos++;
}

static bool label_block(FILE *file, const concept_bank *bank, const kino_features *features, kino_strings videos,
                        int first, kino_labelling *job, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const int count = KINO_MIN(VIDEOS_AT_ONCE, (int)videos.count - first), concepts = (int)bank->names.count;
    const size_t width = bank->width;
    kino_array clips[VIDEOS_AT_ONCE];
    float *sums = KINO_NEW(&scratch, float, count *width), *scores = KINO_NEW(&scratch, float, (size_t)count *concepts);
    for (int v = 0; v < count; v++) {
        if (!kino_features_load(features, first + v, &scratch, &clips[v], err))
            return false;
        make_units(clips[v].floats, clips[v].shape[0], bank->width);
        for (size_t clip = 0; clip < clips[v].shape[0]; clip++)
            for (size_t i = 0; i < width; i++)
                sums[v * width + i] += clips[v].floats[clip * width + i];
    }
    const kino_blas *blas = kino_blas_load(err);
    if (!blas)
        return false;
    kino_product(blas, count, concepts, bank->width, (kino_factor){sums, bank->width, false},
                 (kino_factor){bank->units, bank->width, true}, scores, concepts);
    for (int v = 0; v < count; v++)
        label_video(file, bank, videos.items[first + v], &clips[v], scores + (size_t)v * concepts, job);
    return true;
}

static bool label_input(FILE *file, const concept_bank *bank, const char *input, kino_labelling *job, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_feature_config source = {.root = "", .streams = {&input, 1, 1}, .lazy = true};
    kino_strings videos;
    if (!kino_features_list(&source, &scratch, &videos, err))
        return false;
    const kino_features *features = kino_features_open(&source, videos, &scratch, err);
    if (!features)
        return false;
    if (kino_features_width(features) != bank->width)
        return kino_fail(err, "%s: a clip has %d values and a concept %d; both must come from one CLIP model", input,
                         kino_features_width(features), bank->width);
    kino_progress_bar progress = kino_progress_start("label", 0, (long)videos.count);
    for (int first = 0; first < (int)videos.count; first += VIDEOS_AT_ONCE) {
        kino_progress_show(&progress, first, "");
        if (!label_block(file, bank, features, videos, first, job, err))
            return false;
    }
    kino_progress_clear();
    return true;
}

static bool produce(FILE *file, void *labelling, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_labelling *job = labelling;
    concept_bank bank = {0};
    if (!*job->config.concepts || !*job->config.names)
        return kino_fail_usage(err, "label teacher: needs concepts=FILE and names=FILE");
    if (!read_bank(&job->config, &arena, &bank, err))
        return false;
    for (size_t i = 0; i < job->inputs.count; i++)
        if (!label_input(file, &bank, job->inputs.items[i], job, err))
            return false;
    return true;
}

const kino_label_kind kino_teacher_labels = {
    .name = "teacher",
    .summary = "curve labels: the concepts that CLIP finds in each video, and where",
    .inputs = "the videos' CLIP features: HDF5 files, folders, or one .npz or .npy file for each video",
    .dropped = "their only window ends the video",
    .options = options,
    .produce = produce,
};
