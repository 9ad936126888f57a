/* The files of the summarization and retrieval benchmarks. Each is checked by the reader that training uses. */
#include "app/inspect/inspection.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/mat.h"
#include "data/video_names.h"
#include "eval/benchmarks/retrieval/copies.h"
#include "eval/benchmarks/summarization/summarization.h"

#include <string.h>

static void count_fold(kino_inspection *report, const kino_fold *fold, size_t number, kino_name_counts *tested,
                       kino_arena *arena)
{
    kino_names training = {0};
    for (size_t i = 0; i < fold->train.count; i++)
        kino_names_add(arena, &training, fold->train.items[i]);
    for (size_t i = 0; i < fold->test.count; i++) {
        const char *video = fold->test.items[i];
        const int known = kino_count_name(tested, video, arena);
        if (kino_names_find(&training, video) >= 0)
            kino_add_problem(report, KINO_ERROR, "videos in two splits", "fold %zu trains and tests on %s", number,
                             video);
        if (tested->counts.items[known] == 2)
            kino_add_problem(report, KINO_WARNING, "videos tested again", "%s, in fold %zu", video, number);
    }
}

static bool inspect_folds(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "folds");
    kino_folds folds;
    if (!kino_read_splits(report->path, &scratch, &folds, err))
        return false;
    kino_name_counts tested = {0};
    kino_numbers training = {0}, test = {0};
    for (size_t f = 0; f < folds.count; f++) {
        count_fold(report, &folds.items[f], f, &tested, &scratch);
        KINO_PUSH(&scratch, &training, (double)folds.items[f].train.count);
        KINO_PUSH(&scratch, &test, (double)folds.items[f].test.count);
    }
    kino_add_figure(report, "folds", (double)folds.count);
    kino_add_spread(report, "training_videos", &training);
    kino_add_spread(report, "test_videos", &test);
    kino_add_figure(report, "distinct_test_videos", (double)tested.counts.count);
    return true;
}

/* The variable that holds the annotations, which tells the dataset; or NULL. */
static bool find_annotations(const char *path, kino_arena *arena, const char **variable, kino_error *err)
{
    kino_mat found = {0};
    const bool sound = !kino_has_extension(path, ".mat") ||
                       kino_mat_search(path, (const char *[]){"user_score", "tvsum50", NULL}, arena, &found, err);
    *variable = found.name;
    return sound;
}

static bool read_summaries(const char *path, kino_arena *arena, kino_annotations *set, kino_error *err)
{
    const char *variable;
    if (!find_annotations(path, arena, &variable, err))
        return false;
    const bool tvsum = variable ? strcmp(variable, "tvsum50") == 0 : kino_names_other_dataset(KINO_SUMME, path);
    return kino_read_summary_set(tvsum ? KINO_TVSUM : KINO_SUMME, &(kino_strings){&path, 1, 1}, arena, set, err);
}

static void add_summaries(kino_inspection *report, const kino_annotations *set)
{
    kino_numbers frames = {0}, annotators = {0};
    for (size_t v = 0; v < set->videos.count; v++) {
        const kino_summary_truth *truth = &((const kino_summary_detail *)set->videos.items[v].detail)->truth;
        KINO_PUSH(set->arena, &frames, truth->timeline.frames);
        KINO_PUSH(set->arena, &annotators, KINO_MAX(truth->annotators, truth->raters));
    }
    kino_add_spread(report, "frames", &frames);
    kino_add_spread(report, "annotators", &annotators);
}

void kino_inspect_summary_labels(kino_inspection *report)
{
    KINO_SCOPED_ARENA(scratch);
    kino_annotations set;
    kino_error fault;
    if (read_summaries(report->path, &scratch, &set, &fault))
        add_summaries(report, &set);
    else
        kino_add_problem(report, KINO_ERROR, "faulty labels", "%s", fault.message);
}

static bool inspect_raw_summaries(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "annotations");
    kino_annotations set;
    if (!read_summaries(report->path, &scratch, &set, err))
        return false;
    kino_add_figure(report, "videos", (double)set.videos.count);
    add_summaries(report, &set);
    return true;
}

bool kino_inspect_copies(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "annotations");
    kino_annotations copies = kino_no_copies(&scratch);
    if (!kino_read_copies(report->path, &copies, err))
        return false;
    kino_describe_copies(&copies);
    kino_add_figure(report, "videos", (double)copies.videos.count);
    kino_add_examples(report, "first_ids", copies.ids.list);
    kino_add_figure(report, "related_pairs", (double)copies.queries.count);
    if (kino_copies_detail_of(&copies)->listed.count)
        kino_add_figure(report, "lists_of_negatives", (double)kino_copies_detail_of(&copies)->listed.count);
    kino_check_benchmark_file(report, copies);
    return true;
}

static bool inspect_ids(kino_inspection *report, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_add_fact(report, "kind", "list");
    kino_names ids = {0};
    if (!kino_read_ids(report->path, &scratch, &ids, err))
        return false;
    kino_add_figure(report, "distinct_ids", (double)ids.list.count);
    kino_add_examples(report, "first_ids", ids.list);
    kino_bytes file;
    if (!kino_read_text(report->path, &scratch, &file, err))
        return false;
    if (kino_split_words(file.data, "\r\n", &scratch).count > 2 * ids.list.count)
        kino_add_problem(report, KINO_WARNING, "not checked",
                         "%s: most lines repeat others; if each is a frame's label, give data.label_rate",
                         report->path);
    return true;
}

char *kino_start_of(const char *path, kino_arena *arena)
{
    enum { BYTES = 1 << 14 };
    kino_bytes text = {kino_alloc(arena, BYTES + 1, 1), 0};
    kino_error ignored;
    kino_stream *stream = kino_stream_open(path, arena, &ignored);
    if (stream && kino_stream_read(stream, text.data, BYTES, &text.size, &ignored))
        kino_decode_text(path, arena, &text, &ignored);
    return text.data;
}

static int count_of(char sign, const char *line)
{
    int count = 0;
    for (; *line; line++)
        count += *line == sign;
    return count;
}

/* CSTA's folds are SET/FOLD/TRAIN/TEST, and a row of VCDB has four times such as 00:01:30. */
static kino_inspector *inspector_of_line(const char *line)
{
    if (!line || !*line)
        return NULL;
    if (strstr(line, "##"))
        return kino_inspect_queries;
    if (count_of('/', line) == 3 && strchr(line, ','))
        return inspect_folds;
    if (count_of(':', line) == 8)
        return kino_inspect_copies;
    return strpbrk(line, " \t,") ? NULL : inspect_ids;
}

kino_inspector *kino_benchmark_inspector(const char *path)
{
    KINO_SCOPED_ARENA(scratch);
    const char *variable;
    if (!find_annotations(path, &scratch, &variable, &(kino_error){0}) || variable ||
        (kino_has_extension(path, ".tsv") && strcasestr(kino_base_name(path), "tvsum50-anno")))
        return inspect_raw_summaries;
    if (!kino_has_any_extension(path, KINO_SPLIT_EXTENSIONS))
        return NULL;
    char *text = kino_start_of(path, &scratch);
    if (kino_has_extension(path, ".txt"))
        return inspector_of_line(kino_next_line(&(char *){text + strspn(text, " \t\r\n")}));
    return strstr(text, "train_keys") || strstr(text, "test_keys") ? inspect_folds : NULL;
}
