#include "data/formats/json.h"
#include "data/tokenizer.h"
#include "support/support.h"

#include <string.h>

/* a is 64 and b 65; at a word's end, 256 more. The merges are 512 to 515, the start 516 and the end 517. */
static const kino_tokenizer *tiny(void)
{
    const char *merges = scratch_file("merges.txt", "#version: 0.2\r\na a\r\na b</w>\r\naa aa\r\n# #</w>\r\n");
    const kino_tokenizer *tokenizer = kino_tokenizer_open(merges, arena, &err);
    assert_ok(tokenizer);
    return tokenizer;
}

static const char *ids_of(const kino_tokenizer *tokenizer, const char *text, int most)
{
    kino_ints ids;
    assert_ok(kino_tokenize(tokenizer, text, most, arena, &ids, &err));
    const char *list = "";
    for (size_t i = 0; i < ids.count; i++)
        list = kino_format(arena, "%s%s%d", list, i ? "," : "", ids.items[i]);
    return kino_format(arena, "[%s]", list);
}

TEST(merges_go_by_rank_then_from_the_left)
{
    const kino_tokenizer *tokenizer = tiny();
    assert_string_equal(ids_of(tokenizer, "", 77), "[516,517]");
    assert_string_equal(ids_of(tokenizer, " AB\taab ", 77), "[516,513,512,321,517]");
    assert_string_equal(ids_of(tokenizer, "aaaaab ##", 77), "[516,514,513,515,517]");
    assert_string_equal(ids_of(tokenizer, "b's 12<|endoftext|>", 77), "[516,321,6,338,272,273,517,517]");
    assert_string_equal(ids_of(tokenizer, "aab aab", 5), "[516,512,321,512,517]");
}

TEST(texts_are_cleaned)
{
    const kino_tokenizer *tokenizer = tiny();
    const char *pairs[][2] = {{"ＡＢ ﬁ", "ab fi"},     {"E\u0301", "é"}, {"“it’s”", "\"it's\""},
                              {"a\u00a0b", "a b"},     {"ΟΔΟΣ", "οδος"}, {"\ufeffa", "a"},
                              {"&amp;lt;&#39;", "<'"}, {"İ", "i\u0307"}, {"ｶﾞ", "ガ"}};
    for (size_t i = 0; i < KINO_COUNT(pairs); i++)
        assert_string_equal(ids_of(tokenizer, pairs[i][0], 77), ids_of(tokenizer, pairs[i][1], 77));
    assert_string_not_equal(ids_of(tokenizer, "²", 77), ids_of(tokenizer, "2", 77));
}

TEST(bad_input_is_refused)
{
    kino_ints ids;
    assert_fails(kino_tokenize(tiny(), "caf\xe9", 77, arena, &ids, &err), "not UTF-8");
    assert_fails(kino_tokenize(tiny(), memset(KINO_NEW(arena, char, 5001), 'a', 5000), 77, arena, &ids, &err), "limit");
    assert_fails(kino_tokenizer_open(scratch_file("a.txt", "#\na b\nab\n"), arena, &err), "a.txt: line 3");
    assert_fails(kino_tokenizer_open(scratch_file("a.txt", "{\"a\": 1}"), arena, &err), "no merges");
}

TEST(ids_are_those_of_openai)
{
    const kino_tokenizer *tokenizer = kino_tokenizer_open(shared_path("data/video/clip_merges.txt.gz"), arena, &err);
    assert_ok(tokenizer);
    char *lines = (char *)file_text(shared_path("data/video/clip_tokens.jsonl"));
    int count = 0;
    for (const char *line; (line = kino_next_line(&lines)); count++) {
        kino_json row;
        assert_ok(kino_json_parse("row", line, arena, &row, &err));
        assert_string_equal(ids_of(tokenizer, kino_json_find(row.root, "text")->valuestring, 1000),
                            kino_json_text(kino_json_find(row.root, "ids"), false, arena));
    }
    assert_int_equal(count, 21);
}

RUN_TESTS(CASE(merges_go_by_rank_then_from_the_left), CASE(texts_are_cleaned), CASE(bad_input_is_refused),
          CASE(ids_are_those_of_openai))
