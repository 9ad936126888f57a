/* A step reads up to three kinds of batch, each under a prefix of its own: the labelled examples, followed by
 * pseudo-labelled ones in self-training, and by unlabelled ones if the model mixes those in; their companions; and one
 * drawn from all examples, for a mean teacher and the pretext losses. */
#include "train/batches.h"

#include "autograd/plan.h"
#include "data/sampler.h"
#include "train/augmentation.h"
#include "train/items.h"
#include "train/pretext.h"
#include "train/pseudo_labels.h"

#include <math.h>

struct kino_batches {
    kino_sampler labelled, unlabelled, all; /* a sampler that is not in use has a batch of 0 */
    KINO_LIST(kino_capacity) supervised;    /* of the labelled examples, and then of each list of companions */
    kino_capacity teacher;
    kino_augmenter augmenter;

    /* Self-training's places in a batch. Without pseudo-labels, as in its control, labelled examples take them. */
    struct {
        kino_examples examples;
        int places;
        kino_sampler sampler;
        kino_sampler rest; /* of labelled examples, for the places that `sampler` leaves */
        kino_arena arena;
    } pseudo;
};

static bool loss_takes_unlabelled(const kino_setup *setup)
{
    return setup->context.teacher.mean_teacher || setup->context.uses_unlabelled || kino_has_pretext(setup);
}

bool kino_learns_from_unlabelled(const kino_setup *setup)
{
    return setup->sampling.use_unlabelled && (loss_takes_unlabelled(setup) || setup->sampling.self_training);
}

static bool teacher_has_own_batch(const kino_setup *setup)
{
    return setup->context.teacher.mean_teacher && !setup->model->mixed_batch;
}

static kino_examples unlabelled_examples(const kino_setup *setup)
{
    const bool are_taken = setup->sampling.use_unlabelled && loss_takes_unlabelled(setup);
    return are_taken ? setup->dataset.examples[KINO_UNLABELLED] : (kino_examples){0};
}

static kino_sampler new_sampler(const kino_setup *setup, const char *purpose, size_t examples, int batch,
                                kino_arena *arena)
{
    return kino_sampler_new(setup->context.seed, purpose, (int)examples, (int)KINO_MIN((size_t)batch, examples), arena);
}

static long steps_of_epoch(const kino_setup *setup)
{
    const kino_dataset *dataset = &setup->dataset;
    const long batch = dataset->batching.batch;
    long examples = (long)dataset->examples[KINO_LABELLED].count;
    if (setup->sampling.epoch_over == KINO_EPOCH_OVER_ALL)
        examples = KINO_MAX(examples, (long)dataset->with_every_label);
    return dataset->batching.short_last_batch ? (examples + batch - 1) / batch : KINO_MAX(examples / batch, 1);
}

/* The more labels there are, the less a pseudo-label adds and the more its errors cost. So unless the user has set
 * their number, pseudo-labelled examples take the square of the unlabelled share as their share of a step, up to their
 * places. */
static int pseudo_labelled_in_step(const kino_setup *setup)
{
    const struct kino_batches *plan = setup->batches;
    const double unlabelled = (double)setup->dataset.examples[KINO_UNLABELLED].count;
    const double share = unlabelled / (unlabelled + (double)setup->dataset.examples[KINO_LABELLED].count);
    const int wanted = (int)ceil(share * share * (plan->labelled.batch + plan->pseudo.places));
    return setup->sampling.unlabelled_batch ? plan->pseudo.places : KINO_MIN(wanted, plan->pseudo.places);
}

static kino_sampler endless_sampler(const kino_setup *setup, const char *purpose, size_t count, int batch)
{
    kino_sampler sampler =
        kino_sampler_new(setup->context.seed, purpose, (int)count, batch, &setup->batches->pseudo.arena);
    sampler.rest = KINO_CARRY_REST;
    return sampler;
}

static void draw_pseudo_from(const kino_setup *setup, kino_examples examples)
{
    struct kino_batches *plan = setup->batches;
    const kino_examples labelled = setup->dataset.examples[KINO_LABELLED];
    const int taken = examples.count ? pseudo_labelled_in_step(setup) : plan->pseudo.places;
    plan->pseudo.examples = examples.count ? examples : labelled;
    plan->pseudo.sampler = endless_sampler(setup, "pseudo-labelled", plan->pseudo.examples.count, taken);
    plan->pseudo.rest = (kino_sampler){0};
    if (taken < plan->pseudo.places)
        plan->pseudo.rest = endless_sampler(setup, "more labelled", labelled.count, plan->pseudo.places - taken);
}

void kino_train_on_pseudo_labels(const kino_setup *setup, const kino_labels *kept)
{
    struct kino_batches *plan = setup->batches;
    kino_arena_free(&plan->pseudo.arena);
    draw_pseudo_from(setup, kino_pseudo_labelled_examples(setup, kept, &plan->pseudo.arena));
}

static void free_pseudo_labels(void *plan) { kino_arena_free(&((struct kino_batches *)plan)->pseudo.arena); }

static void plan_examples(kino_setup *setup, struct kino_batches *plan, kino_arena *arena)
{
    const kino_batching asked = setup->dataset.batching;
    const kino_examples labelled = setup->dataset.examples[KINO_LABELLED], unlabelled = unlabelled_examples(setup);
    const int unlabelled_batch = asked.unlabelled_batch ? asked.unlabelled_batch : asked.batch;

    plan->labelled = new_sampler(setup, "labelled", labelled.count, asked.batch, arena);
    plan->labelled.rest = asked.short_last_batch ? KINO_SHORT_REST : KINO_DROP_REST;
    plan->labelled.same_order = asked.same_order;
    kino_capacity capacity = {.prefix = "", .may_be_short = asked.short_last_batch};
    kino_fit_capacity(setup, &labelled, plan->labelled.batch, &capacity);
    if (setup->sampling.self_training) {
        kino_defer(arena, free_pseudo_labels, plan);
        plan->pseudo.places = unlabelled_batch;
        draw_pseudo_from(setup, (kino_examples){0});
        if (setup->sampling.use_unlabelled)
            kino_fit_capacity(setup, &setup->dataset.examples[KINO_UNLABELLED], 1, &capacity);
        capacity.items += unlabelled_batch;
    }
    capacity.labelled = capacity.items;

    if (setup->model->mixed_batch && unlabelled.count) {
        plan->unlabelled = new_sampler(setup, "unlabelled", unlabelled.count, unlabelled_batch, arena);
        capacity.items = 0;
        kino_fit_capacity(setup, &unlabelled, plan->unlabelled.batch, &capacity);
        capacity.items += capacity.labelled;
    }
    KINO_PUSH(arena, &plan->supervised, capacity);
    for (size_t i = 0; i < setup->dataset.companions.count; i++) {
        capacity.prefix = kino_format(arena, "companion%zu.", i + 1);
        kino_fit_capacity(setup, &setup->dataset.companions.items[i], plan->labelled.batch, &capacity);
        KINO_PUSH(arena, &plan->supervised, capacity);
    }

    for (size_t i = 0; i < plan->supervised.count; i++)
        kino_fit_augmented(&plan->augmenter, &plan->supervised.items[i]);

    if (teacher_has_own_batch(setup) || kino_has_pretext(setup)) {
        plan->all = new_sampler(setup, "all", labelled.count + unlabelled.count, unlabelled_batch, arena);
        plan->all.rest = KINO_CARRY_REST;
        plan->teacher.prefix = "unlabelled.";
        kino_fit_capacity(setup, &labelled, plan->all.batch, &plan->teacher);
        kino_fit_capacity(setup, &unlabelled, plan->all.batch, &plan->teacher);
        kino_fit_augmented(&plan->augmenter, &plan->teacher);
    }
    kino_capacity *taught = teacher_has_own_batch(setup) ? &plan->teacher : plan->supervised.items;
    taught->clean_prefix = plan->augmenter.disturbs ? "clean." : NULL;
}

bool kino_plan_batches(kino_setup *setup, kino_arena *arena, kino_error *err)
{
    if (setup->model->own_batches)
        return setup->model->own_batches->plan(&setup->context, &setup->info.steps_per_epoch, err);
    setup->batches = KINO_NEW(arena, struct kino_batches, 1);
    if (!kino_open_augmenter(setup, arena, &setup->batches->augmenter, err))
        return false;
    plan_examples(setup, setup->batches, arena);
    setup->info.steps_per_epoch = steps_of_epoch(setup);
    return true;
}

const char *kino_describe_batches(const kino_setup *setup, kino_arena *arena)
{
    const struct kino_batches *plan = setup->batches;
    const kino_model_context *model = &setup->context;
    if (!plan)
        return model->title;
    const bool has_own_teacher = setup->model->mixed_batch && setup->model->objective; /* which its title then names */
    const int taken = setup->sampling.use_unlabelled && plan->pseudo.places ? pseudo_labelled_in_step(setup) : 0;
    const char *pseudo = taken ? kino_format(arena, " + %d pseudo-labelled", taken) : "";
    return kino_format(arena, "%s%s on %d labelled%s + %d unlabelled in each step", model->title,
                       model->teacher.mean_teacher && !has_own_teacher ? " + mean teacher" : "",
                       plan->labelled.batch + plan->pseudo.places - taken, pseudo,
                       plan->unlabelled.batch + plan->all.batch);
}

static kino_model_context context_for(const kino_setup *setup, kino_capacity capacity)
{
    kino_model_context context = setup->context;
    context.batch = capacity;
    return context;
}

/* The mean squared difference between each item's outputs and the teacher's. */
static kino_tensor *distance_to_teacher(const kino_model *model, const kino_model_context *context,
                                        kino_model_outputs student, kino_graph *graph)
{
    const kino_model_outputs teacher = kino_teacher_outputs(context, model->forward, student, graph);
    kino_tensor *sum = NULL;
    for (int i = 0; i < KINO_MAX_OUTPUTS && student.at[i]; i++) {
        kino_tensor *distance = kino_mean(kino_item_mse(student.at[i], teacher.at[i]));
        sum = sum ? kino_add(sum, distance) : distance;
    }
    return sum;
}

kino_tensor *kino_record_loss(const kino_model *model, const kino_model_context *context, kino_graph *graph)
{
    if (model->objective)
        return model->objective(context, graph);
    const kino_model_outputs outputs = model->forward(context, graph);
    kino_tensor *loss = model->loss(context, outputs);
    if (model->mixed_batch && context->teacher.mean_teacher)
        return kino_add_consistency(&context->teacher, loss, distance_to_teacher(model, context, outputs, graph));
    return loss;
}

static kino_tensor *loss_of_examples(const kino_setup *setup, kino_graph *graph)
{
    const kino_model *model = setup->model;
    const struct kino_batches *plan = setup->batches;
    kino_tensor *loss = NULL;
    for (size_t i = 0; i < plan->supervised.count; i++) {
        const kino_model_context context = context_for(setup, plan->supervised.items[i]);
        kino_tensor *own = kino_record_loss(model, &context, graph);
        loss = loss ? kino_add(loss, own) : own;
    }
    if (!plan->all.batch)
        return loss;
    const kino_model_context context = context_for(setup, plan->teacher);
    loss = kino_add_pretext_losses(setup, &context, loss);
    if (!teacher_has_own_batch(setup))
        return loss;
    kino_tensor *consistency = model->consistency
                                   ? model->consistency(&context, graph)
                                   : distance_to_teacher(model, &context, model->forward(&context, graph), graph);
    return kino_add_consistency(&context.teacher, loss, consistency);
}

kino_objective kino_record_objective(const kino_setup *setup, kino_graph *graph)
{
    kino_tensor *loss =
        setup->batches ? loss_of_examples(setup, graph) : setup->model->objective(&setup->context, graph);
    if (loss && setup->task->variant.loss)
        loss = setup->task->variant.loss(setup->variant, loss);
    return (kino_objective){loss, setup->context.teacher.mean_teacher};
}

bool kino_fit_weights(kino_setup *setup, kino_weights *weights, kino_error *err)
{
    const kino_own_batches *own = setup->model->own_batches;
    return !own || !own->fit || own->fit(&setup->context, weights, err);
}

bool kino_begin_epoch(kino_setup *setup, kino_weights *weights, long epoch, bool midway, kino_error *err)
{
    const kino_own_batches *own = setup->model->own_batches;
    return !own || !own->begin_epoch || own->begin_epoch(&setup->context, weights, epoch, midway, err);
}

/* Fills a model's inputs with the items, which it leaves as the augmentation has made them. */
static bool fill_augmented(const kino_setup *setup, const kino_model_context *context, long step, kino_item_list items,
                           kino_arena *arena, kino_batch *batch, kino_error *err)
{
    const kino_augmenter *augmenter = &setup->batches->augmenter;
    const int count = (int)items.count;
    if (!kino_read_items(setup, context, items.items, count, arena, err))
        return false;
    kino_change_items_time(augmenter, context->batch.prefix, step, items, arena);

    kino_model_context clean = *context;
    clean.batch.prefix = context->batch.clean_prefix;
    if (clean.batch.prefix && kino_batch_has_prefix(batch, clean.batch.prefix))
        kino_put_items(setup, &clean, items.items, count, batch);

    if (!kino_disturb_items(augmenter, context->batch.prefix, step, items, arena, err))
        return false;
    kino_put_items(setup, context, items.items, count, batch);
    return true;
}

static void add_drawn(const kino_setup *setup, kino_sampler *sampler, const kino_examples *examples, bool labelled,
                      long step, kino_arena *arena, kino_item_list *items)
{
    const kino_ints drawn = sampler->batch ? kino_sampler_batch(sampler, step) : (kino_ints){0};
    for (size_t i = 0; i < drawn.count; i++)
        kino_add_items(setup, &examples->items[drawn.items[i]], labelled, arena, items);
}

static bool fill_supervised(kino_setup *setup, size_t part, kino_progress progress, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    struct kino_batches *plan = setup->batches;
    const kino_dataset *dataset = &setup->dataset;
    const kino_examples *examples = part ? &dataset->companions.items[part - 1] : &dataset->examples[KINO_LABELLED];
    kino_item_list items = {0};
    add_drawn(setup, &plan->labelled, examples, true, progress.step, &scratch, &items);
    add_drawn(setup, &plan->pseudo.sampler, &plan->pseudo.examples, true, progress.step, &scratch, &items);
    add_drawn(setup, &plan->pseudo.rest, &dataset->examples[KINO_LABELLED], true, progress.step, &scratch, &items);
    add_drawn(setup, &plan->unlabelled, &dataset->examples[KINO_UNLABELLED], false, progress.step, &scratch, &items);

    const kino_model_context context = context_for(setup, plan->supervised.items[part]);
    if (!fill_augmented(setup, &context, progress.step, items, &scratch, batch, err))
        return false;
    setup->model->targets(&context, items.items, (int)items.count, progress, batch);
    return true;
}

static bool fill_for_teacher(kino_setup *setup, long step, kino_batch *batch, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_examples *labelled = &setup->dataset.examples[KINO_LABELLED];
    const kino_examples *unlabelled = &setup->dataset.examples[KINO_UNLABELLED];
    const kino_ints drawn = kino_sampler_batch(&setup->batches->all, step);
    kino_item_list items = {0};
    for (size_t i = 0; i < drawn.count; i++) {
        const size_t n = (size_t)drawn.items[i];
        const kino_example *example =
            n < labelled->count ? &labelled->items[n] : &unlabelled->items[n - labelled->count];
        kino_add_items(setup, example, false, &scratch, &items);
    }
    const kino_model_context context = context_for(setup, setup->batches->teacher);
    return fill_augmented(setup, &context, step, items, &scratch, batch, err);
}

bool kino_fill_batch(kino_setup *setup, kino_progress progress, kino_batch *batch, kino_error *err)
{
    if (!setup->batches)
        return setup->model->own_batches->fill(&setup->context, progress, batch, err);
    kino_feed_epoch(progress.epoch, batch);
    for (size_t part = 0; part < setup->batches->supervised.count; part++)
        if (!fill_supervised(setup, part, progress, batch, err))
            return false;
    return !setup->batches->all.batch || fill_for_teacher(setup, progress.step, batch, err);
}
