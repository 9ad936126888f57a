/* What the PyTorch checkpoints of grounding models have in common, all being from one code base. */
#include "base/progress.h"
#include "models/grounding/grounding.h"

#include <string.h>

enum { TIME_COLUMNS = 2 }; /* a clip's start and end, which follow its features */

const char *const kino_idle_text_positions[] = {"txt_position_embed.", NULL};

/* The config's streams if they fit; or else one of them alone, as in the authors' models of CLIP's features. */
static void imply_streams(const kino_feature_config *video, kino_incoming *in)
{
    const int width = kino_stored_size(in, "input_vid_proj.0.net.1.weight", 1) - TIME_COLUMNS;
    if (width <= 0 || width == video->width)
        return;
    const char *name = video->named.items[video->named.count - 1].name;
    for (size_t i = 0; i < video->named.count; i++)
        if (video->named.items[i].width == width)
            name = video->named.items[i].name;
    kino_imply(in, "data.streams=[%s:%d]", name, width);
}

/* The authors save their command line as `opt`. No shape shows the number of heads. */
static bool follow_saved_options(kino_incoming *in, kino_error *err)
{
    const char *heads = kino_safetensors_metadata(&in->file, "opt.nheads");
    const char *clip = kino_safetensors_metadata(&in->file, "opt.clip_length");
    const char *raw_video = kino_safetensors_metadata(&in->file, "opt.no_norm_vfeat");
    static const char *const unknown[] = {"opt.use_txt_pos", "opt.pre_norm", "opt.no_norm_tfeat"};
    for (size_t i = 0; i < KINO_COUNT(unknown); i++) {
        const char *value = kino_safetensors_metadata(&in->file, unknown[i]);
        if (value && strcmp(value, "true") == 0)
            return kino_fail(err, "was trained with %s, which Kino's models do not have", unknown[i]);
    }
    if (heads)
        kino_imply(in, "model.heads=%s", heads);
    else if (in->foreign)
        kino_note("the checkpoint does not say how many heads it has, so model.heads must be right");
    if (clip)
        kino_imply(in, "data.clip_seconds=%s", clip);
    if (raw_video)
        kino_imply_switch(in, "data.normalize_video", strcmp(raw_video, "true") != 0);
    return true;
}

bool kino_study_grounding(const kino_model_context *model, kino_incoming *in, kino_error *err)
{
    const kino_grounding_data *data = model->task;
    kino_imply_size(in, "model.width", kino_stored_size(in, "input_txt_proj.0.net.1.weight", 0));
    kino_imply_size(in, "data.text_width", kino_stored_size(in, "input_txt_proj.0.net.1.weight", 1));
    kino_imply_size(in, "model.ffn", kino_stored_size(in, "transformer.encoder.layers.0.linear1.weight", 0));
    kino_imply_size(in, "model.layers", kino_stored_layers(in, "transformer.encoder.layers.", 0, ".linear1.weight"));
    /* The authors' windows are learned around their anchors and in their units. No weight needs rounded scores. */
    if (in->foreign) {
        kino_imply(in, "protocol=published");
        kino_imply(in, "eval.rounded_scores=false");
    }
    imply_streams(&data->video, in);
    return follow_saved_options(in, err);
}

void kino_prepare_grounding(const kino_model_context *model __attribute__((unused)), kino_outgoing *out)
{
    KINO_PUSH(out->arena, &out->assumed, "data.normalize_video=true");
}
