/* Adds a consistency term to a loss, with a weight that rises over the first epochs. */
#include "kino/layers.h"

#define OPTION(field, ...) KINO_OPTION(kino_mean_teacher_config, field, __VA_ARGS__)
const kino_option kino_mean_teacher_options[] = {
    OPTION(mean_teacher, .preset = "false", .help = "Also learn without labels, from a moving average of the model."),
    OPTION(consistency_weight, .preset = "1", .range = "[0, inf)",
           .help = "The final weight of the mean teacher's loss."),
    OPTION(ramp_epochs, .preset = "5", .range = "(0, inf)",
           .help = "The mean teacher's loss reaches its final weight after so many epochs."),
    {0},
};

static const char EPOCH[] = "epoch";

kino_tensor *kino_ramp_up(kino_tensor *term, double weight, double epochs)
{
    kino_tensor *epoch = kino_input(kino_graph_of(term), EPOCH, kino_matrix(1, 1));
    kino_tensor *left = kino_relu(kino_one_minus(kino_scale(epoch, 1 / epochs)));
    return kino_multiply(term, kino_scale(kino_exp(kino_scale(kino_square(left), -5)), weight));
}

void kino_feed_epoch(long epoch, kino_batch *batch)
{
    float *input = kino_batch_floats(batch, EPOCH);
    if (input)
        *input = (float)epoch;
}

kino_tensor *kino_add_consistency(const kino_mean_teacher_config *cfg, kino_tensor *loss, kino_tensor *consistency)
{
    return kino_add(loss,
                    kino_ramp_up(kino_output(consistency, "consistency"), cfg->consistency_weight, cfg->ramp_epochs));
}
