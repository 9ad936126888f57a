/* Candidate i is the partner of clip i, so the candidates are the clips with the two sides of the pairs swapped. */
#include "models/contrast.h"

static const char LEFT_OUT[] = "left_out";

static int partner_of(int clip, int pairs) { return clip < 2 * pairs ? (clip + pairs) % (2 * pairs) : clip; }

kino_tensor *kino_contrast_pairs(kino_tensor *embeddings, int pairs, double temperature)
{
    KINO_SCOPED_ARENA(scratch);
    kino_graph *graph = kino_graph_of(embeddings);
    const int clips = kino_shape_of(embeddings).items;
    int *partners = KINO_NEW(&scratch, int, clips);
    for (int clip = 0; clip < clips; clip++)
        partners[clip] = partner_of(clip, pairs);
    kino_tensor *candidates = kino_take(embeddings, kino_integer_constant(graph, kino_matrix(clips, 1), partners));
    kino_tensor *left_out = kino_input(graph, LEFT_OUT, kino_matrix(2 * pairs, clips));
    kino_tensor *loss =
        kino_contrastive_loss(kino_items(embeddings, 0, 2 * pairs), candidates, left_out, (float)temperature);
    return kino_add_term(NULL, "contrastive", 1, loss);
}

void kino_fill_contrast(const int *videos, int clips, int pairs, const int *families, kino_batch *batch)
{
    float *left_out = kino_batch_floats(batch, LEFT_OUT);
    for (int clip = 0; clip < 2 * pairs; clip++)
        for (int candidate = 0; candidate < clips; candidate++)
            *left_out++ = candidate != clip && families[videos[partner_of(candidate, pairs)]] == families[videos[clip]];
}
