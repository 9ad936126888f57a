/* The trainer's part in settling `auto` options. While the data opens, the task settles what the files tell, then the
 * model its sizes, and last the trainer what is left. A run's config.yaml has the settled values, and whatever goes on
 * from that run takes them from there. */
#pragma once

#include "train/setup.h"

/* The sizes of the videos that are labelled in these annotations, which have their timelines. */
kino_data_sizes kino_measure_labels(const kino_annotations *annotations);

/* A task calls this when it has settled its own options, and before it needs the model's window. The model settles its
 * options, and is opened again. */
bool kino_fit_model(const kino_request *request, const kino_data_sizes *sizes, kino_error *err);

/* Once the task has listed its examples. */
void kino_settle_batch(kino_setup *setup);
/* Once the steps of an epoch are known. */
void kino_settle_epochs(kino_setup *setup);

/* Fails for an option that nothing has settled, or that has refused its value. */
bool kino_check_settled(const kino_setup *setup, kino_error *err);

/* Prints each settled option with its reason. */
void kino_describe_settled(const kino_setup *setup);
