#include "grounding.h"

#include "base/progress.h"

#include <stdlib.h>
#include <string.h>

enum { TIME_COLUMNS = 2 }; /* a clip's start and end, which follow its features */

/* The config's streams if they fit; or else one of them alone, as in the authors' models of CLIP's features. */
static bool imply_streams(const grounding_task *task, kino_incoming *in, kino_error *err)
{
    const int width = kino_stored_size(in, "input_vid_proj.0.net.1.weight", 1) - TIME_COLUMNS;
    kino_feature_config video, text;
    if (!kino_grounding_formats(&task->data, in->arena, &video, &text, err))
        return false;
    if (width <= 0 || width == video.width)
        return true;
    const char *name = video.named.items[video.named.count - 1].name;
    for (size_t i = 0; i < video.named.count; i++)
        if (video.named.items[i].width == width)
            name = video.named.items[i].name;
    kino_imply(in, "data.streams=[%s:%d]", name, width);
    return true;
}

/* The authors save their command line as `opt`. No shape shows the number of heads. */
static bool follow_saved_options(const grounding_task *task, kino_incoming *in, kino_error *err)
{
    const char *heads = kino_safetensors_metadata(&in->file, "opt.nheads");
    const char *clip = kino_safetensors_metadata(&in->file, "opt.clip_length");
    static const char *const unknown[] = {"opt.use_txt_pos", "opt.pre_norm"};
    for (size_t i = 0; i < KINO_COUNT(unknown); i++) {
        const char *value = kino_safetensors_metadata(&in->file, unknown[i]);
        if (value && strcmp(value, "true") == 0)
            return kino_fail(err, "was trained with %s, which Kino's models do not have", unknown[i]);
    }
    if (heads)
        kino_imply(in, "model.heads=%s", heads);
    else if (in->foreign)
        kino_note("the checkpoint does not say how many heads it has, so model.heads must be right");
    const double seconds = kino_clip_seconds(&task->data, KINO_MAX(task->data.clip_seconds.count, 1) - 1);
    if (clip && strtod(clip, NULL) != seconds)
        kino_warn("the weights were trained on clips of %s s, but data.clip_seconds is %g", clip, seconds);
    return true;
}

static bool study(const void *self, kino_incoming *in, kino_error *err)
{
    kino_imply_size(in, "model.width", kino_stored_size(in, "input_txt_proj.0.net.1.weight", 0));
    kino_imply_size(in, "data.text_width", kino_stored_size(in, "input_txt_proj.0.net.1.weight", 1));
    kino_imply_size(in, "model.ffn", kino_stored_size(in, "transformer.encoder.layers.0.linear1.weight", 0));
    kino_imply_size(in, "model.layers", kino_stored_layers(in, "transformer.encoder.layers.", 0, ".linear1.weight"));
    kino_imply_size(in, "model.decoder_layers",
                    kino_stored_layers(in, "transformer.decoder.layers.", 0, ".linear1.weight"));
    kino_imply_size(in, "model.moment_queries", kino_stored_size(in, "query_embed.weight", 0));
    /* The authors' windows are learned around their anchors and in their units. No weight needs rounded scores. */
    if (in->foreign) {
        kino_imply(in, "protocol=published");
        kino_imply(in, "eval.rounded_scores=false");
    }
    return imply_streams(self, in, err) && follow_saved_options(self, in, err);
}

static void declare(const void *self, const kino_incoming *in, kino_graph *graph)
{
    const grounding_task *task = self;
    kino_grounding_room room = kino_grounding_room_for(task, "", &(kino_grounding_queries){0}, 1);
    room.samples = room.clips = room.words = 1;
    task->network->loss(task, kino_grounding_inputs(kino_copy(in->arena, &room, 1, sizeof room), graph));
}

static void prepare(const void *self, kino_outgoing *out)
{
    const grounding_task *task = self;
    static const char *assumed[] = {"data.normalize_video=true"};
    out->assumed = (kino_strings){assumed, KINO_COUNT(assumed), KINO_COUNT(assumed)};
    if (task->choice.network == GROUNDING_UNIVTG && !task->data.shifted_anchor)
        KINO_PUSH(out->arena, &out->notes,
                  "Give the PyTorch model the clips' centres as anchors: the authors' loader shifts them.");
}

const kino_checkpoint_names kino_grounding_exchange = {study, declare,
                                                       (const char *const[]){"txt_position_embed.", NULL}, prepare};
