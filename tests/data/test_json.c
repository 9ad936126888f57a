/* Reading and writing JSON and JSON lines. */
#include "data/formats/json.h"
#include "kino/base.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static kino_json parsed(const char *text)
{
    kino_json json;
    assert_ok(kino_json_parse("a.json", text, arena, &json, &err));
    return json;
}

TEST(getters_read_values_as_the_benchmarks_write_them)
{
    const kino_json json = parsed("{\"qid\": 7, \"segment\": [\"1.5\", 2], \"none\": null}");
    const char *id;
    double segment[2];
    assert_ok(kino_json_id(&json, json.root, "qid", arena, &id, &err));
    assert_string_equal(id, "7");
    assert_ok(kino_json_tuple(&json, json.root, "segment", 2, segment, &err));
    assert_true(segment[0] == 1.5 && segment[1] == 2);
    assert_null(kino_json_find(json.root, "none"));
}

TEST(a_wrong_value_is_named_by_its_keys)
{
    const kino_json json = parsed("{\"a\": [{\"b\": [1, \"x\"]}], \"big\": 1e999, \"half\": 0.5}");
    const cJSON *row = json.root->child->child;
    double pair[3];
    int whole;
    assert_fails(kino_json_tuple(&json, row, "b", 2, pair, &err), "a.json: a[0].b[1]: expected a number, found \"x\"");
    assert_fails(kino_json_tuple(&json, row, "b", 3, pair, &err), "a[0].b: expected a list of 3 numbers, found a list");
    assert_fails(kino_json_number(&json, row, "c", pair, &err), "a.json: a[0]: has no key \"c\"");
    assert_fails(kino_json_number(&json, json.root, "big", pair, &err), "big: expected a number");
    assert_fails(kino_json_int(&json, json.root, "half", &whole, &err), "expected a whole number, found 0.5");
}

TEST(pythons_nan_and_infinity_are_errors_only_where_a_number_is_needed)
{
    kino_json json;
    double number;
    const char *text = "{\"NaN\\\\\": \"\\\"NaN\", \"a\": NaN, \"b\": [Infinity, -Infinity], \"c\": 2}";
    assert_ok(kino_json_parse("f", text, arena, &json, &err));
    assert_string_equal(kino_json_find(json.root, "NaN\\")->valuestring, "\"NaN");
    assert_ok(kino_json_number(&json, json.root, "c", &number, &err));
    assert_fails(kino_json_number(&json, json.root, "a", &number, &err), "f: a: expected a number, found null or NaN");
    assert_fails(kino_json_number(&json, kino_json_find(json.root, "b")->child->next, NULL, &number, &err),
                 "f: b[1]: expected a number, found Infinity");
}

TEST(bad_syntax_is_named_by_line_and_cause)
{
    kino_json json;
    assert_fails(kino_json_parse("a", "{\n\"x\": nil}", arena, &json, &err), "a: line 2, column 6: not valid JSON");
    assert_fails(kino_json_parse("a", "{\"x\": [1, 2", arena, &json, &err), "ends too early");
    assert_fails(kino_json_parse("a", "{'x': 1}", arena, &json, &err), "double quotes");
    assert_fails(kino_json_parse("a", "{}\n{}", arena, &json, &err), "line 2, column 1: more text follows");
    assert_fails(kino_json_parse("a", "{\"x\": 1, }", arena, &json, &err), "a comma before a closing bracket");
    assert_fails(kino_json_parse("a", "[1,]", arena, &json, &err), "a comma before a closing bracket");
    assert_fails(kino_json_parse("a", " \n", arena, &json, &err), "empty");
}

TEST(lines_keep_their_numbers)
{
    kino_json_rows rows;
    assert_ok(kino_json_read_lines(scratch_file("a", "\xEF\xBB\xBF{\"n\": 1}\r\n\r{\"n\": 2}"), arena, &rows, &err));
    assert_int_equal(rows.count, 2);
    assert_int_equal(rows.items[1].line, 3);
    assert_ok(kino_json_read_lines(scratch_file("a", "[{}, {},\n{}]"), arena, &rows, &err));
    assert_int_equal(rows.count, 3);
    assert_fails(kino_json_read_lines(scratch_file("a", "{}\n{\"n\": 1\n{}"), arena, &rows, &err),
                 "line 2, column 8: the JSON ends");
}

static bool collect(const kino_json *member, void *object, kino_error *error)
{
    cJSON_AddItemToObject(object, member->root->string, cJSON_Duplicate(member->root, true));
    return !cJSON_IsFalse(member->root) || kino_json_fail(member, member->root, error, "is false");
}

TEST(a_walk_sees_what_a_whole_read_sees)
{
    cJSON *document = kino_json_new(arena), *seen = kino_json_new(arena);
    cJSON_AddStringToObject(document, "version", "} \"results\": {");
    cJSON *results = cJSON_AddObjectToObject(document, "results");
    for (int i = 0; i < 40; i++) {
        cJSON *list = cJSON_AddArrayToObject(results, kino_format(arena, "\"]%d\\", i));
        for (int j = 0; j < (i == 20 ? 90000 : 50 * i); j++)
            cJSON_AddItemToArray(list, j % 2 ? cJSON_CreateString("\\\"[{\\") : cJSON_CreateNumber(j));
        cJSON_AddNumberToObject(results, kino_format(arena, "%d", i), i / 7.0);
    }
    assert_ok(kino_json_write(scratch_path("a"), document, &err));
    assert_ok(kino_json_walk(scratch_path("a"), "results", collect, seen, &err));
    assert_true(strcmp(kino_json_text(seen, false, arena), kino_json_text(results, false, arena)) == 0);
}

TEST(a_walk_refuses_what_is_not_json)
{
    static const char *const cases[][2] = {
        {"{\"r\": {\"a\": 1,}}", "column 15: expected a key"},
        {"{\"r\": {\"a\": 1 \"b\": 2}}", "expected a comma"},
        {"{\"r\": {\"a\":\n [1, nil]}}", "line 2, column 6: not valid"},
        {"{\"r\": {\"a\": [1", "ends too early"},
        {"{\"r\": {\"a\": }}", "line 1, column 13"},
        {"{\"r\": []}", "expected a JSON object"},
        {"{\"s\": {}}", "has no key \"r\""},
        {"{\"r\": {}} {}", "more text follows"},
        {"{\"r\": {\"a\": false}}", "r.a: is false"},
    };
    for (size_t i = 0; i < KINO_COUNT(cases); i++)
        assert_fails(kino_json_walk(scratch_file("a", cases[i][0]), "r", collect, kino_json_new(arena), &err),
                     cases[i][1]);
}

TEST(written_numbers_read_back_to_the_same_bits)
{
    kino_random random = kino_random_stream(1, "json", 0);
    cJSON *object = kino_json_new(arena);
    for (int i = 0; i < 1000; i++)
        cJSON_AddNumberToObject(object, kino_format(arena, "%d", i),
                                i ? exp(40 * kino_random_normal(&random)) : 0.1 + 0.2);
    const cJSON *back = parsed(kino_json_text(object, false, arena)).root->child;
    for (const cJSON *item = object->child; item; item = item->next, back = back->next)
        assert_true(back->valuedouble == item->valuedouble);
    assert_string_equal(kino_json_digits(0.1).text, "0.1");
    assert_string_equal(kino_json_digits(NAN).text, "null");
    assert_string_equal(kino_json_quote("a\"\n", arena), "\"a\\\"\\n\"");
}

TEST(a_repeated_key_keeps_its_first_place_and_its_last_value)
{
    const char *small = "{\"a\": 1, \"b\": [{\"c\": 1, \"c\": 2}], \"a\": {\"d\": 3}, \"a\": 4}";
    assert_string_equal(kino_json_text(parsed(small).root, false, arena), "{\"a\":4,\"b\":[{\"c\":2}]}");
    const char *large = "{";
    for (int i = 0; i < 90; i++)
        large = kino_format(arena, "%s\"%d\": %d%s", large, i % 30, i, i < 89 ? ", " : "}");
    int count = 0;
    for (const cJSON *item = parsed(large).root->child; item; item = item->next, count++)
        assert_near(item->valuedouble, 60 + count, 0);
    assert_int_equal(count, 30);
}

static bool count_row(const kino_json *row, void *count, kino_error *fault)
{
    int number;
    return kino_json_int(row, row->root, "n", &number, fault) && number == ++*(int *)count &&
           row->line == 2 * number - 1;
}

TEST(lines_stream_across_the_pieces_of_a_large_file)
{
    enum { ROWS = 40000 };
    kino_text text;
    FILE *lines = kino_text_open(&text);
    for (int n = 1; n <= ROWS; n++)
        fprintf(lines, "{\"n\": %d, \"pad\": \"%*s\"}\r\n\n", n, n == 9 ? 600000 : n % 7, "");
    fputs("[oops", lines);
    const char *path = scratch_file("rows.jsonl", kino_text_close(&text, arena));
    int count = 0;
    assert_fails(kino_json_walk_lines(path, count_row, &count, &err), "rows.jsonl: line 80001");
    assert_int_equal(count, ROWS);
}

TEST(the_last_of_a_repeated_key_counts)
{
    const kino_json json = parsed("{\"a\": 1, \"b\": 2, \"a\": 3}");
    double number;
    assert_ok(kino_json_number(&json, json.root, "a", &number, &err));
    assert_near(number, 3, 0);
    assert_near(kino_json_number_at(json.root, "a"), 3, 0);
    assert_null(kino_json_find(json.root, "c"));
}

TEST(ids_of_19_digits_keep_them_all)
{
    const char *text = "{\"a1\":[-2.5,\"\\\"3\",1e+300],\"id\":7234567890123456789,\"b\":{\"c\":-9007199254740993}}";
    const kino_json json = parsed(text);
    const char *id;
    assert_ok(kino_json_id(&json, json.root, "id", arena, &id, &err));
    assert_string_equal(id, "7234567890123456789");
    assert_near(kino_json_number_at(json.root, "id"), 7234567890123456789.0, 0);
    assert_string_equal(kino_json_text(json.root, false, arena), text);
}

RUN_TESTS(CASE(a_repeated_key_keeps_its_first_place_and_its_last_value), CASE(the_last_of_a_repeated_key_counts),
          CASE(ids_of_19_digits_keep_them_all), CASE(getters_read_values_as_the_benchmarks_write_them),
          CASE(a_wrong_value_is_named_by_its_keys),
          CASE(pythons_nan_and_infinity_are_errors_only_where_a_number_is_needed),
          CASE(bad_syntax_is_named_by_line_and_cause), CASE(lines_keep_their_numbers),
          CASE(a_walk_sees_what_a_whole_read_sees), CASE(a_walk_refuses_what_is_not_json),
          CASE(written_numbers_read_back_to_the_same_bits), CASE(lines_stream_across_the_pieces_of_a_large_file))
