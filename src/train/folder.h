/* The files of a run folder; docs/formats.md describes them. */
#pragma once

#include "kino/train/checkpoint.h"
#include "kino/train/run.h"

#define KINO_CONFIG_FILE "config.yaml"
#define KINO_RECORD_FILE "run.json"
#define KINO_MODEL_FILE "model.safetensors"
#define KINO_STATE_FILE "state.safetensors"
#define KINO_LOG_FILE "metrics.jsonl"
#define KINO_TIMELINES_FILE "timelines.json"
#define KINO_REPORT_FILE "report.html"
#define KINO_DEBUG_FILE "debug.safetensors"

/* Of run.json and of both checkpoints. */
enum { KINO_RUN_FORMAT = 1 };

#define KINO_CHOSEN_BY_IMPORT "import"

/* An open run: its options, its data and its device. */
typedef struct {
    kino_setup *setup;
    kino_arena *arena;
    const char *folder;
    const kino_device *device;
    kino_findings findings;
    kino_strings stages;       /* the folders of those trained before it */
    long stage_steps;          /* that they have taken, together */
    kino_arena *data_arena;    /* if it is not `arena` */
    bool quiet;                /* opening says nothing about the data */
    const char *imported_from; /* the checkpoint's name, if the weights were trained elsewhere */
} kino_run_folder;

const char *kino_path_in(const kino_run_folder *run, const char *file);

/* Sets the threads, and opens the device. */
const kino_device *kino_open_machine(const kino_setup *setup, kino_error *err);
bool kino_open_task(kino_run_folder *run, bool training, bool scored, kino_error *err);

/* Until the arena is freed. The message says that another process is doing `activity`. */
bool kino_lock_folder(const char *folder, const char *activity, kino_arena *arena, kino_error *err);

/* Makes the folder, or takes one whose run this setup continues, and locks it until the arena is freed. It refuses a
 * folder in which training would overwrite anything else. */
bool kino_claim_folder(const kino_run_folder *run, kino_error *err);

/* The first option that differs between two setups and is not `exempt`, as a message; or NULL. */
const char *kino_first_change(const kino_setup *old, const kino_setup *now, bool (*exempt)(const kino_option *));
/* The same among the options that the weights depend on. */
const char *kino_change_of_model(const kino_setup *old, const kino_setup *now);

/* The folder's run.json, or NULL if it is no run. */
const cJSON *kino_record_of(const kino_run_folder *run);
/* Fails if that record is of a newer Kino's format. */
bool kino_check_run_format(const kino_run_folder *run, kino_error *err);
/* Says so if it is of other code than this. */
void kino_note_other_build(const kino_run_folder *run);
/* Writes run.json and the timelines. `outcome` is NULL until the run is over. */
bool kino_write_record(const kino_run_folder *run, const kino_outcome *outcome, kino_error *err);

/* Reads a checkpoint and the JSON in its metadata, after checking the format's version. */
bool kino_read_checkpoint(const char *path, kino_arena *arena, kino_safetensors *file, kino_json *facts,
                          kino_error *err);
/* Adds the format's version to `facts`, and stores them in the metadata. */
bool kino_write_checkpoint(const char *path, kino_safetensors *file, cJSON *facts, kino_arena *arena, kino_error *err);

bool kino_write_config(const kino_run_folder *run, kino_error *err);
/* Writes run.json, as unfinished, and then config.yaml. */
bool kino_declare_run(const kino_run_folder *run, kino_error *err);

const char *kino_fingerprint_text(const kino_run_folder *run);
