/* A task says what an example is, and how the answers for a video's windows merge. It joins a dataset to the models
 * that serve it and to the benchmark that scores them. A program adds its own by passing them to kino_main, and may
 * derive them from those that there are. */
#pragma once

#include "kino/model.h"
#include "kino/score.h"

/* The options of every dataset. A task lists {"data", kino_data_options, offsetof(...)} among its sections. */
typedef struct {
    const char *root;
    kino_strings skip;
    double labelled_fraction, held_out, cache;
    int split_seed;
    enum { KINO_DRAW_EXACT, KINO_DRAW_PER_CLASS } draw;
    bool transposed;
    struct kino_recipes *recipes; /* no option: the run's own, which all its features must agree with */
    kino_manifest_layout manifest;
} kino_data_config;

extern const kino_option kino_data_options[];

/* A file under the root, plain or gzipped. */
const char *kino_data_file(const kino_data_config *config, const char *name, kino_arena *arena);
/* Streams of features under the root, with the cache's share of memory. */
kino_feature_config kino_data_features(const kino_data_config *config, kino_strings streams, int width);

/* What a sampler draws, and what is predicted: some steps of a video, perhaps under a query. */
typedef struct {
    const kino_video *video;
    const kino_query *query; /* or NULL */
    int first, steps;
} kino_example;

/* The examples of one video and query stand together. */
typedef KINO_LIST(kino_example) kino_examples;

/* What a task is opened for. */
typedef struct {
    kino_arena *arena; /* for the data: it is freed as soon as a fold or a stage is over */
    bool published;    /* protocol=published */
    /* The roles whose examples are needed. Without the labelled ones, the run is only scored. */
    bool wanted[KINO_ROLE_COUNT];
    kino_model_context *model; /* which is open. The task gives it the widths and the number of classes. */
    struct kino_setup *setup;  /* the trainer's */
} kino_request;

/* A benchmark with the truth of one split. */
typedef struct {
    kino_scoring job;
    const kino_annotations *truth; /* without videos if the split has no labels: it is then predicted, but not scored */
    int segments;                  /* that a prediction may have, where that decides which metrics there are; or 0 */
} kino_evaluator;

/* How labelled examples make batches. It arrives with the options' values, which the task may change. */
typedef struct {
    int batch, unlabelled_batch; /* the second is 0 for as many */
    bool short_last_batch;       /* a pass ends with the examples that are left, where usually they are dropped */
    bool same_order;             /* every pass has the order of the first */
} kino_batching;

/* What a task's `open` fills in. */
typedef struct {
    kino_examples examples[KINO_ROLE_COUNT];
    size_t with_every_label; /* how many examples would be labelled if no labels were hidden */
    /* Of each unlabelled example, only to measure pseudo-labels by. Without this list they are the examples' own. */
    KINO_LIST(kino_labels) hidden_labels;
    kino_batching batching;
    /* Further losses in each step: lists as long as that of the labelled examples, drawn together with it. */
    KINO_LIST(kino_examples) companions;

    const kino_names *classes;                  /* that segments' labels are numbers of; or NULL */
    kino_evaluator evaluators[KINO_ROLE_COUNT]; /* of the held-out and the test videos, where they are wanted */
    uint64_t fingerprint;                       /* of the data, wherever it lies */
    int longest_seen;   /* steps of its longest video, if `kino predict` is to take longer ones in windows; or 0 */
    const char *remark; /* added to the line that says what trains; or NULL */
    /* With these, the trainer counts the labels that are too short or too long for the model, and says what to do. */
    struct {
        const char *if_too_short, *if_too_long;
    } remedies;
    kino_examples unused;       /* the labelled videos that have no example, whole */
    struct kino_roster *roster; /* the trainer's; it is there if the task has kino_data_options */
} kino_dataset;

/* Gives each video of the annotations its role, from its split and the dataset's options. A video in two splits is an
 * error. The draw is spread over the classes of the videos' first segments. */
bool kino_assign_roles(kino_dataset *dataset, kino_annotations *annotations, kino_error *err);

/* As the key of a query's features, this asks for its one vector in place of its tokens. */
#define KINO_SENTENCE_KEY "pooler_output"

/* How `kino predict` reads a task's inputs. The task sets width, row_step, key and unit_rows, and with unit_rows the
 * run's own streams, since an input must then have as many. */
typedef struct {
    kino_feature_config video, query;
    bool needs_query;    /* otherwise it takes none */
    kino_step_rate rate; /* for a video whose length is not known */
    int most_steps;      /* of a video; 0 for no limit */
} kino_input_format;

/* A new video to answer for. Its features are in memory, and its steps cover its duration evenly. */
typedef struct {
    const kino_video *video;
    const kino_query *query; /* or NULL */
    double budget;           /* the share of the video that a summary may keep; 0 for the task's own */
    int window;              /* the steps that the model is to see at once; 0 for the task's own */
    int longest_seen;        /* as the run's training found it */
} kino_new_video;

typedef struct {
    const char *name; /* "proposals", "actions", "moments", "highlights" or "summary" */
    kino_segments segments;
} kino_named_segments;

/* What `kino predict` shows of a video. */
typedef struct {
    KINO_LIST(kino_named_segments) lists;
    kino_curve scores; /* or none */
    int shots;         /* that a summary was chosen from; or 0 */
} kino_answer;

/* A change to a task, for kino_derive_task. All else stays: the data, the metrics, sweeps, reports and devices. */
typedef struct {
    const char *name, *summary; /* a config or an override says task=NAME */

    /* Optional. A whole model of your own, in place of the built-in ones. */
    const kino_model *own_model;

    /* Optional. These are parsed, as model.KEY, into a struct of `size` bytes, which the two functions below get. */
    const kino_option *options;
    size_t size;
    /* Optional. Returns the loss to minimise, given the model's own. kino_named finds the tensors behind that. */
    kino_tensor *(*loss)(const void *options, kino_tensor *loss);
    /* Optional. Takes the place of the model's trunk; docs/library.md says which part that is. */
    kino_network *model;
} kino_variant;

/* What self-training has added to the annotations. The two shares are NaN unless labels were hidden. */
typedef struct {
    double count, precision, recall;
} kino_pseudo_summary;

/* A run's options, with the task and the model that they choose; kino/run.h has more. */
typedef struct kino_setup kino_setup;

typedef struct kino_task {
    const char *name, *summary;
    const kino_model *model; /* its only one; if NULL, model.network chooses among the built-in ones for this task */

    /* `self` is a zeroed struct of `size` bytes, which arrives with the options of `sections` parsed into it. */
    size_t size;
    const kino_section *sections;
    const char *const *defaults; /* "key=value" for options of the trainer; ends with NULL, if given */
    bool needs_retriever;        /* its models have `own_batches` and a `retriever` */
    size_t shared;               /* the offset in `self` of what its models get as their context's `task` */

    /* Optional. Checks the options, and fills in what its models share, before the model opens. It may run again. */
    bool (*begin)(void *self, kino_model_context *model, kino_error *err);
    /* Optional. Says, before the task is opened, whether the run is the mean of several folds. */
    bool (*folds)(void *self, kino_arena *arena, kino_subruns *folds, kino_error *err);

    /* Reads and checks the data. Whatever can be wrong with it is best found here. */
    bool (*open)(void *self, const kino_request *request, kino_dataset *dataset, kino_error *err);

    /* Optional. An example is one item of its steps, unless this appends others. `whole` is that usual item. */
    void (*items)(const void *self, kino_item whole, kino_arena *arena, kino_item_list *items);
    /* Optional. Sets an item's features, where they are not simply its rows of the video's. */
    bool (*read)(const void *self, kino_item *item, kino_arena *arena, kino_error *err);
    /* Optional. Makes an item's `detail` follow, after augmentation has given it other steps and labels. Its step t was
     * step sources[t] before. */
    void (*retime)(const void *self, kino_item *item, const int *sources, kino_arena *arena);
    /* Optional. One prediction from those for the items of a video and query. By default their segments are pooled, and
     * their curves averaged. Several threads may call it at once. */
    kino_labels (*merge)(const void *self, const kino_item *items, const kino_labels *found, int count,
                         kino_arena *arena);

    /* Optional, where the split's evaluator does not take the predictions as they are: scores them and, unless `folder`
     * is NULL, writes them there. The evaluator's job has the arena for the result. */
    bool (*score)(const void *self, kino_role split, const kino_evaluator *evaluator,
                  const kino_annotations *predictions, const char *folder, kino_result *result, kino_error *err);
    /* Optional, where kino_score_split is not all: scores the weights and, unless `folder` is NULL, writes the
     * predictions there. The result lasts as long as the arena. */
    bool (*evaluate)(void *self, kino_setup *run, kino_weights *weights, kino_role split, const char *folder,
                     kino_arena *arena, kino_result *result, kino_error *err);

    /* Optional, for self-training where models have `own_batches`: adds what these weights find among the unlabelled
     * videos to the model's `training`. */
    bool (*add_pseudo_labels)(void *self, kino_setup *run, kino_weights *teacher, kino_pseudo_summary *summary,
                              kino_error *err);

    /* For `kino predict` and `kino index`, this runs in place of `open`, and reads none of the training data.
     * It gives the model the widths that the options say. */
    bool (*open_to_predict)(void *self, const kino_request *request, kino_input_format *format, kino_error *err);
    /* The examples of a new video. Without this the task has no model, or its answer is the video's embedding. */
    kino_examples (*windows)(const void *self, const kino_new_video *input, kino_arena *arena);
    /* What to show of their merged prediction. */
    bool (*answer)(const void *self, const kino_new_video *input, kino_labels found, kino_arena *arena,
                   kino_answer *answer, kino_error *err);

    /* The recipe by which an untrained baseline, such as builtin:summary, reads videos. NULL for other tasks. */
    const char *recipe;
    bool takes_any_recipe; /* in files of features */

    /* Set by kino_derive_task alone. */
    const char *derived_from;
    kino_variant variant;
} kino_task;

/* What a task's `evaluate` does by default: predicts the split's examples, and hands the predictions to its evaluator.
 */
bool kino_score_split(kino_setup *run, kino_weights *weights, kino_role split, const char *folder, kino_arena *arena,
                      kino_result *result, kino_error *err);

/* The base must not be derived itself. */
#define kino_derive_task(base, ...) kino_derive_task_with(base, (kino_variant){__VA_ARGS__})
kino_task kino_derive_task_with(const kino_task *base, kino_variant variant);

/* Temporal action proposals; action detection; video summaries; moments, highlights and summaries for a text query; and
 * video-to-video retrieval. */
extern const kino_task kino_proposals_task, kino_detection_task, kino_summarization_task, kino_grounding_task,
    kino_retrieval_task;
/* The name by which programs derive a task from VRAG, the default model of retrieval. */
#define kino_vrag_task kino_retrieval_task

/* All of those, and NULL. */
extern const kino_task *const kino_tasks[];
