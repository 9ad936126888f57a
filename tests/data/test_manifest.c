#include "data/action_sets.h"

#include "data/copies.h"
#include "data/formats/h5.h"
#include "data/formats/records.h"
#include "data/unported_manifest.h"

enum { VIDEO, SPLIT, FPS, SCORES };
static kino_table table;

static bool read_text(const char *name, const char *text)
{
    const kino_column columns[] = {KINO_VIDEO_COLUMN, KINO_SPLIT_COLUMN, {"fps", true}, {"scores", true}, {0}};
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
            assert_ok(kino_manifest_split(&table, row, SPLIT, &role, &err) &&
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
    assert_fails(kino_manifest_split(&table, 0, SPLIT, &(kino_role){0}, &err), "line 2: the split 'dev' is not");
    assert_fails(kino_table_positive(&table, 0, FPS, &(double){0}, &err), "line 2: column fps: 0 is not above 0");
    assert_fails(kino_table_numbers(&table, 0, SCORES, arena, &(kino_numbers){0}, &err), "line 2: column scores");
}

/* Videos a to e have 40 steps. `rows` follow the header and a test video. */
static const kino_action_set *open_actions(const char *rows, const char *options)
{
    const kino_array zeros = {2, {40, 1}, KINO_NEW(arena, float, 40), NULL};
    const kino_named_array videos[] = {{"a", zeros}, {"b", zeros}, {"c", zeros}, {"d", zeros}, {"e", zeros}};
    assert_ok(kino_h5_write(scratch_path("f.h5"), videos, KINO_COUNT(videos), &err));
    scratch_file("m.csv", kino_format(arena, "video,split,start,end,fps,duration\ne,test,1,2,,10\n%s", rows));
    const char *usual = "manifest=m.csv features=f.h5 width=1 layout=thumos frames_per_step=4";
    return open_set_at(scratch_path(""), kino_format(arena, "%s %s", usual, options), 40, KINO_FOR_TRAINING);
}

TEST(a_rate_or_a_duration_places_the_actions_in_either_layout)
{
    for (int i = 0; i < 2; i++) {
        const kino_action_set *set = open_actions("a,train,2,5,8,\nb,train,2,5,,20\nc,train,,,,\nd,val,1,2,8,20\n",
                                                  i ? "layout=activitynet" : "");
        assert_ok(set);
        expect_roles(set, 2, 1, 1, 1);
        for (int video = 0; video < 2; video++) {
            const kino_action_clip *clip = set->videos.items[video].clips;
            assert_near(clip->segments.items->start, 0.1, 1e-12);
            assert_near(clip->segments.items->end, 0.25, 1e-12);
            assert_near(kino_actions_seconds(set, clip, 30), 15, 1e-12);
        }
    }
}

TEST(contradictions_in_actions_are_refused)
{
    const char *cases[][2] = {
        {"a,train,5,2,8,\n", "line 3: the action from 5 to 2 s"},
        {"a,train,5,,8,\n", "line 3: column end: the cell is empty"},
        {"a,train,25,26,,20\n", "line 3: the action starts at 25 s, but the video lasts 20 s"},
        {"a,train,1,2,8,\na,train,1.0,2,,\n", "line 4: an earlier row has the same action"},
        {"a,train,1,2,8,\na,train,3,4,9,\n", "line 4: fps is 9, but an earlier row of this video says 8"},
        {"e,train,3,4,,\n", "line 3: e is in both the splits test and train"},
        {"a,train,1,2,,\n", "a: none of its rows has a duration or an fps"},
        {"a,train,1,2,30,20\n", "a lasts 20 s, but at 30 fps its features cover 5.33333 s"},
        {"a,train,9,12,30,\n", "a has an action from 9 to 12 s, but ends at 5.33333 s"},
        {"z,train,1,2,8,\n", "the video z is missing"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(open_actions(cases[i][0], ""), cases[i][1]);
    assert_fails(open_actions("", "train=m.csv"), "set either data.manifest, or both");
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

TEST(words_for_no_value_make_no_group)
{
    kino_grouped_videos videos;
    const char *path = scratch_file("m.csv", "video,split,group\nNA,test,NA\nb,test,NA\nc,test,nan\nd,test,nan\n");
    assert_ok(kino_read_groups(path, arena, &videos, &err));
    assert_string_equal(videos.items[0].name, "NA");
    for (size_t i = 0; i < videos.count; i++)
        assert_true(!*videos.items[i].group && !videos.items[i].query);
}

RUN_TESTS(CASE(a_table_and_json_lines_give_the_same_rows), CASE(faults_name_the_file_and_the_line),
          CASE(a_rate_or_a_duration_places_the_actions_in_either_layout), CASE(contradictions_in_actions_are_refused),
          CASE(a_list_with_decimal_commas_is_not_read_as_twice_as_many_numbers), CASE(words_for_no_value_make_no_group))
