/* Reads a backbone's config.json, for its resize and for settings that Kino's networks do not have. */
#include "app/extract/card.h"

#include "data/formats/json.h"
#include "data/hub/hub.h"
#include "models/backbones/backbones.h"
#include "models/backbones/encoders.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* Other values would load just as well, and give wrong features. They are patterns of JSON text, within the object
 * `under` or at the top. */
static const struct {
    const char *under, *key, *allowed;
} ASSUMED[] = {
    {NULL, "hidden_act", "\"@(relu|quick_gelu)\""},           {NULL, "downsample_in_bottleneck", "false"},
    {NULL, "architecture", "\"!(*resnetblur*|*resnetaa*)\""}, {"vision_config", "hidden_act", "\"quick_gelu\""},
    {"text_config", "hidden_act", "\"quick_gelu\""},
};

static bool refuse(const kino_json *json, const cJSON *item, kino_arena *arena, kino_error *err)
{
    return kino_json_fail(json, item, err, "is %s, so these weights are of a network that Kino does not run",
                          kino_json_text(item, false, arena));
}

static bool check_heads(const kino_json *json, const cJSON *tower, kino_arena *arena, kino_error *err)
{
    const cJSON *heads = kino_json_find(tower, "num_attention_heads");
    const double width = kino_json_number_at(tower, "hidden_size") / cJSON_GetNumberValue(heads);
    return isnan(width) || width == KINO_CLIP_HEAD_WIDTH || refuse(json, heads, arena, err);
}

static bool check_network(const kino_json *json, kino_arena *arena, kino_error *err)
{
    for (size_t i = 0; i < KINO_COUNT(ASSUMED); i++) {
        const cJSON *object = ASSUMED[i].under ? kino_json_find(json->root, ASSUMED[i].under) : json->root;
        const cJSON *item = kino_json_find(object, ASSUMED[i].key);
        if (item && fnmatch(ASSUMED[i].allowed, kino_json_text(item, false, arena), FNM_EXTMATCH) != 0)
            return refuse(json, item, arena, err);
        if (!check_heads(json, object, arena, err))
            return false;
    }
    const cJSON *open_clip = kino_json_find(json->root, "model_cfg");
    return !open_clip || cJSON_IsTrue(kino_json_find(open_clip, "quick_gelu")) ||
           kino_json_fail(json, open_clip, err, "lacks quick_gelu, and Kino does not run CLIP with the exact GELU");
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
            return (kino_model_card){bicubic ? KINO_PILLOW_BICUBIC : KINO_PILLOW_BILINEAR, (int)(side / share)};
    }
    return (kino_model_card){0};
}

bool kino_read_model_card(const char *source, const char *weights, kino_model_card *card, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *path;
    kino_json json = {0};
    if (!kino_find_model_config(source, weights, &scratch, &path, err) ||
        (path && !kino_json_read(path, &scratch, &json, err)))
        return false;
    *card = resize_of(kino_json_find(json.root, "pretrained_cfg"));
    return check_network(&json, &scratch, err);
}
