/* The files of a run folder; docs/formats.md describes them. */
#pragma once

#include "train/setup.h"

/* The version of run.json, of config.yaml and of both checkpoints. */
enum { KINO_RUN_FORMAT = 2 };

#define KINO_CONFIG_FILE "config.yaml"
#define KINO_RECORD_FILE "run.json"
#define KINO_MODEL_FILE "model.safetensors"
#define KINO_STATE_FILE "state.safetensors"
#define KINO_DIGESTS_FILE "digests.txt"
#define KINO_LOG_FILE "metrics.jsonl"
#define KINO_TIMELINES_FILE "timelines.json"
#define KINO_REPORT_FILE "report.html"
#define KINO_DEBUG_FILE "debug.safetensors"

/* What any page or table that shows such figures must say. */
#define KINO_GENERATED_NOTE "These figures come from generated data and say nothing about real videos."
#define KINO_TEST_SELECTED_NOTE "Test-selected: the test videos chose the checkpoint."
/* The message of a run that has diverged, and no other, has these words. */
#define KINO_DIVERGED ": training diverged at step "

/* The folder's run.json, or NULL if it is no run. */
const cJSON *kino_record_of(const char *folder, kino_arena *arena);
/* The options in the folder's config.yaml; or NULL. */
kino_setup *kino_stored_setup(const char *folder, const kino_task *const *tasks, kino_arena *arena, kino_error *err);
/* Fails if that record is of a newer Kino's format. */
bool kino_check_run_format(const char *folder, kino_error *err);

/* Until the arena is freed. The message says that another process is doing `activity`. */
bool kino_lock_folder(const char *folder, const char *activity, kino_arena *arena, kino_error *err);
/* That it holds nothing, or is not there. */
bool kino_check_empty_folder(const char *folder, kino_error *err);

/* Weights that were trained elsewhere. */
typedef struct {
    kino_setup *setup;
    const kino_device *device;
    kino_weight_list weights;
    const char *source; /* the name of their file */
    cJSON *facts;       /* what is known of their training, for the checkpoint's metadata */
} kino_imported_run;

/* Makes a run of them in an empty folder. */
bool kino_write_imported_run(const kino_imported_run *imported, const char *folder, kino_error *err);
