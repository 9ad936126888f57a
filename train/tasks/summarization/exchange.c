#include "summarization.h"

#include "base/files.h"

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

static bool study(const void *self __attribute__((unused)), kino_incoming *in, kino_error *err __attribute__((unused)))
{
    kino_imply_size(in, "data.width", kino_stored_size(in, "ka.weight", 1));
    kino_imply_size(in, "model.hidden", kino_stored_size(in, "ka.weight", 0));
    kino_imply(in, "model.attention=%s", kino_has_tensors(&in->file, "att.M.") ? "additive" : "multiplicative");
    imply_fold(in);
    return true;
}

static void declare(const void *self, const kino_incoming *in __attribute__((unused)), kino_graph *graph)
{
    const summarization_task *task = self;
    kino_vasnet_loss(&task->model, &(kino_mean_teacher_config){0}, kino_vasnet_features(graph, 1, 1, task->data.width));
}

static void prepare(const void *self, kino_outgoing *out)
{
    static const char *assumed[] = {"model.scale=0.06", "model.ignore_itself=false", "model.aperture=0"};
    out->assumed = (kino_strings){assumed, KINO_COUNT(assumed), KINO_COUNT(assumed)};
    if (((const summarization_task *)self)->model.mixing != KINO_VASNET_COLUMNS)
        KINO_PUSH(out->arena, &out->notes,
                  "The PyTorch model must be built to mix by rows, which the authors' cannot.");
}

const kino_checkpoint_names kino_summarization_exchange = {study, declare, (const char *const[]){"kb.", "kc.", NULL},
                                                           prepare};
