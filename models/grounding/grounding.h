/* What the models of the grounding task share: what the task tells them, a batch of videos with queries, the
 * projectors, pieces of losses, and the way from outputs to moments. */
#pragma once

#include "models/checkpoints.h"

/* A model's context has this as its `task`, from before the model opens. */
typedef struct {
    const char *benchmark;
    bool has_windows;          /* the queries have moments, and not only a curve */
    bool summarizes;           /* a batch is the segments of one video, and the curve is its summary */
    bool adds_curves;          /* the curves of several queries are summed, so they must be on a bounded scale */
    int folds, fold;           /* how many data.folds has, and the number of this one; or -1 */
    double clip_seconds;       /* of the videos that are scored */
    kino_feature_config video; /* its streams */
} kino_grounding_data;

typedef struct {
    enum { KINO_POINT_LABELS, KINO_INTERVAL_LABELS, KINO_CURVE_LABELS } kind;
    double clip_seconds;
    double min_seconds; /* shorter windows are widened to this */
    int span;           /* if not 0, an item's clips start a video of this many, whose others are zeros */
} kino_corpus;

/* The `detail` of a query and of its items. A corpus may have millions, so their curves are kept as floats. */
typedef struct {
    const kino_corpus *corpus;
    double duration;     /* as its row gives it; or 0 */
    const float *grades; /* [clips] of the whole video, or NULL; NaN for a clip that is not relevant */
    int clips;
    float neutral_mark; /* the mean mark that a grade of 0 stands for */
} kino_query_detail;

/* An item's frames_per_step is a clip's seconds. Its curve has one grade for each clip, which is 0 where this is false.
 */
bool kino_is_relevant(const kino_item *item, int clip);
/* One of the item's true windows, widened as its corpus asks. */
kino_segment kino_true_window(const kino_item *item, size_t number);
/* Models place windows as fractions of clips x clip_seconds. */
float kino_as_fraction(const kino_item *item, double seconds);

/* The options that every model has, as model.KEY and as eval.KEY. */
typedef struct {
    int width, heads, ffn, layers;
    double input_dropout;
    double background_weight, boundary_weight, giou_weight, foreground_weight;
    bool scale_by_duration, rounded_scores;
} kino_grounding_config;

extern const kino_option kino_grounding_model_options[], kino_grounding_eval_options[];

bool kino_check_grounding_config(const kino_model_context *model, const kino_grounding_config *cfg, kino_error *err);

typedef struct {
    kino_tensor *video;    /* [clips + padding, width + 2]: each clip ends with its start and end, as fractions */
    kino_tensor *video_of; /* [items, 1]: each item's place in `video`; NULL in training, where each has its own */
    kino_shape clips;      /* of `video` without its padding */
    kino_tensor *position; /* [clips + padding, D] */
    kino_tensor *text;     /* [words, text_width] */
} kino_grounding_batch;

/* Of the rows that would pad a video to its batch's longest, `padding` are kept. */
kino_grounding_batch kino_grounding_inputs(const kino_model_context *model, const kino_grounding_config *cfg,
                                           int padding, kino_graph *graph);
void kino_fill_grounding(const kino_model_context *model, const kino_grounding_config *cfg, int padding,
                         const kino_item *items, int count, kino_batch *batch);
/* [items + 1] of a filled batch: where the rows of each place of `video` start, with its padding or without. */
int *kino_grounding_starts(const kino_model_context *model, bool padded, kino_batch *batch);

/* Each item's clips and padding, and its words, at the width D. */
kino_tensor *kino_project_video(const kino_grounding_config *cfg, kino_grounding_batch in);
kino_tensor *kino_project_text(const kino_grounding_config *cfg, kino_grounding_batch in);
/* Makes the text positions that the authors' checkpoints hold and their models never read. */
void kino_unused_text_positions(const kino_grounding_config *cfg, kino_graph *graph, int words);

/* The generalised IoU of two columns of windows [rows, 2], each a start and an end. */
kino_tensor *kino_window_giou(kino_tensor *a, kino_tensor *b);
/* Each candidate's cross entropy, of which the background's counts `background_weight` times. */
kino_tensor *kino_foreground_entropy(kino_tensor *logit, kino_tensor *foreground, double background_weight);

/* The usual outputs: [candidates, 1] that each is a moment of the query, [clips, 1] and [candidates, 2]. */
enum { KINO_LOGIT, KINO_SALIENCY, KINO_WINDOW, KINO_USUAL_OUTPUTS };

double kino_probability(double logit);
/* A window of fractions in seconds, cut to the first `latest` of the item. */
kino_segment kino_window_in_seconds(const kino_grounding_config *cfg, const kino_item *item, const float window[2],
                                    double score, double latest);
/* Each candidate so, with its probability. */
kino_segments kino_decode_moments(const kino_grounding_config *cfg, const kino_item *item, const kino_values *outputs,
                                  double latest, kino_arena *arena);
/* [clips], rounded if the options ask for it. */
double *kino_decode_saliency(const kino_grounding_config *cfg, const kino_values *outputs, kino_arena *arena);

/* For a model's kino_checkpoint_names: what the projectors and the encoder imply, and what an export assumes. */
bool kino_study_grounding(const kino_model_context *model, kino_incoming *in, kino_error *err);
void kino_prepare_grounding(const kino_model_context *model, kino_outgoing *out);
extern const char *const kino_idle_text_positions[];
