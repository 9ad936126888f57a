/* Looks at, branches and moves the folders of a sweep's runs. */
#include "app/sweep/run_folder.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/safetensors.h"
#include "train/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* A fold may have stages, which have no parts of their own. */
enum { DEEPEST_PART = 2, COPIED_AT_ONCE = 1 << 30 };

/* Appends the run's folder and those of its parts. */
static void list_parts(const char *run, int depth, kino_arena *arena, kino_strings *parts)
{
    KINO_PUSH(arena, parts, run);
    kino_strings names = {0};
    if (depth < DEEPEST_PART)
        kino_list_folder(run, arena, &names, &(kino_error){0});
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(arena, run, names.items[i]);
        if (!kino_is_one_of(names.items[i], "eval|report_plots") && kino_is_folder(path))
            list_parts(path, depth + 1, arena, parts);
    }
}

double kino_written_at(const char *path)
{
    struct stat file = {0};
    stat(path, &file);
    return (double)file.st_mtim.tv_sec + 1e-9 * (double)file.st_mtim.tv_nsec;
}

kino_checkpoints kino_checkpoints_of(const char *run)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings parts = {0};
    list_parts(run, 0, &scratch, &parts);
    kino_checkpoints all = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const char *path = kino_join_path(&scratch, parts.items[i], KINO_STATE_FILE);
        kino_safetensors file;
        kino_json facts;
        kino_error unread;
        int step;
        const char *text =
            kino_safetensors_map(path, &scratch, &file, &unread) ? kino_safetensors_metadata(&file, "kino") : NULL;
        if (!text || !kino_json_parse(path, text, &scratch, &facts, &unread) ||
            !kino_json_int(&facts, facts.root, "step", &step, &unread))
            continue;
        all.steps += step;
        all.saved = fmax(all.saved, kino_written_at(path));
    }
    return all;
}

/* A run replaces its files and never writes into them, so a second name is as good as a copy. */
static bool link_or_copy(const char *from, const char *to, kino_error *err)
{
    if (link(from, to) == 0)
        return true;
    const int source = open(from, O_RDONLY | O_CLOEXEC), copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t sent = 1;
    while (sent > 0)
        sent = source < 0 || copy < 0 ? -1 : sendfile(copy, source, NULL, COPIED_AT_ONCE);
    const bool copied = sent == 0 || kino_fail(err, "%s: cannot copy it: %s", from, strerror(errno));
    if (source >= 0)
        close(source);
    if (copy >= 0)
        close(copy);
    return copied;
}

static bool copy_files(const char *from, const char *to, kino_arena *arena, kino_error *err)
{
    kino_strings names;
    if (!kino_make_folder(to, err) || !kino_list_folder(from, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path = kino_join_path(arena, from, name);
        if (kino_is_folder(path) || strcmp(name, KINO_REPORT_FILE) == 0 || kino_has_extension(name, ".partial"))
            continue;
        if (!link_or_copy(path, kino_join_path(arena, to, name), err))
            return false;
    }
    return true;
}

bool kino_branch_run(const char *run, const char *branch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *partial = kino_partial_path(&scratch, branch);
    kino_strings parts = {0};
    list_parts(run, 0, &scratch, &parts);
    kino_remove_folder(partial);
    for (size_t i = 0; i < parts.count; i++)
        if (!copy_files(parts.items[i], kino_format(&scratch, "%s%s", partial, parts.items[i] + strlen(run)), &scratch,
                        err))
            return false;
    return rename(partial, branch) == 0 || kino_fail(err, "%s: cannot write: %s", branch, strerror(errno));
}

/* The rest of the text stays, since it may be of an earlier format. */
bool kino_update_init(const char *run, const kino_setup *setup, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *init = kino_show_option(kino_find_option(setup, "train.init"), &scratch);
    kino_strings parts = {0};
    list_parts(run, 0, &scratch, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        const char *path = kino_join_path(&scratch, parts.items[i], KINO_CONFIG_FILE);
        kino_bytes config;
        const char *line =
            kino_read_text(path, &scratch, &config, &(kino_error){0}) ? strstr(config.data, "\n  init: [\"") : NULL;
        if (!line)
            continue;
        const char *text = kino_format(&scratch, "%.*s\n  init: %s%s", (int)(line - config.data), config.data, init,
                                       strchrnul(line + 1, '\n'));
        if (strcmp(text, config.data) != 0 && !kino_write_text(path, text, err))
            return false;
    }
    return true;
}
