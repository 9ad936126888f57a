#include "base/files.h"
#include "data/formats/json.h"
#include "data/formats/table.h"
#include "eval/benchmarks/proposals/files.h"

typedef struct {
    const kino_segment_task *task;
    const kino_segment_set *set;
} content;

static void put_table(FILE *file, const void *data)
{
    const kino_segment_set *set = ((const content *)data)->set;
    fputs("video-name,f-init,f-end,score\n", file);
    for (size_t i = 0; i < set->rows.count; i++) {
        const kino_segment *row = &set->rows.items[i];
        kino_table_put_text(file, set->videos.list.items[row->video]);
        fprintf(file, ",%s,%s,%s\n", kino_json_digits(row->start).text, kino_json_digits(row->end).text,
                kino_json_digits(row->score).text);
    }
}

static void put_json(FILE *file, const void *data)
{
    KINO_SCOPED_ARENA(arena);
    const kino_segment_task *task = ((const content *)data)->task;
    const kino_segment_set *set = ((const content *)data)->set;
    const kino_segments *lists = kino_segments_by_video(&set->rows, (int)set->videos.list.count, &arena);
    const char **labels = KINO_NEW(&arena, const char *, set->labels.list.count);
    for (size_t i = 0; i < set->labels.list.count; i++)
        labels[i] = kino_format(&arena, "\"label\": %s, ", kino_json_quote(set->labels.list.items[i], &arena));
    fprintf(file, "{\"version\": \"%s\", \"external_data\": {}, \"results\": {",
            task->thumos ? "THUMOS14" : "VERSION 1.3");
    for (size_t v = 0; v < set->videos.list.count; v++) {
        fprintf(file, "%s\n%s: [", v ? "," : "", kino_json_quote(set->videos.list.items[v], &arena));
        for (size_t i = 0; i < lists[v].count; i++) {
            const kino_segment *row = &lists[v].items[i];
            fprintf(file, "%s{%s\"score\": %s, \"segment\": [%s, %s]}", i ? ", " : "",
                    task->detection ? labels[row->label] : "", kino_json_digits(row->score).text,
                    kino_json_digits(row->start).text, kino_json_digits(row->end).text);
        }
        fputc(']', file);
    }
    fputs("\n}}\n", file);
}

const char *kino_segments_extension(const kino_benchmark *benchmark)
{
    return kino_counts_frames(benchmark->variant) ? ".csv" : ".json";
}

bool kino_write_segments(const kino_benchmark *benchmark, const kino_segment_set *predictions, const char *path,
                         kino_error *err)
{
    return kino_write_file(path, kino_counts_frames(benchmark->variant) ? put_table : put_json,
                           &(content){benchmark->variant, predictions}, err);
}
