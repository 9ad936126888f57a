/* From a teacher's predictions to pseudo-labels. Each array has one entry for each unlabelled video, or video and
 * query, in the order of their examples. */
#pragma once /* private to train */

#include "train/setup.h"

/* What the filter keeps: segments if the labelled examples and the predictions have those, and otherwise whole curves.
 * A segment's score becomes its weight, with a mean of 1. It reads no hidden label. */
const kino_labels *kino_filter_predictions(const kino_setup *setup, const kino_labels *found, kino_arena *arena);

/* Compares them with the hidden labels. A segment is right at an IoU of 0.5 with one of its class. Of curves, the steps
 * above the mean are compared. */
kino_pseudo_summary kino_measure_pseudo_labels(const kino_setup *setup, const kino_labels *kept);

/* The unlabelled examples that hold some of these, as examples of new videos or queries that have them as labels. */
kino_examples kino_pseudo_labelled_examples(const kino_setup *setup, const kino_labels *kept, kino_arena *arena);

/* An example's own labels. */
static inline const kino_labels *kino_labels_of(const kino_example *example)
{
    return example->query ? &example->query->labels : &example->video->labels;
}
