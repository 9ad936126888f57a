/* UniVTG with one more loss: a Dice loss on the foreground. The program is all of `kino`, with the task "dice".
 *
 *     cc extra_loss.c $(pkg-config --cflags --libs kino) -o extra_loss
 *     kino-demo-data data grounding
 *     ./extra_loss train grounding/demo task=dice model.dice_weight=2 data.root=data/grounding/qvhighlights -o run
 */
#include <kino/kino.h>

typedef struct {
    double dice_weight;
} dice_config;

static const kino_option dice_options[] = {
    KINO_OPTION(dice_config, dice_weight, .preset = "1", .range = "[0, inf)", .help = "The weight of the Dice loss."),
    {0},
};

/* The mean over samples of 1 - 2 sum(p y) / (sum(p) + sum(y)), with the sums over each sample's clips. */
static kino_tensor *dice(kino_tensor *p, kino_tensor *y)
{
    kino_tensor *overlap = kino_sum_to(kino_multiply(p, y), kino_per_item(p));
    kino_tensor *total = kino_sum_to(kino_add(p, y), kino_per_item(p));
    kino_tensor *each = kino_one_minus(kino_divide(kino_scale(overlap, 2), kino_at_least(total, 1e-6F)));
    return kino_mean_where(each, kino_above(total, 0)); /* a batch's last places may be empty */
}

static kino_tensor *add_dice(const void *options, kino_tensor *loss)
{
    const dice_config *cfg = options;
    kino_graph *graph = kino_graph_of(loss);
    kino_tensor *p = kino_sigmoid(kino_named(graph, "predicted_logit"));
    return kino_add_term(loss, "dice", cfg->dice_weight, dice(p, kino_named(graph, "foreground")));
}

int main(int argc, char **argv)
{
    const kino_task task = kino_derive_task(&kino_grounding_task, .name = "dice", .summary = "UniVTG with a Dice loss",
                                            .options = dice_options, .size = sizeof(dice_config), .loss = add_dice);
    return kino_main(argc, argv, (const kino_task *[]){&task, &kino_grounding_task, NULL});
}
