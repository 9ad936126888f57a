/* `kino configs`. */
#include "train/configs.h"

#include "app/cli/cli.h"
#include "base/files.h"
#include "base/text.h"
#include "data/formats/yaml.h"

#include <string.h>

static const char usage[] =
    "usage: kino configs [TEXT] [--json]\n\n"
    "Lists the configs and tables that come with Kino, or those whose names have TEXT. Such a name works from any\n"
    "folder, wherever a config's or a table's path does, and as `base:` in a file of your own.\n\n"
    "  --json   print one JSON object, with each one's path\n";

/* A table's title; or the first sentence of the comment that opens the file, as far as its first line has it. */
static const char *summary_of(const char *path, kino_bytes text, kino_arena *arena)
{
    kino_yaml root = {0};
    kino_yaml_read(path, arena, &root, &(kino_error){0});
    for (size_t i = 0; root.kind == KINO_YAML_MAP && i < root.children.count; i++)
        if (strcmp(root.children.items[i].key, "title") == 0)
            return root.children.items[i].text;
    char *line = kino_starts_with(text.data, "# ") ? kino_next_line(&text.data) : NULL;
    char *end = line ? strstr(line, ". ") : NULL;
    if (end)
        end[1] = '\0';
    return line ? line + 2 : "";
}

bool kino_configs_command(const kino_invocation *call, kino_error *err)
{
    const kino_flag flags[] = {{0}};
    kino_arguments given;
    kino_configs configs;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    if (given.words.count > 1)
        return kino_fail_usage(err, "configs: takes one word at most; see `kino configs --help`");
    if (!kino_list_configs(call->arena, &configs, err))
        return false;

    const char *wanted = given.words.count ? given.words.items[0] : "";
    cJSON *report = kino_json_new(call->arena), *listed = cJSON_AddObjectToObject(report, "configs");
    for (size_t i = 0; i < configs.names.count; i++) {
        const char *name = configs.names.items[i], *path = kino_config_path(&configs, name, call->arena);
        kino_bytes text;
        if (!strstr(name, wanted))
            continue;
        if (!kino_read_text(path, call->arena, &text, err))
            return false;
        const char *summary = summary_of(path, text, call->arena);
        cJSON *entry = cJSON_AddObjectToObject(listed, name);
        cJSON_AddStringToObject(entry, "summary", summary);
        cJSON_AddStringToObject(entry, "path", path);
        if (!given.json)
            printf("  %-42s  %s\n", name, summary);
    }
    if (!listed->child)
        return kino_fail(err, "configs: no name has \"%s\"", wanted);
    if (given.json)
        kino_print_json(report, call->arena);
    else
        printf("\nEach is NAME.yaml in %s.\n", configs.folder);
    return true;
}
