/* Claims a run's folder, and writes its record, its config and its checkpoints. */
#include "train/folder.h"

#include "train/dataset.h"

#include "base/files.h"
#include "base/program.h"
#include "base/progress.h"
#include "base/text.h"
#include "eval/drawn_examples.h"
#include "kino/base.h"
#include "tensor/device.h"
#include "train/digests.h"
#include "train/team.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>

const char *kino_path_in(const kino_run_folder *run, const char *file)
{
    return kino_join_path(run->arena, run->folder, file);
}

const char *kino_fingerprint_text(const kino_run_folder *run)
{
    return kino_format(run->arena, "%016" PRIx64, run->setup->info.fingerprint);
}

const kino_device *kino_open_machine(const kino_setup *setup, kino_error *err)
{
    kino_set_threads(setup->run.threads);
    const kino_device *device = kino_open_device(setup->run.device, setup->run.precision, err);
    const bool chose_int16 = device && setup->run.precision == KINO_AUTO_PRECISION && device->precision == KINO_INT16;
    return chose_int16 && setup->began_in_fp32 ? kino_open_device(setup->run.device, KINO_FP32, err) : device;
}

/* A CPU's name, such as "cpu (avx2, int16)", has a comma only before another precision. */
bool kino_ran_in_fp32(const char *folder)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *machine = kino_json_find(kino_record_of(folder, &scratch), "machine");
    const char *device = cJSON_GetStringValue(kino_json_find(machine, "device"));
    return device && !strchr(device, ',');
}

bool kino_open_task(kino_run_folder *run, bool training, bool scored, kino_error *err)
{
    KINO_SCOPED_PHASE(run->setup->profile, KINO_PHASE_LOAD);

    kino_setup *setup = run->setup;
    bool wanted[KINO_ROLE_COUNT] = {[KINO_LABELLED] = training};
    wanted[kino_scored_split(setup)] = scored;
    wanted[KINO_HELD_OUT] |= training && setup->loop.keep == KINO_KEEP_HELD_OUT;
    wanted[KINO_TEST] |= training && setup->loop.keep == KINO_KEEP_TEST;
    if (!kino_open_dataset(setup, wanted, run->data_arena ? run->data_arena : run->arena, err))
        return false;
    wanted[KINO_HELD_OUT] |= setup->info.lacks_test;
    if (training && !kino_check_init_is_unseen(setup, wanted, err))
        return false;
    if (!run->quiet)
        kino_describe_dataset(setup, training);
    return true;
}

const char *kino_first_change(const kino_setup *old, const kino_setup *now, bool (*exempt)(const kino_option *))
{
    if (old->task != now->task)
        return kino_format(now->arena, "task is %s there, not %s", old->task->name, now->task->name);
    if (old->model != now->model)
        return kino_format(now->arena, "model.network is %s there, not %s", old->model->name, now->model->name);
    for (size_t i = 0; i < now->options.count; i++) {
        const kino_bound_option *bound = &now->options.items[i];
        const char *was = kino_show_option(&old->options.items[i], now->arena),
                   *is = kino_show_option(bound, now->arena);
        if (!exempt(bound->option) && strcmp(was, is) != 0)
            return kino_format(now->arena, "%s is %.200s there, not %.200s", bound->key, was, is);
    }
    return NULL;
}

static bool leaves_weights_valid(const kino_option *option) { return !option->fixes_weights; }

const char *kino_change_of_model(const kino_setup *old, const kino_setup *now)
{
    return kino_first_change(old, now, leaves_weights_valid);
}

bool kino_lock_folder(const char *folder, const char *activity, kino_arena *arena, kino_error *err)
{
    bool busy;
    return kino_take_lock(folder, arena, &busy, err) &&
           (!busy || kino_fail(err, "%s: another process is %s", folder, activity));
}

static bool holds_no_other_files(const kino_run_folder *run, kino_error *err)
{
    static const char *const ours[] = {KINO_CONFIG_FILE, KINO_RECORD_FILE, KINO_MODEL_FILE, KINO_STATE_FILE,
                                       KINO_LOG_FILE,    KINO_DEBUG_FILE,  "predictions.",  KINO_TIMELINES_FILE,
                                       KINO_REPORT_FILE, "truth.jsonl",    "report_plots",  KINO_DIGESTS_FILE};
    kino_strings names;
    if (!kino_list_folder(run->folder, run->arena, &names, err))
        return false;
    for (size_t n = 0; n < names.count; n++)
        for (size_t i = 0; i < KINO_COUNT(ours); i++)
            if (kino_starts_with(names.items[n], ours[i]) && !kino_has_extension(names.items[n], ".partial"))
                return kino_fail(err,
                                 "%s: is no Kino run, and training would replace its %s; choose another folder with -o",
                                 run->folder, names.items[n]);
    return true;
}

const cJSON *kino_record_of(const char *folder, kino_arena *arena)
{
    kino_json record;
    kino_error ignored;
    const bool read = kino_json_read(kino_join_path(arena, folder, KINO_RECORD_FILE), arena, &record, &ignored);
    return read && kino_json_find(record.root, "kino") ? record.root : NULL;
}

static bool check_format(const char *path, double format, kino_error *err)
{
    return !(format > KINO_RUN_FORMAT) || kino_fail(err, "%s: has format %g, which needs a newer Kino", path, format);
}

bool kino_check_run_format(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const cJSON *format = kino_json_find(kino_record_of(folder, &scratch), "format");
    return check_format(kino_join_path(&scratch, folder, KINO_RECORD_FILE), cJSON_GetNumberValue(format), err);
}

void kino_note_other_build(const kino_run_folder *run)
{
    const char *code = cJSON_GetStringValue(
        kino_json_find(kino_json_find(kino_record_of(run->folder, run->arena), "fingerprints"), "code"));
    if (code && strcmp(code, kino_running_code()) != 0)
        kino_note("another build of Kino began this run, so its last digits may differ from an unbroken run's");
}

static bool may_change(const kino_option *option) { return option->may_change; }

kino_setup *kino_stored_setup(const char *folder, const kino_task *const *tasks, kino_arena *arena, kino_error *err)
{
    return kino_load_setup(kino_join_path(arena, folder, KINO_CONFIG_FILE), (kino_strings){0}, tasks, arena, err);
}

static bool continues_run(const kino_run_folder *run, kino_error *err)
{
    const kino_setup *old =
        kino_stored_setup(run->folder, (const kino_task *[]){run->setup->task, NULL}, run->arena, err);
    const char *change = old ? kino_first_change(old, run->setup, may_change) : NULL;
    return old &&
           (!change || kino_fail(err, "%s: holds another run: %s; choose another folder with -o", run->folder, change));
}

/* A resumed run may change these options, though its weights depend on them. Gives the stored config's value of one
 * that this setup changes, as "key=value"; or NULL. */
static const char *outgoing_option(const kino_run_folder *run, kino_arena *arena)
{
    const kino_setup *now = run->setup, *old = NULL;
    if (kino_exists(kino_path_in(run, KINO_STATE_FILE)))
        old = kino_stored_setup(run->folder, (const kino_task *[]){now->task, NULL}, arena, &(kino_error){0});
    if (old && old->loop.epochs != now->loop.epochs && now->optimizer.schedule != KINO_SCHEDULE_STEP)
        return kino_format(arena, "a schedule over train.epochs=%d", old->loop.epochs);
    if (old && old->run.precision != now->run.precision)
        return kino_format(arena, "precision=%s", kino_show_option(kino_find_option(old, "precision"), arena));
    return NULL;
}

static kino_strings recorded_changes(const kino_run_folder *run, kino_arena *arena)
{
    kino_strings changes = {0};
    const cJSON *change;
    cJSON_ArrayForEach(change, kino_json_find(kino_record_of(run->folder, arena), "began_with"))
        if (cJSON_IsString(change))
            KINO_PUSH(arena, &changes, change->valuestring);
    return changes;
}

void kino_note_changes(const kino_run_folder *run, kino_result *result)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_strings changes = recorded_changes(run, &scratch);
    if (changes.count)
        kino_add_note(result, "The run began with %s, so its config alone does not repeat it.",
                      kino_join(changes, ", then ", &scratch));
}

bool kino_claim_folder(const kino_run_folder *run, kino_error *err)
{
    if (!kino_make_folder(run->folder, err) || !kino_lock_folder(run->folder, "training this run", run->arena, err) ||
        !kino_check_run_format(run->folder, err))
        return false;
    const cJSON *record = kino_record_of(run->folder, run->arena);
    const bool has_results = kino_exists(kino_path_in(run, KINO_STATE_FILE)) || kino_json_find(record, "folds");
    if (has_results && kino_exists(kino_path_in(run, KINO_CONFIG_FILE)))
        return continues_run(run, err);
    if (!record)
        return holds_no_other_files(run, err);
    /* A run that ended before its first checkpoint has nothing to lose. */
    return (!kino_exists(kino_path_in(run, KINO_MODEL_FILE)) && !kino_exists(kino_path_in(run, KINO_STATE_FILE))) ||
           kino_fail(err, "%s: holds weights, but cannot resume without %s and %s; choose another folder with -o",
                     run->folder, KINO_STATE_FILE, KINO_CONFIG_FILE);
}

static bool write_timelines(const kino_run_folder *run, const kino_result *result, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *object = kino_json_new(&scratch);
    kino_drawn_examples_to_json(result, object);
    return kino_write_text(kino_path_in(run, KINO_TIMELINES_FILE), kino_json_text(object, false, &scratch), err);
}

bool kino_write_record(const kino_run_folder *run, const kino_outcome *outcome, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    cJSON *record = kino_json_new(&scratch);
    cJSON_AddNumberToObject(record, "format", KINO_RUN_FORMAT);
    cJSON *kino = cJSON_AddObjectToObject(record, "kino");
    cJSON_AddStringToObject(kino, "version", kino_version);
    cJSON_AddStringToObject(kino, "commit", kino_commit);

    struct utsname system;
    uname(&system);
    cJSON *machine = cJSON_AddObjectToObject(record, "machine");
    cJSON_AddStringToObject(machine, "system",
                            kino_format(&scratch, "%s %s %s", system.sysname, system.release, system.machine));
    cJSON_AddStringToObject(machine, "device", run->device->name);
    cJSON_AddNumberToObject(machine, "threads", kino_threads());
    cJSON_AddNumberToObject(machine, "ranks", kino_team_size(run->setup));

    cJSON *fingerprints = cJSON_AddObjectToObject(record, "fingerprints");
    cJSON_AddStringToObject(fingerprints, "code", kino_running_code());
    cJSON_AddStringToObject(fingerprints, "data", kino_fingerprint_text(run));
    cJSON_AddStringToObject(record, "task", run->setup->task->name);
    cJSON_AddStringToObject(record, "model", run->setup->run.network);
    kino_recipes_to_json(&run->setup->recipes, record);
    cJSON_AddBoolToObject(record, "finished", outcome || run->imported_from);
    kino_strings changes = recorded_changes(run, &scratch);
    const char *outgoing = outgoing_option(run, &scratch);
    if (outgoing)
        KINO_PUSH(&scratch, &changes, outgoing);
    if (changes.count)
        kino_json_add_strings(record, "began_with", changes);
    if (run->imported_from)
        cJSON_AddStringToObject(record, "imported_from", run->imported_from);
    if (outcome)
        kino_outcome_to_json(outcome, record);
    kino_json_add_strings(record, "labelled_ids", run->setup->info.labelled);
    return (!outcome || outcome->folds.count || write_timelines(run, &outcome->result, err)) &&
           kino_json_write(kino_path_in(run, KINO_RECORD_FILE), record, err);
}

static bool write_config(const kino_run_folder *run, kino_error *err)
{
    return kino_write_text(kino_path_in(run, KINO_CONFIG_FILE), kino_setup_yaml(run->setup), err);
}

bool kino_write_config(const kino_run_folder *run, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *outgoing = outgoing_option(run, &scratch);
    if (outgoing)
        return kino_fail(err, "%s: has no step left to take, and was trained with %s; `kino eval` scores it otherwise",
                         run->folder, outgoing);
    return write_config(run, err);
}

bool kino_declare_run(const kino_run_folder *run, kino_error *err)
{
    return kino_write_record(run, NULL, err) && write_config(run, err) && kino_write_digests(run, err);
}

bool kino_read_checkpoint(const char *path, kino_arena *arena, kino_safetensors *file, kino_json *facts,
                          kino_error *err)
{
    if (!kino_safetensors_map(path, arena, file, err))
        return false;
    const char *text = kino_safetensors_metadata(file, "kino");
    int format;
    if (!text)
        return kino_fail(err, "%s: was not written by Kino", path);
    if (!kino_json_parse(path, text, arena, facts, err) || !kino_json_int(facts, facts->root, "format", &format, err))
        return false;
    return check_format(path, format, err);
}

bool kino_write_checkpoint(const char *path, kino_safetensors *file, cJSON *facts, kino_arena *arena, kino_error *err)
{
    cJSON_AddNumberToObject(facts, "format", KINO_RUN_FORMAT);
    KINO_PUSH(arena, &file->metadata, (kino_metadata){"kino", kino_json_text(facts, false, arena)});
    return kino_safetensors_write(path, file, err);
}
