/* Manifests as other tools write them. Each says that the video yard has the action dig from 2 to 7 s. */
#include "base/text.h"
#include "kino/annotations.h"
#include "support/support.h"

#include <string.h>

static kino_annotations all;

/* The text has ' in place of ". */
static const char *put(const char *name, const char *text)
{
    char *copy = kino_format(arena, "%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return scratch_file(name, copy);
}

static bool reads_as(kino_manifest_kind kind, const char *path, const char *columns, double rate)
{
    const kino_manifest_layout layout = {kino_split_words(columns, ",", arena), rate};
    return kino_read_manifest(path, kind, &layout, arena, &all, &err);
}

static bool reads(const char *path, const char *columns, double rate)
{
    return reads_as(KINO_ACTION_MANIFEST, path, columns, rate);
}

static const kino_video *assert_digs(const char *path, const char *columns, double rate)
{
    assert_ok(reads(path, columns, rate));
    const kino_video *video = kino_find_video(&all, "yard");
    assert_true(video && video->annotated && video->labels.segments.count == 1);
    assert_near(video->labels.segments.items->start, 2, 1e-12);
    assert_near(video->labels.segments.items->end, 7, 1e-12);
    assert_string_equal(all.classes.list.items[video->labels.segments.items->label], "dig");
    return video;
}

static void assert_negative(const char *id)
{
    const kino_video *video = kino_find_video(&all, id);
    assert_true(video && video->annotated && !video->labels.segments.count);
}

TEST(columns_are_named_by_heading_or_by_number)
{
    const char *named = put("a.csv", "clip,from,to,verb,label\nyard,0:02,00:00:07.00,dig,other\n");
    assert_digs(named, "video:clip,start:from,end=to,label: verb", 0);
    assert_fails(reads(named, "", 0), "if it has another heading, add 'data.columns=");
    assert_fails(reads(named, "video:clip,start:from,end:to,label:noun", 0), "has no column 'noun'");
    assert_fails(reads(named, "begin:from", 0),
                 "'begin:from' must be NAME:HEADING, with one of the names video, split");
    assert_digs(put("b.jsonl", "{'id': 'yard', 'from': 50, 'to': 175, 'label': 'dig'}"), "video:id,start:from,end:to",
                25);
    assert_digs(put("yard.txt", "act\t\t00:00:02.000\t00:00:07.000\tdig\n"), "start:3,end:4,label:5", 0);
    assert_fails(reads(scratch_path("yard.txt"), "start:3,end:9", 0), "line 1: has no column 9");
    assert_fails(reads(scratch_path("yard.txt"), "start:3,end:to", 0), "either headings or");
    assert_digs(put("c.csv", "video_id,start_timestamp,stop_timestamp,verb\nyard,0:02,0:07,dig\n"), "label:verb", 0);
}

TEST(durations_and_kept_parts_may_be_clock_times)
{
    const char *path =
        put("a.jsonl", "{'video': 'yard', 'start': '0:02', 'end': 7, 'label': 'dig', 'duration': '1:30'}");
    assert_near(assert_digs(path, "", 0)->duration, 90, 0);
    assert_ok(reads_as(KINO_SUMMARY_MANIFEST, put("b.csv", "video,keep\nyard,0:02 1:07.5\n"), "", 0));
    assert_near(all.videos.items->labels.segments.items->end, 67.5, 0);
}

TEST(boris_has_paths_and_point_events)
{
    const char *header =
        "Observation id,Media file name,Media duration (s),FPS,Behavior,Start (s),Stop (s),Duration (s)\n";
    const char *rows = "o,E:\\clips\\yard.MP4,60,25,dig,2,7,5\no,E:\\clips\\yard.MP4,60,25,bark,9,9,NA\n";
    const kino_video *video = assert_digs(put("a.csv", kino_format(arena, "%s%s", header, rows)), "", 0);
    assert_true(video->duration == 60 && video->fps == 0);
    assert_fails(reads(put("a.csv", kino_format(arena, "%s%so,/b/yard.mp4,60,25,dig,8,9,1\n", header, rows)), "", 0),
                 "line 4: E:\\clips\\yard.MP4 and /b/yard.mp4 would both be the video yard");
}

TEST(elan_has_a_column_for_each_tier)
{
    assert_digs(put("a.txt", "Begin Time - ss.msec\tEnd Time - ss.msec\tact\tFile\n2.0\t7.0\tdig\tyard.eaf\n"), "", 0);
    const char *two = put("yard.txt", "Begin Time - msec\tEnd Time - msec\tDuration - msec\tact\tgaze\n"
                                      "2000\t7000\t5000\tdig\t\n3000\t4000\t1000\t\tleft\n");
    assert_fails(reads(two, "", 0), "has the tiers act, gaze; choose one, as in data.columns=label:act");
    assert_digs(two, "label:act", 0);
}

TEST(via_has_a_project_and_a_table)
{
    const char *project = "{'attribute': {'1': {'options': {'0': 'dig'}}}, 'view': {'3': {'fid_list': [5]}},"
                          " 'file': {'4': {'fname': 'pond.mp4'}, '5': {'fname': 'yard.mp4'}}, 'metadata': {"
                          " 'a': {'vid': '3', 'z': [%s], 'av': {'1': '0'}}, 'b': {'vid': '3', 'z': [4], 'av': {}}}}";
    char *text = kino_format(arena, "%s", project), *gap = strstr(text, "%s");
    *gap = '\0';
    assert_digs(put("a.json", kino_format(arena, "%s2, 7%s", text, gap + 2)), "", 0);
    assert_int_equal(all.videos.count, 1);
    assert_fails(reads(put("a.json", kino_format(arena, "%s7, 2%s", text, gap + 2)), "", 0),
                 "a.json: metadata.a: the segment");
    assert_digs(put("b.csv",
                    "# Exported using VGG Image Annotator (http://www.robots.ox.ac.uk/~vgg/software/via)\n"
                    "# CSV_HEADER = metadata_id,file_list,temporal_segment_start,temporal_segment_end,metadata\n"
                    "'1_a','[''yard.mp4'']',2,7,'{''TEMPORAL-SEGMENTS'':''dig''}'\n"),
                "", 0);
}

TEST(label_studio_counts_frames_from_1)
{
    const char *range = "{'ranges': [{'start': 51, 'end': 175}], 'timelinelabels': ['dig']}";
    const char *path =
        put("a.json",
            kino_format(
                arena,
                "[{'data': {'video': '/data/upload/3/0a1b2c3d-yard.mp4'}, 'annotations': [{'result': [{'value': %s}]},"
                "  {'was_cancelled': true, 'result': []}]},"
                " {'data': {'video': '/data/local-files/?d=clips/the%%20pond.mp4'}, 'annotations': [{'result': []}]},"
                " {'data': {'video': 'shed.mp4'}, 'annotations': []}]",
                range));
    assert_digs(path, "", 25);
    assert_negative("the pond");
    assert_int_equal(all.videos.count, 2);
    assert_fails(reads(path, "", 0), "give that as data.label_rate");
    assert_digs(put("b.json", kino_format(arena, "[{'video': 'yard.mp4', 'annotation_id': 1, 'acts': [%s]}]", range)),
                "", 25);
    assert_digs(put("c.json", "[{'data': {'video_url': 's3://b/yard.mp4?key=1'}, 'annotations': [{'result': "
                              "[{'value': {'start': 2, 'end': 7, 'labels': ['dig']}}]}]}]"),
                "", 0);
    assert_fails(reads(put("d.json", "[{'data': {'video': 'yard.mp4'}, 'annotations': [{}, {}]}]"), "", 25),
                 "has 2 annotations");
}

TEST(a_folder_has_labels_for_each_frame_and_a_table_of_splits)
{
    put("m/yard.txt", "SIL\r\nbackground\r\ndig\r\ndig\r\ndig\r\ndig\r\ndig\r\nbackground\r\n\r\n");
    put("m/pond.txt", "0\n0\n");
    assert_near(assert_digs(scratch_path("m"), "", 1)->duration, 8, 0);
    assert_negative("pond");
    assert_fails(reads(scratch_path("m"), "", 0), "give that as data.label_rate");
    put("m/splits.csv", "video,split\nyard.mp4,test\n");
    assert_fails(reads(scratch_path("m"), "", 1), "yard is in the split test, but pond is in none");
    put("m/splits.csv", "video,split\nyard.mp4,test\npond,train\n");
    assert_int_equal(assert_digs(scratch_path("m"), "", 1)->split, KINO_TEST);
}

TEST(actionformers_json_is_a_manifest)
{
    const char *videos = "{\n 'yard': {'subset': 'Test', 'duration': 60, 'fps': 30,\n"
                         "  'annotations': [{'segment': ['0:02', 7], 'label': 'dig'}]},\n"
                         " 'pond': {'subset': 'training', 'fps': 2, 'annotations': []}\n}";
    const kino_video *video = assert_digs(put("a.json", kino_format(arena, "{'database': %s}", videos)), "", 0);
    assert_true(video->split == KINO_TEST && video->duration == 60 && video->fps == 0);
    assert_negative("pond");
    assert_digs(put("b.json", videos), "", 0);
    assert_fails(reads(put("c.json", "{\n 'database': {\n  'yard': {},\n }\n}"), "", 0), "line 4");
    assert_digs(put("d.json", "{'video': 'yard', 'start': 2, 'end': 7, 'label': 'dig'}\n{'video': 'pond'}"), "", 0);
}

TEST(a_binary_file_is_called_what_it_is)
{
    assert_fails(reads(scratch_bytes("a.xlsx", "PK\3\4\0\0", 6), "", 0), "Excel workbook (.xlsx)");
    assert_fails(reads(scratch_bytes("a.pkl", "\x80\4\0.", 4), "", 0), "a Python pickle");
}

TEST(a_duration_that_is_each_actions_length_is_not_the_videos)
{
    const char *lengths =
        put("a.csv", "video,start,end,duration,label\nyard,2,7,5,dig\nshed,0,1.33,1.34,dig\nlawn,,,,\n");
    assert_near(assert_digs(lengths, "", 0)->duration, 0, 0);
    assert_near(assert_digs(put("b.csv", "video,start,end,duration,label\nyard,50,175,125,dig\n"), "", 25)->duration, 0,
                0);
    assert_ok(reads(put("c.csv", "video,start,end,duration\nyard,0,7,7\n"), "", 0));
    assert_near(all.videos.items->duration, 7, 0);
    assert_ok(reads(put("d.csv", "video,start,end,duration\nyard,5,8.2,3\nyard,10,14.9,4\n"), "", 0));
    assert_near(all.videos.items->duration, 0, 0);
    assert_fails(reads(put("e.csv", "video,start,end,Duration\nyard,5,8.2,3.2\nyard,9,11,2\nyard,20,24,4.5\n"), "", 0),
                 "line 4: Duration is 4.5, but the end minus the start is 4");
}

TEST(a_spreadsheet_may_share_a_heading_with_a_tool)
{
    assert_digs(put("a.csv", "Video,Start (s),End (s),Label\nyard,2,7,dig\n"), "start:Start (s),end:End (s)", 0);
    assert_digs(put("b.csv", "Video,Behavior,Start (s),Stop (s)\nyard,dig,2,7\n"), "", 0);
    assert_digs(put("c.csv", "MEDIA FILE NAME,BEHAVIOR,START (S),STOP (S)\nyard.mp4,dig,2,7\n"), "", 0);
}

TEST(a_slip_in_typing_makes_no_second_class_or_group)
{
    const char *const slips[] = {"Dig up", "dig_up", "dig  up", "dig up."};
    for (size_t i = 0; i < KINO_COUNT(slips); i++) {
        const char *rows = kino_format(arena, "yard,2,7,dig up\nshed,1,2,%s\n", slips[i]);
        assert_fails(reads(put("a.csv", kino_format(arena, "video,start,end,label\n%s", rows)), "", 0),
                     kino_format(arena, "the classes \"dig up\" and \"%s\" differ only", slips[i]));
        assert_fails(
            reads_as(KINO_GROUP_MANIFEST, put("a.csv", kino_format(arena, "video,start,end,group\n%s", rows)), "", 0),
            "the groups \"dig up\" and");
    }
    assert_ok(reads(put("a.csv", "video,start,end,label\nyard,2,7,1_12\nshed,1,2,11_2\n"), "", 0));
    assert_fails(reads(put("a.csv", "video;start;end\nyard;2;1.240,5\n"), "", 0), "may have a thousands separator");
}

RUN_TESTS(CASE(a_spreadsheet_may_share_a_heading_with_a_tool), CASE(a_slip_in_typing_makes_no_second_class_or_group),
          CASE(a_duration_that_is_each_actions_length_is_not_the_videos),
          CASE(columns_are_named_by_heading_or_by_number), CASE(durations_and_kept_parts_may_be_clock_times),
          CASE(boris_has_paths_and_point_events), CASE(elan_has_a_column_for_each_tier),
          CASE(via_has_a_project_and_a_table), CASE(label_studio_counts_frames_from_1),
          CASE(a_folder_has_labels_for_each_frame_and_a_table_of_splits), CASE(actionformers_json_is_a_manifest),
          CASE(a_binary_file_is_called_what_it_is))
