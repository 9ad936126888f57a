/* Compares, describes and records the recipes of features. */
#include "data/features/recipe.h"

#include "base/progress.h"
#include "base/text.h"
#include "data/formats/json.h"

#include <string.h>

/* Whether `found` has the name and every option that `wanted` has. */
static bool is_met_by(const char *wanted, const char *found)
{
    KINO_SCOPED_ARENA(scratch);
    if (strchr(wanted, '+') || strchr(found, '+') || !*wanted)
        return strcmp(wanted, found) == 0;
    const char *words = kino_format(&scratch, " %s ", found);
    const kino_strings needed = kino_split_words(wanted, " ", &scratch);
    for (size_t i = 0; i < needed.count; i++)
        if (!strstr(words, kino_format(&scratch, " %s ", needed.items[i])))
            return false;
    return true;
}

const char *kino_describe_recipe(const char *text, kino_arena *arena)
{
    return *text ? kino_format(arena, "the recipe \"%s\"", text) : "no recorded recipe";
}

static bool refuse(const kino_recipes *recipes, bool of_queries, const char *wanted, const char *found,
                   const char *place, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const char *theirs = kino_describe_recipe(found, &scratch), *ours = kino_describe_recipe(wanted, &scratch);
    if (!recipes->model)
        return kino_fail(err, "%s: has features of %s, but the run's others are of %s; recipe=any mixes them", place,
                         theirs, ours);
    if (*wanted)
        return kino_fail(err, "%s: has features of %s, but %s takes those of %s", place, theirs, recipes->model, ours);
    return kino_fail(err,
                     "%s: has features of %s, but %s was trained on features from elsewhere, and is unlikely to fit "
                     "these; train it again on them, or if they were made alike, add recipe=%.*s",
                     place, theirs, recipes->model, (int)strcspn(found, of_queries ? " -" : " "), found);
}

bool kino_admit_recipe(kino_recipes *recipes, bool of_queries, kino_recipe found, const char *place, kino_error *err)
{
    kino_recipe *wanted = of_queries ? &recipes->query : &recipes->video;
    if (!wanted->text || is_met_by(wanted->text, found.text)) {
        if (!wanted->text || strcmp(wanted->text, found.text) != 0)
            *wanted = (kino_recipe){kino_format(recipes->arena, "%s", found.text),
                                    found.weights ? kino_format(recipes->arena, "%s", found.weights) : NULL};
        return true;
    }
    /* Features that were exported, to .npy files say, have lost their recipe. */
    if (!recipes->any && recipes->model && !*found.text)
        kino_warn("%s: does not say how it was made; %s takes features of the recipe \"%s\"", place, recipes->model,
                  wanted->text);
    return recipes->any || (recipes->model && !*found.text) ||
           refuse(recipes, of_queries, wanted->text, found.text, place, err);
}

static void add_recipe(cJSON *record, const char *key, kino_recipe recipe)
{
    if (!recipe.text || !*recipe.text)
        return;
    cJSON *all = cJSON_GetObjectItem(record, "recipes");
    cJSON *object = cJSON_AddObjectToObject(all ? all : cJSON_AddObjectToObject(record, "recipes"), key);
    cJSON_AddStringToObject(object, "recipe", recipe.text);
    if (recipe.weights)
        cJSON_AddStringToObject(object, "weights", recipe.weights);
}

void kino_recipes_to_json(const kino_recipes *recipes, cJSON *record)
{
    add_recipe(record, "video", recipes->video);
    add_recipe(record, "query", recipes->query);
}

static kino_recipe recipe_under(const cJSON *record, const char *key, kino_arena *arena)
{
    const cJSON *object = kino_json_find(kino_json_find(record, "recipes"), key);
    const char *text = cJSON_GetStringValue(kino_json_find(object, "recipe"));
    const char *weights = cJSON_GetStringValue(kino_json_find(object, "weights"));
    return (kino_recipe){text ? kino_format(arena, "%s", text) : "",
                         weights ? kino_format(arena, "%s", weights) : NULL};
}

kino_recipes kino_recipes_in_json(const cJSON *record, const char *model, kino_arena *arena)
{
    return (kino_recipes){recipe_under(record, "video", arena), recipe_under(record, "query", arena), model,
                          .arena = arena};
}
