#include "vrag.h"

#define FIRST_LAYER "downsample_net.net.net.0.weight"
#define FIRST_SCORES "gnn.batch_similarity_fn1."

static bool study(const void *self __attribute__((unused)), kino_incoming *in, kino_error *err __attribute__((unused)))
{
    kino_imply_size(in, "model.hidden", kino_stored_size(in, FIRST_LAYER, 0));
    kino_imply_size(in, "model.keys", kino_stored_size(in, FIRST_SCORES "query_net.weight", 0));
    kino_imply_size(in, "model.layers", kino_stored_layers(in, "gnn.gc_layer", 1, ".net.net.0.weight"));
    kino_imply_size(in, "model.embedding", kino_stored_size(in, "embedding_net.2.weight", 0));
    kino_imply(in, "model.whitening=%d", kino_stored_size(in, KINO_WHITENING_MATRIX, 0));
    return true;
}

/* The width of a region is no option: it comes with the features. */
static void declare(const void *self, const kino_incoming *in, kino_graph *graph)
{
    const kino_vrag_config *model = &((const vrag_task *)self)->model;
    const int channels = KINO_MAX(kino_stored_size(in, model->whitening ? KINO_WHITENING_MATRIX : FIRST_LAYER, 1), 1);
    kino_vrag(model, kino_input(graph, "features", kino_packed(graph, "offsets", 1, 1, 1, channels)), 1);
}

static void prepare(const void *self __attribute__((unused)), kino_outgoing *out)
{
    static const char *assumed[] = {
        "model.mixing=attention",        "model.pooling=attention",      "model.parts=all",
        "model.shared_projection=false", "model.normalize_inputs=false", "model.whitening=0"};
    out->assumed = (kino_strings){assumed, KINO_COUNT(assumed), KINO_COUNT(assumed)};
}

const kino_checkpoint_names kino_vrag_exchange = {study, declare, .prepare = prepare};
