/* Chooses the inspector for a file, and inspects checkpoints and folders of several things itself. */
#include "app/inspect/inspection.h"

#include "base/files.h"
#include "data/features/stream.h"
#include "data/formats/h5.h"
#include "data/formats/pickle.h"
#include "data/formats/records.h"
#include "data/formats/tensor_file.h"
#include "data/manifest_files.h"
#include "train/layout.h"

#include <math.h>
#include <string.h>

enum { MOST_PARTS = 64, DEEPEST_PART = 2 };

/* Other commands read such files, so they are no fault. */
#define UNCHECKED_EXTENSIONS ".txt .dat .rst .mat"

static long inspect_path(kino_inspection report, int depth);

static void add_array(kino_inspection *report, const kino_named_array *named, cJSON *rows)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t size = kino_array_size(&named->array);
    double squares = 0;
    for (size_t i = 0; i < size; i++)
        squares += (double)named->array.floats[i] * named->array.floats[i];
    if (!isfinite(squares))
        kino_add_problem(report, KINO_ERROR, "arrays with NaN or infinity", "%s", named->name);
    cJSON *row = kino_json_append(rows);
    cJSON_AddStringToObject(row, "name", named->name);
    cJSON_AddStringToObject(row, "shape", kino_array_shape_text(&named->array, &scratch));
    cJSON_AddNumberToObject(row, "rms", sqrt(squares / (double)KINO_MAX(size, 1)));
}

static bool inspect_checkpoint(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "checkpoint");
    kino_safetensors file;
    if (!kino_tensor_file_read(report->path, &scratch, &file, err))
        return false;
    size_t values = 0;
    for (size_t i = 0; i < file.arrays.count; i++)
        values += kino_array_size(&file.arrays.items[i].array);
    kino_add_figure(report, "values", (double)values);
    cJSON *metadata = file.metadata.count ? cJSON_AddObjectToObject(report->facts, "metadata") : NULL;
    for (size_t i = 0; i < file.metadata.count; i++) {
        const kino_metadata *entry = &file.metadata.items[i];
        kino_json json;
        const bool parsed = *entry->value == '{' && kino_json_parse(entry->key, entry->value, &scratch, &json, err);
        cJSON_AddItemToObject(metadata, entry->key,
                              parsed ? cJSON_Duplicate(json.root, true) : cJSON_CreateString(entry->value));
    }
    cJSON *rows = cJSON_AddArrayToObject(report->facts, "arrays");
    for (size_t i = 0; i < file.arrays.count; i++)
        add_array(report, &file.arrays.items[i], rows);
    return true;
}

static kino_inspector *inspector_of(const char *path, const kino_inspect_config *config)
{
    const bool is_text = kino_has_any_extension(path, ".csv .tsv .txt");
    if (is_text && kino_has_layout(&config->layout))
        return kino_inspect_table;
    kino_inspector *by_content = kino_benchmark_inspector(path);
    if (by_content)
        return by_content;
    if (kino_has_any_extension(path, KINO_FEATURE_EXTENSIONS) || kino_is_feature_table(path) ||
        kino_holds_pickled_features(path, config))
        return kino_inspect_features;
    if (kino_has_any_extension(path, ".csv .tsv") || (is_text && kino_looks_like_manifest(path)))
        return kino_inspect_table;
    if (kino_has_any_extension(path, KINO_JSON_EXTENSIONS))
        return kino_inspect_json;
    if (kino_has_any_extension(path, KINO_PICKLE_EXTENSIONS))
        return kino_inspect_pickle;
    return kino_has_any_extension(path, KINO_TENSOR_FILE_EXTENSIONS) ? inspect_checkpoint : NULL;
}

/* Of a run, only the weights can be faulty. Few .bin and .tar files among data are checkpoints. */
static bool is_part(const kino_inspection *report, const char *path, int depth, bool of_run)
{
    KINO_SCOPED_ARENA(scratch);
    if (kino_is_folder(path))
        return depth < DEEPEST_PART && (!of_run || kino_record_of(path, &scratch));
    if (of_run)
        return kino_has_extension(path, ".safetensors");
    return !kino_has_any_extension(path, ".bin .tar") && inspector_of(path, report->config);
}

static bool inspect_folder(kino_inspection *report, int depth, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings entries;
    if (!kino_list_folder(report->path, &scratch, &entries, err))
        return false;
    const bool is_run = kino_record_of(report->path, &scratch);
    const kino_verdict verdict = depth == 0 && !is_run ? kino_check_folder_for_training(report) : KINO_NO_VERDICT;
    if (!is_run && kino_is_feature_folder(report->path, entries, report->config)) {
        report->only_warns |= verdict == KINO_ACCEPTED;
        return kino_inspect_features(report, err);
    }
    kino_add_fact(report, "kind", is_run ? "run" : "folder");
    kino_add_figure(report, "entries", (double)entries.count);
    if (depth == 0 && !is_run && verdict == KINO_NO_VERDICT)
        kino_add_problem(report, KINO_WARNING, "not opened for training",
                         "%s has no manifest.csv or queries.csv; --config names the config to open it with",
                         report->path);
    cJSON *others = cJSON_AddArrayToObject(report->facts, "not_inspected");
    cJSON *parts = cJSON_AddArrayToObject(report->facts, "parts");
    for (size_t i = 0, count = 0; i < entries.count; i++) {
        const char *path = kino_join_path(&scratch, report->path, entries.items[i]);
        if ((count == MOST_PARTS && !report->config->all) || !is_part(report, path, depth, is_run)) {
            cJSON_AddItemToArray(others, cJSON_CreateString(entries.items[i]));
            if (verdict == KINO_NO_VERDICT)
                kino_add_problem(report, KINO_WARNING, "not checked", "%s", path);
            continue;
        }
        const kino_inspection part = {path, report->config, kino_json_append(parts),
                                      .only_warns = report->only_warns || verdict == KINO_ACCEPTED};
        report->errors += inspect_path(part, depth + 1);
        count++;
    }
    return true;
}

static bool inspect_file(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!kino_stream_open(report->path, &scratch, err))
        return false;
    kino_inspector *inspect = inspector_of(report->path, report->config);
    if (inspect)
        return inspect(report, err);
    if (kino_has_any_extension(report->path, ".yaml .yml"))
        return kino_inspect_config_file(report, err);
    if (!kino_has_any_extension(report->path, UNCHECKED_EXTENSIONS))
        return kino_fail(
            err,
            "%s: its name ends in none of .npy, .npz, .h5, .hdf5, .csv, .tsv, .json, .jsonl, .pkl, .pt, .pth, .yaml, "
            ".ckpt and .safetensors",
            report->path);
    kino_add_problem(report, KINO_WARNING, "not checked", "%s: only the command that uses it can check it",
                     report->path);
    return true;
}

static long inspect_path(kino_inspection report, int depth)
{
    const char *path = report.path;
    cJSON *facts = report.facts;
    report.problems = cJSON_CreateArray();
    kino_add_fact(&report, "path", path);
    kino_error err;
    if (!(kino_is_folder(path) ? inspect_folder(&report, depth, &err) : inspect_file(&report, &err)))
        kino_add_problem(&report, KINO_ERROR, "unreadable", "%s", err.message);
    if (!kino_json_find(facts, "kind"))
        kino_add_fact(&report, "kind", "unknown");
    cJSON_AddItemToObject(facts, "problems", report.problems);
    return report.errors;
}

long kino_inspect(const char *path, const kino_inspect_config *config, cJSON *report)
{
    const long errors = inspect_path((kino_inspection){path, config, .facts = report}, 0);
    cJSON_AddNumberToObject(report, "errors", (double)errors);
    return errors;
}
