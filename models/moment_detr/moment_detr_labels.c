/* The inputs of Moment-DETR's loss, and how a batch's labels are packed into them. */
#include "models/moment_detr/moment_detr.h"

kino_moment_labels kino_moment_label_inputs(const kino_moment_detr_config *cfg, kino_grounding_batch in)
{
    kino_graph *graph = kino_graph_of(in.text);
    const kino_shape one = kino_per_item(in.text), pairs = kino_with_length(one, KINO_SALIENCY_PAIRS, 1);
    kino_moment_labels labels;
    labels.windows = kino_input(graph, "windows", kino_with_length(one, cfg->max_windows, 2));
    labels.window_count = kino_input(graph, "window_count", one);
    labels.higher = kino_integer_input(graph, "higher", pairs);
    labels.lower = kino_integer_input(graph, "lower", pairs);
    labels.has_pairs = kino_input(graph, "has_pairs", one);
    labels.present = kino_input(graph, "present", one);
    return labels;
}

void kino_fill_moment_detr(const kino_moment_detr_config *cfg, const kino_grounding_room *room,
                           const kino_moment_target *targets, int count, kino_batch *batch)
{
    const int *starts = kino_grounding_starts(room, false, batch);
    int *higher = kino_batch_integers(batch, "higher"), *lower = kino_batch_integers(batch, "lower");
    float *windows = kino_batch_floats(batch, "windows");
    for (int i = 0; i < room->samples; i++) {
        const kino_moment_target target = i < count ? targets[i] : (kino_moment_target){0};
        for (int k = 0; k < 2 * cfg->max_windows; k++)
            *windows++ = k < 2 * target.window_count ? target.windows[k] : 0;
        for (size_t pair = 0; pair < KINO_SALIENCY_PAIRS; pair++) {
            *higher++ = target.pairs ? starts[i] + target.pairs[2 * pair] : -1;
            *lower++ = target.pairs ? starts[i] + target.pairs[2 * pair + 1] : -1;
        }
        kino_batch_floats(batch, "window_count")[i] = (float)target.window_count;
        kino_batch_floats(batch, "has_pairs")[i] = target.pairs != NULL;
        kino_batch_floats(batch, "present")[i] = i < count;
    }
}
