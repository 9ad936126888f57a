/* Finds the configs that come with Kino, and those that a user names. */
#include "train/configs.h"

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "kino/base.h"

#include <string.h>

bool kino_list_configs(kino_arena *arena, kino_configs *configs, kino_error *err)
{
    *configs = (kino_configs){.folder = kino_own_file("kino-configs", "share/kino/configs", arena)};
    kino_strings groups, files;
    if (!configs->folder)
        return kino_fail(err, "there is no kino-configs beside the program, and no PREFIX/share/kino/configs");
    if (!kino_list_folder(configs->folder, arena, &groups, err))
        return false;
    for (size_t i = 0; i < groups.count; i++) {
        const char *group = kino_join_path(arena, configs->folder, groups.items[i]);
        if (!kino_is_folder(group))
            continue;
        if (!kino_list_folder(group, arena, &files, err))
            return false;
        for (size_t f = 0; f < files.count; f++)
            if (kino_has_extension(files.items[f], ".yaml"))
                KINO_PUSH(arena, &configs->names,
                          kino_join_path(arena, groups.items[i], kino_file_stem(files.items[f], arena)));
    }
    kino_sort_names(&configs->names);
    return true;
}

const char *kino_config_path(const kino_configs *configs, const char *name, kino_arena *arena)
{
    return kino_format(arena, "%s/%s.yaml", configs->folder, name);
}

bool kino_is_own_config(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    kino_configs configs;
    return kino_list_configs(&scratch, &configs, &(kino_error){0}) &&
           kino_same_file(kino_join_path(&scratch, kino_folder_of(&scratch, path), ".."), configs.folder);
}

/* A name may also be written as its path in a checkout, "configs/NAME.yaml". */
static const char *name_in(const char *text, kino_arena *arena)
{
    static const char folder[] = "configs/", extension[] = ".yaml";
    text += kino_starts_with(text, folder) ? strlen(folder) : 0;
    const char *dot = strrchr(text, '.');
    return kino_copy_text(arena, text, dot && strcmp(dot, extension) == 0 ? (size_t)(dot - text) : strlen(text));
}

/* Of a name without its folder, the rest is compared, which several tasks may have. */
static const char *nearest_config(const char *name, kino_strings names, kino_arena *arena)
{
    const char **compared = KINO_NEW(arena, const char *, names.count);
    for (size_t i = 0; i < names.count; i++)
        compared[i] = strchr(name, '/') ? names.items[i] : kino_base_name(names.items[i]);
    const char *nearest = kino_nearest_name(name, compared, names.count);
    kino_strings alike = {0};
    for (size_t i = 0; nearest && i < names.count; i++)
        if (strcmp(compared[i], nearest) == 0)
            KINO_PUSH(arena, &alike, names.items[i]);
    return alike.count ? kino_join(alike, " or ", arena) : NULL;
}

const char *kino_find_config(const char *text, const char *written_in, kino_arena *arena, kino_error *err)
{
    const char *path = written_in ? kino_join_path(arena, kino_folder_of(arena, written_in), text) : text;
    if (kino_exists(path) && !kino_is_folder(path))
        return path;
    kino_configs configs;
    const bool listed = kino_list_configs(arena, &configs, &(kino_error){0});
    const char *name = name_in(text, arena), *nearest = nearest_config(name, configs.names, arena);
    if (nearest && strcmp(nearest, name) == 0)
        return kino_config_path(&configs, name, arena);
    if (kino_exists(path))
        return path; /* for its reader to refuse */
    kino_set_error(err, KINO_STATUS_FAILED, "%s: No such file or config%s", path,
                   nearest  ? kino_format(arena, "; did you mean %s?", nearest)
                   : listed ? "; `kino configs` lists Kino's own"
                            : "");
    return NULL;
}
