/* What a sweep writes for a paper: table-paper.tex, and its plots for pgfplots. */
#include "experiments/toy.h"

#include "app/report/report.h"

#include <math.h>

static void assert_compiles(const char *inputs)
{
    if (run("kpsewhich booktabs.sty && kpsewhich pgfplots.sty && command -v pdflatex").status)
        skip();
    scratch_file(
        "out/paper.tex",
        kino_format(arena,
                    "\\documentclass{article}\\usepackage{booktabs,pgfplots}\\begin{document}%s\\end{document}\n",
                    inputs));
    const outcome ran = run("cd '%s' && pdflatex -interaction=nonstopmode paper.tex", scratch_path("out"));
    if (ran.status)
        fail_at(__FILE__, __LINE__, "%s", ran.out);
}

TEST(methods_stand_against_x_with_the_best_in_bold)
{
    put_table("caption: 50% of A&B\nlabel: tab:offsets\ncolumns: [told]\nseeds: 2\nseeded: [data.split_seed]\n"
              "x: model.offset\ngrid: {model.offset: [2, -11]}\nrows:\n"
              "- {name: a_1, latex: '$a_1$~\\emph{ours}', eval.scale: 2}\n- {name: b_2}\n"
              "- {name: human, reference: human, grid: {model.offset: [2]}}\n- {name: theirs, x: 5, quoted: [7.5]}");
    sweep("", 0);
    const char *tex = file_text(scratch_path("out/table-paper.tex"));
    assert_contains(tex, "\\caption{50\\% of A\\&B}\n\\label{tab:offsets}");
    assert_contains(
        tex,
        "offset & $-$11 & 2 & 5 \\\\\n\\midrule\n"
        "{$a_1$~\\emph{ours}} & $-$1.50 $\\pm$ 0.71$^\\S$ & \\textbf{24.50 $\\pm$ 0.71$^\\S$} &  \\\\\n"
        "b\\_2 & \\textbf{$-$0.50 $\\pm$ 0.71$^\\S$} & 12.50 $\\pm$ 0.71$^\\S$ &  \\\\\n"
        "\\quad$\\Delta$ from {$a_1$~\\emph{ours}} & +1.00 {[}+1.00, +1.00] & $-$12.00 {[}$-$12.00, $-$12.00] &  \\\\\n"
        "human &  & 99.00 $\\pm$ 0.00$^\\S$ &  \\\\\n"
        "theirs &  &  & 7.5$^\\dagger$ \\\\\n");
    assert_contains(tex, "On the test videos: mean $\\pm$ standard deviation over 2 seeds.");
    assert_contains(file_text(scratch_path("out/table-paper.md")), " **24.50 ± 0.71§** |");
    assert_contains(file_text(scratch_path("out/table.tex")), "\n{$a_1$~\\emph{ours}}, offset=2 & 24.50");
    assert_contains(file_text(scratch_path("out/report_plots/told.tex")), "\\addlegendentry{{$a_1$~\\emph{ours}}}");
    assert_compiles("\\input{table}\\input{table-paper}\\input{report_plots/told}\\input{report_plots/loss}");
}

TEST(without_x_the_benchmarks_are_the_columns)
{
    put_table("benchmarks: {A: {}, B: {folder: other}}\ncolumns: [told]\nseeds: 1\n"
              "rows: [{name: a}, {name: b, model.offset: 0.001}, {name: c, only: B, model.offset: 1}]");
    sweep("", 0);
    assert_contains(file_text(scratch_path("out/table-paper.md")), "|   |     A told |     B told |\n"
                                                                   "|---|-----------:|-----------:|\n"
                                                                   "| a | **10.00§** |     20.00§ |\n"
                                                                   "| b | **10.00§** |     20.00§ |\n"
                                                                   "| c |            | **21.00§** |\n");
    assert_contains(file_text(scratch_path("out/table-paper.md")), "§ Some videos or queries were not scored.");
}

TEST(a_held_out_figure_is_marked_and_no_rival)
{
    put_table("columns: [told]\nseeds: 1\nrows: [{name: a}, {name: b, model.offset: 1},\n"
              "{name: c, model.offset: 2, eval.split: held_out}]");
    sweep("", 0);
    assert_contains(file_text(scratch_path("out/table-paper.md")), "| b | **11.00§** |\n| c |    12.00§‡ |\n");
}

static void add_fraction(double fraction, double first, double second)
{
    kino_sweep_cell *cell = KINO_NEW(arena, kino_sweep_cell, 1);
    *cell = (kino_sweep_cell){.published = NAN, .labelled = 80 * fraction, .held_out = 9, .split = KINO_TEST_VIDEOS};
    KINO_PUSH(arena, &cell->values, first);
    KINO_PUSH(arena, &cell->values, second);
    KINO_PUSH(arena, &table.rows,
              (kino_sweep_row){kino_format(arena, "ours, %g", fraction), "ours", fraction, -1, .cells = cell});
}

/* The t intervals of these two seeds reach from -61 to 143. */
TEST(fractions_have_a_log_axis_their_videos_and_bands_within_the_metric)
{
    table = (kino_sweep_table){"", "data.labelled_fraction", "", "", .label = ""};
    KINO_PUSH(arena, &table.columns, (kino_sweep_column){"", "mAP", "mAP", 1});
    add_fraction(0.1, 10, 22);
    add_fraction(1, 60, 72);
    kino_summarise_table(&table);
    assert_ok(kino_make_folder(scratch_path("out"), &err) && kino_write_tables(&table, scratch_path("out"), &err) &&
              kino_report_folder(scratch_path("out"), arena, &err));
    const char *tex = file_text(scratch_path("out/table-paper.tex")),
               *plot = file_text(scratch_path("out/report_plots/map.tex"));
    assert_contains(tex, "\n & 10\\% & 100\\% \\\\\n");
    assert_contains(tex, "\\midrule\nlabelled videos & 8 + 9 & 80 + 9 \\\\\n");
    assert_contains(plot, "xmode=log, ");
    assert_contains(plot, "xlabel={labelled videos (\\%)}");
    assert_contains(plot, "ymin=0, ymax=100, ylabel={mAP on the test videos}");
    assert_contains(plot, "(100,100)(100,0)(10,0)} -- cycle");
    assert_contains(plot, "{(10,10)(10,22)(100,60)(100,72)}");
    assert_string_equal(run("grep -c 'class=\"seed\"' '%s'", scratch_path("out/report_plots/map.svg")).out, "4\n");

    scratch_file("out/report_plots/map.tex", "% mine");
    assert_ok(kino_report_folder(scratch_path("out"), arena, &err));
    assert_string_equal(file_text(scratch_path("out/report_plots/map.tex")), "% mine");
}

TEST(a_row_at_a_point_that_its_baseline_lacks_has_no_difference)
{
    put_table("columns: [told]\nseeds: 1\nx: model.offset\ngrid: {model.offset: [1, 2]}\nrows:\n"
              "- {name: a}\n- {name: b, eval.scale: 2}\n- {name: c, grid: {model.offset: [3]}}");
    sweep("caption=Typed", 0);
    const char *paper = file_text(scratch_path("out/table-paper.md"));
    assert_contains(paper, "## Typed\n");
    assert_contains(paper, "| Δ from a |");
    assert_contains(file_text(scratch_path("out/table.md")), "| c, offset=3 | 13.00 |        |");
}

RUN_SWEEP_TESTS(CASE(a_row_at_a_point_that_its_baseline_lacks_has_no_difference),
                CASE(a_held_out_figure_is_marked_and_no_rival), CASE(methods_stand_against_x_with_the_best_in_bold),
                CASE(without_x_the_benchmarks_are_the_columns),
                CASE(fractions_have_a_log_axis_their_videos_and_bands_within_the_metric))
