/* Runs a PyTorch peer's dump through the model, loss and optimiser code of `kino train`. */
#include "replay.h"

#include "base/progress.h"
#include "kino/base.h"
#include "tensor/device.h"

#include <getopt.h>
#include <string.h>

typedef struct {
    unsigned device, precision;
    int threads;
    double seconds;
    bool time, profile, infer, json, norms;
} settings;

#define OPTION(field, ...) KINO_OPTION(settings, field, __VA_ARGS__)
static const kino_option options[] = {
    OPTION(time, .preset = "false", .help = "print the median milliseconds of a step, with dropout on"),
    OPTION(profile, .preset = "false", .help = "the same, after the time of each op"),
    OPTION(infer, .preset = "false", .help = "time inference in place of training"),
    OPTION(json, .preset = "false", .help = "print the times as one JSON object"),
    OPTION(norms, .preset = "false", .help = "compare by norms, as with any precision but fp32"),
    OPTION(seconds, .preset = "3", .range = "[0, 3600]", .help = "how long to time for"),
    OPTION(threads, .preset = "0", .range = "[0, 1024]", .help = "0 for every core"),
    OPTION(device, .preset = "auto", .choices = KINO_DEVICES, .help = KINO_DEVICES),
    OPTION(precision, .preset = "auto", .choices = KINO_PRECISIONS,
           .help = KINO_PRECISIONS "; auto compares in fp32, and times as training would"),
    {0},
};

static const replay_peer *const peers[] = {&replay_sstap,       &replay_gtad,        &replay_vrag,    &replay_vasnet,
                                           &replay_univtg,      &replay_moment_detr, &replay_qd_detr, &replay_pgl_sum,
                                           &replay_multi_embed, &replay_actionformer};

static void print_help(void)
{
    puts("usage: replay [flags] CASE\n\nPrints each group's worst error against PyTorch, and the worst of all last.\n");
    for (const kino_option *option = options; option->name; option++)
        printf("  --%-10s %-6s %s\n", option->name, option->type == KINO_OPTION_BOOL ? "" : "VALUE", option->help);
}

/* Leaves `*path` NULL if help was asked for. */
static bool parse_arguments(int argc, char **argv, settings *asked, const char **path, kino_arena *arena,
                            kino_error *err)
{
    struct option flags[KINO_COUNT(options) + 1] = {[KINO_COUNT(options) - 1] = {"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; options[i].name; i++)
        flags[i] = (struct option){options[i].name, options[i].type != KINO_OPTION_BOOL, NULL, 0};
    kino_options_preset(options, false, asked, arena);
    for (int flag, which = 0; (flag = getopt_long(argc, argv, "h", flags, &which)) != -1;) {
        if (flag)
            return flag == 'h' || kino_fail_usage(err, "see `replay --help`");
        if (!kino_option_set(&options[which], optarg ? optarg : "true", asked, arena, err))
            return kino_fail_usage(err, "--%s: %s", options[which].name, kino_format(arena, "%s", err->message));
    }
    *path = argv[optind];
    return optind == argc - 1 || kino_fail_usage(err, "give one case; see `replay --help`");
}

const float *replay_batch_values(const replay_case *given, const char *name, size_t count, kino_error *err)
{
    const kino_array *array = kino_safetensors_find(&given->file, kino_format(given->arena, "batch/%s", name));
    if (array && kino_array_size(array) == count)
        return array->floats;
    kino_set_error(err, KINO_STATUS_FAILED, "%s: batch/%s: needs %zu values", given->path, name, count);
    return NULL;
}

bool replay_read_sizes(const replay_case *given, const kino_option *table, void *config, kino_error *err)
{
    kino_options_preset(table, true, config, given->arena);
    for (const kino_option *option = table; option->name; option++) {
        const cJSON *value = kino_json_find(given->size.root, option->name);
        if (!value || strcmp(option->name, "dropout") == 0)
            continue;
        const char *text = cJSON_IsString(value) ? value->valuestring : kino_json_text(value, false, given->arena);
        if (!kino_option_set(option, text, config, given->arena, err))
            return kino_fail_at(err, "%s: size: %s", given->path, option->name);
    }
    return true;
}

static bool read_metadata(const replay_case *given, const char *key, kino_json *out, kino_error *err)
{
    const char *text = kino_safetensors_metadata(&given->file, key);
    if (!text)
        return kino_fail(err, "%s: the metadata has no \"%s\"%s", given->path, key,
                         strcmp(key, "size") != 0 ? "; a dump of inputs alone serves only --time" : "");
    return kino_json_parse(kino_format(given->arena, "%s: %s", given->path, key), text, given->arena, out, err);
}

/* A dump replaces the published rate, eps and decay, under which a wrong update would not show. */
static bool read_optimizer(const replay_case *given, kino_optimizer_config *optimizer, kino_error *err)
{
    kino_json json;
    return read_metadata(given, "optimizer", &json, err) &&
           kino_json_number(&json, json.root, "lr", &optimizer->lr, err) &&
           kino_json_number(&json, json.root, "eps", &optimizer->eps, err) &&
           kino_json_number(&json, json.root, "weight_decay", &optimizer->weight_decay, err);
}

/* The model takes its weights from a mapping that ends here, so that their pages do not count as its memory. */
static bool record_model(replay_trainer *trainer, kino_objective *objective, kino_error *err)
{
    KINO_SCOPED_ARENA(stored);
    const replay_case *given = trainer->given;
    kino_safetensors file;
    if (!kino_safetensors_map(given->path, &stored, &file, err))
        return false;
    kino_weights_restore(trainer->weights, kino_weights_in(&file, "weights/", &stored), given->path, KINO_MODEL_STATE);
    if (trainer->inferring)
        trainer->peer->infer(trainer->model, trainer->graph);
    else
        *objective = trainer->peer->objective(trainer->model, trainer->graph);
    kino_weights_restore(trainer->weights, kino_weights_in(&given->file, "weights/", given->arena), given->path,
                         KINO_OPTIMIZER_STATE);
    return true;
}

static void record_update(replay_trainer *trainer, kino_objective objective)
{
    kino_output(objective.loss, "total");
    trainer->parameters = kino_record_update(&trainer->optimizer, objective, NULL);
    for (size_t i = 0; !trainer->given->timing && i < trainer->parameters.count; i++)
        kino_output(kino_gradient(trainer->parameters.items[i]), "gradient");
}

static bool prepare(replay_trainer *trainer, const kino_device *device, kino_error *err)
{
    const replay_case *given = trainer->given;
    kino_options_preset(kino_optimizer_options, true, &trainer->optimizer, given->arena);
    trainer->model = trainer->peer->open(given, &trainer->optimizer, err);
    if (!trainer->model || (!given->timing && !read_optimizer(given, &trainer->optimizer, err)))
        return false;

    trainer->weights = kino_weights_new(given->arena, device, 0);
    trainer->graph =
        kino_graph_new(given->arena, trainer->weights, trainer->inferring ? KINO_INFERENCE : KINO_TRAINING);
    kino_objective objective = {0};
    if (!record_model(trainer, &objective, err))
        return false;
    if (!trainer->inferring)
        record_update(trainer, objective);
    trainer->plan = kino_compile(trainer->graph, err);
    trainer->batch = kino_batch_new(trainer->graph, given->arena);
    return trainer->plan && trainer->peer->fill(trainer->model, given, trainer->batch, err);
}

void replay_step(const replay_trainer *trainer, int step, kino_profile *profile)
{
    if (!trainer->inferring)
        kino_feed_update(&trainer->optimizer, step, trainer->optimizer.lr, trainer->batch);
    kino_run_profiled(profile, trainer->plan, trainer->batch, step);
}

static bool replay(const char *path, const settings *asked, kino_arena *arena, kino_error *err)
{
    replay_case given = {
        .path = path, .timing = asked->time || asked->profile || asked->infer || asked->json, .arena = arena};
    const kino_precision precision = asked->precision || given.timing ? asked->precision : KINO_FP32;
    given.by_norm = asked->norms || precision != KINO_FP32;
    const kino_device *device = kino_open_device(asked->device, precision, err);
    if (!device || !kino_safetensors_map(path, arena, &given.file, err) ||
        !read_metadata(&given, "size", &given.size, err))
        return false;
    kino_set_threads(asked->threads);

    replay_trainer trainer = {.given = &given,
                              .inferring = asked->infer,
                              .queued = device->queue,
                              .precision = kino_device_precision(device)};
    const char *peer = kino_safetensors_metadata(&given.file, "peer");
    for (size_t i = 0; peer && i < KINO_COUNT(peers); i++)
        if (strcmp(peers[i]->name, peer) == 0)
            trainer.peer = peers[i];
    if (!trainer.peer)
        return kino_fail(err, "%s: Kino has no model for the peer \"%s\"", path, peer ? peer : "");
    if (!prepare(&trainer, device, err))
        return false;
    return given.timing ? replay_time(&trainer, &(replay_timing){asked->seconds, asked->profile, asked->json}, err)
                        : replay_compare(&trainer, err);
}

int main(int argc, char **argv)
{
    KINO_SCOPED_ARENA(arena);
    kino_error err;
    settings asked = {0};
    const char *path = NULL;
    if (!parse_arguments(argc, argv, &asked, &path, &arena, &err) || (path && !replay(path, &asked, &arena, &err))) {
        fflush(stdout);
        kino_note("replay: %s", err.message);
        return err.status;
    }
    if (!path)
        print_help();
    return 0;
}
