/* A run's folder while it is trained or scored. */
#pragma once /* private to train */

#include "train/checkpoint.h"
#include "train/layout.h"
#include "train/run.h"

#define KINO_CHOSEN_BY_IMPORT "import"

/* An open run: its options, its data and its device. */
typedef struct {
    kino_setup *setup;
    kino_arena *arena;
    const char *folder;
    const kino_device *device;
    kino_strings stages;       /* the folders of those trained before it */
    long stage_steps;          /* that they have taken, together */
    kino_arena *data_arena;    /* if it is not `arena` */
    bool quiet;                /* opening says nothing about the data */
    const char *imported_from; /* the checkpoint's name, if the weights were trained elsewhere */
} kino_run_folder;

const char *kino_path_in(const kino_run_folder *run, const char *file);

/* Whether the folder's record says that its run was computed on a CPU in fp32. */
bool kino_ran_in_fp32(const char *folder);

bool kino_open_task(kino_run_folder *run, bool training, bool scored, kino_error *err);

/* Makes the folder, or takes one whose run this setup continues, and locks it until the arena is freed. It refuses a
 * folder in which training would overwrite anything else. */
bool kino_claim_folder(const kino_run_folder *run, kino_error *err);

/* The first option that differs between two setups and is not `exempt`, as a message; or NULL. */
const char *kino_first_change(const kino_setup *old, const kino_setup *now, bool (*exempt)(const kino_option *));

/* Says so if the folder's run is of other code than this. */
void kino_note_other_build(const kino_run_folder *run);
/* Says so if the run was resumed with options that make its weights differ from those of its config. */
void kino_note_changes(const kino_run_folder *run, kino_result *result);
/* Writes run.json and the timelines. `outcome` is NULL until the run is over. */
bool kino_write_record(const kino_run_folder *run, const kino_outcome *outcome, kino_error *err);

/* Reads a checkpoint and the JSON in its metadata, after checking the format's version. */
bool kino_read_checkpoint(const char *path, kino_arena *arena, kino_safetensors *file, kino_json *facts,
                          kino_error *err);
/* Adds the format's version to `facts`, and stores them in the metadata. */
bool kino_write_checkpoint(const char *path, kino_safetensors *file, cJSON *facts, kino_arena *arena, kino_error *err);

/* For a run that takes no further step, and so may change no option that its weights depend on. */
bool kino_write_config(const kino_run_folder *run, kino_error *err);
/* Writes run.json, as unfinished, and then config.yaml and the digests. */
bool kino_declare_run(const kino_run_folder *run, kino_error *err);

const char *kino_fingerprint_text(const kino_run_folder *run);
