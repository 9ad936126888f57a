/* Grounding labels that no annotator made, as the JSON lines that the grounding task trains on. See
 * docs/tasks/grounding.md. */
#pragma once

#include "kino/options.h"

/* Each kind's options describe the fields that it reads. */
typedef struct {
    const char *features, *concepts, *names;
    double clip_seconds, level_step, corpus_gap;
    int top;
    bool loses_last_run;
} kino_label_config;

typedef struct {
    kino_strings inputs;
    kino_label_config config;
    /* What came of it. */
    long videos, rows, dropped;
    double corpus_gap; /* of narrations: the one that was used */
} kino_labelling;

typedef struct {
    const char *name, *summary, *inputs;
    const char *dropped; /* why a row is */
    const kino_option *options;
    /* Pass it to kino_produce_file with a kino_labelling. */
    bool (*produce)(FILE *file, void *labelling, kino_error *err);
} kino_label_kind;

extern const kino_label_kind kino_teacher_labels, kino_narration_labels, kino_caption_labels;
