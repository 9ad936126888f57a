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

static bool identify(kino_recipe_config *config, kino_weight_list tensors, const char *path, kino_arena *arena,
                     kino_error *err)
{
    const char *wanted = config->weights_id;
    config->weights_id = kino_format(arena, "%016" PRIx64, fingerprint_of(tensors));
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
    if (!kino_find_weights(config->weights, &scratch, &path, err) ||
        !kino_read_model_card(config->weights, path, &card, err) || !kino_state_dict_read(path, &scratch, &file, err))
        return false;
    resize_as_trained(config, card, given);
    const kino_weight_list tensors = kino_weights_in(&file, "", &scratch);
    if (!identify(config, tensors, path, arena, err))
        return false;
    if (config->kind->input == KINO_FROM_FRAMES) {
        const kino_picture_features features =
            config->input == KINO_INPUT_AS_DSNET ? KINO_GOOGLENET_DSNET : config->kind->features;
        return (extractor->pictures = kino_picture_encoder_open(features, tensors, path, device, arena, err));
    }
    return (extractor->texts = kino_text_encoder_open(tensors, path, device, arena, err)) &&
           load_tokenizer(extractor, arena, err);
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
    if (recipe.weights && config.kind->input != KINO_FROM_SHOTS)
        config.weights = recipe.weights;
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
