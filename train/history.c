/* Saves and restores all that a resumed run needs. */
#include "train/history.h"

#include "autograd/weights.h"
#include "base/files.h"
#include "base/finite.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/average.h"
#include "train/log.h"
#include "train/team.h"

#include <stdlib.h>
#include <string.h>

#define BEST "best."
#define LABELLER "labeller."
#define ROW_START "{\"step\":"

/* Later rows belong to steps, a validation or pseudo-labels, that will be run again. */
static bool is_before_checkpoint(const char *row, const kino_history *history)
{
    if (!kino_starts_with(row, ROW_START))
        return false;
    const long step = strtol(row + strlen(ROW_START), NULL, 10);
    const bool of_training = strstr(row, "\"of\":\"step\"") || strstr(row, "\"of\":\"epoch\"");
    if (step != history->step)
        return step < history->step;
    return of_training || (!history->awaits_validation && !strstr(row, "\"of\":\"" KINO_PSEUDO_LABEL_ROW "\""));
}

static bool read_log(const kino_run_folder *run, kino_history *history, kino_error *err)
{
    kino_bytes file = {.data = ""};
    const char *path = kino_path_in(run, KINO_LOG_FILE);
    if (kino_exists(path) && !kino_read_text(path, run->arena, &file, err))
        return false;
    for (char *row; (row = kino_next_line(&file.data));)
        if (is_before_checkpoint(row, history))
            KINO_PUSH(run->arena, &history->log, row);
    return true;
}

static bool read_count(const kino_json *facts, const char *key, long *count, kino_error *err)
{
    int value = 0;
    const bool read = kino_json_int(facts, facts->root, key, &value, err);
    *count = value;
    return read && (value >= 0 || kino_fail(err, "%s: %s: is negative", facts->path, key));
}

static bool read_facts(const kino_run_folder *run, const kino_json *facts, kino_history *history, kino_error *err)
{
    const char *data;
    if (!kino_json_string(facts, facts->root, "data", &data, err))
        return false;
    if (strcmp(data, kino_fingerprint_text(run)) != 0)
        return kino_fail(err, "%s: was trained on other data than data.root now holds; choose another folder with -o",
                         run->folder);
    long ranks = 1;
    if (kino_json_find(facts->root, "ranks") && !read_count(facts, "ranks", &ranks, err))
        return false;
    if (ranks != kino_team_size(run->setup))
        return kino_fail(err,
                         "%s: was trained by %ld rank%s, not %d; resume with as many, or choose another folder with -o",
                         run->folder, ranks, ranks == 1 ? "" : "s", kino_team_size(run->setup));
    history->awaits_validation = cJSON_IsTrue(kino_json_find(facts->root, "awaits_validation"));
    return read_count(facts, "step", &history->step, err) && read_count(facts, "best_step", &history->best.step, err) &&
           read_count(facts, "steps_diverging", &history->steps_diverging, err) &&
           kino_json_number(facts, facts->root, "best_value", &history->best.value, err) &&
           kino_json_number(facts, facts->root, "first_loss", &history->first_loss, err) &&
           kino_json_numbers(facts, facts->root, "epoch_sums", run->arena, &history->sums, err);
}

static void fill_snapshot(kino_snapshot *snapshot, kino_weight_list all)
{
    kino_arena *arena = &snapshot->arena;
    kino_arena_free(arena);
    snapshot->weights = (kino_weight_list){0};
    for (size_t i = 0; i < all.count; i++) {
        kino_weight weight = all.items[i];
        if (kino_is_training_state(weight.name))
            continue;
        weight.name = kino_format(arena, "%s", weight.name);
        weight.values = kino_copy(arena, weight.values, kino_weight_size(weight.dims), sizeof(float));
        KINO_PUSH(arena, &snapshot->weights, weight);
    }
}

void kino_take_snapshot(kino_snapshot *snapshot, const kino_weights *weights)
{
    KINO_SCOPED_ARENA(scratch);
    fill_snapshot(snapshot, kino_weights_lend(weights, &scratch));
}

static void add_snapshot(kino_safetensors *file, const char *prefix, const kino_snapshot *snapshot, kino_arena *arena)
{
    for (size_t i = 0; i < snapshot->weights.count; i++) {
        kino_weight weight = snapshot->weights.items[i];
        weight.name = kino_format(arena, "%s%s", prefix, weight.name);
        kino_add_weight(file, weight, arena);
    }
}

static void free_snapshots(void *argument)
{
    kino_history *history = argument;
    kino_arena_free(&history->best.snapshot.arena);
    kino_arena_free(&history->labeller.arena);
}

kino_history *kino_open_history(const kino_run_folder *run, kino_weights *weights, kino_arena *stored, kino_error *err)
{
    kino_history *history = KINO_NEW(run->arena, kino_history, 1);
    kino_defer(run->arena, free_snapshots, history);
    const char *path = kino_path_in(run, KINO_STATE_FILE);
    if (!kino_exists(path))
        return history;

    kino_safetensors file;
    kino_json facts;
    if (!kino_read_checkpoint(path, stored, &file, &facts, err) || !read_facts(run, &facts, history, err))
        return NULL;
    if (kino_json_number_at(facts.root, "stage_steps") < (double)run->stage_steps) {
        kino_note("the earlier stages have trained further, so this one starts again");
        *history = (kino_history){0};
        return history;
    }
    if (!read_log(run, history, err))
        return NULL;
    history->resumed = true;
    kino_weights_restore(weights, kino_weights_in(&file, "", stored), path, NULL);
    fill_snapshot(&history->best.snapshot, kino_weights_in(&file, BEST, stored));
    fill_snapshot(&history->labeller, kino_weights_in(&file, LABELLER, stored));
    return history;
}

void kino_add_log_row(kino_history *history, const char *of, long epoch, kino_strings names, const double *values,
                      kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *row = kino_json_new(&scratch);
    cJSON_AddNumberToObject(row, "step", (double)history->step);
    cJSON_AddNumberToObject(row, "epoch", (double)epoch);
    cJSON_AddStringToObject(row, "of", of);
    for (size_t i = 0; i < names.count; i++)
        cJSON_AddNumberToObject(row, names.items[i], values[i]);
    KINO_PUSH(arena, &history->log, kino_format(arena, "%s", kino_json_text(row, false, &scratch)));
}

void kino_keep_as_best(kino_history *history, const kino_weights *weights, double value)
{
    history->best.step = history->step;
    history->best.value = value;
    kino_take_snapshot(&history->best.snapshot, weights);
}

static bool all_finite(kino_weight_list weights, kino_error *err)
{
    for (size_t i = 0; i < weights.count; i++) {
        const size_t size = kino_weight_size(weights.items[i].dims);
        const size_t at = kino_first_not_finite(weights.items[i].values, size);
        if (at < size)
            return kino_fail(err, "%s holds %g", weights.items[i].name, weights.items[i].values[at]);
    }
    return true;
}

static bool write_logs(const kino_run_folder *run, const kino_history *history, kino_arena *arena, kino_error *err)
{
    kino_text text;
    FILE *out = kino_text_open(&text);
    for (size_t i = 0; i < history->log.count; i++)
        fprintf(out, "%s\n", history->log.items[i]);
    const char *rows = kino_text_close(&text, arena), *path = kino_path_in(run, KINO_LOG_FILE);
    kino_readings readings = {0};
    return kino_write_text(path, rows, err) && kino_parse_log(path, rows, arena, &readings, err) &&
           kino_write_events(run->folder, &readings, err);
}

static bool write_state(const kino_run_folder *run, const kino_history *history, kino_weight_list all,
                        kino_arena *arena, kino_error *err)
{
    kino_safetensors file = {0};
    for (size_t i = 0; i < all.count; i++)
        kino_add_weight(&file, all.items[i], arena);
    add_snapshot(&file, BEST, &history->best.snapshot, arena);
    add_snapshot(&file, LABELLER, &history->labeller, arena);
    cJSON *facts = kino_json_new(arena);
    cJSON_AddStringToObject(facts, "data", kino_fingerprint_text(run));
    cJSON_AddNumberToObject(facts, "step", (double)history->step);
    cJSON_AddNumberToObject(facts, "stage_steps", (double)run->stage_steps);
    cJSON_AddNumberToObject(facts, "ranks", kino_team_size(run->setup));
    cJSON_AddNumberToObject(facts, "best_step", (double)history->best.step);
    cJSON_AddNumberToObject(facts, "best_value", history->best.value);
    cJSON_AddNumberToObject(facts, "first_loss", history->first_loss);
    cJSON_AddNumberToObject(facts, "steps_diverging", (double)history->steps_diverging);
    if (history->awaits_validation)
        cJSON_AddTrueToObject(facts, "awaits_validation");
    cJSON *sums = cJSON_AddArrayToObject(facts, "epoch_sums");
    for (size_t i = 0; i < history->sums.count; i++)
        cJSON_AddItemToArray(sums, cJSON_CreateNumber(history->sums.items[i]));
    return kino_write_checkpoint(kino_path_in(run, KINO_STATE_FILE), &file, facts, arena, err);
}

static bool write_model(const kino_run_folder *run, const kino_history *history, kino_weight_list all,
                        kino_arena *arena, kino_error *err)
{
    const bool best = history->best.step;
    const kino_weight_list chosen = kino_model_weights(run->setup, best ? history->best.snapshot.weights : all, arena);
    kino_safetensors file = {0};
    for (size_t i = 0; i < chosen.count; i++)
        kino_add_weight(&file, chosen.items[i], arena);
    cJSON *facts = kino_json_new(arena);
    cJSON_AddNumberToObject(facts, "step", (double)(best ? history->best.step : history->step));
    cJSON_AddStringToObject(facts, "chosen_by",
                            !best                                     ? "last"
                            : run->setup->loop.keep == KINO_KEEP_TEST ? "test"
                                                                      : "held_out");
    cJSON_AddBoolToObject(facts, "generated_data", run->setup->info.generated);
    cJSON_AddNumberToObject(facts, "longest_seen", run->setup->info.longest_seen);
    if (run->setup->info.classes.count)
        kino_json_add_strings(facts, "classes", run->setup->info.classes);
    kino_recipes_to_json(&run->setup->recipes, facts);
    kino_scale_to_json(&run->setup->scale, facts);
    return kino_write_checkpoint(kino_path_in(run, KINO_MODEL_FILE), &file, facts, arena, err);
}

bool kino_save(const kino_run_folder *run, const kino_history *history, const kino_weights *weights, kino_error *err)
{
    if (!kino_guest_goes_on(err))
        return false;
    KINO_SCOPED_ARENA(scratch);
    const kino_weight_list all = kino_weights_lend(weights, &scratch);
    if (!all_finite(all, err))
        return kino_fail_diverged(run, history, err);
    return write_logs(run, history, &scratch, err) && write_state(run, history, all, &scratch, err) &&
           write_model(run, history, all, &scratch, err);
}

bool kino_fail_diverged(const kino_run_folder *run, const kino_history *history, kino_error *err)
{
    const char *state = kino_path_in(run, KINO_STATE_FILE), *symptom = kino_format(run->arena, "%s", err->message);
    if (kino_leads(run->setup))
        write_logs(run, history, run->arena, err); /* the curves up to here; a resume trims them */
    return kino_fail(err, "%s" KINO_DIVERGED "%ld: %s. Try a lower train.lr (it is %g) or a train.clip_norm%s. %s",
                     run->folder, history->step, symptom, run->setup->optimizer.lr,
                     run->setup->run.debug ? "" : "; debug=true names the first op that gives a NaN",
                     kino_exists(state) ? kino_format(run->arena, "The last good checkpoint stays in %s.", state)
                                        : "No checkpoint was written.");
}
