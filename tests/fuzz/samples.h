/* Each folder of samples/ is a target of the fuzzer. Its `commands` has lines of "FILE ...: COMMAND": small files, and
 * a command that reads them from that folder. The PyTorch archives have no checksums, so that a change gets
 * past them. */
#pragma once

#include "app/search/shard.h"
#include "app/sweep/design.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "kino/kino.h"
#include "kino/task.h"
#include "train/folder.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *file;
    kino_strings command;
} sample;
typedef KINO_LIST(sample) sample_list;

static const kino_task *const tasks[] = {&kino_proposals_task, &kino_summarization_task, &kino_retrieval_task,
                                         &kino_grounding_task, NULL};

/* From the working folder. */
static bool list_samples(kino_arena *into, sample_list *samples, kino_error *error)
{
    kino_bytes text;
    if (!kino_read_text("commands", into, &text, error))
        return false;
    for (char *line; (line = kino_next_line(&text.data));) {
        const kino_strings files = kino_split_words(kino_copy_text(into, line, strcspn(line, ":")), " ", into);
        const kino_strings command = kino_split_words(strchr(line, ':') + 1, " ", into);
        for (size_t i = 0; i < files.count; i++)
            KINO_PUSH(into, samples, (sample){files.items[i], command});
    }
    return true;
}

/* Besides `kino`, a command may be the reading half of one that would go on to compute. Each prints what it read. */
typedef bool reader(const char *path, kino_strings more, kino_arena *scratch, kino_error *error);

static bool read_config(const char *path, kino_strings more, kino_arena *scratch, kino_error *error)
{
    const kino_setup *setup = kino_load_setup(path, more, tasks, scratch, error);
    return setup && puts(kino_setup_yaml(setup));
}

static bool read_dataset(const char *path, kino_strings more, kino_arena *scratch, kino_error *error)
{
    kino_run_folder folder = {.setup = kino_load_setup(path, more, tasks, scratch, error), .arena = scratch};
    return folder.setup && kino_open_task(&folder, true, true, error) &&
           printf("%" PRIx64 "\n", folder.setup->info.fingerprint);
}

static bool read_design(const char *path, kino_strings more, kino_arena *scratch, kino_error *error)
{
    kino_design design;
    if (!kino_read_design(path, more, scratch, &design, error))
        return false;
    for (size_t i = 0; i < design.rows.count; i++)
        printf("%s: %zu settings\n", design.table.rows.items[i].name, design.rows.items[i].entries.count);
    return true;
}

static bool read_shard(const char *path, kino_strings more __attribute__((unused)), kino_arena *scratch,
                       kino_error *error)
{
    enum { MAKER = 1, WIDTH = 2 };
    kino_indexed_videos videos = {0};
    kino_embeddings shard;
    if (!kino_map_shard(path, MAKER, WIDTH, scratch, &videos, &shard, error))
        return false;
    for (size_t i = 0; i < videos.count; i++) {
        const kino_indexed_video *video = &videos.items[i];
        const size_t parts = (size_t)video->embedding.parts;
        printf("%s %g %g\n", video->name, video->embedding.vectors[parts * WIDTH - 1], video->spans[parts * 2 - 1]);
    }
    return true;
}

static bool run_command(kino_strings command)
{
    static const struct {
        const char *name;
        reader *read;
    } readers[] = {{"config", read_config}, {"dataset", read_dataset}, {"design", read_design}, {"shard", read_shard}};
    KINO_SCOPED_ARENA(scratch);
    kino_error error;
    for (size_t i = 0; i < KINO_COUNT(readers); i++)
        if (strcmp(command.items[0], readers[i].name) == 0) {
            const kino_strings more = {command.items + 2, .count = command.count - 2};
            return readers[i].read(command.items[1], more, &scratch, &error) || (kino_note("%s", error.message), false);
        }
    char **words = KINO_NEW(&scratch, char *, command.count + 1); /* getopt reorders them */
    memcpy(words, command.items, command.count * sizeof *words);
    return kino_main((int)command.count, words, tasks) == 0;
}

static bool replace_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wbe");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    return file && fclose(file) == 0 && written;
}
