#include "proposals.h"

#include "kino/layers.h"
#include "kino/task.h"

#include <math.h>

#define OPTION(field, ...) KINO_OPTION(proposals_batching, field, __VA_ARGS__)
static const kino_option batching_options[] = {
    OPTION(batch, .preset = "16", .range = "[1, 4096]", .help = "labelled clips in a step"),
    OPTION(scarce_batch, .preset = "0", .published = "8", .range = "[0, 4096]",
           .help = "the same with 20% of the labels or fewer; 0 for no change"),
    OPTION(unlabelled_batch, .preset = "0", .range = "[0, 4096]",
           .help = "unlabelled clips in a step; 0 for the paper's 4 to 24, by their share"),
    OPTION(use_unlabelled, .preset = "true", .help = "false: the teacher, R and C see the labelled videos alone"),
    {0},
};

static const kino_option backbone_options[] = {
    KINO_OPTION(proposals_task, backbone, .preset = "bmn", .choices = "bmn|gtad", .fixes_weights = true,
                .help = "the network that proposes"),
    {0},
};

static const kino_option loader_options[] = {
    KINO_OPTION(proposals_task, gtad_loader, .preset = "false", .published = "true", .learned = true,
                .help = "gtad: cut, label and time the clips as its authors' code does, not as for BMN"),
    {0},
};

static const kino_section sections[] = {
    {"data", kino_data_options, offsetof(proposals_task, data.common)},
    {"data", kino_action_options, offsetof(proposals_task, data)},
    {"data", loader_options, 0},
    {"model", backbone_options, 0},
    {"model", kino_bmn_options, offsetof(proposals_task, bmn)},
    {"model", kino_gtad_options, offsetof(proposals_task, gtad)},
    {"model", kino_sstap_options, offsetof(proposals_task, sstap)},
    {"train", batching_options, offsetof(proposals_task, batching)},
    {"train", kino_semi_train_options, offsetof(proposals_task, semi)},
    {"eval", kino_semi_eval_options, offsetof(proposals_task, semi)},
    {"eval", kino_proposals_decoding_options, offsetof(proposals_task, decoding)},
    {"eval", kino_proposals_truth_options, offsetof(proposals_task, truth_files)},
    {0},
};

static bool check_options(const proposals_task *task, kino_error *err)
{
    const kino_bmn_config *bmn = &task->bmn;
    if (bmn->durations > bmn->length)
        return kino_fail(err, "model.durations: %d is more than a clip's model.length of %d", bmn->durations,
                         bmn->length);
    if (task->data.width % bmn->groups || bmn->hidden_1d % bmn->groups)
        return kino_fail(err, "model.groups: %d must divide both data.width (%d) and model.hidden_1d (%d)", bmn->groups,
                         task->data.width, bmn->hidden_1d);
    if (task->backbone == PROPOSALS_GTAD && task->gtad.neighbours > bmn->length)
        return kino_fail(err, "model.neighbours: %d is more than a clip's model.length of %d", task->gtad.neighbours,
                         bmn->length);
    if (task->gtad.map_size % 2 == 0)
        return kino_fail(err, "model.map_size: %d is not odd", task->gtad.map_size);
    return kino_check_semi(&task->semi, task->sstap.mean_teacher, err);
}

static void plan_batches(proposals_task *task, kino_findings *findings)
{
    const kino_action_set *set = task->set;
    const proposals_batching *asked = &task->batching;
    const int labelled = (int)set->clips[KINO_LABELLED].count, unlabelled = (int)set->clips[KINO_UNLABELLED].count;
    const double unlabelled_per_labelled =
        (double)set->video_count[KINO_UNLABELLED] / (double)set->video_count[KINO_LABELLED];
    const bool scarce = asked->scarce_batch && round(100 / (1 + unlabelled_per_labelled)) <= 20;
    const int batch = scarce ? asked->scarce_batch : asked->batch;
    const int by_share = (int)fmin(fmax(4 * rint(batch * unlabelled_per_labelled / 4), 4), 24);

    task->model = (kino_sstap){&task->net, &task->sstap, KINO_MIN(batch, labelled), .channels = task->data.width};
    if (asked->use_unlabelled && kino_sstap_uses_unlabelled(&task->sstap))
        task->model.unlabelled = KINO_MIN(asked->unlabelled_batch ? asked->unlabelled_batch : by_share, unlabelled);
    task->labelled =
        kino_sampler_new(task->request.seed, "labelled", labelled, task->model.labelled, task->request.arena);
    task->unlabelled =
        kino_sampler_new(task->request.seed, "unlabelled", unlabelled, task->model.unlabelled, task->request.arena);
    const long clips = (long)kino_epoch_items(&task->semi, labelled, set->clips_with_every_label);
    findings->steps_per_epoch = KINO_MAX(clips / batch, 1);
}

static const char *summarise(const proposals_task *task)
{
    const kino_sstap_config *on = &task->sstap;
    const char *trains =
        kino_format(task->request.arena, "%s%s%s%s%s%s on %d labelled + %d unlabelled clips a step", task->net.name,
                    on->mean_teacher ? " + mean teacher" : "", on->mean_teacher && on->shift ? " + shift" : "",
                    on->mean_teacher && on->flip ? " + flip" : "", on->reconstruction ? " + reconstruction" : "",
                    on->order ? " + order" : "", task->model.labelled, task->model.unlabelled);
    return kino_describe_roles(&task->request, task->set->video_count, trains);
}

static bool open_model(proposals_task *task, const kino_request *request, kino_error *err)
{
    task->request = *request;
    const bool gtad = task->backbone == PROPOSALS_GTAD;
    task->net = kino_with_base(gtad ? kino_gtad(&task->bmn, &task->gtad) : kino_bmn(&task->bmn), task->own_base);
    task->data.gtad_loader = gtad && task->gtad_loader;
    return check_options(task, err);
}

static bool open_to_predict(void *self, const kino_request *request, kino_input_format *format, kino_error *err)
{
    proposals_task *task = self;
    format->video = (kino_feature_config){.width = task->data.width, .row_step = task->data.row_step};
    return open_model(task, request, err);
}

/* 0 for a dump whose videos were resized already, since that does not tell how long they are. */
static int longest_video(const kino_action_set *set)
{
    int longest = 0;
    bool resized = true;
    for (size_t v = 0; v < set->videos.count; v++) {
        const int steps = kino_features_steps(set->features, (int)v);
        longest = KINO_MAX(longest, steps);
        resized &= steps == set->length;
    }
    return resized ? 0 : longest;
}

static bool open_task(void *self, const kino_request *request, kino_findings *findings, kino_error *err)
{
    proposals_task *task = self;
    if (!open_model(task, request, err))
        return false;
    const kino_action_set *set =
        kino_actions_open(&task->data, task->bmn.length, request->training ? KINO_FOR_TRAINING : KINO_FOR_EVALUATION,
                          request->arena, err);
    if (!set)
        return false;
    task->set = set;
    if (request->splits[KINO_SPLIT_HELD_OUT] && !set->video_count[KINO_HELD_OUT])
        return kino_fail(err, "data.held_out: no video is held out, but eval.split or train.keep asks for those");
    for (kino_split split = KINO_SPLIT_TEST; split <= KINO_SPLIT_HELD_OUT; split++)
        if (request->splits[split] && !kino_proposals_open_judges(task, split, err))
            return false;

    if (request->training)
        plan_batches(task, findings);
    for (size_t v = 0; v < set->videos.count; v++)
        if (set->videos.items[v].role == KINO_LABELLED)
            KINO_PUSH(request->arena, &findings->labelled, set->videos.items[v].name);
    findings->skipped = (long)set->skipped_training.count;
    findings->longest_seen = longest_video(set);
    findings->fingerprint = set->fingerprint;
    findings->generated = set->generated;
    findings->summary = summarise(task);
    return true;
}

static kino_objective objective(void *self, kino_graph *graph)
{
    const proposals_task *task = self;
    return (kino_objective){kino_sstap_loss(&task->model, graph), task->sstap.mean_teacher};
}

bool kino_proposals_fill_clip(const proposals_task *task, const kino_action_clip *clip, int place, bool labels,
                              kino_batch *batch, kino_error *err)
{
    const size_t length = task->bmn.length, cells = kino_label_cells(task->bmn.length, task->bmn.durations);
    if (labels)
        kino_actions_label_clip(
            task->set, clip, task->bmn.durations, kino_batch_floats(batch, "start") + place * length,
            kino_batch_floats(batch, "end") + place * length, kino_batch_floats(batch, "iou") + place * cells);
    return kino_actions_read_clip(task->set, clip,
                                  kino_batch_floats(batch, "features") + place * length * task->data.width, err);
}

static bool fill(void *self, kino_progress moment, kino_batch *batch, kino_error *err)
{
    proposals_task *task = self;
    const kino_sstap *model = &task->model;
    const int *labelled = kino_sampler_batch(&task->labelled, moment.step);
    const int *unlabelled = model->unlabelled ? kino_sampler_batch(&task->unlabelled, moment.step) : NULL;
    for (int i = 0; i < model->labelled; i++)
        if (!kino_proposals_fill_clip(task, &task->set->clips[KINO_LABELLED].items[labelled[i]], i, true, batch, err))
            return false;
    for (int i = 0; unlabelled && i < model->unlabelled; i++)
        if (!kino_proposals_fill_clip(task, &task->set->clips[KINO_UNLABELLED].items[unlabelled[i]],
                                      model->labelled + i, false, batch, err))
            return false;

    kino_sstap_draw(model, task->request.seed, moment.step, batch);
    kino_feed_epoch(moment.epoch, batch);
    return true;
}

/* The supervised loss, over whole batches of the clips that hold an action. The cells that it draws are the same in
 * every epoch. */
static bool validate(void *self, kino_weights *weights, kino_split split, kino_criterion *criterion, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const proposals_task *task = self;
    const kino_role role = kino_role_of(split);
    KINO_LIST(const kino_action_clip *) clips = {0};
    for (size_t i = 0; i < task->set->clips[role].count; i++)
        if (task->set->clips[role].items[i].segments.count)
            KINO_PUSH(&scratch, &clips, &task->set->clips[role].items[i]);
    if (!clips.count)
        return kino_fail(err, "train.keep: those videos have no labels to choose a checkpoint by");

    const int size = (int)KINO_MIN((size_t)task->batching.batch, clips.count), batches = (int)clips.count / size;
    const kino_sstap plain = {&task->net, &task->sstap, size, .channels = task->data.width};
    kino_graph *graph = kino_graph_new(&scratch, weights, KINO_INFERENCE);
    const kino_bmn_prediction prediction =
        kino_proposals_network(task, graph, kino_sequences(size, task->bmn.length, task->data.width));
    kino_tensor *loss =
        kino_output(kino_bmn_loss(&task->bmn, prediction, kino_bmn_label_inputs(&task->bmn, graph, size)), "loss");
    kino_plan *plan = kino_compile(graph, err);
    if (!plan)
        return false;

    kino_batch *batch = kino_batch_new(graph, &scratch);
    *criterion = (kino_criterion){.name = "loss"};
    for (int b = 0; b < batches; b++) {
        for (int i = 0; i < size; i++)
            if (!kino_proposals_fill_clip(task, clips.items[b * size + i], i, true, batch, err))
                return false;
        kino_sstap_draw(&plain, 0, b, batch);
        kino_run(plan, batch, 0);
        criterion->value += (double)*kino_read(plan, loss, NULL) / batches;
    }
    return true;
}

const kino_task kino_proposals_task = {
    .name = "proposals",
    .summary = "temporal action proposals and detection with BMN or G-TAD, and SSTAP",
    .size = sizeof(proposals_task),
    .sections = sections,
    .open = open_task,
    .objective = objective,
    .fill = fill,
    .validate = validate,
    .evaluate = kino_proposals_evaluate,
    .open_to_predict = open_to_predict,
    .predict = kino_proposals_answer,
    .exchange = &kino_proposals_exchange,
    .slot.offset = offsetof(proposals_task, own_base),
};
