/* A dense teacher (Zhou et al., ECCV 2022) for ActionFormer. The teacher's surest points are targets as they are, with
 * no threshold and no NMS, and all other points are background. Unlike a squared error, that sharpens. */
#include "eval/metrics/ranking.h"
#include "models/actionformer/actionformer.h"

#include <math.h>

/* inputs: each point's best probability [points, 1], and the share of the points to mark with 1. */
static void mark_surest(void *context __attribute__((unused)), const kino_host_input *inputs, void *marks)
{
    KINO_SCOPED_ARENA(scratch);
    const int points = inputs[0].rows;
    const float *best = inputs[0].values, share = *(const float *)inputs[1].values;
    double *scores = KINO_NEW(&scratch, double, points);
    for (int i = 0; i < points; i++)
        scores[i] = best[i];
    const int *order = kino_rank(scores, sizeof *scores, points, KINO_EARLIER_FIRST, &scratch);
    for (int i = 0; i < points && i < lroundf(share * (float)points); i++)
        ((float *)marks)[order[i]] = 1;
}

kino_tensor *kino_actionformer_consistency(const kino_model_context *model, kino_graph *graph)
{
    const kino_model_outputs student = kino_actionformer_forward(model, graph);
    const kino_model_outputs teacher = kino_teacher_outputs(model, kino_actionformer_forward, student, graph);
    kino_tensor *logits = student.at[KINO_LOGITS];

    /* As large a share of the points is kept as is positive in the labelled batch. */
    kino_tensor *share = kino_mean(kino_above(kino_named(graph, "target_weights"), 0));
    kino_tensor *probability = kino_sigmoid(teacher.at[KINO_LOGITS]);
    kino_tensor *best = kino_max_to(probability, kino_per_row(logits));
    kino_tensor *kept = kino_on_host(kino_per_row(logits), .compute = mark_surest, .inputs = {best, share});

    /* sum (p - y)^2 BCE(p, y) / the sum of the kept points' best probabilities */
    kino_tensor *y = kino_multiply(probability, kept);
    kino_tensor *focal =
        kino_multiply(kino_squared_error(kino_sigmoid(logits), y), kino_binary_cross_entropy(logits, y));
    kino_tensor *classification = kino_divide(kino_sum(focal), kino_at_least(kino_sum(kino_multiply(best, kept)), 1));

    /* A teacher's segment of no length would divide by 0. */
    kino_tensor *goal = kino_at_least(teacher.at[KINO_DISTANCES], 1e-3F);
    return kino_add(classification, kino_mean_where(kino_distance_iou_loss(student.at[KINO_DISTANCES], goal), kept));
}
