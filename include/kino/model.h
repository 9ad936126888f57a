/* A model: its options, its network, its loss, and the way from labels to its targets and from its outputs back to
 * labels. Built-in models and users' own are the same type. The trainer does the rest: batches, the optimiser, the
 * teacher, validation, windows of long videos, and the run's folder.
 *
 * The least that a model gives is `forward`, `loss`, `targets` and a way to decode; examples/own_head.c is one. */
#pragma once

#include "kino/annotations.h"
#include "kino/layers.h"
#include "kino/options.h"
#include "kino/retriever.h"

/* One item of a batch: a video, or a window of one, perhaps with a query. */
typedef struct {
    const kino_video *video;
    const kino_query *query;   /* or NULL */
    const kino_labels *labels; /* NULL if it has none, or if they are hidden */
    kino_timeline timeline;    /* of its own steps. Its labels, and what it decodes to, are times on this line. */
    int first;                 /* the step of the video at which it starts */
    int words;

    /* These are there while its batch is filled. */
    const float *features; /* [timeline.steps, width] */
    const float *tokens;   /* [words, text_width] */
    bool lasting;          /* both stay as they are for as long as the graph does */

    const void *detail; /* the task's own, for its models; or NULL */
} kino_item;

typedef KINO_LIST(kino_item) kino_item_list;

/* The most that a batch holds. Places that a batch leaves over are items without rows. */
typedef struct {
    const char *prefix; /* before the names of its inputs, so that one graph can read several batches */
    int items;
    int labelled;             /* the first so many items have labels */
    int steps, words;         /* of one item */
    bool may_be_short;        /* a batch may have fewer items */
    bool predicts;            /* it is decoded, and not trained on */
    const char *clean_prefix; /* of the same items without augmentation's noise, for a teacher; or NULL */
} kino_capacity;

/* What each of a model's functions is given. */
typedef struct {
    void *self;        /* the model's struct: its options, and any state of its own */
    kino_module trunk; /* a user's network in place of the model's own trunk, if it has a `network` */
    kino_arena *arena; /* lasts as long as the run */
    uint64_t seed;
    kino_mean_teacher_config teacher;
    void *task; /* what the task shares with its built-in models; a user's model need not look */

    struct kino_auto_options *automatic; /* for kino_settle */

    /* The model's `open` may set these. */
    int window;           /* the steps of every item, if it takes one length alone */
    int longest_segment;  /* the most steps that one of its segments can last; 0 for any number */
    bool uses_unlabelled; /* it learns from unlabelled items even without a teacher */
    const char *title;    /* what trains, for the user; its name by default */
    bool classifies;      /* its segments have classes, whose names the run then keeps */

    /* These are known once the data is open. */
    int width, text_width, classes;
    kino_capacity batch;
    int outputs;                      /* that `decode` gets for an item */
    const kino_annotations *training; /* for `own_batches`: the videos that train, with their features and labels */
} kino_model_context;

/* An option with `may_be_auto` can be given as `auto`. It then has its default until the task, the model or the trainer
 * settles it from the training data; the first to do so decides. The value is printed with its reason and stored in the
 * run, so it is never `auto` when that run resumes, is scored or predicts. Settling any other key does nothing. */
bool kino_is_auto(const kino_model_context *model, const char *key);
void kino_settle(const kino_model_context *model, const char *key, double value, const char *reason, ...)
    KINO_PRINTF(4);
/* The same with a value as it is typed after `key=`. */
void kino_settle_text(const kino_model_context *model, const char *key, const char *value, const char *reason, ...)
    KINO_PRINTF(4);

/* The labelled training videos and their segments. Lengths are in steps. */
typedef struct {
    int videos, segments;
    double median_video, longest_video;
    double short_segment, median_segment, long_segment, longest_segment; /* 5%, 50%, 95% and all are no longer */
} kino_data_sizes;

/* Where a run is. Both count from 0, and a step is one batch, however many ranks share them out. */
typedef struct {
    long step, epoch;
} kino_progress;

/* One item's rows of an output. */
typedef struct {
    const float *values; /* [rows, width] */
    int rows, width;
} kino_values;

/* A run of its own in the subfolder `name`: the same config under more overrides, which must not divide again. */
typedef struct {
    const char *name;
    kino_strings overrides; /* "key=value" */
} kino_subrun;

typedef KINO_LIST(kino_subrun) kino_subruns;

/* The prefix of a model's own state, such as mined negatives or a head that only trains. A parameter with such a name
 * is saved in every checkpoint, and left out of the trained model. */
#define KINO_MODEL_STATE "optimizer.task."

enum { KINO_MAX_OUTPUTS = 8 };

/* A network's named outputs, each with the batch's items. The list ends at the first NULL. */
typedef struct {
    kino_tensor *at[KINO_MAX_OUTPUTS];
} kino_model_outputs;

/* How a model draws its own training batches, where they are not examples of the task: triplets, say. */
typedef struct {
    /* Optional. Earlier runs that are trained first, unscored; this one starts from all their weights. */
    bool (*stages)(kino_model_context *model, kino_subruns *stages, kino_error *err);
    /* After the data is open for training. Gives the steps of an epoch. */
    bool (*plan)(kino_model_context *model, long *steps_per_epoch, kino_error *err);
    /* Optional. Runs before each epoch's first batch is filled, and again, `midway`, when a run resumes inside one. */
    bool (*begin_epoch)(kino_model_context *model, kino_weights *weights, long epoch, bool midway, kino_error *err);
    /* Fills the inputs of `objective` from the seed and the progress alone. It runs on another thread during the step
     * before, but never beside the model's other functions. */
    bool (*fill)(kino_model_context *model, kino_progress progress, kino_batch *batch, kino_error *err);
    /* Optional. Sets weights that come from the data and not from steps, such as a whitening, unless they are set
     * already. It runs once, after `objective` has named them, even in a run that takes no step. */
    bool (*fit)(kino_model_context *model, kino_weights *weights, kino_error *err);
} kino_own_batches;

typedef struct kino_model {
    const char *name, *summary; /* model.network=NAME chooses it */
    const char *task;           /* the name of the task that it serves */

    /* `self` is a zeroed struct of `size` bytes, which arrives with the options of `sections` parsed into it. */
    size_t size;
    const kino_section *sections;
    /* "key=value" for options of the trainer or the task, or "published key=value" under that protocol alone. The list
     * ends with NULL, if given. */
    const char *const *defaults;
    bool has_trunk; /* it lets a user's network take the place of its trunk */

    /* Optional. Checks the options before any data is read, and says what the model needs. */
    bool (*open)(kino_model_context *model, kino_error *err);
    /* Optional. Settles its `auto` options, once the data is measured and the widths are known. `open` follows again.
     */
    void (*settle)(const kino_model_context *model, const kino_data_sizes *sizes);

    /* Records the network on a batch. Its inputs are those of kino_batch_features and kino_batch_tokens, unless it has
     * an `inputs` of its own to fill others. */
    kino_model_outputs (*forward)(const kino_model_context *model, kino_graph *graph);
    void (*inputs)(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch);

    /* Records the loss of those outputs, against inputs that `targets` fills. Scalar outputs are logged beside it.
     * Random choices must follow from the seed and the progress alone. */
    kino_tensor *(*loss)(const kino_model_context *model, kino_model_outputs outputs);
    void (*targets)(const kino_model_context *model, const kino_item *items, int count, kino_progress progress,
                    kino_batch *batch);
    /* Optional. Records a training step's loss in place of `forward` and `loss`, where training is more than those.
     * If it returns NULL the run takes no step, and keeps the parameters that were named. */
    kino_tensor *(*objective)(const kino_model_context *model, kino_graph *graph);

    /* What one item's outputs say. Several threads may call it at once. */
    kino_labels (*decode)(const kino_model_context *model, const kino_item *item, const kino_values *outputs,
                          kino_arena *arena);
    /* In place of that and of the task's merging: what the windows of one video say together, as after an NMS over them
     * all. outputs[i] are those of items[i]. */
    kino_labels (*decode_windows)(const kino_model_context *model, const kino_item *items,
                                  const kino_values *const *outputs, int count, kino_arena *arena);

    /* With model.mean_teacher, the trainer holds the outputs to the teacher's by their mean squared difference, on a
     * batch of its own. `consistency` records another measure on that batch. A model with a `mixed_batch` gets the
     * unlabelled items behind the labelled ones instead; its loss skips them, and its `objective`, if it has one,
     * includes the teacher. */
    kino_tensor *(*consistency)(const kino_model_context *model, kino_graph *graph);
    bool mixed_batch;
    /* Optional. The part of the network that gives each step of x [steps, width] a row, in the light of its neighbours.
     * With it the options pretext.* train that part without labels too. */
    kino_tensor *(*encode)(const kino_model_context *model, kino_tensor *x);

    const kino_own_batches *own_batches; /* optional; such a model has an `objective`, and none of the above */
    /* A model for retrieval has this in place of `forward` and `decode`. The arena owns what it makes. */
    bool (*retriever)(kino_model_context *model, kino_weights *weights, kino_arena *arena, kino_retriever *out,
                      kino_error *err);
    const struct kino_checkpoint_names
        *checkpoints; /* optional: how `kino import` and `kino export` name its tensors */
} kino_model;

/* The usual inputs: the items' features [steps, width] and their queries' tokens [words, text_width], packed. */
kino_tensor *kino_batch_features(const kino_model_context *model, kino_graph *graph);
kino_tensor *kino_batch_tokens(const kino_model_context *model, kino_graph *graph);

/* For a `consistency`: the teacher's outputs for the batch on which the student gave these, in the same shapes. The
 * teacher has no gradient, no dropout and none of augmentation's noise, which the student must learn to see through. */
kino_model_outputs kino_teacher_outputs(const kino_model_context *model,
                                        kino_model_outputs (*forward)(const kino_model_context *, kino_graph *),
                                        kino_model_outputs student, kino_graph *graph);

/* The built-in models, and then NULL. */
extern const kino_model *const kino_models[];
