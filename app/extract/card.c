/* Reads a backbone's config.json: for its resize, its activation, and settings that Kino's networks do not have. */
#include "app/extract/card.h"

#include "base/files.h"
#include "base/text.h"
#include "data/formats/json.h"
#include "data/hub/hub.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* A member of the config, by its keys, and the pattern that its JSON text must match if it is there. */
typedef struct {
    const char *keys, *allowed;
} rule;

#define CLIP_ACTIVATION "\"@(quick_gelu|gelu)\""

/* With other values the weights would load just as well, and give wrong features. */
static const rule SETTINGS[][10] = {
    [KINO_RESNET] = {{"hidden_act", "\"relu\""},
                     {"downsample_in_bottleneck", "false"},
                     {"architecture", "\"!(*resnetblur*|*resnetaa*)\""}},
    [KINO_CLIP] = {{"hidden_act", CLIP_ACTIVATION},
                   {"vision_config.hidden_act", CLIP_ACTIVATION},
                   {"text_config.hidden_act", CLIP_ACTIVATION},
                   {"model_cfg.vision_cfg.head_width", "64"},
                   {"model_cfg.vision_cfg.pool_type", "\"tok\""},
                   {"model_cfg.text_cfg.pool_type", "\"argmax\""},
                   {"model_cfg.text_cfg.no_causal_mask", "false"}},
    [KINO_DINOV2] = {{"hidden_act", "\"gelu\""}, {"layer_norm_eps", "1e-06"}},
};

/* With other values the tensors would show another network. These rules spare their download. */
static const rule ARCHITECTURES[][10] = {
    [KINO_GOOGLENET] = {{"model_type", "\"*googlenet*\""}, {"architecture", "\"*googlenet*\""}},
    [KINO_RESNET] = {{"model_type", "\"@(resnet|detr)\""}, {"architecture", "\"?(wide_|tv_)resnet+([0-9])?(_2)\""}},
    [KINO_CLIP] = {{"model_type", "\"clip?(_vision_model|_text_model)\""},
                   {"architecture", ""},
                   {"model_cfg.vision_cfg.timm_model_name", ""},
                   {"model_cfg.vision_cfg.layers", "+([0-9])"},
                   {"model_cfg.vision_cfg.image_size", "224"},
                   {"vision_config.image_size", "224"},
                   {"model_cfg.text_cfg.hf_model_name", ""}},
    [KINO_DINOV2] = {{"model_type", "\"dinov2\""}, {"architecture", ""}, {"use_swiglu_ffn", "false"}},
};

typedef struct {
    kino_json json;
    const char *recipe;
    kino_arena *arena;
} config_file;

static const cJSON *member_at(const config_file *config, const char *keys)
{
    const kino_strings path = kino_split_words(keys, ".", config->arena);
    const cJSON *item = config->json.root;
    for (size_t i = 0; i < path.count; i++)
        item = kino_json_find(item, path.items[i]);
    return item;
}

static bool refuse(const config_file *config, const cJSON *item, kino_error *err)
{
    return kino_json_fail(&config->json, item, err,
                          "is %s, so these weights are of a network that the recipe %s does not run",
                          kino_json_text(item, false, config->arena), config->recipe);
}

static bool check_rules(const config_file *config, const rule *rules, kino_error *err)
{
    for (; rules->keys; rules++) {
        const cJSON *item = member_at(config, rules->keys);
        if (item && fnmatch(rules->allowed, kino_json_text(item, false, config->arena), FNM_EXTMATCH) != 0)
            return refuse(config, item, err);
    }
    return true;
}

static bool check_heads(const config_file *config, kino_error *err)
{
    static const char *const towers[] = {"", "vision_config", "text_config"};
    for (size_t i = 0; i < KINO_COUNT(towers); i++) {
        const cJSON *tower = member_at(config, towers[i]), *heads = kino_json_find(tower, "num_attention_heads");
        const double width = kino_json_number_at(tower, "hidden_size") / cJSON_GetNumberValue(heads);
        if (!isnan(width) && width != KINO_HEAD_WIDTH)
            return refuse(config, heads, err);
    }
    return true;
}

/* Where the config names none, OpenCLIP has the exact GELU and transformers has OpenAI's. */
static kino_clip_activation activation_of(const config_file *config, bool of_text)
{
    const cJSON *open_clip = member_at(config, "model_cfg"),
                *tower = member_at(config, of_text ? "text_config" : "vision_config");
    if (!config->json.root)
        return KINO_ACTIVATION_UNKNOWN;
    if (open_clip)
        return cJSON_IsTrue(kino_json_find(open_clip, "quick_gelu")) ? KINO_QUICK_GELU : KINO_EXACT_GELU;
    const char *name = kino_json_text_at(tower ? tower : config->json.root, "hidden_act");
    return strcmp(name, "gelu") == 0 ? KINO_EXACT_GELU : KINO_QUICK_GELU;
}

/* timm gives the share of the short side that is cropped, for the pixels of training and for those of its tests. */
static kino_model_card resize_of(const cJSON *timm)
{
    static const char *const uses[][2] = {{"input_size", "crop_pct"}, {"test_input_size", "test_crop_pct"}};
    const bool bicubic = strcmp(kino_json_text_at(timm, "interpolation"), "bicubic") == 0;
    for (size_t i = 0; i < KINO_COUNT(uses); i++) {
        const double side = cJSON_GetNumberValue(cJSON_GetArrayItem(kino_json_find(timm, uses[i][0]), 1));
        const double share = kino_json_number_at(timm, uses[i][1]);
        if (side == KINO_PICTURE_SIDE && share >= 0.5 && share <= 1)
            return (kino_model_card){bicubic ? KINO_PILLOW_BICUBIC : KINO_PILLOW_BILINEAR,
                                     .short_side = (int)(side / share)};
    }
    return (kino_model_card){0};
}

bool kino_read_model_card(const char *source, const kino_recipe_kind *kind, kino_model_card *card, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_model_files files;
    config_file config = {.recipe = kind->name, .arena = &scratch};
    if (!kino_find_model_config(source, &scratch, &files, err) ||
        (files.config && !kino_json_read(files.config, &scratch, &config.json, err)))
        return false;
    *card = resize_of(member_at(&config, "pretrained_cfg"));
    card->activation = activation_of(&config, kind->input == KINO_FROM_TEXT);
    if (!kino_exists(files.weights) && !check_rules(&config, ARCHITECTURES[kind->network], err))
        return false;
    return check_rules(&config, SETTINGS[kind->network], err) && check_heads(&config, err);
}
