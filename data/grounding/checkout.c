/* What UniVTG keeps with its code and not with its downloads. */
#include "base/files.h"
#include "data/grounding/steps.h"

#include <string.h>

#define SPLITS_SOURCE "main/config_hl.py"

const char *kino_checkout_file(const kino_grounding_config *config, const char *name, kino_arena *arena)
{
    const char *path = kino_data_file(&config->common, kino_join_path(arena, config->checkout, name), arena);
    return *config->checkout && kino_exists(path) ? path : NULL;
}

/* The Python dict, which ends at a brace that starts a line, is JSON but for its quotes. What stands before it is
 * blanked, so that a message has the file's own line. */
static bool read_dict(const char *path, const char *name, kino_arena *arena, kino_json *dict, kino_error *err)
{
    kino_bytes source;
    if (!kino_read_text(path, arena, &source, err))
        return false;
    const char *start = strstr(source.data, kino_format(arena, "%s = {", name));
    char *end = start ? strstr(start, "\n}") : NULL;
    if (!end)
        return kino_fail(err, "%s: has no %s = { ... }", path, name);
    start = strchr(start, '{');
    end[strlen("\n}")] = '\0';
    for (char *at = source.data; *at; at++)
        if (at < start && *at != '\n')
            *at = ' ';
        else if (*at == '\'')
            *at = '"';
    return kino_json_parse(path, source.data, arena, dict, err);
}

bool kino_read_domain_splits(const kino_grounding_config *config, kino_arena *arena, kino_json *splits, kino_error *err)
{
    const char *given = kino_data_file(&config->common, config->splits, arena);
    const char *path = kino_exists(given) ? given : kino_checkout_file(config, SPLITS_SOURCE, arena);
    if (!path)
        return kino_fail(err,
                         "%s: there is no such file, and data.checkout has no " SPLITS_SOURCE "; set data.checkout to "
                         "UniVTG's repository, or data.splits to that file of it",
                         given);
    if (!kino_has_extension(path, ".py"))
        return kino_json_read(path, arena, splits, err);
    return read_dict(path, config->benchmark == KINO_GROUND_YOUTUBE ? "YOUTUBE_SPLITS" : "TVSUM_SPLITS", arena, splits,
                     err);
}
