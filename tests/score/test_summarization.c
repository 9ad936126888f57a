/* `kino score summe` and `tvsum` on small files. A video has 60 frames, so 4 steps, and shots of 9, 9, 12 and 30. */
#include "data/formats/h5.h"
#include "kino/score.h"
#include "support/mat_files.h"
#include "support/report.h"

#include <math.h>
#include <string.h>

enum { FRAMES = 60 };

#define REPORT(...) score_report(scratch_path("."), __VA_ARGS__)
#define REFUSAL(...) score_refusal(scratch_path("."), __VA_ARGS__)
#define ROW(...) ((kino_array){1, {KINO_COUNT(((float[]){__VA_ARGS__}))}, .floats = (float[]){__VA_ARGS__}})

/* One annotator keeps the frames 0 to 8, and the other 12 to 17. */
static bool is_kept(int annotator, int frame) { return annotator ? frame >= 12 && frame < 18 : frame < 9; }

static void write_h5(const char *name, const kino_named_array *datasets, size_t count)
{
    assert_ok(kino_h5_write(scratch_path(name), datasets, count, &err));
}

static void write_labels(const char *name, int videos, float second_shot)
{
    float marks[2 * FRAMES], points[] = {0, 8, second_shot, 17, 18, 29, 30, 59};
    for (int i = 0; i < 2 * FRAMES; i++)
        marks[i] = is_kept(i / FRAMES, i % FRAMES);
    KINO_LIST(kino_named_array) datasets = {0};
    for (int v = 1; v <= videos; v++) {
        KINO_PUSH(
            arena, &datasets,
            (kino_named_array){kino_format(arena, "video_%d/user_summary", v), {2, {2, FRAMES}, .floats = marks}});
        KINO_PUSH(arena, &datasets,
                  (kino_named_array){kino_format(arena, "video_%d/change_points", v), {2, {4, 2}, .floats = points}});
    }
    write_h5(name, datasets.items, datasets.count);
}

/* The first scores choose shot 0, which is all that one annotator keeps; the second shot 1, where F is 12 / 15. */
#define FIRST "[0.9, 0.1, 0.2, 0.3]"
#define SECOND "[0.1, 0.9, 0.2, 0.3]"

TEST(a_fold_is_scored_on_what_it_covers)
{
    write_labels("truth.h5", 3, 9);
    scratch_file("p.json", "{\"video_2\": " SECOND ", \"set/video_1\": " FIRST ", \"video_9\": []}");
    const cJSON *report = REPORT("summe --truth truth.h5 --pred p.json --per-video");
    assert_near(figure_at(report, "metrics/F"), 90, 1e-12);
    assert_near(figure_at(report, "per_unit/1/F"), 80, 1e-12);
    assert_near(figure_at(report, "baselines/constant/F"), 100, 0);
    assert_near(figure_at(report, "baselines/human/F"), 0, 0);
    assert_true(figure_at(report, "coverage/partial"));
    assert_int_equal(figure_at(report, "coverage/missing"), 1);
    assert_int_equal(figure_at(report, "coverage/unknown"), 1);
    assert_near(figure_at(REPORT("tvsum --truth truth.h5 --pred p.json"), "metrics/F"), 45, 1e-12);
    /* Both short shots fit, and the better annotator has 9 of their 18 frames. */
    assert_near(figure_at(REPORT("summe --truth truth.h5 --pred p.json budget=0.3 --per-video"), "per_unit/0/F"),
                200.0 / 3, 1e-12);
    scratch_file("ids", "video_2\n");
    assert_near(figure_at(REPORT("summe --truth truth.h5 --pred p.json --available ids"), "metrics/F"), 80, 1e-12);
}

TEST(a_split_file_makes_folds_and_misses)
{
    write_labels("truth.h5", 4, 9);
    scratch_file("folds.txt", "SumMe/split0/video_4/video_1\nSumMe/split1/video_4/video_1,video_2,video_3\n");
    scratch_file("p/9.json", "{\"video_1\": " FIRST "}");
    scratch_file("p/10.json", "{\"video_1\": " SECOND ", \"video_2\": " FIRST ", \"video_4\": " FIRST "}");
    const char *truth = "summe --truth truth.h5 --truth folds.txt";
    const cJSON *report = REPORT("%s --pred p", truth);
    assert_near(figure_at(report, "metrics/F"), (100 + 60) / 2.0, 1e-12);
    assert_int_equal(figure_at(report, "coverage/total"), 4);
    assert_int_equal(figure_at(report, "coverage/missing"), 1);
    assert_near(figure_at(REPORT("%s --pred p --published", truth), "metrics/F"), (100 + 90) / 2.0, 1e-12);
    assert_near(figure_at(REPORT("%s --pred p/10.json --subset 1", truth), "metrics/F"), 60, 1e-12);
    assert_contains(REFUSAL("%s --pred p --subset 2", truth), "has the folds 0 to 1");
    assert_contains(REFUSAL("summe --truth truth.h5 --pred p --subset 0"), "add a split file");
    assert_contains(REFUSAL("tvsum --truth truth.h5 --truth folds.txt --pred p"), "SumMe/video_1, of another dataset");
}

TEST(a_result_file_has_scores_and_a_stored_summary)
{
    write_labels("truth.h5", 2, 9);
    write_h5(
        "result.h5",
        (kino_named_array[]){{"set/video_2/score", ROW(0.9f, 0, 0, 0)}, {"set/video_2/machine_summary", ROW(1, 1, 1)}},
        2);
    assert_near(figure_at(REPORT("summe --truth truth.h5 --pred result.h5"), "metrics/F"), 100, 0);
    const cJSON *stored = REPORT("summe --truth truth.h5 --pred result.h5 summary=stored");
    assert_near(figure_at(stored, "metrics/F"), 50, 1e-12);
    assert_int_equal(figure_at(stored, "coverage/summaries_cropped_or_padded"), 1);
}

TEST(constant_scores_have_no_correlation)
{
    write_labels("truth.h5", 2, 9);
    scratch_file("p.json", "{\"video_1\": [1, 1, 1, 1], \"video_2\": [4, 3, 2, 1]}");
    const cJSON *report = REPORT("summe --truth truth.h5 --pred p.json");
    assert_near(figure_at(report, "metrics/tau"), 4 / sqrt(6 * 4), 1e-15); /* against 0.5, 0.5, 0, 0 */
    assert_int_equal(figure_at(report, "coverage/videos_where_tau_is_undefined"), 1);
}

static void write_summe_video(void)
{
    double marks[2 * FRAMES];
    for (int i = 0; i < 2 * FRAMES; i++)
        marks[i] = 3 * is_kept(i / FRAMES, i % FRAMES);
    scratch_mat("GT/Bike Ride.mat", MAT_FT_MAT5, mat_matrix("user_score", FRAMES, 2, marks));
}

TEST(raw_summe_serves_for_summaries_by_name)
{
    write_summe_video();
    scratch_file("p.json", "{\"bike_ride\": {\"summary\": [1, 1, 1], \"segment\": [3]}}");
    const cJSON *report = REPORT("summe --truth GT --pred p.json");
    assert_near(figure_at(report, "metrics/F"), 50, 1e-12);
    assert_true(cJSON_IsNull(item_at(report, "metrics/shots")));
    assert_null(strstr(run("cd %s && kino score summe --truth GT --pred p.json", scratch_path("")).out, " \n"));
    scratch_file("p.json", "{\"Bike Ride\": " FIRST "}");
    assert_contains(REFUSAL("summe --truth GT --pred p.json"), "p.json: Bike Ride: scores need shots");
}

TEST(kts_cuts_a_video_that_has_features_and_no_shots)
{
    write_summe_video();
    const kino_array features = {2, {4, 2}, .floats = (float[]){1, 0, 0, 1, 0, 2, 0, 3}};
    write_h5("Bike_Ride.h5", (kino_named_array[]){{"video_0/features", features}, {"video_0/score", ROW(1, 2, 0, 0)}},
             2);
    const char *command = "summe --truth GT --truth Bike_Ride.h5 --pred Bike_Ride.h5 budget=0.25";
    const cJSON *report = REPORT("%s", command);
    assert_near(figure_at(report, "metrics/shots"), 2, 0);
    assert_near(figure_at(report, "metrics/F"), 100 * 18.0 / 24, 1e-12);
    assert_near(figure_at(REPORT("%s shots=fixed change_points=3", command), "metrics/F"), 100 * 6.0 / 21, 1e-12);
    assert_near(figure_at(REPORT("%s shots=fixed", command), "metrics/shots"), 1, 0);
    assert_contains(REFUSAL("%s shots=fixed change_points=4", command), "video_0/features: 4 change points cannot cut");
}

/* The raters give 5 to the frames that they keep, and 1 to the others. */
static const char *rating_row(int rater, int frames)
{
    const char *row = "-Ab\tVT\t";
    for (int frame = 0; frame < frames; frame++)
        row = kino_format(arena, "%s%s%d", row, frame ? "," : "", is_kept(rater, frame) ? 5 : 1);
    return kino_format(arena, "%s\r\n", row);
}

TEST(raw_tvsum_gives_one_truth_as_text_and_as_matlab)
{
    double ratings[2 * FRAMES];
    for (int i = 0; i < 2 * FRAMES; i++)
        ratings[i] = is_kept(i / FRAMES, i % FRAMES) ? 5 : 1;
    scratch_mat("ratings.mat", MAT_FT_MAT73,
                mat_struct("tvsum50", "video", mat_text("-Ab"), "user_anno", mat_matrix(NULL, FRAMES, 2, ratings)));
    scratch_file("ratings.tsv", kino_format(arena, "%s%s", rating_row(0, FRAMES), rating_row(1, FRAMES)));
    scratch_mat("shots.mat", MAT_FT_MAT5,
                mat_cells("shot_boundaries", 1, (matvar_t *[]){mat_matrix(NULL, 1, 5, (double[]){0, 9, 18, 30, 60})}));
    scratch_file("p.json", "{\"-Ab\": " FIRST "}");
    for (int text = 0; text <= 1; text++) {
        const cJSON *report = REPORT("tvsum --truth shots.mat --truth ratings.%s --pred p.json", text ? "tsv" : "mat");
        assert_near(figure_at(report, "metrics/F"), 50, 1e-12);
        assert_near(figure_at(report, "metrics/tau"), 0,
                    1e-15); /* one rater's only peak is the best step, the other's the worst */
        assert_near(figure_at(report, "baselines/human/tau"), -1.0 / 3, 1e-15);
    }
    assert_contains(REFUSAL("tvsum --truth ratings.tsv --pred p.json"), "add shot_TVSum.mat");
    scratch_file("ratings.tsv", kino_format(arena, "%s%s", rating_row(0, FRAMES), rating_row(1, FRAMES - 1)));
    assert_contains(REFUSAL("tvsum --truth ratings.tsv --pred p.json"),
                    "ratings.tsv: line 2: 59 frames, but the first row of -Ab has 60");
    scratch_file("ratings.tsv", "a\tVT\t1,2\na\tVT\t1,2\nb\tVT\t1,2\n");
    assert_contains(REFUSAL("tvsum --truth ratings.tsv --pred p.json"), "line 3: b has 1 rows, but a has 2");
    scratch_file("ratings.tsv", "a\tVT\t1,2,12\n");
    assert_contains(REFUSAL("tvsum --truth ratings.tsv --pred p.json"), "line 1: the rating of frame 2 is not");
}

TEST(new_shots_remake_the_summaries_of_tvsum)
{
    write_labels("truth.h5", 1, 9);
    const kino_array points = {2, {3, 2}, .floats = (float[]){0, 3, 4, 29, 30, 59}};
    write_h5("own.h5", (kino_named_array[]){{"video_1/change_points", points}}, 1);
    scratch_file("ratings.tsv", kino_format(arena, "%s%s", rating_row(0, FRAMES), rating_row(1, FRAMES)));
    scratch_file("p.json", "{\"video_1\": " FIRST "}");
    const char *command = "tvsum --truth truth.h5 --truth own.h5 --pred p.json";
    assert_near(figure_at(REPORT("%s --truth ratings.tsv", command), "metrics/F"), 100, 0); /* one shot alone fits */
    const cJSON *stale = REPORT("%s", command);
    assert_near(figure_at(stale, "metrics/F"), 100 * 8.0 / 13 / 2, 1e-12);
    assert_contains(kino_json_text(stale, false, arena), "add the ratings to remake them");
}

/* At two steps a second, "a" keeps its first step. The features change after that one, so KTS cuts there. */
TEST(a_manifest_with_its_features_is_a_truth)
{
    const kino_array features = {2, {4, 2}, .floats = (float[]){1, 0, 0, 1, 0, 2, 0, 3}};
    write_h5("features.h5", (kino_named_array[]){{"a", features}, {"b", features}}, 2);
    scratch_file("m.csv", "video,split,start,end\na,test,0,0.5\nb,val,0.25,1\nc,train,0,1\nd,unlabelled,,\n");
    scratch_file("p.json", "{\"a\": " FIRST ", \"b\": " FIRST "}");
    const char *command =
        "summe --truth m.csv --truth features.h5 --pred p.json budget=0.25 shots=fixed change_points=1";
    const cJSON *report = REPORT("%s rate=2", command);
    assert_near(figure_at(report, "metrics/F"), 100, 0);
    assert_int_equal(figure_at(report, "coverage/total"), 1);
    /* "b" keeps the 23 frames from 7 on, of which the summary's 15 have 8. */
    assert_near(figure_at(REPORT("%s rate=2 --subset val", command), "metrics/F"), 100 * 16.0 / 38, 1e-12);
    assert_contains(REFUSAL("%s", command), "do not record their times; give rate");
    assert_contains(REFUSAL("%s rate=2 --subset train", command), "the video c is missing");
    assert_contains(REFUSAL("%s rate=2 --subset dev", command), "--subset: the split 'dev' is not");
    assert_contains(REFUSAL("%s rate=2 --subset unlabelled", command),
                    "has no annotated video in the split unlabelled");
    assert_contains(REFUSAL("summe --truth m.csv --pred p.json"), "add their features as another --truth");
}

TEST(one_metric_alone_costs_no_baselines)
{
    write_labels("truth.h5", 2, 9);
    kino_scoring job = kino_new_scoring(kino_find_benchmark("summe", &err), false, arena);
    KINO_PUSH(arena, &job.truth, scratch_path("truth.h5"));
    job.pred = scratch_file("p.json", "{\"video_1\": " FIRST ", \"video_2\": " SECOND "}");
    kino_result whole, alone;
    assert_ok(kino_score(&job, &whole, &err));
    for (size_t i = 0; i < whole.metrics.count; i++) {
        job.only = whole.metrics.items[i].name;
        assert_ok(kino_score(&job, &alone, &err));
        assert_near(kino_find_metric(&alone, job.only)->value, whole.metrics.items[i].value, 0);
        assert_true(whole.baselines.count && !alone.baselines.count);
    }
}

TEST(faults_name_the_file_the_key_and_the_cause)
{
    write_labels("truth.h5", 2, 9);
    const char *const cases[][2] = {
        {"{\"video_1\": [1, 2, 3]}", "p.json: video_1: 3 scores, but the video has 4 steps"},
        {"{\"video_1\": []}", "p.json: video_1: 0 scores"},
        {"{\"video_1\": [1, null, 3, 4]}", "p.json: video_1[1]: expected a number"},
        {"{\"video_1\": [1, 1e300, 3, 4]}", "p.json: video_1: score 1 is 1e+300"},
        {"{\"video_1\": {\"summary\": [0.5]}}", "frame 0 has 0.5, but a summary has 0 or 1"},
        {"{\"video_1\": {}}", "p.json: video_1: has none of score"},
        {"{\"video_1\": " FIRST ", \"Video_1\": " FIRST "}", "a second prediction for video_1"},
        {"{\"video_7\": " FIRST "}", "has none of the truth's videos"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        scratch_file("p.json", cases[i][0]);
        assert_contains(REFUSAL("summe --truth truth.h5 --pred p.json"), cases[i][1]);
    }
    write_labels("gap.h5", 1, 10);
    assert_contains(REFUSAL("summe --truth gap.h5 --pred p.json"),
                    "gap.h5: video_1/change_points: shot 1 starts at frame 10");
}

RUN_TESTS(CASE(a_fold_is_scored_on_what_it_covers), CASE(a_split_file_makes_folds_and_misses),
          CASE(a_result_file_has_scores_and_a_stored_summary), CASE(constant_scores_have_no_correlation),
          CASE(raw_summe_serves_for_summaries_by_name), CASE(kts_cuts_a_video_that_has_features_and_no_shots),
          CASE(raw_tvsum_gives_one_truth_as_text_and_as_matlab), CASE(new_shots_remake_the_summaries_of_tvsum),
          CASE(a_manifest_with_its_features_is_a_truth), CASE(one_metric_alone_costs_no_baselines),
          CASE(faults_name_the_file_the_key_and_the_cause))
