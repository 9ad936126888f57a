/* For those who write a benchmark: which units take part, and where its files are. */
#pragma once

#include "data/formats/json.h"
#include "kino/score.h"

/* An empty result with the job's name and settings; and the check that something was scored. */
kino_result kino_start_result(const kino_scoring *job);
bool kino_check_result(const kino_scoring *job, const kino_result *result, kino_error *err);

/* Predicted segments that end before they start. A model may give a few, which are noted; a file that has many is of
 * another layout, such as [start, length], and is refused unless the job is to be scored as published. */
typedef struct {
    long segments, reversed;
    const char *video; /* of the first that is reversed */
    kino_segment first;
} kino_reversals;
void kino_count_reversals(kino_reversals *all, const char *video, const kino_segments *segments);
bool kino_check_reversals(const kino_scoring *job, const kino_reversals *all, kino_result *result, kino_error *err);

/* The lists may also call the video `alias`, if that is not NULL. */
bool kino_is_skipped(const kino_scoring *job, const char *video, const char *alias);

typedef enum { KINO_PREDICTED, KINO_MISSED, KINO_LEFT_OUT, KINO_SKIPPED } kino_presence;
/* Counts one unit of the truth in the coverage. If it is predicted, or missed and so to be scored as a miss, adds it to
 * the result and returns its index; else -1. One that is left out is missing too, but makes the figures partial. */
int kino_cover(kino_result *result, kino_unit unit, kino_presence presence);
/* The counting alone, for a video that is a unit of several folds. */
void kino_count_presence(kino_result *result, const char *name, kino_presence presence);
/* The usual rule: skipped, else predicted, else missed or left out. */
kino_presence kino_presence_of(bool skipped, bool predicted, bool leave_out_missing);

/* Reads a manifest as the job's truth. The videos to score get the role of the test, and no other has a role. They are
 * those that a run would score: of the job's subset, or else of the test split, or else of the held-out one. Where it
 * has neither, a run draws its test videos, so all that it may draw take part, and keep the split of training. */
bool kino_read_true_manifest(const kino_scoring *job, const char *path, kino_manifest_kind kind, kino_arena *arena,
                             kino_annotations *out, kino_error *err);
/* Whether a video of such a truth may have trained. If it is not predicted, it is then left out and no miss. */
static inline bool kino_may_have_trained(const kino_video *video) { return video->split == KINO_LABELLED; }

/* Appends `path`, or if it is a folder those files in and below it that end in one of `extensions` (".json .csv"),
 * sorted. It is an error if there is none. */
bool kino_gather_files(const char *path, const char *extensions, kino_arena *arena, kino_strings *files,
                       kino_error *err);
/* The same for every --truth. */
bool kino_gather_truth(const kino_scoring *job, const char *extensions, kino_strings *files, kino_error *err);
