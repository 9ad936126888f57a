/* Opens an extractor: finds a recipe's weights, checks and fingerprints them, and builds its encoder. */
#include "app/extract/backbone.h"

#include "app/extract/card.h"
#include "base/files.h"
#include "data/formats/tensor_file.h"
#include "data/hub/hub.h"
#include "train/checkpoint.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

/* Copies of one backbone differ in whether they have these. */
static bool is_spare(const char *name)
{
    return fnmatch("@(*.num_batches_tracked|*.position_ids|fc.*|aux[12].*)", name, FNM_EXTMATCH) == 0;
}

/* A sum, so that neither the file's format nor its order counts. */
static uint64_t fingerprint_of(kino_weight_list tensors)
{
    uint64_t sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) num_threads(kino_threads())
    for (size_t i = 0; i < tensors.count; i++) {
        const kino_weight *tensor = &tensors.items[i];
        if (!is_spare(tensor->name))
            sum += kino_hash(kino_hash(0, tensor->name, strlen(tensor->name)), tensor->values,
                             kino_weight_size(tensor->dims) * sizeof(float));
    }
    return sum;
}

/* The same tensors give other features with another activation, so that is a part of their id. */
static const char *id_of(uint64_t fingerprint, kino_clip_activation activation, kino_arena *arena)
{
    return kino_format(arena, "%016" PRIx64,
                       activation == KINO_EXACT_GELU ? kino_hash(fingerprint, "gelu", 4) : fingerprint);
}

/* From the config, the user or a recorded id. OpenAI's own files are known by a tensor that only they have. */
static bool choose_activation(kino_recipe_config *config, kino_model_card card, const kino_safetensors *file,
                              uint64_t fingerprint, const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (card.activation && config->activation && card.activation != config->activation)
        return kino_fail(err, "%s: the config beside it names another activation than activation= does", path);
    if (!config->activation)
        config->activation = card.activation;
    if (!config->activation && *config->weights_id) {
        const bool exact = strcmp(config->weights_id, id_of(fingerprint, KINO_EXACT_GELU, &scratch)) == 0;
        config->activation = exact ? KINO_EXACT_GELU : KINO_QUICK_GELU;
    }
    if (!config->activation && kino_safetensors_find(file, "input_resolution"))
        config->activation = KINO_QUICK_GELU;
    return config->activation ||
           kino_fail(err,
                     "%s: has no config to tell which activation CLIP was trained with; name the model's folder, or "
                     "give activation=quick_gelu (OpenAI's weights) or activation=gelu (most of OpenCLIP's) to `kino "
                     "extract`, or elsewhere as in recipe=\"clip activation=gelu\"",
                     path);
}

static bool identify(kino_recipe_config *config, uint64_t fingerprint, const char *path, kino_arena *arena,
                     kino_error *err)
{
    const char *wanted = config->weights_id;
    config->weights_id = id_of(fingerprint, config->activation, arena);
    return !*wanted || strcmp(wanted, config->weights_id) == 0 ||
           kino_fail(err, "%s: has weights_id=%s, but the recipe %s has %s; name those weights with weights=", path,
                     config->weights_id, config->kind->name, wanted);
}

/* The end token follows the last merge, so its id shows a list that is cut short. */
static bool load_tokenizer(kino_extractor *extractor, kino_arena *arena, kino_error *err)
{
    static const char names[] = "merges.txt merges.txt.gz clip_merges.txt.gz bpe_simple_vocab_16e6.txt.gz";
    const char *path;
    kino_ints ids = {0};
    if (!kino_find_pretrained(extractor->config.weights, names, arena, &path, err) ||
        !(extractor->tokenizer = kino_tokenizer_open(path, arena, err)) ||
        !kino_tokenize(extractor->tokenizer, "", KINO_CLIP_CONTEXT, arena, &ids, err))
        return false;
    const int known = ids.items[ids.count - 1] + 1;
    return known == extractor->texts->vocabulary ||
           kino_fail(err, "%s: its merges give %d tokens, but the weights have %d", path, known,
                     extractor->texts->vocabulary);
}

/* The other recipes are those of papers, whose resize stays whatever the weights. */
static void resize_as_trained(kino_recipe_config *config, kino_model_card card, const char *given)
{
    if (config->kind->features != KINO_RESNET_POOLED || !card.short_side)
        return;
    if (!strstr(given, " resize="))
        config->resize = card.resize;
    if (!strstr(given, " short_side="))
        config->short_side = card.short_side;
}

static kino_picture_features features_of(const kino_recipe_config *config)
{
    if (config->input == KINO_INPUT_AS_DSNET)
        return KINO_GOOGLENET_DSNET;
    return config->activation == KINO_EXACT_GELU ? KINO_CLIP_IMAGE_EXACT_GELU : config->kind->features;
}

static bool load_backbone(kino_extractor *extractor, const char *given, const kino_device *device, kino_arena *arena,
                          kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_recipe_config *config = &extractor->config;
    const char *path;
    kino_safetensors file;
    kino_model_card card;
    if (!config->weights || !*config->weights)
        return kino_fail_usage(err, "the recipe %s needs weights=PATH; see `kino extract %s --help`",
                               config->kind->name, config->kind->name);
    if (!kino_read_model_card(config->weights, config->kind, &card, err) ||
        !kino_find_weights(config->weights, &scratch, &path, err) || !kino_state_dict_read(path, &scratch, &file, err))
        return false;
    resize_as_trained(config, card, given);
    const kino_weight_list tensors = kino_weights_in(&file, "", &scratch);
    const uint64_t fingerprint = fingerprint_of(tensors);
    if (config->kind->network == KINO_CLIP && !choose_activation(config, card, &file, fingerprint, path, err))
        return false;
    if (!identify(config, fingerprint, path, arena, err))
        return false;
    if (config->kind->input == KINO_FROM_FRAMES) {
        extractor->pictures = kino_picture_encoder_open(features_of(config), tensors, path, device, arena, err);
        return extractor->pictures;
    }
    extractor->texts = kino_text_encoder_open(config->activation, tensors, path, device, arena, err);
    return extractor->texts && load_tokenizer(extractor, arena, err);
}

/* Where to look for the weights next time; NULL for the recipe's usual ones. */
static const char *way_to_weights(const kino_recipe_config *config, kino_arena *arena)
{
    if (!config->weights || kino_exists(config->weights))
        return config->weights ? kino_absolute_path(arena, config->weights) : NULL;
    kino_recipe_config usual = {0};
    kino_options_preset(config->kind->options, false, &usual, arena);
    return usual.weights && strcmp(usual.weights, config->weights) == 0 ? NULL : config->weights;
}

kino_extractor *kino_extractor_for(const kino_recipe_config *config, const char *given, const kino_device *device,
                                   kino_arena *arena, kino_error *err)
{
    kino_extractor *extractor = KINO_NEW(arena, kino_extractor, 1);
    kino_recipe_config *own = &extractor->config;
    *own = *config;
    if (own->rate > 0 && own->step) {
        kino_set_error(err, KINO_STATUS_USAGE, "give rate or step, not both");
        return NULL;
    }
    if (own->rate == 0 && !own->step) {
        own->rate = own->kind->rate;
        own->step = own->kind->step;
    }
    if (own->weights && strncmp(own->weights, "~/", 2) == 0)
        own->weights = kino_absolute_path(arena, own->weights);
    if (own->kind->input != KINO_FROM_SHOTS && !load_backbone(extractor, given, device, arena, err))
        return NULL;
    extractor->recipe = (kino_recipe){kino_spell_recipe(own, arena), way_to_weights(own, arena)};
    return extractor;
}

kino_extractor *kino_extractor_open(kino_recipe recipe, const kino_device *device, kino_arena *arena, kino_error *err)
{
    kino_recipe_config config;
    if (!kino_parse_recipe(recipe.text, arena, &config, err))
        return NULL;
    if (config.kind->input != KINO_FROM_SHOTS)
        config.weights = recipe.weights ? recipe.weights : kino_usual_weights(&config);
    return kino_extractor_for(&config, recipe.text, device, arena, err);
}

kino_recipe kino_extractor_recipe(const kino_extractor *extractor) { return extractor->recipe; }

void kino_report_under(kino_extractor *extractor, kino_progress_bar *progress, const size_t *done)
{
    extractor->progress = progress;
    extractor->done = done;
}

kino_array kino_extractor_row_shape(const kino_extractor *extractor)
{
    const kino_picture_encoder *encoder = extractor->pictures;
    const size_t size = extractor->config.size;
    if (extractor->texts)
        return (kino_array){1, .shape = {extractor->texts->token_width}};
    if (!encoder)
        return (kino_array){4, .shape = {KINO_FRAMES_OF_A_SHOT, size, size, 3}};
    return encoder->regions > 1 ? (kino_array){2, .shape = {encoder->regions, encoder->width}}
                                : (kino_array){1, .shape = {encoder->width}};
}

bool kino_prepare_text(const kino_extractor *extractor, const char *text, kino_arena *arena, kino_encoded_text *out,
                       kino_error *err)
{
    const kino_text_encoder *encoder = extractor->texts;
    kino_ints ids = {0};
    if (!encoder)
        return kino_fail(err, "the recipe %s reads no text", extractor->config.kind->name);
    if (!kino_tokenize(extractor->tokenizer, text, extractor->config.tokens, arena, &ids, err))
        return false;
    *out = (kino_encoded_text){ids.items, (int)ids.count,
                               kino_alloc(arena, ids.count * encoder->token_width, sizeof(float)),
                               KINO_NEW(arena, float, encoder->sentence_width)};
    return ids.count > 2 || kino_fail(err, "the query has no words");
}

bool kino_extract_text(kino_extractor *extractor, const char *text, kino_arena *arena, kino_array *tokens,
                       kino_array *sentence, kino_error *err)
{
    kino_encoded_text encoded;
    if (!kino_prepare_text(extractor, text, arena, &encoded, err))
        return false;
    *tokens = (kino_array){2, {encoded.count, extractor->texts->token_width}, .floats = encoded.tokens};
    *sentence = (kino_array){1, {extractor->texts->sentence_width}, .floats = encoded.sentence};
    return kino_encode_texts(extractor->texts, &encoded, 1, err);
}
