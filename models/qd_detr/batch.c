/* What the host prepares for QD-DETR: the weights of the rank loss, the negative pairs, and the authors' masks. */
#include "models/inputs.h"
#include "models/qd_detr/qd_detr.h"

#include <math.h>
#include <string.h>

enum { TOP_LEVEL = 12 }; /* three annotators' marks of 0 to 4 */

/* Head h of item b also obeys the padding of item (heads b + h) mod count. Each item has the sentence of the one
 * `shift` places after it. */
static void fill_foreign_masks(const kino_model_context *model, const kino_item *items, int count, int shift,
                               float *hidden_from)
{
    const int heads = ((const kino_grounding_config *)model->self)->heads;
    for (int head = 0; hidden_from && head < count * heads; head++) {
        const int other = head % count, words = items[(other + shift) % count].words;
        for (int word = 0; word < model->batch.words; word++)
            *hidden_from++ = (float)(word < words ? model->batch.steps : items[other].timeline.steps);
    }
}

void kino_fill_qd_detr_inputs(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    kino_fill_set_inputs(model, items, count, batch);
    fill_foreign_masks(model, items, count, 0, kino_model_floats(model, batch, "hidden_from"));
    fill_foreign_masks(model, items, count, 1, kino_model_floats(model, batch, "mismatched_hidden_from"));
}

/* A clip's level is its mean mark, with the range of the marks stretched to [0, TOP_LEVEL]. Without marks it is 1
 * inside the first window. */
static int *levels_of(const kino_qd_detr_config *cfg, const kino_item *item, kino_arena *arena)
{
    const kino_query_detail *detail = item->detail;
    const double lowest = cfg->mark_range.items[0], highest = cfg->mark_range.items[1];
    const double rounding = 1e-4; /* of a mean that was stored as a float */
    int *levels = KINO_NEW(arena, int, item->timeline.steps);
    for (int clip = 0; clip < item->timeline.steps; clip++)
        if (kino_is_relevant(item, clip)) {
            const double mark = item->labels->curve.values[clip] + detail->neutral_mark;
            levels[clip] = (int)fmin(fmax(TOP_LEVEL * (mark - lowest) / (highest - lowest) + rounding, 0), TOP_LEVEL);
        }
    if (!item->labels->curve.steps && item->labels->segments.count) {
        const kino_clip_range inside = kino_clips_of_first_window(item);
        for (int clip = inside.first; clip < inside.first + inside.count; clip++)
            levels[clip] = 1;
    }
    return levels;
}

/* For each level g from 1 to 11, the rank loss takes the mean over the clips that reach g, and it divides their sum by
 * 12. So it is one weighted sum over the clips. */
static void weigh_clips(const int *levels, int clips, float *weights)
{
    double weight_at[TOP_LEVEL + 1] = {0};
    for (int level = 1; level <= TOP_LEVEL; level++) {
        int reaching = 0;
        for (int clip = 0; clip < clips; clip++)
            reaching += levels[clip] >= level;
        const bool counts = reaching && level < TOP_LEVEL;
        weight_at[level] = weight_at[level - 1] + (counts ? 1.0 / reaching / TOP_LEVEL : 0);
    }
    for (int clip = 0; clip < clips; clip++)
        weights[clip] = (float)weight_at[levels[clip]];
}

/* Another item's sentence is no wrong one if it is the item's own, or is said of the same video. */
static bool is_true_pair(const kino_model_context *model, const kino_item *item, const kino_item *other)
{
    const size_t bytes = sizeof *item->tokens * item->words * model->text_width;
    const bool same_sentence = item->words == other->words && memcmp(item->tokens, other->tokens, bytes) == 0;
    return same_sentence || (item->video && item->video == other->video);
}

void kino_fill_qd_detr_contrasts(const kino_model_context *model, const kino_item *items, int count, kino_batch *batch)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_qd_detr_config *cfg = model->self;
    float *weights = kino_model_floats(model, batch, "rank_weights");
    for (int i = 0; i < count; weights += items[i++].timeline.steps)
        weigh_clips(levels_of(cfg, &items[i], &scratch), items[i].timeline.steps, weights);

    int *mismatched = kino_model_integers(model, batch, "mismatched");
    float *has_negative = kino_model_floats(model, batch, "has_negative");
    for (int i = 0; mismatched && i < model->batch.items; i++) {
        mismatched[i] = i < count ? (i + 1) % count : i;
        has_negative[i] = i < count && (cfg->false_negatives || !is_true_pair(model, &items[i], &items[mismatched[i]]));
    }
}

void kino_draw_qd_detr_targets(const kino_model_context *model, const kino_item *items, int count,
                               kino_progress progress, kino_batch *batch)
{
    kino_draw_set_targets(model, items, count, progress, batch);
    kino_fill_qd_detr_contrasts(model, items, count, batch);
}
