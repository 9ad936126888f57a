/* Records with named fields, from a table or from JSON lines. */
#include "data/formats/records.h"
#include "kino/annotations.h"
#include "support/support.h"

enum { VIDEO, SPLIT, FPS, SCORES };
static kino_table table;

static bool read_text(const char *name, const char *text)
{
    const kino_column columns[] = {KINO_VIDEO_COLUMN, {.names = "split|subset"}, {"fps", true}, {"scores", true}, {0}};
    return kino_records_read(scratch_file(name, text), columns, arena, &table, &err);
}

TEST(a_table_and_json_lines_give_the_same_rows)
{
    const char *files[][2] = {
        {"m.csv", "Split;Video;fps;scores\r\nTrain;7;29,97;\"0.5 1\"\r\n\r\nheld_out;b;;\r\n"},
        {"m.jsonl", "{\"vid\": 7, \"Split\": \"train\", \"fps\": 29.97, \"scores\": [[0.5], 1]}\n\n"
                    "{\"video\": \"b\", \"split\": \"val\", \"fps\": null, \"other\": {}}"},
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(read_text(files[i][0], files[i][1]));
        assert_int_equal(table.rows, 2);
        assert_string_equal(kino_table_text(&table, 0, VIDEO), "7");
        double fps = 0;
        kino_role role;
        kino_numbers scores;
        for (size_t row = 0; row < 2; row++) {
            assert_ok(kino_split_called(kino_table_text(&table, row, SPLIT), &role, &err) &&
                      kino_table_positive(&table, row, FPS, &fps, &err) &&
                      kino_table_numbers(&table, row, SCORES, arena, &scores, &err));
            assert_int_equal(role, row ? KINO_HELD_OUT : KINO_LABELLED);
            assert_near(fps, 29.97, 0);
            assert_int_equal(scores.count, row ? 0 : 2);
            assert_true(row || (scores.items[0] == 0.5 && scores.items[1] == 1));
        }
    }
}

TEST(faults_name_the_file_and_the_line)
{
    assert_fails(read_text("m.jsonl", "{\"video\": 1}\n"), "m.jsonl: no row has a field 'split|subset'");
    assert_fails(read_text("m.jsonl", "{}\n3\n"), "m.jsonl: line 2: expected an object");
    assert_fails(read_text("m.csv", "video,split\n"), "m.csv: there are no rows");
    assert_ok(read_text("m.jsonl", "\n{\"video\": 1, \"split\": \"dev\", \"fps\": 0, \"scores\": [1, \"x\"]}"));
    assert_fails(kino_table_positive(&table, 0, FPS, &(double){0}, &err), "line 2: column fps: 0 is not above 0");
    assert_fails(kino_table_numbers(&table, 0, SCORES, arena, &(kino_numbers){0}, &err), "line 2: column scores");
}

TEST(a_list_with_decimal_commas_is_not_read_as_twice_as_many_numbers)
{
    kino_numbers numbers;
    assert_ok(read_text("m.csv", "video;split;scores\na;test;1,5 7,8\nb;test;1,5,7,8\nc;test;[1,5] [7,8]\n"));
    assert_fails(kino_table_numbers(&table, 0, SCORES, arena, &numbers, &err), "may have decimal commas");
    for (size_t row = 1; row < table.rows; row++) {
        assert_ok(kino_table_numbers(&table, row, SCORES, arena, &numbers, &err));
        assert_int_equal(numbers.count, 4);
    }
}

RUN_TESTS(CASE(a_table_and_json_lines_give_the_same_rows), CASE(faults_name_the_file_and_the_line),
          CASE(a_list_with_decimal_commas_is_not_read_as_twice_as_many_numbers))
