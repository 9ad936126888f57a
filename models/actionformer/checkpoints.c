/* What the authors' checkpoints say of the options, and what their code takes for granted. */
#include "models/checkpoints.h"

#include "models/actionformer/actionformer.h"

static bool study(const kino_model_context *model, kino_incoming *in, kino_error *err)
{
    const int levels = kino_stored_layers(in, "neck.fpn_norms.", 0, ".weight");
    const bool has_convs = kino_has_tensors(&in->file, "backbone.branch.0.conv1.") ||
                           kino_has_tensors(&in->file, "backbone.stem.0.conv1.");
    if (!levels)
        return true; /* of another model, as the check of its names will say */
    if (in->foreign && levels != kino_pyramid_levels(model->self))
        return kino_fail(err, "has %d levels, so model.ranges needs %d numbers", levels, 2 * levels);
    kino_imply_size(in, "data.width", kino_stored_size(in, "backbone.embd.0.conv.weight", 1));
    kino_imply_size(in, "model.width", kino_stored_size(in, "backbone.embd.0.conv.weight", 0));
    kino_imply(in, "model.stem=%d",
               kino_stored_layers(in, "backbone.stem.", 0, has_convs ? ".conv1.conv.weight" : ".ln1.weight"));
    kino_imply(in, "model.blocks=%s", has_convs ? "conv" : "transformer");
    kino_imply_switch(in, "model.norms", kino_has_tensors(&in->file, "backbone.embd_norm."));
    if (in->foreign)
        kino_imply_switch(in, "model.mask_padding", false);
    return true;
}

static void prepare(const kino_model_context *model __attribute__((unused)), kino_outgoing *out)
{
    KINO_PUSH(out->arena, &out->assumed, "model.mask_padding=false");
    KINO_PUSH(
        out->arena, &out->notes,
        "The authors' eval.py reads these tensors from the entry state_dict_ema, with \"module.\" before each name.");
}

const kino_checkpoint_names kino_actionformer_checkpoints = {study, .prepare = prepare};
