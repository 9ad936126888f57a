/* The split files of SumMe and TVSum. */
#include "eval/benchmarks/summarization/summarization.h"
#include "support/support.h"

static kino_folds folds;

static bool read_splits(const char *name, const char *text)
{
    return kino_read_splits(scratch_file(name, text), arena, &folds, &err);
}

TEST(three_layouts_give_the_same_folds)
{
    const char *files[][2] = {
        {"a.json", "[{\"train_keys\": [\"v1\", \"v2\"], \"test_keys\": [\"set/v3\"]}, {\"test_keys\": [\"v1\"]}]"},
        {"a.yml", "- test_keys:\n  - set/v3\n  train_keys: [v1, v2]\n- test_keys: [v1]\n"},
        {"a.txt", "set/split0/v1, v2/v3\r\n\r\nset/split1//v1"},
    };
    for (size_t i = 0; i < KINO_COUNT(files); i++) {
        assert_ok(read_splits(files[i][0], files[i][1]));
        assert_int_equal(folds.count, 2);
        assert_int_equal(folds.items[0].train.count, 2);
        assert_string_equal(kino_base_name(folds.items[0].train.items[1]), "v2");
        assert_string_equal(kino_dataset_of_key(folds.items[0].test.items[0], arena), "set");
        assert_string_equal(kino_base_name(folds.items[0].test.items[0]), "v3");
        assert_string_equal(kino_base_name(folds.items[1].test.items[0]), "v1");
    }
}

TEST(faults_name_their_place)
{
    assert_fails(read_splits("a.json", "[{\"test_keys\": [3]}]"), "a.json: [0].test_keys[0]: expected a string");
    assert_fails(read_splits("a.yml", "- test_keys: v1\n"), "a.yml: line 1: expected a list of videos");
    assert_fails(read_splits("a.yml", "- train_keys: [v1]\n"), "fold 0 has no test videos");
    assert_fails(read_splits("a.txt", "\nv1,v2\n"), "a.txt: line 2: expected SET/FOLD");
    assert_fails(read_splits("a.json", "[]"), "has no folds");
}

RUN_TESTS(CASE(three_layouts_give_the_same_folds), CASE(faults_name_their_place))
