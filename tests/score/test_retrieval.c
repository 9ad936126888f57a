/* `kino score fivr`, `cc-web-video` and `evve` on small files. */
#include "data/formats/h5.h"
#include "support/report.h"

#define REPORT(...) score_report(scratch_path("."), __VA_ARGS__)
#define REFUSAL(...) score_refusal(scratch_path("."), __VA_ARGS__)

/* JSON with single quotes, which are easier to read here. */
static void write_json(const char *name, const char *text)
{
    char *json = kino_format(arena, "%s", text);
    for (char *letter = json; *letter; letter++)
        *letter = (char)(*letter == '\'' ? '"' : *letter);
    scratch_file(name, json);
}

static void write_fivr(void)
{
    write_json("fivr/annotation.json",
               "{'q': {'ND': ['a'], 'DS': ['b', 'a', 'gone'], 'IS': ['c']}, 'r': {'DS': ['c']}}");
    scratch_file("fivr/youtube_ids.txt", "q\nr\na\nb\nc\nd\n");
}

TEST(ties_keep_the_order_of_the_file_and_strangers_are_ignored)
{
    write_fivr();
    write_json("p.json", "{'r': {'d': 1, 'c': 1}, 'x': {}, 'q': {'x': 9, 'q': 8, 'a': -1, 'd': -1, 'c': 2}}");
    const cJSON *report = REPORT("fivr --truth fivr --pred p.json --per-query");
    assert_near(figure_at(report, "per_unit/0/DSVR"), 0.5 / 2, 1e-15);
    assert_near(figure_at(report, "per_unit/0/ISVR"), 2.0 / 3, 1e-15);
    assert_near(figure_at(report, "metrics/DSVR"), (0.25 + 0.5) / 2, 1e-15);
    assert_false(figure_at(report, "coverage/partial"));
    assert_int_equal(figure_at(report, "coverage/unknown"), 1);
    assert_int_equal(figure_at(report, "coverage/unknown_videos_ignored"), 1);
    assert_int_equal(figure_at(report, "coverage/positives"), 4);
    assert_int_equal(figure_at(report, "coverage/available_positives_without_a_score"), 1);
    /* Without the list of ids, `x` is a negative and `gone` a positive. */
    assert_near(figure_at(REPORT("fivr --truth fivr/annotation.json --pred p.json --per-query"), "per_unit/0/DSVR"),
                1.0 / 9, 1e-15);
}

TEST(a_missing_query_is_a_miss_unless_published_or_unavailable)
{
    write_fivr();
    write_json("p.json", "{'q': {'a': 1}}");
    scratch_file("ids", "q\na\nd\n");
    assert_near(figure_at(REPORT("fivr --truth fivr --pred p.json"), "metrics/DSVR"), 0.25, 0);
    assert_near(figure_at(REPORT("fivr --truth fivr --pred p.json --published"), "metrics/DSVR"), 0.5, 0);
    const cJSON *report = REPORT("fivr --truth fivr --pred p.json --available ids");
    assert_near(figure_at(report, "metrics/DSVR"), 1, 0);
    assert_true(figure_at(report, "coverage/partial"));
    assert_int_equal(figure_at(report, "coverage/database_videos_available"), 3);
    write_json("parts/1.json", "{'q': {'a': 1}}");
    write_json("parts/2.json", "{'r': {}}");
    assert_near(figure_at(REPORT("fivr --truth fivr --pred parts --published"), "metrics/DSVR"), 0.25, 0);
}

TEST(cc_web_video_by_id_by_bare_name_and_by_number)
{
    const char *rest = "'ground_truth': [{'1': 'E', '2': 'x', '3': 'S', '5': 'M'}], 'excluded': [[2]]";
    write_json("dict.json",
               kino_format(arena, "{'index': {'1/a': 1, '1/b': 2, '1/c': 3, '1/d': 4}, 'queries': ['1/a'], %s}", rest));
    write_json("list.json", kino_format(arena, "{'index': ['', 'a', 'b', 'c', 'd'], 'queries': [1], %s}", rest));
    write_json("p.json", "{'a': {'1/a': 4, 'b': 3, 'd': 2, 'c': 1}}");
    for (int list = 0; list <= 1; list++) {
        const cJSON *report = REPORT("cc-web-video --truth %s.json --pred p.json", list ? "list" : "dict");
        assert_near(figure_at(report, "metrics/cc_web"), (1 + 2.0 / 3) / 3, 1e-15);
        assert_near(figure_at(report, "metrics/cc_web*"), (1 + 2.0 / 4) / 3, 1e-15);
        assert_near(figure_at(report, "metrics/cc_web_c"), 2.0 / 3, 1e-15);
    }
    scratch_file("GT/GT_1.rst", "1\tE\r\n2\tX\r\n3\tS\r\n4\t-1\r\n");
    assert_near(figure_at(REPORT("cc-web-video --truth GT --truth dict.json --pred p.json"), "metrics/cc_web_c"), 1, 0);
    write_json("p.json", "{'1': {'1': 4, '2': 3, '4': 2, '3': 1}}");
    const cJSON *report = REPORT("cc-web-video --truth GT --pred p.json");
    assert_near(figure_at(report, "metrics/cc_web*"), (1 + 2.0 / 4) / 2, 1e-15);
    assert_null(kino_json_find(item_at(report, "metrics"), "cc_web_c"));
    scratch_file("GT/GT_2.rst", "7\tE\n8\tQ\n");
    assert_contains(REFUSAL("cc-web-video --truth GT --pred p.json"), "GT_2.rst: line 2: 'Q' is none of the labels");
    scratch_file("GT/GT_2.rst", "7\tE\n7\tX\n");
    assert_contains(REFUSAL("cc-web-video --truth GT --pred p.json"), "GT_2.rst: line 2: video 7 has another label");
}

static void write_evve(void)
{
    scratch_file("annots/flood.dat", "q 1 query\nr 1 query\na 1 database\nn -1 database\n\nb 0 database\n");
    scratch_file("annots/riot.dat", "s 1 query\nb 1 database\n");
    scratch_file("annots/definitions.txt", "flood: water\n");
}

TEST(evve_from_its_event_files)
{
    write_evve();
    write_json("p.json", "{'q': {'n': 3, 'a': 2}, 's': {'n': 3, 'q': 2, 'b': 1}}");
    const cJSON *report = REPORT("evve --truth annots --pred p.json missing=skip --per-class");
    assert_near(figure_at(report, "per_class/flood/mAP"), 1, 0);
    assert_near(figure_at(report, "metrics/mAP"), (1 + 1.0 / 6) / 2, 1e-15);
    assert_near(figure_at(REPORT("evve --truth annots --pred p.json --published --per-class"), "per_class/flood/mAP"),
                0.5, 0);
    scratch_file("annots/riot.dat", "s 1 query\nb database\n");
    assert_contains(REFUSAL("evve --truth annots --pred p.json"),
                    "riot.dat: line 2: expected an id, a number and a role");
}

#define VIDEO(name, ...)                                                                          \
    {                                                                                             \
        name,                                                                                     \
        {                                                                                         \
            2, {KINO_COUNT(((float[]){__VA_ARGS__})) / 2, 2}, .floats = (float[]) { __VA_ARGS__ } \
        }                                                                                         \
    }
#define WRITE_VIDEOS(...)                                                            \
    assert_ok(kino_h5_write(scratch_path("e.h5"), (kino_named_array[]){__VA_ARGS__}, \
                            KINO_COUNT(((kino_named_array[]){__VA_ARGS__})), &err))

static double dsvr_of_embeddings(const char *settings)
{
    return figure_at(REPORT("fivr --truth fivr --pred e.h5 missing=skip %s", settings), "metrics/DSVR");
}

TEST(chamfer_rewards_a_video_that_contains_the_query)
{
    write_fivr();
    WRITE_VIDEOS(VIDEO("q", 1, 0), VIDEO("a", 5, 0, 0, 1, -1, 0), VIDEO("d", 3, 1));
    assert_near(dsvr_of_embeddings(""), 1.0 / 2, 0);
    assert_near(dsvr_of_embeddings("similarity=symmetric"), 0.5 / 2, 0);
    WRITE_VIDEOS(VIDEO("q", 1, 0), {"a", {1, {3}, .floats = (float[]){1, 2, 3}}});
    assert_contains(REFUSAL("fivr --truth fivr --pred e.h5"), "e.h5: a: a part has 1 x 3 values, but 1 x 2 in q");
}

TEST(expansion_moves_the_query_towards_its_neighbour)
{
    write_fivr();
    WRITE_VIDEOS(VIDEO("q", 1, 0), VIDEO("a", 4, 1), VIDEO("b", 2, 1), VIDEO("d", 3, -1));
    assert_near(dsvr_of_embeddings(""), (1 + 2.0 / 3) / 2, 1e-15);
    assert_near(dsvr_of_embeddings("expansion=1"), 1, 0);
    WRITE_VIDEOS(VIDEO("q", 1, 0, 0, 1), VIDEO("a", 4, 1));
    assert_contains(REFUSAL("fivr --truth fivr --pred e.h5 expansion=1"), "needs one vector for each video");
}

TEST(a_manifest_is_the_truth_of_any_benchmark_in_any_split)
{
    scratch_file("m.csv", "video,split,group\na,test,x\nb,test,x\nc,test,\nd,val,y\ne,val,y\n");
    write_json("p.json", "{'a': {'c': 2, 'b': 1}, 'b': {'a': 1}, 'd': {'e': 1}}");
    const char *const benchmarks[] = {"retrieval", "fivr", "cc-web-video", "evve"};
    for (size_t i = 0; i < KINO_COUNT(benchmarks); i++)
        assert_near(figure_at(REPORT("%s --truth m.csv --pred p.json", benchmarks[i]), "metrics/mAP"), 0.75, 0);
    assert_near(figure_at(REPORT("retrieval --truth m.csv --subset val --pred p.json"), "metrics/mAP"), 0.5, 0);
    assert_contains(REFUSAL("retrieval --truth m.csv --subset train --pred p.json"), "has no train query");
}

TEST(faults_name_the_file_the_key_and_the_cause)
{
    write_fivr();
    const char *const cases[][2] = {
        {"{'q': {}, 'q': {}}", "p.json: q: this query has results already"},
        {"{'q': {'a': null}}", "p.json: q.a: expected a number"},
        {"{'q': {'a': NaN}}", "NaN"},
        {"{'q': ['a']}", "p.json: q: expected an object"},
        {"{'q': {'a': 1}", "ends too early"},
        {"{'z': {'a': 1}}", "has none of the truth's queries"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++) {
        write_json("p.json", cases[i][0]);
        assert_contains(REFUSAL("fivr --truth fivr --pred p.json"), cases[i][1]);
    }
    assert_contains(REFUSAL("fivr --truth fivr --pred p.json --subset 5k"), "FIVR-5K is defined in fivr.pickle");
    assert_contains(REFUSAL("fivr --truth fivr --pred p.json expansion=10"), "need an HDF5 file");
    write_json("t.json", "{'q': {'XX': []}}");
    assert_contains(REFUSAL("fivr --truth t.json --pred p.json"), "t.json: q.XX: is none of the labels");
}

RUN_TESTS(CASE(a_manifest_is_the_truth_of_any_benchmark_in_any_split),
          CASE(ties_keep_the_order_of_the_file_and_strangers_are_ignored),
          CASE(a_missing_query_is_a_miss_unless_published_or_unavailable),
          CASE(cc_web_video_by_id_by_bare_name_and_by_number), CASE(evve_from_its_event_files),
          CASE(chamfer_rewards_a_video_that_contains_the_query), CASE(expansion_moves_the_query_towards_its_neighbour),
          CASE(faults_name_the_file_the_key_and_the_cause))
