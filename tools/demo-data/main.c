#include "demo.h"

#include "kino/base/files.h"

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
    return kino_write_text(mark, "Written by demo-data. Figures from these files say nothing about real videos.\n",
                           err) &&
           write(folder, err);
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fputs("usage: demo-data DIR\nWrites small generated datasets to DIR/thumos14 and DIR/activitynet.\n", stderr);
        return KINO_STATUS_USAGE;
    }
    kino_error err;
    if (generate(argv[1], "thumos14", write_thumos, &err) && generate(argv[1], "activitynet", write_activitynet, &err))
        return 0;
    fprintf(stderr, "demo-data: %s\n", err.message);
    return err.status;
}
