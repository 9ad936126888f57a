#include "kino/train/run.h"

#include "kino/base/files.h"
#include "train/loop.h"

#include <inttypes.h>
#include <string.h>

static bool score_checkpoint(const kino_run_folder *run, const char *name, const char *output, kino_result *result,
                             kino_json *facts, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_setup *setup = run->setup;
    const char *path = kino_path_in(run, name);
    kino_safetensors file;
    if (!kino_read_checkpoint(path, run->arena, &file, facts, err))
        return false;
    kino_weights *weights = kino_weights_new(&scratch, run->device, setup->run.seed);
    kino_weights_restore(weights, kino_weights_in(&file, "", &scratch), path, NULL);
    return setup->task->evaluate(setup->self, weights, setup->eval.split, output, result, err);
}

static bool score_model(const kino_run_folder *run, const char *output, kino_outcome *outcome, kino_error *err)
{
    *outcome = (kino_outcome){.folder = output};
    kino_json facts;
    int step;
    if (!score_checkpoint(run, KINO_MODEL_FILE, output, &outcome->result, &facts, err) ||
        !kino_json_int(&facts, facts.root, "step", &step, err) ||
        !kino_json_string(&facts, facts.root, "chosen_by", &outcome->chosen_by, err))
        return false;
    outcome->step = step;
    outcome->generated = run->findings.generated || cJSON_IsTrue(kino_json_find(facts.root, "generated_data"));
    if (outcome->generated)
        kino_add_note(&outcome->result, "These figures come from generated data and say nothing about real videos.");
    if (strcmp(outcome->chosen_by, "test") == 0)
        kino_add_note(&outcome->result, "Test-selected: the test videos chose this checkpoint (step %d).", step);
    else if (strcmp(outcome->chosen_by, "held_out") == 0)
        kino_add_note(&outcome->result, "The held-out videos chose this checkpoint (step %d).", step);
    return true;
}

bool kino_train(kino_setup *setup, const char *folder, kino_outcome *outcome, kino_error *err)
{
    kino_run_folder run = {setup, setup->arena, .folder = folder};
    /* A folder that is there is checked first, since reading the data can take long; none is made for bad data. */
    const bool existed = kino_exists(folder);
    if ((existed && !kino_claim_folder(&run, err)) || !kino_open_task(&run, true, err) ||
        (!existed && !kino_claim_folder(&run, err)) || !kino_run_loop(&run, err) ||
        !score_model(&run, folder, outcome, err))
        return false;
    if (strcmp(outcome->chosen_by, "last") != 0) {
        kino_result *last = KINO_NEW(run.arena, kino_result, 1);
        kino_json facts;
        if (!score_checkpoint(&run, KINO_STATE_FILE, NULL, last, &facts, err))
            return false;
        outcome->last_epoch = last;
    }
    return kino_write_record(&run, outcome, err);
}

static bool leaves_weights_valid(const kino_option *option) { return !option->fixes_weights; }

/* Each evaluation of other data or with other options has a folder of its own, so none replaces another's files. */
static const char *folder_for_evaluation(const kino_run_folder *run)
{
    const char *config = kino_setup_yaml(run->setup);
    const uint64_t name = kino_hash(run->findings.fingerprint, config, strlen(config));
    return kino_path_in(run, kino_format(run->arena, "eval/%08" PRIx64, name >> 32));
}

bool kino_evaluate(const char *folder, kino_strings overrides, const char *output, const kino_task *const *tasks,
                   kino_arena *arena, kino_outcome *outcome, kino_error *err)
{
    kino_run_folder run = {.arena = arena, .folder = folder};
    const char *config = kino_path_in(&run, KINO_CONFIG_FILE);
    if (!kino_exists(config) || !kino_exists(kino_path_in(&run, KINO_MODEL_FILE)))
        return kino_fail(err, "%s: is no trained run: it has no %s", folder,
                         kino_exists(config) ? KINO_MODEL_FILE : KINO_CONFIG_FILE);
    const kino_setup *trained = kino_load_setup(config, (kino_strings){0}, tasks, arena, err);
    run.setup = trained ? kino_load_setup(config, overrides, tasks, arena, err) : NULL;
    if (!run.setup)
        return false;
    const char *change = kino_first_change(trained, run.setup, leaves_weights_valid);
    if (change)
        return kino_fail(err, "%s: its weights fit no other model: %s", folder, change);
    if (output && kino_exists(kino_join_path(arena, output, KINO_RECORD_FILE)))
        return kino_fail(err, "%s: is a run, whose own predictions stay; choose another folder with -o", output);
    if (!kino_open_task(&run, false, err))
        return false;

    output = output ? output : folder_for_evaluation(&run);
    return kino_make_folder(output, err) && score_model(&run, output, outcome, err) &&
           kino_write_text(kino_join_path(arena, output, "predictions.yaml"), kino_setup_yaml(run.setup), err);
}

void kino_print_outcome(const kino_outcome *outcome, FILE *out)
{
    kino_print_result(&outcome->result, (kino_detail){0}, out);
    if (outcome->last_epoch) {
        fputs("\nAt the last epoch:\n", out);
        kino_print_result(outcome->last_epoch, (kino_detail){0}, out);
    }
    fprintf(out, "Predictions are in %s.\n", outcome->folder);
}

void kino_outcome_to_json(const kino_outcome *outcome, cJSON *object)
{
    kino_result_to_json(&outcome->result, (kino_detail){0}, object);
    cJSON *checkpoint = cJSON_AddObjectToObject(object, "checkpoint");
    cJSON_AddStringToObject(checkpoint, "chosen_by", outcome->chosen_by);
    cJSON_AddNumberToObject(checkpoint, "step", (double)outcome->step);
    cJSON_AddBoolToObject(object, "generated_data", outcome->generated);
    if (outcome->last_epoch)
        kino_result_to_json(outcome->last_epoch, (kino_detail){0}, cJSON_AddObjectToObject(object, "last_epoch"));
}
