/* In PyTorch, each scale's autoencoder and the scorer are models of their own. */
#include "models/multi_embed/model.h"

static bool study(const kino_model_context *model __attribute__((unused)), kino_incoming *in, kino_error *err)
{
    enum { GATES = 4 };
    static const char *const parts[] = {"encoder.", "decoder.", "output."};
    for (size_t i = 0; i < KINO_COUNT(parts); i++)
        kino_move_tensors(&in->file, parts[i], kino_format(in->arena, "high.%s", parts[i]), in->arena);
    const bool scorer = kino_has_tensors(&in->file, "score."), low = kino_has_tensors(&in->file, "low.");
    if (scorer && !(low && kino_has_tensors(&in->file, "high.")))
        return kino_fail(err, "is a scorer, which needs both autoencoders: add --with high=FILE --with low=FILE");
    kino_imply(in, "model.variant=%s", scorer ? "multi-2" : low ? "multi-1" : "uni");
    kino_imply_size(in, "model.stem_1", kino_stored_size(in, "high.encoder.stem.0.weight", 0));
    kino_imply_size(in, "model.stem_2", kino_stored_size(in, "high.encoder.stem.2.weight", 0));
    kino_imply_size(in, "model.hidden", kino_stored_size(in, "high.encoder.conv.weight", 0) / GATES);
    kino_imply(in, "model.normalize=%s", kino_has_tensors(&in->file, "high.encoder.stem.0.norm.") ? "true" : "false");
    kino_imply_size(in, "model.scorer_width", kino_stored_size(in, "project.0.weight", 0));
    return true;
}

static void declare(const kino_model_context *model, const kino_incoming *in, kino_graph *graph)
{
    const multi_model *multi = model->self;
    for (const multi_scale *scale = multi->scales; scale < multi->scales + multi->scale_count; scale++) {
        const kino_autoencoder small = {&multi->net, scale->net.scope, KINO_MULTI_EMBED_STRIDE,
                                        KINO_MULTI_EMBED_STRIDE};
        const kino_keyframe_batch frames = kino_keyframe_inputs(&small, graph, 1, 1);
        const kino_lstm_state encoded = kino_encode(&small, &frames, (kino_lstm_state){0}).last;
        if (kino_has_tensors(&in->file, kino_format(in->arena, "%sdecoder.", small.scope)))
            kino_restore(&small, &frames, encoded);
    }
    if (multi_has_scorer(multi))
        kino_score_pairs(&multi->net, graph, 1, multi->widths);
}

/* A trained run keeps whole autoencoders only in its stages; an imported one has no stages. */
static void prepare(const kino_model_context *model, kino_outgoing *out)
{
    const multi_model *multi = model->self;
    const bool low = multi->stage == MULTI_LOW;
    if (multi->stage == MULTI_FINAL && multi->variant != MULTI_UNI)
        KINO_PUSH(out->arena, &out->notes,
                  multi_has_scorer(multi)
                      ? "This is the scorer. The run's folders high and low export its autoencoders."
                      : "This is the high scale. The run's folder low exports the other.");
    if (!multi_has_scorer(multi) && !low && !kino_has_tensors(&out->file, "high.decoder."))
        out->stage = "high";
    kino_move_tensors(&out->file, "low.", low ? "" : NULL, out->arena);
    kino_move_tensors(&out->file, "high.", multi_has_scorer(multi) ? NULL : "", out->arena);
}

const kino_checkpoint_names kino_multi_checkpoints = {study, declare, .prepare = prepare};
