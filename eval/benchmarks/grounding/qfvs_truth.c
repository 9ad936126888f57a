#include "eval/benchmarks/grounding/qfvs_truth.h"

#include "base/files.h"
#include "data/formats/mat.h"
#include "eval/coverage.h"

#include <ctype.h>
#include <string.h>

enum { MOST_SHOTS = 10000 };

static const char *const video_names[KINO_QFVS_VIDEOS] = {"P01", "P02", "P03", "P04"};

int kino_qfvs_video_in(const char *text)
{
    for (int v = 0; v < KINO_QFVS_VIDEOS; v++)
        for (const char *at = text; (at = strcasestr(at, video_names[v])); at++)
            if ((at == text || !isalpha((unsigned char)at[-1])) && !isdigit((unsigned char)at[strlen(video_names[v])]))
                return v;
    return -1;
}

/* Tags [1, 4] is a struct array whose field Bin_Vecs has a cell for each shot: a 0 or 1 for each concept. */
static bool read_tag_matrix(const char *path, kino_arena *arena, kino_qfvs_video *videos, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_mat variable;
    if (!kino_mat_read(path, (const char *[]){"Tags", NULL}, &scratch, &variable, err))
        return false;
    const kino_mat *field = kino_mat_find(&variable, "Bin_Vecs");
    if (!field || field->count != KINO_QFVS_VIDEOS)
        return kino_fail(err, "%s: has no Tags.Bin_Vecs for %d videos", path, KINO_QFVS_VIDEOS);
    for (int v = 0; v < KINO_QFVS_VIDEOS; v++) {
        videos[v].tags.count = 0;
        for (size_t shot = 0; shot < field->items[v].count; shot++) {
            const kino_array *flags = &field->items[v].items[shot].array;
            if (!flags->doubles || kino_array_size(flags) > KINO_MOST_CONCEPTS)
                return kino_fail(err, "%s: Tags(%d).Bin_Vecs{%zu}: expected up to %d zeros and ones", path, v + 1,
                                 shot + 1, KINO_MOST_CONCEPTS);
            uint64_t tags = 0;
            for (size_t c = 0; c < kino_array_size(flags); c++)
                tags |= (uint64_t)(flags->doubles[c] != 0) << c;
            KINO_PUSH(arena, &videos[v].tags, tags);
        }
    }
    return true;
}

/* P01/Book_Street_oracle.txt */
static bool read_oracle(const char *path, kino_arena *arena, kino_qfvs_video *videos, kino_error *err)
{
    const int v = kino_qfvs_video_in(basename(kino_folder_of(arena, path)));
    if (v < 0)
        return kino_fail(err, "%s: an oracle summary must lie in a folder named P01, P02, P03 or P04", path);
    kino_qfvs_video *video = &videos[v];
    if (!video->tags.count)
        return kino_fail(err, "%s: the truth has no tags for %s; add Tags.mat as another --truth", path, video->name);
    if (video->tags.count > MOST_SHOTS)
        return kino_fail(err, "%s: %s has more than the limit of %d shots", path, video->name, MOST_SHOTS);
    const char *name = basename(path);
    kino_oracle oracle = {.query = kino_copy_text(arena, name, strcasestr(name, KINO_ORACLE_ENDING) - name)};
    for (size_t i = 0; i < video->oracles.count; i++)
        if (strcmp(video->oracles.items[i].query, oracle.query) == 0)
            return kino_fail(err, "%s: %s has a second oracle summary for %s", path, video->name, oracle.query);
    if (!kino_read_oracle_shots(path, video->tags.count, arena, &oracle.shots, err))
        return false;
    KINO_PUSH(arena, &video->oracles, oracle);
    return true;
}

/* The official metric takes Tags.mat, so the text files serve only without it. */
static bool read_tags(const kino_strings *files, kino_qfvs_video *videos, kino_result *result, kino_error *err)
{
    for (size_t i = 0; i < files->count; i++)
        if (kino_has_extension(files->items[i], ".mat"))
            return read_tag_matrix(files->items[i], result->arena, videos, err);
    kino_add_note(result,
                  "The tags are from text files. The official figures use Tags.mat, which differs in a few shots.");
    for (size_t i = 0; i < files->count; i++) {
        const int v = kino_qfvs_video_in(basename(files->items[i]));
        if (v >= 0 && !videos[v].tags.count && kino_has_extension(files->items[i], ".txt") &&
            !kino_read_shot_tags(files->items[i], result->arena, &(kino_names){0}, &videos[v].tags, err))
            return false;
    }
    return true;
}

bool kino_read_qfvs_truth(const kino_scoring *job, kino_qfvs_video *videos, kino_result *result, kino_error *err)
{
    kino_strings files;
    for (int v = 0; v < KINO_QFVS_VIDEOS; v++)
        videos[v] = (kino_qfvs_video){.name = video_names[v]};
    if (!kino_gather_truth(job, "Tags.mat P01.txt P02.txt P03.txt P04.txt " KINO_ORACLE_ENDING, &files, err) ||
        !read_tags(&files, videos, result, err))
        return false;
    bool any = false;
    for (size_t i = 0; i < files.count; i++) {
        if (!kino_has_extension(files.items[i], KINO_ORACLE_ENDING))
            continue;
        if (!read_oracle(files.items[i], job->arena, videos, err))
            return false;
        any = true;
    }
    return any || kino_fail(err,
                            "%s: the truth has no file like P01/Book_Street" KINO_ORACLE_ENDING
                            "; add the folder Oracle_Summaries as another --truth",
                            job->truth.items[0]);
}
