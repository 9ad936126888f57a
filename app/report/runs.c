/* Reads a run's record, log and timelines, with those of its folds and stages. */
#include "app/report/runs.h"

#include "base/files.h"
#include "train/layout.h"
#include "train/log.h"

#include <math.h>

enum { MOST_POINTS = 200 };

kino_points kino_thin(const kino_points *all, kino_arena *arena)
{
    const size_t stride = (all->count + MOST_POINTS - 1) / MOST_POINTS;
    kino_points kept = {0};
    for (size_t first = 0; first < all->count; first += stride) {
        const size_t count = KINO_MIN(stride, all->count - first);
        kino_point mean = {.low = NAN, .high = NAN};
        for (const kino_point *point = all->items + first; point < all->items + first + count; point++) {
            mean.x += point->x / (double)count;
            mean.y += point->y / (double)count;
            mean.low = stride > 1 ? fmin(mean.low, point->y) : NAN;
            mean.high = stride > 1 ? fmax(mean.high, point->y) : NAN;
        }
        KINO_PUSH(arena, &kept, mean);
    }
    return kept;
}

static bool read_log(kino_shown_run *run, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path = kino_join_path(&scratch, run->folder, KINO_LOG_FILE);
    kino_bytes file;
    kino_readings readings = {0};
    if (kino_exists(path) &&
        (!kino_read_text(path, &scratch, &file, err) || !kino_parse_log(path, file.data, &scratch, &readings, err)))
        return false;
    kino_names tags = {0};
    for (size_t i = 0; i < readings.count; i++)
        kino_names_add(arena, &tags, readings.items[i].tag);
    kino_points *curves = KINO_NEW(&scratch, kino_points, tags.list.count);
    for (size_t i = 0; i < readings.count; i++) {
        const kino_reading *reading = &readings.items[i];
        kino_points *curve = &curves[kino_names_find(&tags, reading->tag)];
        if (isfinite(reading->value))
            KINO_PUSH(&scratch, curve, (kino_point){.x = (double)reading->step, .y = reading->value});
    }
    for (size_t tag = 0; tag < tags.list.count; tag++)
        KINO_PUSH(arena, &run->log, (kino_logged){tags.list.items[tag], kino_thin(&curves[tag], arena)});
    return true;
}

/* Those of an earlier end do not belong to a run that has been taken further. */
static bool read_timelines(kino_shown_run *run, kino_arena *arena, kino_error *err)
{
    const char *path = kino_join_path(arena, run->folder, KINO_TIMELINES_FILE);
    kino_json file;
    return !kino_json_find(run->record, "metrics") || !kino_exists(path) ||
           (kino_json_read(path, arena, &file, err) &&
            kino_json_list(&file, file.root, "timelines", &run->timelines, err));
}

bool kino_is_run(const char *folder)
{
    KINO_SCOPED_ARENA(scratch);
    return kino_exists(kino_join_path(&scratch, folder, KINO_RECORD_FILE));
}

static bool read_files(const char *folder, const char *name, kino_arena *arena, kino_shown_run *run, kino_error *err)
{
    kino_json record;
    const cJSON *maker;
    *run = (kino_shown_run){name, .folder = folder};
    if (!kino_json_read(kino_join_path(arena, folder, KINO_RECORD_FILE), arena, &record, err) ||
        !kino_json_object(&record, record.root, "kino", &maker, err) || !kino_check_run_format(folder, err))
        return false;
    run->record = record.root;
    return read_log(run, arena, err) && read_timelines(run, arena, err);
}

/* Runs in its subfolders are folds if its record says so. Stages are never scored, unlike a run that merely lies there.
 */
bool kino_read_run(const char *folder, const char *name, kino_arena *arena, kino_shown_run *run, kino_error *err)
{
    kino_strings names;
    if (!read_files(folder, name, arena, run, err) || !kino_list_folder(folder, arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kino_join_path(arena, folder, names.items[i]);
        kino_shown_run part;
        if (!kino_is_run(path))
            continue;
        if (!read_files(path, names.items[i], arena, &part, err))
            return false;
        if (kino_json_find(kino_json_find(run->record, "folds"), part.name))
            KINO_PUSH(arena, &run->folds, part);
        else if (!kino_json_find(part.record, "metrics"))
            KINO_PUSH(arena, &run->stages, part);
    }
    return true;
}
