/* Pages made from folders that the tests write, so that each mark on them is known. */
#include "support/support.h"

#include "app/report/runs.h"
#include "app/report/svg.h"

#include <math.h>
#include <string.h>

#define RAW "<img src=x> & \"q\""
#define IN_JSON "<img src=x> & \\\"q\\\""
#define ESCAPED "&#60;img src=x&#62; &#38; &#34;q&#34;"

static outcome kino(const char *arguments) { return run("cd %s && kino %s", scratch_path(""), arguments); }

static const char *page_of(const char *arguments)
{
    const outcome ran = kino(kino_format(arena, "report %s", arguments));
    assert_string_equal(ran.err, "");
    return file_text(scratch_path(kino_copy_text(arena, ran.out, strcspn(ran.out, "\n"))));
}

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void put(const char *folder, const char *name, const char *text)
{
    scratch_file(kino_format(arena, "%s/%s", folder, name), text);
}

/* Its loss, its curve and its one timeline all follow from its F. */
static void put_run(const char *folder, double f, const char *more)
{
    put(folder, "config.yaml", kino_format(arena, "task: toy\ntrain:\n  epochs: 3\n  lr: %g\n", f));
    put(folder, "run.json",
        kino_format(arena,
                    "{%s \"kino\": {}, \"benchmark\": \"b\", \"decimals\": 1, \"main_metrics\": [\"F\"],"
                    "\"metrics\": {\"F\": %g, \"shots\": 7}, \"baselines\": {\"random\": {\"F\": 12.34}},"
                    "\"coverage\": {\"unit\": \"videos\", \"total\": 4, \"scored\": 3, \"missing\": 1,"
                    "\"examples\": {\"missing\": [\"" IN_JSON "\"]}},"
                    "\"curves\": {\"PR\": {\"recall\": [0, 1], \"precision\": [%g, 0]}}}",
                    more, f, f));
    put(folder, "metrics.jsonl",
        kino_format(arena, "{\"step\":5,\"of\":\"epoch\",\"loss\":%g}\n{\"step\":5,\"of\":\"held_out\",\"F\":%g}\n",
                    f + 1, f + 2));
    put(folder, "timelines.json",
        kino_format(arena,
                    "{\"timelines\": [{\"id\": \"v%g\", \"caption\": \"" IN_JSON "\", \"metric\": \"F\", \"value\": %g,"
                    "\"length\": 97, \"tracks\": [{\"truth\": true, \"segments\": [[10, 30], [20, 40], [30, 35]]},"
                    "{\"step\": 48.5, \"curve\": [2, 5]}]}]}",
                    f, f));
}

TEST(text_stays_text)
{
    assert_string_equal(kino_escape(RAW, arena), ESCAPED);
    assert_string_equal(kino_escape("é\t視\xf0\x9f\x8e\xac", arena), "é\t視\xf0\x9f\x8e\xac");
    assert_string_equal(kino_escape("a\x01|\xe9|\xef\xbf\xbf|\xed\xa0\x80|\xe8\xa6", arena), "a�|�|�|���|�");
}

TEST(ticks_are_round_and_never_too_many)
{
    const kino_numbers ticks = kino_ticks(&(kino_axis){-0.03, .high = 0.6}, 6, arena);
    assert_int_equal(ticks.count, 4);
    assert_string_equal(kino_tick_label(ticks.items[0], arena), "0");
    assert_string_equal(kino_tick_label(ticks.items[3], arena), "0.6");
    const kino_axis powers = {0.001, 10, 0, 100, true};
    assert_int_equal(kino_ticks(&powers, 6, arena).count, 5);
    assert_near(kino_place(&powers, 0.1), 50, 1e-9);
    assert_int_equal(kino_ticks(&(kino_axis){-1e308, .high = 1e308}, 6, arena).count, 0);
}

TEST(a_run_shows_its_figures_caveats_curves_and_timelines)
{
    put_run("run", 40, "\"generated_data\": true, \"checkpoint\": {\"chosen_by\": \"test\"},");
    const char *page = page_of("run");
    assert_contains(page, "<th>This run</th><td>40.0</td><td>3/4</td>");
    assert_contains(page, "<th>Baseline: random</th><td>12.3</td>");
    assert_contains(page, "missing 1 (such as " ESCAPED ")");
    assert_contains(page, "\"alert\">These figures come from generated data");
    assert_contains(page, "\"alert\">Test-selected");
    assert_contains(page, "  lr: 40\n");
    assert_null(strstr(page, "<img"));
    assert_string_equal(
        run("ls %s", scratch_path("run/report_plots")).out,
        "best-1.svg\nheld-out-f.svg\nloss.svg\npr-precision-against-recall.svg\npr-precision-against-recall.tex\n");
    assert_contains(file_text(scratch_path("run/report_plots/held-out-f.svg")), "<title>42 at 5</title>");

    /* A second takes 10 px from 112 on, and only the segment that overlaps another moves down. */
    const char *timeline = file_text(scratch_path("run/report_plots/best-1.svg"));
    assert_contains(timeline, ">" ESCAPED "</text>");
    assert_contains(timeline, "x=\"212.0\" y=\"53\" width=\"199.4\"");
    assert_contains(timeline, "x=\"312.0\" y=\"67\"");
    assert_contains(timeline, "x=\"412.0\" y=\"53\"");
    assert_contains(timeline, "V121.0H597.0V88.0H1082.0");
}

TEST(folds_have_lines_links_and_one_ranking_of_their_videos)
{
    put_run("run", 40, "\"folds\": {\"a #1\": {}, \"b\": {}},");
    put_run("run/a #1", 30, "");
    put_run("run/b", 50, "");
    put_run("run/unrelated", 99, "");
    const char *page = page_of("run/");
    assert_contains(page, "<a href=\"a%20%231/report.html\">a #1</a></th><td>30.0</td>");
    assert_contains(page, "<title>b: 51 at 5</title>");
    assert_contains(page, "Best 1 · v50 (b) · F 50.0");
    assert_contains(page, "Worst 1 · v30 (a #1) · F 30.0");
    assert_null(strstr(page, "unrelated"));
    assert_contains(file_text(scratch_path("run/b/report.html")), "<h1>run, b</h1>");
}

TEST(a_long_log_is_thinned_and_keeps_its_spike)
{
    put_run("run", 40, "");
    run("seq 100000 | awk '{ print \"{\\\"step\\\":\" $1 \",\\\"of\\\":\\\"step\\\",\\\"loss\\\":\" ($1 == 777 ? 501 : "
        "1) \"}\" }' >%s",
        scratch_path("run/metrics.jsonl"));
    kino_shown_run shown;
    assert_ok(kino_read_run(scratch_path("run"), "", arena, &shown, &err));
    const kino_points loss = shown.log.items[0].points;
    assert_int_equal(loss.count, 200);
    assert_near(loss.items[1].x, 750.5, 1e-9);
    assert_near(loss.items[1].y, 2, 1e-9);
    assert_true(loss.items[1].low == 1 && loss.items[1].high == 501);
    assert_in_range(strlen(page_of("run")), 1, 30000);
}

TEST(runs_are_compared_on_one_page)
{
    put_run("x/run", 30, "\"generated_data\": true,");
    put_run("y/run", 50, "");
    page_of("y/run");
    const char *page = page_of("x/run y/run -o out/both.html");
    assert_contains(page, "<th>x/run</th><td>30.0</td>");
    assert_contains(page, "<a href=\"../y/run/report.html\">y/run</a></th><td>50.0</td>");
    assert_contains(page, "x/run — These figures come from generated data");
    assert_contains(page, "<th>train.lr</th><td>30</td><td>50</td>");
    assert_null(strstr(page, "train.epochs"));
    assert_contains(file_text(scratch_path("out/both_plots/loss.svg")), "<title>x/run: 31 at 5</title>");
    assert_false(kino_exists(scratch_path("x/run/report.html")));
}

static void add_row(kino_sweep_table *table, const char *name, double x, const double values[2], double published)
{
    kino_sweep_row row = {name, RAW, x, -1, .cells = KINO_NEW(arena, kino_sweep_cell, 1)};
    row.cells->published = published;
    for (int seed = 0; seed < 2; seed++) {
        const char *folder = kino_format(arena, "runs/%g", values[seed]);
        put_run(kino_format(arena, "sweep/%s", folder), values[seed], "");
        KINO_PUSH(arena, &row.cells->values, values[seed]);
        KINO_PUSH(arena, &row.runs,
                  (kino_sweep_run){"", kino_format(arena, "%s, seed %d", name, seed), folder,
                                   kino_format(arena, "%s/run.json", folder), ""});
    }
    KINO_PUSH(arena, &table->rows, row);
}

TEST(a_sweep_shows_its_table_trends_mean_curves_and_runs)
{
    kino_sweep_table table = {RAW, "fraction", "", "", .label = ""};
    KINO_PUSH(arena, &table.columns, (kino_sweep_column){"", "F", "F", 1});
    add_row(&table, "all", 1, (double[]){50, 54}, 60);
    add_row(&table, RAW, 0.1, (double[]){30, 32}, NAN);
    KINO_PUSH(arena, &table.rows.items->runs, (kino_sweep_run){"", "all, seed 2", "runs/2", "", "no " RAW});
    KINO_PUSH(arena, &table.rows.items->runs, (kino_sweep_run){"", "all, seed 3", "runs/3", "", ""});
    kino_summarise_table(&table);
    assert_ok(kino_write_tables(&table, scratch_path("sweep"), &err));
    const char *page = page_of("sweep"), *trend = file_text(scratch_path("sweep/report_plots/f.svg"));
    assert_contains(page, "<th>all</th><td>52.0 ± 2.8</td><td>60</td>");
    assert_contains(page, "of 6 runs, 1 failed and 1 are not finished");
    assert_contains(page, "<th>all, seed 2</th><td>no " ESCAPED "</td>");
    assert_contains(page, "<a href=\"runs/32/report.html\">" ESCAPED ", seed 1</a>");
    assert_contains(page, "<title>all: 53 at 5</title>");
    assert_contains(page, "<title>all: 52 at 0</title>");
    assert_null(strstr(page, "<img"));
    assert_contains(trend, ESCAPED ", published: 60 at 1");
    assert_contains(strstr(trend, ESCAPED ": 31 at 0.1"), ESCAPED ": 52 at 1");
    assert_int_equal(occurrences(trend, "class=\"band\""), 1);
    assert_contains(kino("report sweep sweep/runs/30").err, "sweep: is a sweep, and only runs can be compared");
}

TEST(rebuilding_drops_only_its_own_stale_plots)
{
    put_run("run", 40, "");
    page_of("run");
    put("run", "report_plots/mine.svg", "<svg/>");
    put("run", "run.json", "{\"kino\": {}, \"finished\": false}");
    assert_contains(page_of("run"), "Not scored");
    assert_string_equal(run("ls %s", scratch_path("run/report_plots")).out, "held-out-f.svg\nloss.svg\nmine.svg\n");
}

TEST(bad_input_is_named_and_odd_input_is_survived)
{
    put_run("run", 40, "");
    assert_int_equal(kino("report").status, 2);
    assert_contains(kino("report run -o run/run.json").err, "must end in .html");
    assert_contains(kino("report run --json").out, "\"run/report.html\"");
    assert_contains(kino("report nowhere").err, "nowhere: no such folder");
    assert_contains(kino("report run .").err, ".: is no run and no sweep");
    put("run", "run.json",
        "{\"kino\": {}, \"metrics\": [1], \"main_metrics\": [2, \"F\"], \"folds\": [3], \"decimals\": 1e9,"
        "\"baselines\": [4], \"notes\": [5], \"curves\": {\"a\": [1, 2], \"b\": {\"x\": [-1e308, 1e308], \"y\": [1, "
        "1]}}}");
    put("run", "timelines.json",
        "{\"timelines\": [1, {\"value\": 1, \"tracks\": [2, {\"segments\": [3]}, {\"curve\": [{}]}]}]}");
    assert_null(strstr(page_of("run"), "=\"nan"));
    put("run", "metrics.jsonl", "\n{\"step\": 1}");
    assert_contains(kino("report run").err, "metrics.jsonl: line 2");
}

TEST(training_leaves_a_report_that_its_folder_alone_rebuilds)
{
    const outcome trained = run("demo-data %s summarization && kino train configs/summarization/demo.yaml data.root=%s "
                                "threads=1 train.epochs=2 -o %s",
                                scratch_path("data"), scratch_path("data/summarization"), scratch_path("run"));
    assert_contains(trained.out, scratch_path("run/report.html"));
    const char *page = file_text(scratch_path("run/report.html"));
    assert_int_equal(occurrences(page, ">annotators</text>"), 8);
    assert_int_equal(occurrences(page, ">summary</text>"), 8);
    run("cd %s && mkdir moved && cp -r run moved && rm -r data moved/run/report* moved/run/*/report*",
        scratch_path(""));
    page_of("moved/run");
    assert_string_equal(run("diff -r %s %s", scratch_path("run"), scratch_path("moved/run")).out, "");
}

RUN_TESTS(CASE(text_stays_text), CASE(ticks_are_round_and_never_too_many),
          CASE(a_run_shows_its_figures_caveats_curves_and_timelines),
          CASE(folds_have_lines_links_and_one_ranking_of_their_videos), CASE(a_long_log_is_thinned_and_keeps_its_spike),
          CASE(runs_are_compared_on_one_page), CASE(a_sweep_shows_its_table_trends_mean_curves_and_runs),
          CASE(rebuilding_drops_only_its_own_stale_plots), CASE(bad_input_is_named_and_odd_input_is_survived),
          CASE(training_leaves_a_report_that_its_folder_alone_rebuilds))
