/* The program demo-data, which writes each generated dataset into a folder of its own. */
#include "demo.h"

#include "base/files.h"

#include <string.h>

static const struct {
    const char *name;
    bool (*write)(const char *folder, kino_error *err);
} datasets[] = {
    {"thumos14", write_thumos},
    {"regions", write_regions},
    {"rmac", write_rmac},
    {"keyframes", write_keyframes},
    {"shots", write_shots},
    {"activitynet", write_activitynet},
    {"summarization", write_summarization},
    {"grounding", write_grounding},
};

bool mark_generated(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    return kino_write_text(kino_join_path(&arena, folder, "GENERATED"),
                           "Written by demo-data. Figures from these files say nothing about real videos.\n", err);
}

/* The files take the public datasets' names, so a folder of real data must never be written to. */
static bool generate(const char *parent, const char *name, bool (*write)(const char *, kino_error *), kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *folder = kino_join_path(&arena, parent, name), *mark = kino_join_path(&arena, folder, "GENERATED");
    kino_strings files;
    if (!kino_make_folder(folder, err) || !kino_list_folder(folder, &arena, &files, err))
        return false;
    if (files.count && !kino_exists(mark))
        return kino_fail(err, "%s holds files that were not generated; choose another folder", folder);
    return mark_generated(folder, err) && write(folder, err);
}

static int usage(void)
{
    fputs("usage: demo-data DIR [NAME]\nWrites small generated datasets, or only the one named, to DIR/NAME:", stderr);
    for (size_t i = 0; i < KINO_COUNT(datasets); i++)
        fprintf(stderr, " %s", datasets[i].name);
    fputc('\n', stderr);
    return KINO_STATUS_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3 || argv[1][0] == '-')
        return usage();
    int written = 0;
    for (size_t i = 0; i < KINO_COUNT(datasets); i++) {
        kino_error err;
        if (argc == 3 && strcmp(argv[2], datasets[i].name) != 0)
            continue;
        if (!generate(argv[1], datasets[i].name, datasets[i].write, &err)) {
            fprintf(stderr, "demo-data: %s\n", err.message);
            return err.status;
        }
        written++;
    }
    return written ? 0 : usage();
}
