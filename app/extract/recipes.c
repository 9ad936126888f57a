/* The table of recipes with their options, and the text that a file of features records its recipe as. */
#include "app/extract/recipes.h"

#include "base/text.h"
#include "data/hub/hub.h"

#include <string.h>

#define CLIP_WEIGHTS "timm/vit_base_patch32_clip_224.openai"
#define CLIP_WEIGHTS_ID "7e09b27b39cd8728"
#define FORMER_CLIP_WEIGHTS "openai/clip-vit-base-patch32" /* of 0.1.0: the same model under other names */
#define DINOV2_WEIGHTS "facebook/dinov2-small"
#define RESNET_WEIGHTS "timm/resnet50.tv_in1k" /* torchvision's first, which the papers used */

/* An option that may change has no part in a recipe's identity. */
#define OPTION(field, ...) KINO_OPTION(kino_recipe_config, field, __VA_ARGS__)
#define WEIGHTS(usual, which)                                                \
    OPTION(weights, .preset = (usual), .may_change = true, .help = (which)), \
        OPTION(weights_id, .preset = "", .help = "The fingerprint that the weights must have.")
#define HUB_WEIGHTS(usual) WEIGHTS(usual, "a folder, a file, or a name on the Hugging Face Hub")
#define FRAMES(filter, side)                                                                                           \
    OPTION(rate, .preset = "0", .range = "[0, 1000]",                                                                  \
           .help = "Take so many frames a second, in place of the recipe's usual rate."),                              \
        OPTION(step, .preset = "0", .range = "[0, inf)", .help = "Take one frame in so many, in place of a rate."),    \
        OPTION(resize, .preset = (filter), .choices = "pillow-bilinear|pillow-bicubic|opencv-bicubic|swscale-bicubic", \
               .help = "The filter that resizes a frame."),                                                            \
        OPTION(short_side, .preset = (side), .range = "[224, 1024]",                                                   \
               .help = "A frame is resized to so many pixels on its short side, before its centre is cropped to 224.")
#define GOOGLENET                                                                            \
    FRAMES("pillow-bilinear", "256"),                                                        \
        OPTION(input, .preset = "trained", .choices = "trained|dsnet",                       \
               .help = "Scale bytes as the weights were trained, or as DSNet's code does."), \
        WEIGHTS(NULL, "torchvision's googlenet-1378be20.pth, its folder, or a name on the Hugging Face Hub")
/* The activation is recorded as a part of weights_id. */
#define CLIP                                                                                        \
    HUB_WEIGHTS(CLIP_WEIGHTS),                                                                      \
        OPTION(activation, .preset = "auto", .choices = "auto|quick_gelu|gelu", .may_change = true, \
               .help = "The activation that the weights were trained with, if no config beside them says it.")
#define LABELS(which) OPTION(labels, .may_change = true, .help = (which))

static const kino_option keyframe_options[] = {
    OPTION(size, .preset = "64", .range = "[8, 1024]",
           .help = "A keyframe has so many pixels each way; the low scale has half as many."),
    {0}};
static const kino_option googlenet_options[] = {GOOGLENET, {0}};
static const kino_option summe_options[] = {LABELS("the folder GT, or the eccv16 HDF5 file"), GOOGLENET, {0}};
static const kino_option tvsum_options[] = {
    LABELS("ydata-tvsum50-anno.tsv; add shot_TVSum.mat to keep the benchmark's shots"), GOOGLENET, {0}};
static const kino_option resnet_options[] = {FRAMES("pillow-bilinear", "256"), HUB_WEIGHTS(RESNET_WEIGHTS), {0}};
static const kino_option visil_options[] = {FRAMES("opencv-bicubic", "256"), HUB_WEIGHTS(RESNET_WEIGHTS), {0}};
static const kino_option clip_options[] = {FRAMES("swscale-bicubic", "224"), CLIP, {0}};
static const kino_option dinov2_options[] = {FRAMES("pillow-bicubic", "256"), HUB_WEIGHTS(DINOV2_WEIGHTS), {0}};
static const kino_option text_options[] = {
    OPTION(tokens, .preset = "32", .range = "[3, 77]",
           .help = "A query keeps at most so many tokens, with its start and its end."),
    CLIP,
    {0}};

const kino_recipe_kind kino_recipe_kinds[] = {
    {"keyframes", "each shot's first, middle and last frame at two scales, for retrieval from pixels", keyframe_options,
     .input = KINO_FROM_SHOTS},
    {"googlenet", "GoogLeNet's pool5 [1024] of every 15th frame, for summaries", googlenet_options, .step = 15,
     .network = KINO_GOOGLENET, .features = KINO_GOOGLENET_POOL5},
    {"summe", "the same, joined to SumMe's labels", summe_options, "googlenet", .step = 15, .network = KINO_GOOGLENET,
     .features = KINO_GOOGLENET_POOL5, .labelled_as = KINO_SUMME},
    {"tvsum", "the same, joined to TVSum's labels", tvsum_options, "googlenet", .step = 15, .network = KINO_GOOGLENET,
     .features = KINO_GOOGLENET_POOL5, .labelled_as = KINO_TVSUM},
    {"resnet50", "ResNet-50's pooled output [2048], once a second", resnet_options, .rate = 1, .network = KINO_RESNET,
     .features = KINO_RESNET_POOLED},
    {"resnet50-vrag", "ResNet-50's regions [9, 3840] as VRAG pools them, about once a second", resnet_options,
     .network = KINO_RESNET, .features = KINO_RESNET_VRAG},
    {"resnet50-visil", "ResNet-50's regions [9, 3840] as ViSiL pools them, about once a second", visil_options,
     .network = KINO_RESNET, .features = KINO_RESNET_VISIL},
    {"dinov2", "DINOv2's class token [384], once a second", dinov2_options, .rate = 1, .network = KINO_DINOV2,
     .features = KINO_DINOV2_CLASS_TOKEN},
    {"clip", "CLIP ViT-B/32 [512] of a frame every 2 seconds, for grounding", clip_options, .rate = 0.5,
     .network = KINO_CLIP, .features = KINO_CLIP_IMAGE},
    {"clip-text", "CLIP's tokens [tokens, 512] and sentence vector [512] of each query in a label file", text_options,
     .input = KINO_FROM_TEXT, .network = KINO_CLIP},
    {0},
};

static const kino_recipe_kind *kind_called(const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *names = "";
    for (const kino_recipe_kind *kind = kino_recipe_kinds; kind->name; kind++) {
        if (strcmp(kind->name, name) == 0)
            return kind;
        names = kino_format(&scratch, "%s%s%s", names, *names ? ", " : "", kind->name);
    }
    kino_set_error(err, KINO_STATUS_USAGE, "%s: is no recipe; there are %s", name, names);
    return NULL;
}

static const kino_option *shot_options(const kino_recipe_config *config)
{
    return config->kind->input == KINO_FROM_SHOTS ? kino_shot_options : NULL;
}

static const kino_option *option_for(const kino_option *options, const char *setting)
{
    for (; options && options->name; options++)
        if (kino_starts_with(setting, options->name) && setting[strlen(options->name)] == '=')
            return options;
    return NULL;
}

static bool apply(const char *setting, kino_recipe_config *config, kino_arena *arena, kino_error *err)
{
    const kino_option *own = option_for(config->kind->options, setting);
    const kino_option *option = own ? own : option_for(shot_options(config), setting);
    if (!option || (option->may_change && strcmp(option->name, "activation") != 0))
        return kino_fail(err, "%s: is no part of the recipe %s", setting, config->kind->name);
    return kino_option_set(option, strchr(setting, '=') + 1, own ? (void *)config : &config->shots, arena, err) ||
           kino_fail_at(err, "%s", option->name);
}

bool kino_parse_recipe(const char *text, kino_arena *arena, kino_recipe_config *config, kino_error *err)
{
    const kino_strings words = kino_split_words(text, " ", arena);
    *config = (kino_recipe_config){.kind = kind_called(words.count ? words.items[0] : "", err)};
    if (!config->kind)
        return false;
    kino_options_preset(config->kind->options, false, config, arena);
    kino_options_preset(kino_shot_options, false, &config->shots, arena);
    for (size_t i = 1; i < words.count; i++)
        if (!apply(words.items[i], config, arena, err))
            return false;
    return true;
}

/* Other weights than today's are taken for the former ones, unless only today's have been fetched. */
const char *kino_usual_weights(const kino_recipe_config *config)
{
    if (config->kind->network != KINO_CLIP || !*config->weights_id || strcmp(config->weights_id, CLIP_WEIGHTS_ID) == 0)
        return config->weights;
    return kino_is_cached_model(CLIP_WEIGHTS) && !kino_is_cached_model(FORMER_CLIP_WEIGHTS) ? CLIP_WEIGHTS
                                                                                            : FORMER_CLIP_WEIGHTS;
}

static void spell(const kino_option *options, const void *config, FILE *out, kino_arena *arena)
{
    for (; options && options->name; options++)
        if (!options->may_change)
            fprintf(out, " %s=%s", options->name, kino_option_show(options, config, arena).items[0]);
}

const char *kino_spell_recipe(const kino_recipe_config *config, kino_arena *arena)
{
    kino_text text;
    FILE *out = kino_text_open(&text);
    fputs(config->kind->recorded_as ? config->kind->recorded_as : config->kind->name, out);
    spell(config->kind->options, config, out, arena);
    spell(shot_options(config), &config->shots, out, arena);
    return kino_text_close(&text, arena);
}
