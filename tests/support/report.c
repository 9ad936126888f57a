#include "support/report.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const cJSON *json_of(outcome ran)
{
    if (ran.status)
        fail_at(__FILE__, __LINE__, "status %d: %s", ran.status, ran.err);
    kino_json json;
    assert_ok(kino_json_parse("the report", ran.out, arena, &json, &err));
    return json.root;
}

static outcome run_score(const char *folder, const char *format, va_list args)
{
    char *words;
    assert_true(vasprintf(&words, format, args) >= 0);
    kino_defer(arena, free, words);
    return run("cd '%s' && kino score %s --json", folder, words);
}

const cJSON *score_report(const char *folder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const outcome ran = run_score(folder, format, args);
    va_end(args);
    return json_of(ran);
}

const char *score_refusal(const char *folder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const outcome ran = run_score(folder, format, args);
    va_end(args);
    assert_in_range(ran.status, KINO_STATUS_FAILED, KINO_STATUS_USAGE);
    assert_string_equal(ran.out, "");
    return ran.err;
}

const cJSON *item_at(const cJSON *root, const char *path)
{
    const kino_strings keys = kino_split_text(path, "/", arena);
    for (size_t i = 0; root && i < keys.count; i++)
        root = cJSON_IsArray(root) ? cJSON_GetArrayItem(root, (int)strtol(keys.items[i], NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(root, keys.items[i]);
    if (!root)
        fail_at(__FILE__, __LINE__, "there is no %s", path);
    return root;
}

double figure_at(const cJSON *root, const char *path)
{
    const cJSON *item = item_at(root, path);
    return cJSON_IsBool(item) ? cJSON_IsTrue(item) : cJSON_IsNumber(item) ? item->valuedouble : NAN;
}

void assert_refused(outcome done, const char *cause)
{
    assert_contains(done.err, cause);
    assert_string_equal(done.out, "");
    assert_int_equal(done.status, 1);
}
