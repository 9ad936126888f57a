/* The parts of the four benchmarks of proposals and detection. */
#pragma once /* private to eval/benchmarks/proposals */

#include "eval/benchmarks/proposals/actions.h"

#define KINO_ACTION_EXTENSIONS ".json .csv .tsv"
/* Rather than JSON. A file of an unknown extension is in the benchmark's usual form. */
bool kino_is_action_table(const kino_action_rules *rules, const char *path);

bool kino_read_action_truth(const kino_scoring *job, kino_annotations *truth, kino_error *err);
/* A table may mix the rows of its videos, and their order breaks ties. So the predictions' `detail` is a kino_ints with
 * the video of each detection that was read. */
bool kino_read_action_predictions(const kino_scoring *job, const kino_annotations *truth, kino_annotations *predictions,
                                  kino_error *err);
bool kino_write_action_predictions(const kino_scoring *job, const kino_annotations *truth,
                                   const kino_annotations *predictions, const char *folder, kino_error *err);

/* A truth and its predictions, joined: videos are numbered as the result's units. */
typedef struct {
    const kino_action_rules *rules;
    int videos;
    kino_segments *truth, *predicted;                     /* [videos] */
    const kino_strings *true_classes, *predicted_classes; /* that their labels are numbers of */
    const double *instances;                              /* [videos] how many each has, which weighs it in a recall */
    size_t rows, lists; /* the predicted rows, and the videos that have some; unknown videos count, skipped ones not */
} kino_joined_segments;

void kino_add_recall_figures(const kino_joined_segments *both, kino_result *result);
/* The rows have the numbers of units, or a negative one for an unknown video, and of the truth's classes. */
bool kino_add_detection_figures(const kino_joined_segments *both, const kino_segments *rows,
                                const kino_strings *classes, const kino_numbers *asked, kino_result *result,
                                kino_error *err);
/* `classes` are those of the truth's labels, and `predicted` those of the predictions'. */
void kino_add_confusions(const kino_joined_segments *both, const kino_names *classes, const kino_strings *predicted,
                         kino_result *result);
