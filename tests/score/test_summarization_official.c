/* The real SumMe and TVSum annotations against the values of the official evaluators. */
#include "eval/benchmarks/summarization/files.h"
#include "support/report.h"

#include <math.h>
#include <string.h>

#define TOLERANCE 1e-9 /* on fractions */

static const char *folder(void) { return shared_path("data/summarization"); }

static const cJSON *expected(const char *path)
{
    kino_json json;
    assert_ok(kino_json_read(kino_join_path(arena, folder(), "expected.json"), arena, &json, &err));
    return item_at(json.root, path);
}

static const char *truth_of(const char *name)
{
    return strstr(name, "summe") ? "summe --truth labels/summe_labels.h5.gz"
                                 : "tvsum --truth labels/tvsum_labels.h5.gz --truth raw/ydata-tvsum50-anno.tsv.gz";
}

static int checked;

static void check(const cJSON *got, const char *name, const cJSON *wanted, const char *key, double scale)
{
    if (!kino_json_find(wanted, key))
        return;
    check_near(figure_at(got, name) / scale, figure_at(wanted, key), TOLERANCE, key, __FILE__, __LINE__);
    checked++;
}

static void check_figures(const cJSON *milli, const cJSON *exact, const cJSON *wanted)
{
    check(milli, "F", wanted, "f", 100);
    check(milli, "precision", wanted, "precision", 100);
    check(milli, "recall", wanted, "recall", 100);
    check(exact, "F", wanted, "float_f", 100);
    const char *const correlations[] = {"tau", "rho", "summary_tau", "summary_rho"};
    for (size_t i = 0; i < KINO_COUNT(correlations); i++)
        check(milli, correlations[i], wanted, correlations[i], 1);
}

/* One folder with the five files of a model, as links. */
static const char *folds_of(const char *model, const char *dataset)
{
    const char *links = scratch_path(kino_format(arena, "%s_%s", model, dataset));
    assert_int_equal(
        run("mkdir %s && ln -s \"$(realpath %s)\"/predictions/%s_%s_* %s", links, folder(), model, dataset, links)
            .status,
        0);
    return links;
}

static void check_model(const char *model, const char *extension, const char *dataset, const char *truth)
{
    const char *command =
        kino_format(arena, "%s --pred %s draws=0 --all --per-video --per-class", truth, folds_of(model, dataset));
    const cJSON *milli = score_report(folder(), "%s --published", command),
                *exact = score_report(folder(), "%s", command);
    const cJSON *files = expected("scores"), *twin = item_at(exact, "per_unit")->child;
    assert_false(figure_at(milli, "coverage/partial"));
    for (const cJSON *unit = item_at(milli, "per_unit")->child; unit; unit = unit->next, twin = twin->next) {
        const char *fold = item_at(unit, "group")->valuestring + strlen("fold"), *id = item_at(unit, "id")->valuestring;
        check_figures(unit, twin,
                      item_at(files, kino_format(arena, "%s_%s_%s.%s/videos/%s", model, dataset, fold, extension, id)));
    }
    for (int fold = 0; fold < 5; fold++) {
        const char *row = kino_format(arena, "per_class/fold%d", fold);
        check_figures(item_at(milli, row), item_at(exact, row),
                      item_at(files, kino_format(arena, "%s_%s_%d.%s/mean", model, dataset, fold, extension)));
    }
}

TEST(real_scores_per_video_and_per_fold)
{
    checked = 0;
    check_model("csnet", "json", "summe", truth_of("summe"));
    check_model("sumind", "h5", "summe", "summe --truth raw/summe --truth labels");
    check_model("csnet", "json", "tvsum", truth_of("tvsum"));
    check_model("sumind", "h5", "tvsum", "tvsum --truth raw/ydata-tvsum50.mat --truth raw/shot_TVSum.mat");
    assert_int_equal(checked, 2 * (25 + 5) * 8 + 2 * (50 + 5) * 6);
}

static void check_shots(const kino_summary_timeline *timeline, const float *scores, kino_knapsack knapsack,
                        const cJSON *shots)
{
    const kino_summary summary = kino_summarize(timeline, scores, knapsack, 0.15, arena);
    assert_int_equal(summary.count, cJSON_GetArraySize(shots));
    for (size_t i = 0; i < summary.count; i++)
        assert_int_equal(summary.items[i].start, timeline->bounds[cJSON_GetArrayItem(shots, (int)i)->valueint]);
    checked++;
}

TEST(both_knapsacks_choose_the_official_shots)
{
    checked = 0;
    kino_annotations sets[2];
    const char *labels = kino_join_path(arena, folder(), "labels");
    assert_ok(kino_read_summary_set(KINO_SUMME, &(kino_strings){&labels, 1, 1}, arena, &sets[0], &err));
    assert_ok(kino_read_summary_set(KINO_TVSUM, &(kino_strings){&labels, 1, 1}, arena, &sets[1], &err));
    for (const cJSON *file = expected("scores")->child; file; file = file->next) {
        const kino_annotations *set = &sets[!strstr(file->string, "summe")];
        kino_annotations predictions = {.arena = arena};
        const kino_scoring job = {.pred = kino_format(arena, "%s/predictions/%s", folder(), file->string)};
        assert_ok(kino_read_summary_predictions(&job, set, &predictions, &err));
        const kino_annotations *of_file = ((const kino_prediction_files *)predictions.detail)->items;
        for (const cJSON *wanted = item_at(file, "videos")->child; wanted; wanted = wanted->next) {
            const kino_video *video = kino_find_summary_video(set, wanted->string);
            const kino_summary_timeline *timeline = &((const kino_summary_detail *)video->detail)->truth.timeline;
            const kino_curve curve = kino_find_video(of_file, video->id)->labels.curve;
            const float *scores = kino_narrow_scores(curve.values, curve.steps, arena);
            check_shots(timeline, scores, KINO_KNAPSACK_MILLI, item_at(wanted, "shots"));
            check_shots(timeline, scores, KINO_KNAPSACK_FLOAT, item_at(wanted, "float_shots"));
        }
    }
    assert_int_equal(checked, 300);
}

/* The report numbers the videos by the byte order of their names. */
static const cJSON *unit_named(const cJSON *report, const cJSON *names, const char *name)
{
    int before = 0;
    for (const cJSON *other = names->child; other; other = other->next)
        before += strcmp(other->string, name) < 0;
    const cJSON *unit = cJSON_GetArrayItem(item_at(report, "per_unit"), before);
    assert_string_equal(item_at(unit, "id")->valuestring, kino_format(arena, "video_%d", before + 1));
    return unit;
}

TEST(ready_summaries_against_the_raw_files_and_the_hdf5_file)
{
    const char *pred = "--pred predictions/summe_binary_summaries.json.gz --per-video draws=0";
    const cJSON *best = score_report(folder(), "summe --truth raw/summe %s", pred);
    const cJSON *mean = score_report(folder(), "%s %s reduction=mean", truth_of("summe"), pred);
    const cJSON *wanted = expected("binary/summe_binary_summaries.json"), *videos = item_at(wanted, "videos");
    checked = 0;
    check(best, "metrics/F", item_at(wanted, "mean"), "f", 100);
    check(mean, "metrics/F", item_at(wanted, "mean"), "f_mean", 100);
    for (const cJSON *video = videos->child; video; video = video->next) {
        check(unit_named(best, videos, video->string), "F", video, "f", 100);
        check(unit_named(mean, videos, video->string), "F", video, "f_mean", 100);
    }
    assert_int_equal(checked, 52);
}

/* Every fold has as many videos, so the mean over folds is the mean over videos. */
static const cJSON *check_baselines(const char *dataset, const char *settings)
{
    const cJSON *wanted = item_at(expected("human"), dataset);
    const cJSON *got = item_at(
        score_report(folder(), "%s --pred %s --published %s", truth_of(dataset), folds_of("csnet", dataset), settings),
        "baselines");
    check(got, "human_pairs/F", wanted, "pairwise_f", 100);
    check(got, "human/F", wanted, "leave_one_out_f", 100);
    check(got, "gtscore/F", wanted, "gtscore_f", 100);
    check(got, "scaled_gtscore/F", wanted, "scaled_gtscore_f", 100);
    check(got, "constant/F", wanted, "constant_0.5_f", 100);
    check(got, "human/summary_tau", wanted, "leave_one_out_tau", 1);
    check(got, "human/summary_rho", wanted, "leave_one_out_rho", 1);
    check(got, "human/tau", wanted, "pairwise_tau_steps", 1);
    check(got, "human/rho", wanted, "pairwise_rho_steps", 1);
    return got;
}

TEST(baselines)
{
    checked = 0;
    /* Means of 300 draws, given to one decimal; one draw deviates by 1.7 and 0.7. */
    assert_near(figure_at(check_baselines("summe", ""), "random/F"), 40.6, 0.6);
    assert_near(figure_at(check_baselines("tvsum", "draws=25"), "random/F"), 54.5, 0.5);
    const cJSON *frames = score_report(folder(), "%s --pred %s correlation=frames draws=0", truth_of("tvsum"),
                                       scratch_path("csnet_tvsum"));
    check(frames, "baselines/human/tau", expected("human/tvsum"), "pairwise_tau_frames", 1);
    check(frames, "baselines/human/rho", expected("human/tvsum"), "pairwise_rho_frames", 1);
    assert_int_equal(checked, 16);
}

static double plain_scatter(const kino_array *x, const kino_change_points *cuts)
{
    const size_t width = x->shape[1];
    double scatter = 0;
    for (int s = 0; s <= cuts->count; s++) {
        const int start = s ? cuts->points[s - 1] : 0, end = s < cuts->count ? cuts->points[s] : (int)x->shape[0];
        for (size_t d = 0; d < width; d++) {
            double sum = 0;
            for (int t = start; t < end; t++)
                sum += x->floats[t * width + d];
            for (int t = start; t < end; t++)
                scatter += pow(x->floats[t * width + d] - sum / (end - start), 2);
        }
    }
    return scatter;
}

TEST(kts_on_real_features)
{
    checked = 0;
    for (const cJSON *video = expected("kts")->child; video; video = video->next) {
        kino_h5 *file = kino_h5_open(kino_format(arena, "%s/features/%s.h5", folder(), video->string), arena, &err);
        kino_array x;
        assert_ok(file && kino_h5_read(file, "video_0/features", KINO_AS_FLOAT, arena, &x, &err));
        for (const cJSON *wanted = video->child; wanted; wanted = wanted->next) {
            const bool fixed = kino_json_find(wanted, "count") != NULL;
            const kino_kts_settings settings = {fixed, (int)figure_at(wanted, fixed ? "count" : "max_count"),
                                                .vmax = fixed ? 0 : figure_at(wanted, "vmax"),
                                                .unit_rows = figure_at(wanted, "unit_rows")};
            kino_change_points found;
            assert_ok(kino_kts(x.floats, (int)x.shape[0], (int)x.shape[1], &settings, arena, &found, &err));
            assert_int_equal(found.count, cJSON_GetArraySize(item_at(wanted, "change_points")));
            for (int i = 0; i < found.count; i++)
                assert_int_equal(found.points[i], cJSON_GetArrayItem(item_at(wanted, "change_points"), i)->valueint);
            /* The official prefix sums reach 2e7 and so round by 4e-9: only the relative error can be held to 1e-9. */
            assert_near(found.scatter / figure_at(wanted, "scatter"), 1, TOLERANCE);
            if (!settings.unit_rows)
                assert_near(found.scatter, plain_scatter(&x, &found), TOLERANCE);
            checked++;
        }
    }
    assert_int_equal(checked, 10);
}

TEST(every_real_split_file_is_read)
{
    kino_strings names;
    const char *splits = kino_join_path(arena, folder(), "splits");
    assert_ok(kino_list_folder(splits, arena, &names, &err));
    for (size_t i = 0; i < names.count; i++) {
        kino_folds folds;
        assert_ok(kino_read_splits(kino_join_path(arena, splits, names.items[i]), arena, &folds, &err));
        const size_t videos = strcasestr(names.items[i], "summe") ? 25 : 50;
        assert_int_equal(folds.items[0].test.count, strstr(names.items[i], "trans") ? videos : videos / 5);
    }
}

RUN_TESTS(CASE(real_scores_per_video_and_per_fold), CASE(both_knapsacks_choose_the_official_shots),
          CASE(ready_summaries_against_the_raw_files_and_the_hdf5_file), CASE(baselines), CASE(kts_on_real_features),
          CASE(every_real_split_file_is_read))
