#include "support/installed.h"

#include "data/formats/json.h"

outcome run_installed(const char *prefix, const char *command)
{
    const outcome done = run("cd '%s' && PATH='%s/bin':$PATH PKG_CONFIG_PATH='%s/lib/pkgconfig' sh -e '%s'",
                             scratch_path(""), prefix, prefix, scratch_file("command.sh", command));
    if (done.status != 0)
        fail_at(__FILE__, __LINE__, "%s\nended with status %d:\n%s", command, done.status, done.err);
    return done;
}

void build_against(const char *prefix, const char *source, const char *program)
{
    scratch_file("program.c", file_text(source));
    run_installed(prefix, kino_format(arena, "%s -Wall -Werror program.c $(pkg-config --cflags --libs kino) -o %s",
                                      COMPILER, program));
}

double metric_of(outcome printed, const char *name)
{
    kino_json json;
    assert_ok(kino_json_read(scratch_file("printed.json", printed.out), arena, &json, &err));
    const cJSON *metric = kino_json_find(kino_json_find(json.root, "metrics"), name);
    assert_true(cJSON_IsNumber(metric));
    return cJSON_GetNumberValue(metric);
}
