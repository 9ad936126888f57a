/* A new model for summarization: a temporal convolutional network. The program is all of `kino`, with the task "tcn".
 *
 *     cc new_model.c $(pkg-config --cflags --libs kino) -o new_model
 *     kino-demo-data data summarization
 *     ./new_model train summarization/demo task=tcn model.blocks=3 data.root=data/summarization -o run
 */
#include <kino/kino.h>

typedef struct {
    int hidden, blocks;
    double dropout;
} tcn_config;

#define OPTION(field, ...) KINO_OPTION(tcn_config, field, __VA_ARGS__)
static const kino_option tcn_options[] = {
    OPTION(hidden, .preset = "128", .range = "[1, 4096]", .fixes_weights = true, .help = "The width of the blocks."),
    OPTION(blocks, .preset = "2", .range = "[0, 64]", .fixes_weights = true, .help = "The number of residual blocks."),
    OPTION(dropout, .preset = "0.1", .range = "[0, 1)", .help = "The share of units dropped in training."),
    {0},
};

/* Scores [steps, 1] for features x [steps, d]. x packs whole videos, and a convolution stays inside each. */
static kino_tensor *tcn(const void *options, kino_tensor *x)
{
    const tcn_config *cfg = options;
    kino_arena *arena = kino_graph_arena(kino_graph_of(x));
    kino_tensor *h = kino_linear(x, "embed", .out = cfg->hidden);
    for (int i = 0; i < cfg->blocks; i++) {
        /* h += dropout(gelu(conv(norm(h)))) */
        kino_tensor *branch = kino_layer_norm(h, kino_format(arena, "blocks.%d.norm", i));
        branch = kino_conv(branch, kino_format(arena, "blocks.%d.conv", i), .out = cfg->hidden, .size = 3);
        h = kino_add(h, kino_dropout(kino_gelu(branch), (float)cfg->dropout));
    }
    return kino_sigmoid(kino_linear(h, "score", .out = 1));
}

int main(int argc, char **argv)
{
    const kino_task task =
        kino_derive_task(&kino_summarization_task, .name = "tcn", .summary = "summaries with a convolutional network",
                         .options = tcn_options, .size = sizeof(tcn_config), .model = tcn);
    return kino_main(argc, argv, (const kino_task *[]){&task, &kino_summarization_task, NULL});
}
