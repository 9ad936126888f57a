/* The trainer's own options, and the binding of every table that a task and a model have to one setup. */
#include "train/choice.h"

#include "base/text.h"
#include "train/pretext.h"
#include "train/self_training.h"

#include <string.h>

#define OPTION(field, ...) KINO_OPTION(kino_run_config, field, __VA_ARGS__)
static const kino_option run_options[] = {
    OPTION(task, .help = "The task to train for.", .fixes_weights = true),
    OPTION(seed, .preset = "0", .range = "[0, inf)", .help = "The seed of the first weights, the batches and dropout."),
    OPTION(protocol, .preset = "sound", .choices = "sound|published",
           .help = "With published, the authors' behaviour replaces each default of Kino's that is sounder."),
    OPTION(threads, .preset = "0", .range = "[0, 1024]", .help = "The number of threads; 0 takes every core.",
           .may_change = true),
    OPTION(device, .preset = "auto", .choices = KINO_DEVICES, .help = "The device that computes.", .may_change = true),
    OPTION(precision, .preset = "auto", .choices = KINO_PRECISIONS,
           .help = "The factors of large products are rounded to this, and fp32 is exact. With auto it is int16 on an "
                   "x86 CPU with AVX2, fp32 on other CPUs and for a run that began in it, and bf16 on a GPU.",
           .may_change = true),
    OPTION(recipe, .preset = "", .may_change = true,
           .help = "The recipe of `kino extract` that made the features, if the run records none; any lifts the check "
                   "of recipes."),
    OPTION(weights, .preset = "", .help = "Where the recipe's backbone is, to read videos or text.",
           .may_change = true),
    OPTION(debug, .preset = "false", .help = "Run op by op and name the first that gives a NaN.", .may_change = true),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_loop_config, field, __VA_ARGS__)
static const kino_option loop_options[] = {
    OPTION(epochs, .preset = "10", .range = "[0, 1000000]", .help = "The run has so many epochs.", .may_be_auto = true,
           .may_change = true),
    OPTION(steps_per_epoch, .preset = "0", .range = "[0, inf)", .may_be_auto = true,
           .help =
               "The steps in an epoch; 0 for one pass over the examples, auto for crops that add up to their length."),
    OPTION(epoch_share, .preset = "1", .range = "(0, 1]",
           .help = "Every epoch takes only this share of its steps, which shortens the whole schedule alike."),
    OPTION(max_steps, .preset = "0", .range = "[0, inf)", .help = "End the run after so many steps; 0 for no limit.",
           .may_change = true),
    OPTION(init, .preset = "[]", .is_path = true, .help = "Start from the weights of these runs or safetensors files."),
    OPTION(keep, .preset = "last", .published = "test", .choices = "last|held_out|test",
           .help = "Report the last epoch, or the best one on the held-out or the test videos."),
    OPTION(validate_every, .preset = "1", .range = "[1, inf)",
           .help = "The epochs between two validations, by which train.keep chooses."),
    OPTION(patience, .preset = "0", .range = "[0, 1000000]", .may_change = true,
           .help = "Stop early after so many validations in a row without a better one; 0 never to."),
    OPTION(log_every, .preset = "10", .range = "[1, inf)", .help = "The steps between rows of metrics.jsonl."),
    OPTION(save_minutes, .preset = "10", .range = "[0, inf)",
           .help = "At most so many minutes pass between two checkpoints.", .may_change = true),
    OPTION(divergence, .preset = "5", .range = "[0, inf)",
           .help = "Stop if the loss stays this many times its first value; 0 never to.", .may_change = true),
    {0},
};
#undef OPTION

static const kino_option network_options[] = {
    KINO_OPTION(kino_run_config, network, .preset = "", .fixes_weights = true, .help = "The model to train."),
    {0},
};

#define OPTION(field, ...) KINO_OPTION(kino_eval_config, field, __VA_ARGS__)
static const kino_option scoring_options[] = {
    OPTION(split, .preset = "test", .choices = "test|held_out", .help = "The videos to score."),
    OPTION(criterion, .preset = "",
           .help = "The metric by which train.keep chooses, or loss; empty for the benchmark's first."),
    {0},
};

static const kino_option inference_options[] = {
    OPTION(batch, .preset = "1", .range = "[1, 4096]", .help = "So many examples are predicted at once."),
    OPTION(network, .preset = "student", .choices = "student|teacher",
           .help = "The student's or the mean teacher's weights predict."),
    {0},
};
#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_sampling_config, field, __VA_ARGS__)
static const kino_option sampling_options[] = {
    OPTION(batch, .preset = "16", .range = "[1, 4096]", .help = "The labelled examples in a step.",
           .may_be_auto = true),
    OPTION(unlabelled_batch, .preset = "0", .range = "[0, 4096]",
           .help = "The examples without labels in a step of semi-supervised training; 0 for the task's rule."),
    OPTION(epoch_over, .preset = "all", .published = "labelled", .choices = "all|labelled",
           .help = "With all, an epoch is as long as with every label, so that all fractions get equal updates."),
    {0},
};

static const kino_option method_options[] = {
    OPTION(self_training, .preset = "false",
           .help = "Train a teacher first, and then also on its best predictions for the unlabelled videos."),
    OPTION(use_unlabelled, .preset = "true",
           .help = "With false, a semi-supervised method runs as its control: the same training on the labelled videos "
                   "alone."),
    {0},
};

#undef OPTION

#define OPTION(field, ...) KINO_OPTION(kino_scaling_config, field, .learned = true, .fixes_weights = true, __VA_ARGS__)
static const kino_option scaling_options[] = {
    OPTION(standardize, .preset = "none", .choices = "none|global|channels", .may_be_auto = true,
           .help =
               "Centre the features on the training videos' mean, and divide by one deviation or by each channel's."),
    OPTION(video_mean, .preset = "0", .range = "[0, 1]",
           .help = "The share of each video's own mean that data.standardize takes off first."),
    {0},
};

static const kino_section scaling_sections[] = {{"data", scaling_options, offsetof(kino_setup, scaling)}, {0}};

static const kino_section common_sections[] = {
    {"", run_options, offsetof(kino_setup, run)},
    {"train", loop_options, offsetof(kino_setup, loop)},
    {"train", kino_optimizer_options, offsetof(kino_setup, optimizer)},
    {"eval", scoring_options, offsetof(kino_setup, eval)},
    {0},
};

static const kino_section network_sections[] = {{"model", network_options, offsetof(kino_setup, run)}, {0}};

/* For a model that trains on the task's examples. */
static const kino_section example_sections[] = {
    {"model", kino_mean_teacher_options, offsetof(kino_setup, context.teacher)},
    {"train", sampling_options, offsetof(kino_setup, sampling)},
    {"augment", kino_augment_options, offsetof(kino_setup, augment)},
    {"eval", inference_options, offsetof(kino_setup, eval)},
    {0},
};

static kino_option_owner owner_of(const kino_setup *setup, const kino_section *section, const void *whole)
{
    if (whole == setup || section->options == kino_data_options)
        return KINO_TRAINER_OPTION;
    return whole == setup->self ? KINO_TASK_OPTION : KINO_MODEL_OPTION;
}

/* For such a model, or a task that makes pseudo-labels itself. */
static const kino_section method_sections[] = {
    {"train", method_options, offsetof(kino_setup, sampling)},
    {"pseudo", kino_pseudo_options, offsetof(kino_setup, pseudo)},
    {0},
};

static const kino_section pretext_sections[] = {{"pretext", kino_pretext_options, offsetof(kino_setup, pretext)}, {0}};

static void bind(kino_setup *setup, const kino_section *sections, void *whole)
{
    for (const kino_section *section = sections; section && section->options; section++) {
        void *config = (char *)whole + section->offset;
        if (section->options == kino_data_options) {
            setup->data = config;
            setup->data->recipes = &setup->recipes;
        }
        for (const kino_option *option = section->options; option->name; option++) {
            if (option->of_trunk && setup->task->variant.model)
                kino_option_set(option, option->preset, config, setup->arena, &(kino_error){0});
            else
                KINO_PUSH(setup->arena, &setup->options,
                          (kino_bound_option){kino_option_key(section, option, setup->arena), option, .config = config,
                                              .owner = owner_of(setup, section, whole)});
        }
    }
}

static void set_defaults(kino_setup *setup, const char *const *defaults)
{
    for (; defaults && *defaults; defaults++)
        for (size_t i = 0; i < setup->options.count; i++) {
            kino_bound_option *bound = &setup->options.items[i];
            const char *published = kino_after(*defaults, "published ");
            const char *rest = kino_after(published ? published : *defaults, bound->key);
            if (!rest || *rest != '=')
                continue;
            if (published) {
                kino_option *option = kino_copy(setup->arena, bound->option, 1, sizeof *option);
                option->published = rest + 1;
                bound->option = option;
            } else {
                bound->preset = rest + 1;
            }
        }
}

kino_setup *kino_new_setup(kino_choice choice, kino_arena *arena)
{
    const kino_task *task = choice.task;
    const kino_model *model = choice.model;
    kino_setup *setup = KINO_NEW(arena, kino_setup, 1);
    *setup = (kino_setup){arena, task, model, .self = kino_alloc(arena, 1, task->size),
                          .variant = kino_alloc(arena, 1, task->variant.size)};
    setup->context = (kino_model_context){.self = kino_alloc(arena, 1, model ? model->size : 0),
                                          .trunk = {task->name, task->variant.model, setup->variant},
                                          .arena = arena,
                                          .task = (char *)setup->self + task->shared,
                                          .automatic = &setup->automatic};
    bind(setup, common_sections, setup);
    bind(setup, task->sections, setup->self);
    if (model && setup->data)
        bind(setup, scaling_sections, setup);
    if (model && !task->model)
        bind(setup, network_sections, setup);
    if (model)
        bind(setup, model->sections, setup->context.self);
    const bool takes_examples = model && !model->own_batches && model->forward;
    if (takes_examples)
        bind(setup, example_sections, setup);
    if (takes_examples || (model && task->add_pseudo_labels))
        bind(setup, method_sections, setup);
    if (takes_examples && model->encode)
        bind(setup, pretext_sections, setup);
    bind(setup, (const kino_section[]){{"model", task->variant.options, 0}, {0}}, setup->variant);
    set_defaults(setup, task->defaults);
    set_defaults(setup, model ? model->defaults : NULL);
    return setup;
}
