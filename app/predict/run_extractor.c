/* The extractor that makes features as a run's own were made. */
#include "app/predict/inputs.h"
#include "base/files.h"
#include "base/text.h"
#include "data/hub/hub.h"

#include <string.h>

static bool is_recorded(kino_recipe recipe) { return recipe.text && *recipe.text; }

static bool video_recipe(const kino_trained *run, kino_recipe *recipe, kino_error *err)
{
    *recipe = run->recipes->video;
    if (!recipe->text)
        recipe->text = run->setup->task->recipe;
    if (!is_recorded(*recipe))
        return kino_fail(err,
                         "%s: has features from elsewhere, which Kino's own are unlikely to fit; make it again from "
                         "those of `kino extract`, or if they were made alike, name their recipe, such as recipe=clip",
                         run->recipes->model);
    return !strstr(recipe->text, " + ") ||
           kino_fail(err, "%s: takes several streams (%s); extract each, and join their paths with commas",
                     run->recipes->model, recipe->text);
}

/* Unless it records its own, that of the CLIP which read its videos. */
static bool query_recipe(const kino_trained *run, kino_arena *arena, kino_recipe *recipe, kino_error *err)
{
    *recipe = run->recipes->query;
    if (is_recorded(*recipe))
        return true;
    if (recipe->text && !run->recipes->any)
        return kino_fail(err,
                         "%s: was trained on text features from elsewhere; give a file of such features, or if they "
                         "were CLIP's, add recipe=clip",
                         run->recipes->model);
    if (!video_recipe(run, recipe, err))
        return false;
    if (!kino_starts_with(kino_format(arena, "%s ", recipe->text), "clip "))
        return kino_fail(err, "%s: reads no text, since its recipe is not clip", run->recipes->model);
    const char *id = strstr(recipe->text, " weights_id=");
    recipe->text = kino_format(arena, "clip-text%s%.*s", run->untrained ? " tokens=77" : "",
                               id ? 1 + (int)strcspn(id + 1, " ") : 0, id ? id : "");
    return true;
}

kino_extractor *kino_extractor_of_run(const kino_trained *run, bool of_queries, kino_arena *arena, kino_error *err)
{
    kino_recipe recipe;
    if (!(of_queries ? query_recipe(run, arena, &recipe, err) : video_recipe(run, &recipe, err)))
        return NULL;
    /* Only the user may name something to download; a run may have come from anyone. */
    if (*run->setup->run.weights) {
        recipe.weights = run->setup->run.weights;
    } else if (recipe.weights && !(recipe.weights[0] == '/' ? kino_exists : kino_is_cached_model)(recipe.weights)) {
        kino_set_error(err, KINO_STATUS_FAILED,
                       "%s: its features were made with the weights %s; name them with weights=", run->recipes->model,
                       recipe.weights);
        return NULL;
    }
    /* By default `kino extract` is exact on a CPU, and these features must be the same. */
    const kino_run_config *asked = &run->setup->run;
    const bool rounds_unasked =
        asked->precision == KINO_AUTO_PRECISION && kino_device_precision(run->device) == KINO_INT16;
    const kino_device *device = rounds_unasked ? kino_open_device(asked->device, KINO_FP32, err) : run->device;
    kino_extractor *extractor = device ? kino_extractor_open(recipe, device, arena, err) : NULL;
    if (extractor) {
        const kino_recipe whole = kino_extractor_recipe(extractor);
        kino_arena *lasting = run->recipes->arena;
        *(of_queries ? &run->recipes->query : &run->recipes->video) = (kino_recipe){
            kino_format(lasting, "%s", whole.text), whole.weights ? kino_format(lasting, "%s", whole.weights) : NULL};
    }
    return extractor;
}
