/* Every row of every table in configs/tables, for a few steps at tiny sizes, on generated data in the public layouts.
 */
#include "support/backbones.h"
#include "support/small.h"

#include "app/sweep/table.h"
#include "data/formats/npy.h"

#include <math.h>
#include <string.h>

#define TABLES "configs/tables"

/* The switches that cannot change the result here. Two rows whose names start like this must give the same one. */
static const struct {
    const char *table, *earlier, *later;
} alike[] = {
    /* Uni and Multi-1 compare the autoencoders' embeddings by cosine, and so never see a pair. */
    {"multi-embed-1-balance.yaml", "Uni,", "Uni,"},
    {"multi-embed-1-balance.yaml", "Multi-1,", "Multi-1,"},
    /* With every label, there is no unlabelled video to leave out. */
    {"sstap-fractions.yaml", "SSTAP's control, labelled_fraction=1", "SSTAP, labelled_fraction=1"},
    /* These differ in the choice of the checkpoint, and one epoch leaves none. */
    {"charades-clip-protocols.yaml", "published protocol at the last epoch", "published protocol"},
    {"thumos14-scores-protocols.yaml", "published mirror, labelled_fraction=1",
     "published protocol, labelled_fraction=1"},
};

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool are_alike(const char *table, const char *earlier, const char *later)
{
    for (size_t i = 0; i < KINO_COUNT(alike); i++)
        if (strcmp(table, alike[i].table) == 0 && starts_with(earlier, alike[i].earlier) &&
            starts_with(later, alike[i].later))
            return true;
    return false;
}

static kino_sweep_table sweep(const char *name)
{
    const char *path = kino_join_path(arena, TABLES, name);
    const small_run small = small_run_for(file_text(path));
    if (!small.folder)
        fail_at(__FILE__, __LINE__, "%s: no generated data is listed for its base", path);
    const outcome ran = run("kino sweep %s data.root=%s/%s seeds=1 %s -o %s", path, scratch_path("data"), small.folder,
                            small.overrides, scratch_path(name));
    if (ran.status)
        fail_at(__FILE__, __LINE__, "%s: %s", path, ran.err);
    kino_sweep_table table;
    assert_ok(kino_read_sweep(scratch_path(name), arena, &table, &err));
    return table;
}

/* A checksum of the run's predictions: those of its evaluation, or its own, or those of its folds. */
static const char *predictions_of(const char *name, const kino_sweep_run *of)
{
    const char *job = kino_base_name(kino_folder_of(arena, of->result));
    const char *own = kino_join_path(arena, scratch_path(name), of->folder);
    const char *evaluated = kino_format(arena, "%s/eval/%s", own, job);
    const outcome sums =
        run("cd %s && { cksum predictions.* || cksum */predictions.*; }", kino_exists(evaluated) ? evaluated : own);
    assert_int_equal(sums.status, 0);
    return sums.out;
}

/* Its predictions and figures on the benchmark, or NULL if it is not run there. A published figure needs one of ours.
 */
static const char *result_of(const char *name, const kino_sweep_table *table, const kino_sweep_row *row,
                             const char *benchmark)
{
    const char *predictions = "", *figures = "";
    for (size_t i = 0; i < row->runs.count; i++)
        if (strcmp(row->runs.items[i].benchmark, benchmark) == 0)
            predictions = kino_format(arena, "%s%s", predictions, predictions_of(name, &row->runs.items[i]));
    for (size_t c = 0; *predictions && c < table->columns.count; c++) {
        const kino_sweep_column *column = &table->columns.items[c];
        if (strcmp(column->benchmark, benchmark) != 0 || strcmp(column->metric, "seconds") == 0)
            continue;
        if (row->cells[c].values.count)
            figures = kino_format(arena, "%s %a", figures, row->cells[c].mean.value);
        else if (!isnan(row->cells[c].published))
            fail_at(__FILE__, __LINE__, "%s: %s has no %s %s", name, row->name, benchmark, column->name);
    }
    if (*predictions && !*figures)
        fail_at(__FILE__, __LINE__, "%s: %s has no figure %s", name, row->name, benchmark);
    return *predictions ? kino_format(arena, "%s%s", predictions, figures) : NULL;
}

static void check_rows_differ(const char *name, const kino_sweep_table *table, const char *benchmark)
{
    const kino_sweep_row *rows = table->rows.items;
    const char **results = KINO_NEW(arena, const char *, table->rows.count);
    for (size_t a = 0; a < table->rows.count; a++) {
        results[a] = result_of(name, table, &rows[a], benchmark);
        for (size_t b = 0; results[a] && b < a; b++) {
            const bool same = results[b] && strcmp(results[a], results[b]) == 0;
            if (same != are_alike(name, rows[b].name, rows[a].name))
                fail_at(__FILE__, __LINE__, "%s %s: \"%s\" and \"%s\" give %s", name, benchmark, rows[b].name,
                        rows[a].name, same ? "the same result" : "different results");
        }
    }
}

static void write_noise(const char *path, kino_array array, bool pixels)
{
    array.floats = KINO_NEW(arena, float, kino_array_size(&array));
    for (size_t i = 0; i < kino_array_size(&array); i++) {
        const float value = (float)synthetic_noise(path, i);
        array.floats[i] = pixels ? floorf(255 * fabsf(value)) : value;
    }
    assert_ok(kino_npy_write(scratch_file(path, ""), &array, &err));
}

/* Two manifests of copies, with regions and keyframes, as the tables of MSR-VTT have. */
static void write_copies(void)
{
    const char *manifest = "video,split,group\n", *related = manifest;
    for (int v = 0; v < 16; v++) {
        const char *split = v < 10 ? "train" : "test";
        manifest = kino_format(arena, "%sv%d,%s,g%d\n", manifest, v, split, v / 2);
        related = kino_format(arena, "%sv%d,%s,g%d\n", related, v, split, v < 10 ? v / 2 : v % 2 + 10);
        write_noise(kino_format(arena, "data/copies/features/v%d.npy", v), (kino_array){.rank = 3, .shape = {8, 4, 8}},
                    false);
        write_noise(kino_format(arena, "data/copies/keyframes/v%d.npy", v),
                    (kino_array){.rank = 4, .shape = {3, 16, 16, 3}}, true);
    }
    scratch_file("data/copies/manifest.csv", manifest);
    scratch_file("data/copies/related.csv", related);
}

TEST(every_row_runs_and_each_switch_changes_the_result)
{
    kino_strings names;
    assert_ok(kino_list_folder(TABLES, arena, &names, &err));
    assert_true(names.count > 0);
    assert_int_equal(run("demo-data %s", scratch_path("data")).status, 0);
    write_copies();
    for (size_t i = 0; i < names.count; i++) {
        const kino_sweep_table table = sweep(names.items[i]);
        const kino_sweep_column *columns = table.columns.items;
        for (size_t c = 0; c < table.columns.count; c++)
            if (!c || strcmp(columns[c].benchmark, columns[c - 1].benchmark) != 0)
                check_rows_differ(names.items[i], &table, columns[c].benchmark);
    }
}

RUN_TESTS(CASE(every_row_runs_and_each_switch_changes_the_result))
