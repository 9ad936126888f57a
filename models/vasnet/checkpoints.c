/* What the authors' checkpoints say of the options, and what their code takes for granted. */
#include "models/checkpoints.h"

#include "base/files.h"
#include "models/vasnet/vasnet.h"

#include <ctype.h>
#include <string.h>

/* The authors' files are called <set>_[aug_]splits_<fold>_<F>.tar.pth. Any other fold would test on training videos. */
static void imply_fold(kino_incoming *in)
{
    const char *name = kino_base_name(in->path), *splits = strstr(name, "_splits_");
    const char *fold = splits ? splits + strlen("_splits_") : "";
    if (!isdigit((unsigned char)fold[0]) || fold[1] != '_')
        return;
    kino_imply(in, "data.splits=released");
    kino_imply(in, "data.fold=%c", *fold);
    kino_imply(in, "data.setting=%s", strstr(name, "_aug_splits_") ? "augmented" : "canonical");
}

static bool study(const kino_model_context *model __attribute__((unused)), kino_incoming *in,
                  kino_error *err __attribute__((unused)))
{
    kino_imply_size(in, "data.width", kino_stored_size(in, "ka.weight", 1));
    kino_imply_size(in, "model.hidden", kino_stored_size(in, "ka.weight", 0));
    kino_imply(in, "model.attention=%s", kino_has_tensors(&in->file, "att.M.") ? "additive" : "multiplicative");
    imply_fold(in);
    return true;
}

static void prepare(const kino_model_context *model, kino_outgoing *out)
{
    static const char *assumed[] = {"model.scale=0.06", "model.ignore_itself=false", "model.aperture=0"};
    out->assumed = (kino_strings){assumed, KINO_COUNT(assumed), KINO_COUNT(assumed)};
    if (((const kino_vasnet_config *)model->self)->mixing != KINO_VASNET_COLUMNS)
        KINO_PUSH(out->arena, &out->notes,
                  "The PyTorch model must be built to mix by rows, which the authors' cannot.");
}

const kino_checkpoint_names kino_vasnet_checkpoints = {study, .prepare = prepare};
