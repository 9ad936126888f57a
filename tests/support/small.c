#include "support/small.h"

#include <string.h>

/* In place of a manifest and its features. */
#define THUMOS_FILES                                                                  \
    "data.manifest= data.features=i3d_features data.train=annotations/thumos14.json " \
    "data.test=annotations/thumos14.json "                                            \
    "data.row_step=1 data.frames_per_step=4 data.frame_offset=8 pseudo.teacher_epochs=1"

/* A text gets the overrides of each entry whose text it mentions, in this order. The last folder is its data.root. */
static const struct {
    const char *mention, *folder, *overrides;
} shrinkings[] = {
    {"proposals/", ".",
     "data.width=16 model.length=32 model.durations=16 model.bins=2 model.hidden_1d=8 model.hidden_3d=8 "
     "model.hidden_2d=8 model.groups=1 train.batch=4 train.unlabelled_batch=4 eval.longest=0"},
    {"-gtad", ".", "model.paths=2 model.path_width=2 model.context_bins=2"},
    {"proposals/demo.yaml", "thumos14", ""},
    {"proposals/thumos14-scores", "thumos14", "data.features=features.h5"},
    {"detection/", "thumos14", "data.width=16 model.width=8 model.stem=1 model.first_offset=1 eval.candidates=50"},
    {"/captaincook.yaml", "thumos14", THUMOS_FILES},
    {"proposals/captaincook", "thumos14",
     "data.layout=activitynet data.train_subset=Validation data.test_subset=Test model.gate=0"}, /* which is scored by
                                                                                       AUC, as a manifest is */
    {"detection/sbhar", "thumos14", THUMOS_FILES},
    {"summarization/", "summarization", "data.width=16 model.hidden=8 eval.draws=2"},
    {"pgl-sum", "summarization", "train.accumulate=1 data.fold=0"},
    {"tvsum_i3d.h5", "summarization",
     "data.dataset=eccv16_dataset_tvsum_google_pool5.h5 data.splits=drawn train.epochs=2 train.steps_per_epoch=1"},
    {"grounding/", "grounding",
     "data.streams=slowfast:12,clip:8 data.text_width=8 model.width=8 model.heads=2 model.ffn=8 model.layers=1 "
     "train.batch=4"},
    {"grounding/qd-detr-tvsum", "grounding/tvsum", "data.video=vid_{stream} data.text=txt_clip data.fold=BK"},
    {"grounding/youtube-i3d", "grounding/youtube", "data.video=vid_{stream} data.text=txt_clip data.fold=dog"},
    {"grounding/qfvs", "grounding", "data.streams=clip:8 train.batch=1"},
    {"grounding/charades-clip", "grounding/tacos", "data.streams=clip:8 data.text=txt_clip"},
    {"retrieval/vrag", "rmac", "model.hidden=8 model.keys=8 model.layers=2 model.embedding=8 train.batch=4"},
    {"retrieval/multi-embed", "shots",
     "model.high=8 model.low=4 model.stem_1=4 model.stem_2=4 model.hidden=4 model.scorer_width=8 train.batch=16 "
     "autoencoder.epochs=1 autoencoder.steps_per_epoch=2"},
    {"../retrieval/own-data", "copies", "train.batch=4"},
    {"../retrieval/multi-embed-own-data", "copies", ""},
};
static const char few_steps[] = "train.epochs=1 train.max_steps=3 train.validate_every=1 train.lr=0.003 "
                                "train.warmup_epochs=0 train.divergence=0";

small_run small_run_for(const char *text)
{
    small_run small = {NULL, few_steps};
    for (size_t i = 0; i < KINO_COUNT(shrinkings); i++)
        if (strstr(text, shrinkings[i].mention))
            small = (small_run){shrinkings[i].folder,
                                kino_format(arena, "%s %s", small.overrides, shrinkings[i].overrides)};
    return small;
}
