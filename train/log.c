/* Parses a run's metrics.jsonl. */
#include "train/log.h"

#include "data/formats/json.h"

#include <string.h>

typedef struct {
    kino_arena *arena;
    kino_readings *readings;
} reader;

static bool read_row(const kino_json *row, void *context, kino_error *err)
{
    const reader *in = context;
    const char *of;
    int step;
    if (!kino_json_int(row, row->root, "step", &step, err) || !kino_json_string(row, row->root, "of", &of, err))
        return false;
    for (const cJSON *item = row->root->child; item; item = item->next)
        if (cJSON_IsNumber(item) && strcmp(item->string, "step") != 0 && strcmp(item->string, "epoch") != 0)
            KINO_PUSH(
                in->arena, in->readings,
                (kino_reading){kino_format(in->arena, "%s/%s", of, item->string), step, (float)item->valuedouble});
    return true;
}

bool kino_parse_log(const char *path, const char *rows, kino_arena *arena, kino_readings *readings, kino_error *err)
{
    return kino_json_visit_lines(path, rows, read_row, &(reader){arena, readings}, err);
}
