/* Delimited text as people save it. */
#include "support/support.h"

#include "data/formats/decimal.h"
#include "data/formats/table.h"
#include "kino/base.h"

#include <stdlib.h>

enum { VIDEO, SCORE, NOTE };
static const kino_column columns[] = {
    [VIDEO] = {.names = "video-name|video"}, [SCORE] = {.names = "score"}, [NOTE] = {"note", .optional = true}, {0}};
static kino_table table;

static bool read_text(const char *text, kino_header header)
{
    return kino_table_read(scratch_file("t.csv", text), columns, header, arena, &table, &err);
}

static double number(size_t row, int column)
{
    double value;
    assert_ok(kino_table_number(&table, row, column, &value, &err));
    return value;
}

static void expect_two_rows(void)
{
    assert_int_equal(table.rows, 2);
    assert_string_equal(kino_table_text(&table, 0, VIDEO), "a");
    assert_string_equal(kino_table_text(&table, 1, VIDEO), "b");
    assert_true(number(0, SCORE) == 0.5 && number(1, SCORE) == -1.125);
    assert_false(kino_table_has(&table, NOTE));
}

TEST(every_way_of_saving_gives_the_same_table)
{
    const char *files[] = {
        "video,score\na,0.5\nb,-1.125\n",
        "\xEF\xBB\xBFVideo Name,SCORE\r\na,.5\r\n\r\n,\r\nb,-1125e-3",
        "score;other;video_name\r0,5;x;a\r-1,125;y;b\r",
        "Results, final; v2\n\nvideo\tscore\t\n a \t 0.5\t\n\"b\"\t-1.125\t\n",
        "sep=,\nvideo,score,text\na,\"0,5\",x;y;z\nb,\"-1,125\",x;y;z\n",
        "Score\nvideo,score\na,0.5\nb,-1.125\n",
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(read_text(files[i], KINO_HEADER_REQUIRED));
        expect_two_rows();
    }
    run("gzip %s", scratch_path("t.csv"));
    assert_ok(kino_table_read(scratch_path("t.csv.gz"), columns, KINO_HEADER_REQUIRED, arena, &table, &err));
    expect_two_rows();
}

TEST(without_a_header_columns_go_by_order)
{
    assert_ok(read_text("My scores\na;0,5\nb;-1,125\n", KINO_HEADER_OPTIONAL));
    expect_two_rows();
    assert_ok(read_text("a\t1\t1,2,3\n", KINO_HEADER_OPTIONAL));
    assert_string_equal(kino_table_text(&table, 0, NOTE), "1,2,3");
    assert_fails(read_text("a,0.5\n", KINO_HEADER_REQUIRED), "t.csv: no header with a column 'video-name|video'");
    assert_fails(read_text("a\nb\n", KINO_HEADER_OPTIONAL), "line 1: no column 2 (score)");
}

TEST(quotes_and_blanks_are_read_as_people_mean_them)
{
    static const char *const notes[][2] = {
        {"  two words\t", "two words"}, {" \" kept \" ", " kept "},     {"\"a,\"\"b\"\"\r\nc\"", "a,\"b\"\r\nc"},
        {"a 5\" disk", "a 5\" disk"},   {"\"a \"b\" c\"", "a \"b\" c"}, {"\"\"", ""},
    };
    for (size_t i = 0; i < KINO_COUNT(notes); i++) {
        assert_ok(read_text(kino_format(arena, "video,score,note\ra,1,%s", notes[i][0]), KINO_HEADER_REQUIRED));
        assert_string_equal(kino_table_text(&table, 0, NOTE), notes[i][1]);
    }
}

TEST(faults_name_their_line)
{
    assert_fails(read_text("title\nvideo,scor\n", KINO_HEADER_OPTIONAL), "line 2: the header has no column 'score'");
    assert_fails(read_text("video,score,Score\n", KINO_HEADER_REQUIRED), "two columns are called 'score'");
    assert_fails(read_text("video,score\r\n\r\n\"a\nb\",1\r\nc,0,5\r\n", KINO_HEADER_REQUIRED),
                 "line 5: 3 cells, but line 1 has 2");
    assert_fails(read_text("video,score,x\na,1\n", KINO_HEADER_REQUIRED), "line 2: 2 cells");
    assert_fails(read_text("video,score\n\"a,1\nb,2\n", KINO_HEADER_REQUIRED), "line 2: a quote is never closed");
    assert_fails(read_text("video,note,score\na,\"she says hi,1\nb,x,2\nc,a nail of 5\",3\n", KINO_HEADER_REQUIRED),
                 "line 2: a quote that starts a cell is closed only in a later row");
    assert_fails(read_text("\n\n", KINO_HEADER_REQUIRED), "the file is empty");
}

TEST(numbers_are_strict)
{
    double value;
    const char *bad[] = {"nan", "inf", "1e999", "0x10", "1.5s", "1 2", "-", "1e", "1.2.3", "."};
    for (size_t i = 0; i < KINO_COUNT(bad); i++) {
        assert_ok(read_text(kino_format(arena, "video;score\na;%s\n", bad[i]), KINO_HEADER_REQUIRED));
        assert_fails(kino_table_number(&table, 0, SCORE, &value, &err), "line 2: column score: '");
    }
    assert_ok(read_text("video;score\na;1,234\nb;\nc;2.5\n", KINO_HEADER_REQUIRED));
    assert_fails(kino_table_number(&table, 0, SCORE, &value, &err), "thousands separator");
    assert_fails(kino_table_number(&table, 1, SCORE, &value, &err), "the cell is empty");
    int whole;
    assert_fails(kino_table_int(&table, 2, SCORE, &whole, &err), "not a whole number");
    assert_ok(read_text("video;score\na;1.234\nb;0,5\n", KINO_HEADER_REQUIRED));
    assert_fails(kino_table_number(&table, 0, SCORE, &value, &err), "thousands separator");
}

TEST(the_fast_path_rounds_as_strtod_does)
{
    kino_random random = kino_random_stream(0, "decimals", 0);
    for (int i = 0; i < 100000; i++) {
        char text[64];
        snprintf(text, sizeof text, "%.*f", i % 20, kino_random_normal(&random) * (i % 3 ? 1 : 1e5));
        double value, expected = strtod(text, NULL);
        assert_true(kino_parse_decimal(text, '.', &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
}

TEST(a_table_of_numbers_finds_its_own_header)
{
    const char *files[] = {"5,1,2\n3,4,6\n", "Features\nf0;f1;f2\n5;1;2\n3;4;6\n", "0,1,2\n5,1,2\n3,4,6\n",
                           "Title,,\n5,1,2,\n3,4,6,\n"};
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(kino_table_read_all(scratch_file("n.csv", files[i]), arena, &table, &err));
        assert_true(table.rows == 2 && table.columns == 3 && number(0, 0) == 5 && number(1, 2) == 6);
    }
    assert_ok(kino_table_read_all(scratch_file("n.csv", "a,b\nnan,nan\n1,2\n"), arena, &table, &err));
    assert_int_equal(table.rows, 2);
}

TEST(bars_and_spaces_part_cells_only_where_nothing_else_does)
{
    const char *texts[] = {"video|score\na, b|2\n", "video score\n\"a, b\" 2\n", "video,score\n\"a, b\",2\n"};
    for (size_t i = 0; i < KINO_COUNT(texts); i++) {
        assert_ok(read_text(texts[i], KINO_HEADER_REQUIRED));
        assert_string_equal(kino_table_text(&table, 0, VIDEO), "a, b");
        assert_near(number(0, SCORE), 2, 0);
    }
    assert_ok(
        kino_table_read_all(scratch_file("savetxt.csv", "1.0e+00 2.5e-01\n3.0e+00 4.0e+00\n"), arena, &table, &err));
    assert_near(number(0, 1), 0.25, 0);
    const kino_column ids[] = {{.names = "video"}, {0}};
    assert_ok(kino_table_read(scratch_file("ids", "video 1\nA | B\n"), ids, KINO_HEADER_OPTIONAL, arena, &table, &err));
    assert_string_equal(kino_table_text(&table, 0, 0), "video 1");
    assert_string_equal(kino_table_text(&table, 1, 0), "A | B");
}

TEST(a_name_in_another_encoding_is_refused_but_a_note_is_not)
{
    const char *name;
    assert_ok(read_text("video,score,note\na,1,caf\xE9\ncaf\xE9,2,\n", KINO_HEADER_REQUIRED));
    assert_ok(kino_table_name(&table, 0, VIDEO, &name, &err));
    assert_fails(kino_table_name(&table, 1, VIDEO, &name, &err), "is not UTF-8");
}

TEST(a_written_formula_is_text_and_reads_back)
{
    kino_text text;
    fputs("score,video\n1,", kino_text_open(&text));
    kino_table_put_text(text.stream, "=SUM(A1,A2)");
    const char *written = kino_text_close(&text, arena);
    assert_contains(written, "1,\"'=SUM(A1,A2)\"");
    assert_ok(read_text(written, KINO_HEADER_REQUIRED));
    assert_string_equal(kino_table_text(&table, 0, VIDEO), "=SUM(A1,A2)");
}

TEST(a_quotation_at_the_start_of_a_cell_swallows_no_rows)
{
    const char *const texts[] = {
        "video\tscore\tnote\na\t1\t\"Hello\" says the man\nb\t2\tx\nc\t3\tshe reads \"Hamlet\"\n",
        "video,score,note\na,1,\"Hello\" says the man\nb,2,x\n",
        "note,video,score,other\n\"Hi\" he says,a,1,\"x\"\n",
    };
    for (size_t i = 0; i < KINO_COUNT(texts); i++)
        assert_fails(read_text(texts[i], KINO_HEADER_REQUIRED),
                     "line 2: a cell starts with a quote that closes before");
    assert_ok(read_text("video,score,note\na 5\" disk,1,\"x,\ny\"\nb,2,\n", KINO_HEADER_REQUIRED));
    assert_int_equal(kino_table_line(&table, 1), 4);
}

TEST(only_the_columns_that_are_read_show_decimal_commas)
{
    const char *const points[] = {"video,score,raters\na,12.345,\"3,7\"\n", "video\tscore\traters\na\t12.345\t3,7\n",
                                  "video,score,note\na,12.345,\"3,7\"\n", "video;score;note\na;12.345;3,7\nb;1;text\n"};
    for (size_t i = 0; i < KINO_COUNT(points); i++) {
        assert_ok(read_text(points[i], KINO_HEADER_REQUIRED));
        assert_near(number(0, SCORE), 12.345, 0);
    }
    assert_ok(read_text("video;score;note\na;12,345;3,7\n", KINO_HEADER_REQUIRED));
    assert_near(number(0, SCORE), 12.345, 0);
    assert_ok(read_text("video;score;raters\na;12,345;3,7\n", KINO_HEADER_REQUIRED));
    assert_fails(kino_table_number(&table, 0, SCORE, &(double){0}, &err), "thousands separator");
}

TEST(pandas_heads_one_or_two_columns_too)
{
    const struct {
        const char *text;
        size_t rows;
    } cases[] = {{"0\n0.0\n2.5\n", 2}, {"0,1\n0.0,1.0\n", 1},     {",0\n0,7\n1,8\n", 2},
                 {"0\n0.5\n1\n", 3},   {"0.0,1.0\n2.5,1.5\n", 2}, {"x,y\n0,1\n0.5,0.5\n", 2}};
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        assert_ok(kino_table_read_all(scratch_file("n.csv", cases[i].text), arena, &table, &err));
        assert_int_equal(table.rows, cases[i].rows);
    }
    assert_fails(kino_table_read_all(scratch_file("n.csv", "0,1\n3,4\n"), arena, &table, &err),
                 "line 1: this may be pandas' header");
}

TEST(a_time_is_seconds_or_a_clocks)
{
    const struct {
        const char *text;
        double seconds;
    } good[] = {{"0:05", 5},     {"00:01:50.40", 110.4}, {"1:50,4", 110.4},
                {"75:00", 4500}, {"1:02:03", 3723},      {"2,5", 2.5}};
    const char *const bad[] = {"1:75", "1:", ":5", "00:00:05:12", "-0:05", "1:05 PM", "1.5:00", "1:005"};
    double seconds;
    for (size_t i = 0; i < KINO_COUNT(good); i++) {
        assert_ok(read_text(kino_format(arena, "video;score\na;%s\n", good[i].text), KINO_HEADER_REQUIRED));
        assert_ok(kino_table_seconds(&table, 0, SCORE, &seconds, &err));
        assert_near(seconds, good[i].seconds, 0);
    }
    for (size_t i = 0; i < KINO_COUNT(bad); i++) {
        assert_ok(read_text(kino_format(arena, "video;score\na;%s\n", bad[i]), KINO_HEADER_REQUIRED));
        assert_fails(kino_table_seconds(&table, 0, SCORE, &seconds, &err), "is no time such as");
    }
}

RUN_TESTS(CASE(a_quotation_at_the_start_of_a_cell_swallows_no_rows),
          CASE(only_the_columns_that_are_read_show_decimal_commas), CASE(pandas_heads_one_or_two_columns_too),
          CASE(a_time_is_seconds_or_a_clocks), CASE(every_way_of_saving_gives_the_same_table),
          CASE(without_a_header_columns_go_by_order), CASE(quotes_and_blanks_are_read_as_people_mean_them),
          CASE(faults_name_their_line), CASE(numbers_are_strict), CASE(the_fast_path_rounds_as_strtod_does),
          CASE(a_table_of_numbers_finds_its_own_header), CASE(bars_and_spaces_part_cells_only_where_nothing_else_does),
          CASE(a_name_in_another_encoding_is_refused_but_a_note_is_not), CASE(a_written_formula_is_text_and_reads_back))
