#include "train/tasks/semi.h"

#include "kino/layers.h"

#define OPTION(field, ...) KINO_OPTION(kino_semi_config, field, __VA_ARGS__)
const kino_option kino_semi_train_options[] = {
    OPTION(epoch_over, .preset = "all", .published = "labelled", .choices = "all|labelled",
           .help = "all: an epoch is as long as with every label, so fractions get equal updates"),
    {0},
};

const kino_option kino_semi_eval_options[] = {
    OPTION(network, .preset = "student", .choices = "student|teacher", .help = "whose weights predict"),
    {0},
};

bool kino_check_semi(const kino_semi_config *cfg, bool mean_teacher, kino_error *err)
{
    return cfg->network == KINO_STUDENT_PREDICTS || mean_teacher ||
           kino_fail(err, "eval.network: there is no teacher with model.mean_teacher=false");
}

size_t kino_epoch_items(const kino_semi_config *cfg, size_t labelled, size_t with_every_label)
{
    return cfg->epoch_over == KINO_EPOCH_OVER_ALL ? with_every_label : labelled;
}

void kino_use_predicting_network(const kino_semi_config *cfg, kino_graph *graph)
{
    kino_set_scope(graph, cfg->network == KINO_TEACHER_PREDICTS ? KINO_TEACHER : "");
}
