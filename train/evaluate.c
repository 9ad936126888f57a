/* Scores a run: at the end of its training, and for `kino eval`. */
#include "train/evaluate.h"

#include "base/files.h"
#include "base/outputs.h"
#include "base/text.h"
#include "train/chance.h"
#include "train/digests.h"
#include "train/outcome.h"
#include "train/reach.h"
#include "train/trained.h"
#include "train/validation.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool score(const kino_run_folder *run, const kino_trained *trained, const char *output, kino_result *result,
                  kino_error *err)
{
    kino_setup *setup = trained->setup;
    if (!kino_evaluate_split(setup, trained->weights, kino_scored_split(setup), output, setup->arena, result, err))
        return false;
    if (run->setup->info.skipped)
        kino_add_count(result, "skipped_in_training", run->setup->info.skipped);
    if (run->setup->info.copies_across_splits)
        kino_add_note(result, "Videos that have the same features as one of another split: %ld.",
                      run->setup->info.copies_across_splits);
    for (size_t i = 0; i < run->setup->info.notes.count; i++)
        kino_add_note(result, "%s", run->setup->info.notes.items[i]);
    kino_count_unreached(setup, kino_scored_split(setup), result);
    return true;
}

static bool score_model(const kino_run_folder *run, const kino_trained *trained, const char *output,
                        kino_outcome *outcome, kino_error *err)
{
    *outcome = (kino_outcome){.folder = output,
                              .chosen_by = trained->chosen_by,
                              .step = trained->step,
                              .generated = trained->generated || run->setup->info.generated};
    return score(run, trained, output, &outcome->result, err);
}

bool kino_score_run(const kino_run_folder *run, long last_step, kino_outcome *outcome, kino_error *err)
{
    KINO_SCOPED_PHASE(run->setup->profile, KINO_PHASE_EVALUATE);

    kino_trained trained;
    if (!kino_load_model(run, &trained, err) || !score_model(run, &trained, run->folder, outcome, err))
        return false;
    outcome->labelled_videos = (double)run->setup->info.labelled.count;
    outcome->classes_without_labels = (double)run->setup->info.classes_without_labels;
    kino_result *last = kino_copy(run->arena, &outcome->result, 1, sizeof *last);
    outcome->last_epoch = strcmp(outcome->chosen_by, "last") == 0 ? NULL : last;
    if (strcmp(outcome->chosen_by, "test") == 0 && !kino_add_best_of_chance(run, &outcome->result, err))
        return false;
    kino_label_outcome(outcome);
    kino_note_changes(run, &outcome->result);
    kino_json facts;
    return !outcome->last_epoch || outcome->step == last_step ||
           (kino_load_weights(run, KINO_STATE_FILE, &trained, &facts, err) && score(run, &trained, NULL, last, err));
}

/* Each evaluation of other weights, data or options has a folder of its own, so none replaces another's files. */
static const char *folder_for_evaluation(const kino_run_folder *run, const kino_trained *trained)
{
    const char *config = kino_setup_yaml(run->setup);
    const uint64_t name = kino_hash(run->setup->info.fingerprint ^ trained->fingerprint, config, strlen(config));
    return kino_path_in(run, kino_format(run->arena, "eval/%08" PRIx64, name >> 32));
}

/* An extension that was stopped midway leaves the folds at different lengths, and their mean is of no config. */
static bool check_fold(const kino_run_folder *run, const char *fold, const kino_task *const *tasks, kino_error *err)
{
    if (strchr(fold, '/') || fold[0] == '.' || !fold[0])
        return kino_fail(err, "%s: folds: \"%s\" is no name of a subfolder", kino_path_in(run, KINO_RECORD_FILE), fold);
    KINO_SCOPED_ARENA(scratch);
    const char *folder = kino_path_in(run, fold);
    const kino_setup *whole = kino_stored_setup(run->folder, tasks, &scratch, err);
    const kino_setup *part = whole ? kino_stored_setup(folder, tasks, &scratch, err) : NULL;
    if (!part)
        return false;
    const bool finished = !cJSON_IsFalse(kino_json_find(kino_record_of(folder, &scratch), "finished"));
    if (finished && part->loop.epochs == whole->loop.epochs && part->loop.max_steps == whole->loop.max_steps)
        return true;
    return kino_fail(err,
                     "%s: was trained further after the mean of the folds was taken; train them all alike with "
                     "`kino train`, or score one fold",
                     folder);
}

static bool evaluate_folds(const kino_run_folder *run, const cJSON *folds, kino_strings overrides, const char *output,
                           const kino_task *const *tasks, kino_outcome *outcome, kino_error *err)
{
    *outcome = (kino_outcome){.folder = output ? output : kino_path_in(run, "*/eval")};
    for (const cJSON *fold = folds->child; fold; fold = fold->next)
        if (!check_fold(run, fold->string, tasks, err))
            return false;
    for (const cJSON *fold = folds->child; fold; fold = fold->next) {
        kino_outcome own;
        if (!kino_evaluate(kino_path_in(run, fold->string), overrides,
                           output ? kino_join_path(run->arena, output, fold->string) : NULL, tasks, run->arena, &own,
                           err))
            return false;
        own.fold = fold->string;
        KINO_PUSH(run->arena, &outcome->folds, own);
    }
    kino_average_folds(outcome, run->arena);
    return true;
}

static bool move_files(const char *from, const char *to, kino_arena *arena, kino_error *err)
{
    kino_strings names;
    bool moved = kino_list_folder(from, arena, &names, err);
    for (size_t i = 0; moved && i < names.count; i++)
        moved = kino_may_write(kino_join_path(arena, to, names.items[i]), err);
    for (size_t i = 0; moved && i < names.count; i++)
        moved =
            kino_move_file(kino_join_path(arena, from, names.items[i]), kino_join_path(arena, to, names.items[i]), err);
    return moved;
}

/* The predictions wait in a folder apart, so that a failure leaves none behind and replaces none.
 * `chosen` is the folder that the user named for them, or NULL. */
static bool score_apart(const kino_run_folder *run, const kino_trained *trained, const char *chosen,
                        kino_outcome *outcome, kino_error *err)
{
    KINO_SCOPED_ARENA(held);
    const char *output = chosen ? chosen : folder_for_evaluation(run, trained);
    const bool existed = kino_exists(output);
    const char *waiting = kino_join_path(&held, output, "predictions.partial"),
               *lock = kino_join_path(&held, output, "predictions.lock");
    if (!kino_make_folder(output, err) || !kino_take_file_lock(lock, &held, NULL, err))
        return false;
    kino_remove_folder(waiting);
    bool scored = kino_make_folder(waiting, err) && score_model(run, trained, waiting, outcome, err) &&
                  kino_write_text(kino_join_path(&held, waiting, "evaluated.yaml"), kino_setup_yaml(run->setup), err);
    if (chosen)
        kino_guard_folder(output, "eval", &held);
    scored = scored && move_files(waiting, output, &held, err);
    kino_remove_folder(waiting);
    unlink(lock);
    if (!scored && !existed)
        rmdir(output);
    outcome->folder = output;
    return scored;
}

/* The model's outputs stand for the classes of its training, of which other data may lack some. */
static bool keep_classes(kino_setup *setup, kino_strings learned, kino_error *err)
{
    kino_names *classes = KINO_NEW(setup->arena, kino_names, 1);
    for (size_t i = 0; i < learned.count; i++)
        kino_names_add(setup->arena, classes, learned.items[i]);
    for (size_t i = 0; i < setup->info.classes.count; i++)
        if (kino_names_find(classes, setup->info.classes.items[i]) < 0)
            return kino_fail(err, "was trained on the classes %.500s, but this data also has %s",
                             kino_join(learned, ", ", setup->arena), setup->info.classes.items[i]);
    if (learned.count) {
        setup->dataset.classes = classes;
        setup->context.classes = (int)learned.count;
    }
    return true;
}

bool kino_evaluate(const char *folder, kino_strings overrides, const char *output, const kino_task *const *tasks,
                   kino_arena *arena, kino_outcome *outcome, kino_error *err)
{
    kino_run_folder run = {.arena = arena, .folder = folder};
    if (output && kino_exists(kino_join_path(arena, output, KINO_RECORD_FILE)))
        return kino_fail(err, "%s: is a run, whose own predictions stay; choose another folder with -o", output);
    const cJSON *record = kino_record_of(run.folder, run.arena), *folds = kino_json_find(record, "folds");
    if (cJSON_IsObject(folds) && folds->child)
        return evaluate_folds(&run, folds, overrides, output, tasks, outcome, err);

    kino_trained trained;
    if (!kino_open_run(folder, overrides, tasks, arena, &trained, err))
        return false;
    run.setup = trained.setup;
    if (!kino_open_task(&run, false, true, err))
        return false;
    if (!keep_classes(run.setup, trained.classes, err))
        return kino_fail_at(err, "%s", folder);
    if (!kino_check_run_is_unseen(&run, trained.as_trained, err) || !score_apart(&run, &trained, output, outcome, err))
        return false;
    kino_label_outcome(outcome);
    kino_note_changes(&run, &outcome->result);
    if (cJSON_IsFalse(kino_json_find(record, "finished")))
        kino_add_note(&outcome->result, "The run is unfinished: these are its weights after step %ld.", outcome->step);
    return true;
}
