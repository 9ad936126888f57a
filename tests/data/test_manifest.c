/* Each kind of manifest, as annotations. */
#include "data/formats/h5.h"
#include "kino/annotations.h"
#include "support/support.h"

static kino_annotations all;

static bool reads(kino_manifest_kind kind, const char *text)
{
    return kino_read_manifest(scratch_file(text[0] == '{' ? "m.jsonl" : "m.csv", text), kind, NULL, arena, &all, &err);
}

static void assert_segment(const kino_labels *labels, size_t i, double start, double end, int label)
{
    assert_true(i < labels->segments.count);
    assert_near(labels->segments.items[i].start, start, 0);
    assert_near(labels->segments.items[i].end, end, 0);
    assert_int_equal(labels->segments.items[i].label, label);
}

/* `cases` are rows and the message that each gives, behind the same first rows. */
static void assert_refusals(kino_manifest_kind kind, const char *first, const char *cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_fails(reads(kind, kino_format(arena, "%s%s", first, cases[i][0])), cases[i][1]);
}

TEST(actions_have_classes_and_a_video_may_have_none)
{
    assert_ok(reads(KINO_ACTION_MANIFEST, "video,split,start,end,label,fps,duration\na,train,1,2,jump,,\nb,Val,,,,,9\n"
                                          "a,training,3,4,,25,\nc,unlabelled,1,2,run,,\nd,test,0,1,jump,,\n"));
    const kino_video *videos = all.videos.items;
    assert_true(all.videos.count == 4 && !all.official);
    for (int v = 0; v < 4; v++)
        assert_int_equal(videos[v].split, ((kino_role[]){KINO_LABELLED, KINO_HELD_OUT, KINO_UNLABELLED, KINO_TEST})[v]);
    assert_string_equal(videos[1].subset, "Val");
    assert_true(videos[0].fps == 25 && videos[1].duration == 9);
    assert_segment(&videos[0].labels, 0, 1, 2, kino_names_find(&all.classes, "jump"));
    assert_segment(&videos[0].labels, 1, 3, 4, kino_names_find(&all.classes, "action"));
    assert_int_equal(all.classes.list.count, 2);
    assert_true(videos[1].annotated && !videos[2].annotated);
    assert_true(!videos[1].labels.segments.count && !videos[2].labels.segments.count);
}

/* Videos a to e have 40 steps of 4 frames. `rows` follow the header and a test video. */
static bool opens_actions(const char *rows)
{
    const kino_array zeros = {2, {40, 1}, KINO_NEW(arena, float, 40), NULL};
    const kino_named_array videos[] = {{"a", zeros}, {"b", zeros}, {"c", zeros}, {"d", zeros}, {"e", zeros}};
    assert_ok(kino_h5_write(scratch_path("f.h5"), videos, KINO_COUNT(videos), &err));
    if (!reads(KINO_ACTION_MANIFEST,
               kino_format(arena, "video,split,start,end,fps,duration\ne,test,1,2,,10\n%s", rows)))
        return false;
    for (size_t v = 0; v < all.videos.count; v++)
        all.videos.items[v].role = all.videos.items[v].split;
    const kino_feature_config config = {scratch_path(""), .streams = {(const char *[]){"f.h5"}, 1, 1}};
    return kino_attach_features(&all, &config, (kino_step_rate){.frames_per_step = 4}, &err);
}

TEST(a_rate_or_a_duration_places_the_actions)
{
    assert_ok(opens_actions("a,train,2,5,8,\nb,train,2,5,,20\nc,unlabelled,,,,\nd,val,1,2,8,20\n"));
    for (const kino_video *video = all.videos.items + 1; video < all.videos.items + 3; video++) {
        assert_near(kino_position_at(&video->timeline, video->labels.segments.items->start) / 40, 0.1, 1e-12);
        assert_near(kino_position_at(&video->timeline, video->labels.segments.items->end) / 40, 0.25, 1e-12);
        assert_near(kino_seconds_at(&video->timeline, 30), 15, 1e-12);
    }
}

TEST(contradictions_in_actions_are_refused)
{
    const char *cases[][2] = {
        {"a,train,5,2,8,\n", "line 3: the segment from 5 to 2 s"},
        {"a,train,2,2,8,\n", "line 3: the action at 2 s has no length"},
        {"a,train,5,,8,\n", "line 3: column end: the cell is empty"},
        {"a,dev,1,2,8,\n", "line 3: the split 'dev' is not"},
        {"a,train,25,26,,20\n", "line 3: the segment starts at 25 s, but the video lasts 20 s"},
        {"a,train,25,26,,\na,train,1,2,,20\n", "a has a segment from 25 to 26 s, but ends at 20 s"},
        {"a,train,1,2,8,\na,train,1.0,2,,\n", "line 4: an earlier row has the same action"},
        {"a,train,1,2,8,\na,train,3,4,9,\n", "line 4: fps is 9, but an earlier row of this video says 8"},
        {"e,train,3,4,,\n", "line 3: e is in both the splits test and train"},
        {"a,train,1,2,,\n", "a: has no duration or rate"},
        {"a,train,1,2,30,20\n", "a lasts 20 s, but its 40 steps of features cover 5.33333 s"},
        {"a,train,9,12,30,\n", "a has a segment from 9 to 12 s, but ends at 5.33333 s"},
        {"z,train,1,2,8,\n", "the video z is missing"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(opens_actions(cases[i][0]), cases[i][1]);
}

TEST(a_summarys_parts_are_labelled_by_their_annotators)
{
    const char *files[] = {
        "video,keep\na,0 1 4 5\nb,2 3\na,2 3\nc,\n",
        "video,annotator,start,end\na,x,0,1\nb,y,2,3\na,x,4,5\na,y,2,3\nc,,,\n",
        ("{\"video\": \"a\", \"keep\": [[0, 1], [4, 5]]}\n{\"video\": \"b\", \"keep\": [2, 3]}\n"
         "{\"video\": \"a\", \"keep\": [[2, 3]]}\n{\"video\": \"c\"}\n"),
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(reads(KINO_SUMMARY_MANIFEST, files[i]));
        const kino_video *videos = all.videos.items;
        assert_segment(&videos[0].labels, 1, 4, 5, 0);
        assert_segment(&videos[0].labels, 2, 2, 3, 1);
        assert_segment(&videos[1].labels, 0, 2, 3, 0);
        assert_true(videos[0].labels.curve.annotators == 2 && videos[1].labels.curve.annotators == 1);
        assert_true(videos[0].split == KINO_NO_ROLE && videos[1].annotated && !videos[2].annotated);
    }
}

TEST(a_query_gathers_its_windows)
{
    const char *first = "video,split,qid,query,start,end\na,train,7,a dog,1,2\nb,unlabelled,8,a cat,,\n";
    assert_ok(reads(KINO_QUERY_MANIFEST, kino_format(arena, "%sa,train,7,,3,4\n", first)));
    const kino_query *queries = all.queries.items;
    assert_int_equal(all.queries.count, 2);
    assert_string_equal(queries[0].text, "a dog");
    assert_segment(&queries[0].labels, 1, 3, 4, 0);
    assert_true(queries[0].annotated && !queries[1].annotated && queries[1].video == 1);
    assert_ok(reads(KINO_QUERY_MANIFEST, kino_format(arena, "%sc,test,7,a dog,1,2\n", first)));
    assert_true(all.queries.count == 3 && all.queries.items[2].video == 2);
    const char *cases[][2] = {
        {"c,train,7,a cat,3,4\n", "line 4: the query 7 is 'a cat' here, but 'a dog' in an earlier row"},
        {"a,train,7,,1,2.0\n", "line 4: an earlier row has the same window of the query 7"},
        {"a,train,,,3,4\n", "line 4: column qid"},
        {"a,train,9,,-1,4\n", "line 4: the segment from -1 to 4 s"},
    };
    assert_refusals(KINO_QUERY_MANIFEST, first, cases, KINO_COUNT(cases));
}

TEST(the_queries_of_groups_are_named_or_else_every_copy)
{
    assert_ok(reads(KINO_GROUP_MANIFEST, "video,split,group\na,test,x\nb,test,y\nc,test,x\nd,test,\n"));
    assert_true(all.queries.count == 2 && all.queries.items[0].video == 0 && all.queries.items[1].video == 2);
    const char *first = "video,split,group,query\na,test,x,no\nb,test,x,YES\n";
    assert_ok(reads(KINO_GROUP_MANIFEST, first));
    assert_true(all.queries.count == 1 && all.queries.items[0].video == 1);
    const char *cases[][2] = {
        {"a,test,x,\n", "line 4: the video a comes twice"},
        {"c,train,x,\n", "line 4: the group x has videos in two splits"},
        {"c,test,,1\n", "line 4: the query c has no group to find"},
        {"c,test,x,maybe\n", "line 4: query: 'maybe' is neither yes nor no"},
    };
    assert_refusals(KINO_GROUP_MANIFEST, first, cases, KINO_COUNT(cases));
}

TEST(words_for_no_value_make_no_group)
{
    assert_ok(reads(KINO_GROUP_MANIFEST, "video,split,group\nNA,test,NA\nb,test,NA\nc,test,nan\nd,test,nan\n"));
    assert_string_equal(all.videos.items[0].id, "NA");
    assert_int_equal(all.queries.count, 0);
    for (size_t v = 0; v < all.videos.count; v++)
        assert_null(all.videos.items[v].group);
}

TEST(one_file_serves_several_kinds_and_each_names_what_it_lacks)
{
    const char *text = "video,split,start,end,group\na,test,1,2,x\n";
    assert_ok(reads(KINO_ACTION_MANIFEST, text) && reads(KINO_SUMMARY_MANIFEST, text) &&
              reads(KINO_GROUP_MANIFEST, text));
    assert_int_equal(all.videos.items->labels.segments.count, 0);
    assert_fails(reads(KINO_QUERY_MANIFEST, text), "query_id");
}

RUN_TESTS(CASE(actions_have_classes_and_a_video_may_have_none), CASE(a_rate_or_a_duration_places_the_actions),
          CASE(contradictions_in_actions_are_refused), CASE(a_summarys_parts_are_labelled_by_their_annotators),
          CASE(a_query_gathers_its_windows), CASE(the_queries_of_groups_are_named_or_else_every_copy),
          CASE(words_for_no_value_make_no_group), CASE(one_file_serves_several_kinds_and_each_names_what_it_lacks))
