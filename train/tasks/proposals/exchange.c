#include "proposals.h"

#include "kino/layers.h"

static int ratio(int whole, int part) { return part ? whole / part : 0; }

static void study_bmn(kino_incoming *in)
{
    const int hidden = kino_stored_size(in, "x_1d_b.2.weight", 0), bins = kino_stored_size(in, "x_3d_p.0.weight", 2);
    const int groups = ratio(hidden, kino_stored_size(in, "x_1d_b.2.weight", 1));
    kino_imply_size(in, "model.hidden_1d", hidden);
    kino_imply_size(in, "model.groups", groups);
    kino_imply_size(in, "data.width", (int)((long)groups * kino_stored_size(in, "x_1d_b.0.weight", 1)));
    kino_imply_size(in, "model.bins", bins);
    kino_imply_size(in, "model.hidden_3d", kino_stored_size(in, "x_3d_p.0.weight", 0));
    kino_imply_size(in, "model.hidden_2d", kino_stored_size(in, "x_2d_p.0.weight", 0));

    /* The authors store the sampling matrix, [T, N D T], which follows from those sizes. */
    const int length = kino_stored_size(in, "sample_mask", 0);
    kino_imply_size(in, "model.length", length);
    kino_imply_size(in, "model.durations", ratio(ratio(kino_stored_size(in, "sample_mask", 1), length), bins));
    kino_move_tensors(&in->file, "sample_mask", NULL, in->arena);
    kino_move_tensors(&in->file, KINO_TEACHER "sample_mask", NULL, in->arena);
}

/* Shapes show only the sum of model.bins and model.context_bins, and the ratio of data.width to model.groups. */
static void study_gtad(const proposals_task *task, kino_incoming *in)
{
    const int path_width = kino_stored_size(in, "backbone1.2.tconvs.2.weight", 1);
    kino_imply_size(in, "model.hidden_1d", kino_stored_size(in, "backbone1.0.weight", 0));
    kino_imply_size(in, "data.width", (int)((long)task->bmn.groups * kino_stored_size(in, "backbone1.0.weight", 1)));
    kino_imply_size(in, "model.path_width", path_width);
    kino_imply_size(in, "model.paths", ratio(kino_stored_size(in, "backbone1.2.tconvs.2.weight", 0), path_width));
    kino_imply_size(in, "model.hidden_3d", kino_stored_size(in, "localization.0.weight", 0));
    kino_imply_size(in, "model.hidden_2d", kino_stored_size(in, "localization.2.weight", 0));
    kino_imply_size(in, "model.map_size", kino_stored_size(in, "localization.4.weight", 2));
    if (in->foreign) /* its authors' weights have learned their loader's times */
        kino_imply(in, "data.gtad_loader=true");
}

static bool study(const void *self, kino_incoming *in, kino_error *err __attribute__((unused)))
{
    const proposals_task *task = self;
    kino_imply_switch(in, "model.reconstruction", kino_has_tensors(&in->file, "recons."));
    kino_imply_switch(in, "model.order", kino_has_tensors(&in->file, "clip_order"));
    kino_imply_size(in, "model.length", kino_stored_size(in, "clip_order_linear.weight", 1));
    if (task->backbone == PROPOSALS_GTAD)
        study_gtad(task, in);
    else
        study_bmn(in);
    return true;
}

static void declare(const void *self, const kino_incoming *in __attribute__((unused)), kino_graph *graph)
{
    const proposals_task *task = self;
    kino_sstap_config alone = task->sstap;
    alone.mean_teacher = false;
    kino_sstap_loss(&(kino_sstap){&task->net, &alone, 1, .channels = task->data.width}, graph);
}

/* In PyTorch there is SSTAP with all of its parts, and the plain network. */
static void prepare(const void *self, kino_outgoing *out)
{
    const proposals_task *task = self;
    const kino_sstap_config *on = &task->sstap;
    out->keeps_teacher = task->backbone != PROPOSALS_GTAD && on->mean_teacher && on->reconstruction && on->order;
    if (out->keeps_teacher)
        return;
    kino_move_tensors(&out->file, "recons.", NULL, out->arena);
    kino_move_tensors(&out->file, "clip_order", NULL, out->arena);
    if (kino_sstap_uses_unlabelled(on))
        KINO_PUSH(out->arena, &out->notes,
                  "This choice of SSTAP's parts has no counterpart in PyTorch, so the file is of the plain network, "
                  "which predicts the same.");
}

const kino_checkpoint_names kino_proposals_exchange = {study, declare, .prepare = prepare};
