/* A table of figures: its statistics, and its files. */
#include "support/support.h"

#include "app/sweep/table.h"

#include <math.h>

static kino_sweep_table table;

static void start_table(const char *benchmark)
{
    table = (kino_sweep_table){"50% of A&B", "", "", "", .label = ""};
    KINO_PUSH(arena, &table.columns, (kino_sweep_column){benchmark, "R1@0.5", "R1@0.5", 2});
}

/* Every row is compared with the first. */
static kino_sweep_cell *add_row(const char *name, const double *values, size_t count, int first_seed)
{
    kino_sweep_cell *cell =
        kino_copy(arena, &(kino_sweep_cell){.published = NAN, .scored = 9, .total = 10}, 1, sizeof *cell);
    for (size_t i = 0; i < count; i++) {
        KINO_PUSH(arena, &cell->values, values[i]);
        KINO_PUSH(arena, &cell->seeds, first_seed + (double)i);
    }
    KINO_PUSH(arena, &table.rows, (kino_sweep_row){name, name, NAN, table.rows.count ? 0 : -1, .cells = cell});
    return cell;
}

static const char *written(const char *name)
{
    kino_summarise_table(&table);
    assert_ok(kino_write_tables(&table, scratch_path("."), &err));
    return file_text(scratch_path(name));
}

/* The intervals are SciPy's. */
TEST(intervals_are_students_paired_or_welchs)
{
    start_table("");
    const kino_sweep_cell *base = add_row("base", (double[]){1, 2, 4}, 3, 0),
                          *paired = add_row("paired", (double[]){2, 2.5, 6}, 3, 0),
                          *other = add_row("other seeds", (double[]){5, 9, 6, 8.5}, 4, 7),
                          *one = add_row("one", (double[]){3}, 1, 0), *two = add_row("two", (double[]){-1, 1}, 2, 0),
                          *same = add_row("same", (double[]){0.1, 0.1, 0.1}, 3, 0);
    kino_summarise_table(&table);
    assert_near(base->deviation, sqrt(7.0 / 3), 1e-15);
    assert_near(base->mean.high, 6.127916367, 1e-7);
    assert_true(isnan(base->difference.value));
    assert_true(paired->paired && !other->paired);
    assert_near(paired->difference.low, -0.730624850, 1e-7);
    assert_near(other->difference.low, 1.417425373, 1e-7);
    assert_near(one->difference.value, 2.0 / 3, 1e-15);
    assert_true(isnan(one->deviation) && isnan(one->difference.low));
    assert_near(two->mean.high, 12.706204736, 1e-7);
    assert_true(same->deviation == 0 && same->mean.high == 0.1);
}

TEST(names_stay_text_in_every_format)
{
    start_table("Q_1");
    add_row("=a|b, \"c\"", (double[]){1, 2}, 2, 0)->published = 1.25;
    add_row("[x](y) <b> _z_ 10% λ\\", (double[]){0, 1}, 2, 0)->failed = 1;
    KINO_PUSH(arena, &table.notes, "+ giou: a note");
    const char *markdown = written("table.md"), *csv = written("table.csv"), *tex = written("table.tex");
    assert_contains(markdown, "| =a\\|b, \"c\" ");
    assert_contains(markdown, "| [x\\](y) \\<b\\> \\_z\\_ 10% λ\\\\ | 0.50 ± 0.71 | -1.00 [-1.00, -1.00] |");
    assert_contains(markdown, " 2, 1 failed |         9/10 |\n");
    assert_contains(markdown, "\n- \\+ giou: a note\n");
    assert_contains(csv, "\n\"'=a|b, \"\"c\"\"\",Q_1,R1@0.5,,,1.5,0.7071067811865476,2,0,0,,,,0,1.25,9,10,0,0,\n");
    assert_contains(tex, "\\caption{50\\% of A\\&B}");
    assert_contains(tex, " & \\multicolumn{5}{c}{Q\\_1} \\\\\n\\cmidrule(lr){2-6}\n");
    assert_contains(tex, "\n{[}x](y) $<$b$>$ \\_z\\_ 10\\% $\\lambda$\\textbackslash{} & 0.50 $\\pm$ 0.71 & $-$1.00 ");
}

TEST(the_latex_compiles_whatever_the_names_hold)
{
    if (run("kpsewhich booktabs.sty && command -v pdflatex").status)
        skip();
    start_table("Q_1 & 2");
    table.title = "~^$ {x \\ 猫";
    add_row("| & % _ # \\ , \" = < >", (double[]){1, 2}, 2, 0);
    add_row("[a] *b* }\n\né φ ✗ ≠ 猫", (double[]){0, 1}, 2, 0);
    add_row("*", NULL, 0, 0)->failed = 1;
    written("table.tex");
    for (int shrinks = 0; shrinks < 2; shrinks++) {
        scratch_file("paper.tex", kino_format(arena,
                                              "\\documentclass{article}\\usepackage{booktabs%s}\\begin{document}"
                                              "\\input{table}\\end{document}\n",
                                              shrinks ? ",graphicx" : ""));
        const outcome ran = run("cd '%s' && pdflatex -interaction=nonstopmode paper.tex", scratch_path("."));
        if (ran.status)
            fail_at(__FILE__, __LINE__, "%s", ran.out);
    }
}

TEST(a_stored_table_reads_back_the_same)
{
    start_table("");
    add_row("a", (double[]){0.1, 1.0 / 3}, 2, 0)->published = 7;
    add_row("b", NULL, 0, 0)->pending = 2;
    table.rows.items[1].x = 0.5;
    KINO_PUSH(arena, &table.rows.items[1].runs, (kino_sweep_run){"", "b, seed 0", "runs/1", "", "no luck"});
    KINO_PUSH(arena, &table.notes, "a note");
    const char *first = written(KINO_SWEEP_FILE);
    assert_ok(kino_read_sweep(scratch_path("."), arena, &table, &err));
    assert_string_equal(written(KINO_SWEEP_FILE), first);
    assert_contains(written("table.md"), "- Failed: b, seed 0: no luck\n");

    run("sed -i 's/\"baseline\":.0/\"baseline\": 2/' '%s'", scratch_path(KINO_SWEEP_FILE));
    assert_fails(kino_read_sweep(scratch_path("."), arena, &table, &err), "rows[1]: its baseline");
    scratch_file(KINO_SWEEP_FILE, "{\"sweep_format\": 2}");
    assert_fails(kino_read_sweep(scratch_path("."), arena, &table, &err), "needs a newer Kino");
}

RUN_TESTS(CASE(intervals_are_students_paired_or_welchs), CASE(names_stay_text_in_every_format),
          CASE(the_latex_compiles_whatever_the_names_hold), CASE(a_stored_table_reads_back_the_same))
