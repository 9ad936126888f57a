/* Starts the moving average, and puts it in the place of the weights that it follows. */
#include "train/average.h"

#include "autograd/weights.h"
#include "base/text.h"
#include "train/checkpoint.h"

/* [all] Each one's average, or NULL. */
static const kino_weight **find_averages(kino_weight_list all, kino_arena *arena)
{
    kino_names names = {0};
    for (size_t i = 0; i < all.count; i++)
        kino_names_add(arena, &names, all.items[i].name);
    const kino_weight **averages = KINO_NEW(arena, const kino_weight *, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const int found = kino_names_find(&names, kino_format(arena, KINO_TEACHER "%s", all.items[i].name));
        averages[i] = found < 0 ? NULL : &all.items[found];
    }
    return averages;
}

void kino_start_average(const kino_setup *setup, kino_weights *weights)
{
    KINO_SCOPED_ARENA(scratch);
    if (!setup->optimizer.average && !setup->optimizer.frozen.count)
        return;
    const kino_weight_list all = kino_weights_lend(weights, &scratch);
    const kino_weight **averages = find_averages(all, &scratch);
    for (size_t i = 0; i < all.count; i++)
        if (averages[i])
            kino_weights_set(weights, averages[i]->name, all.items[i].values);
}

kino_weight_list kino_model_weights(const kino_setup *setup, kino_weight_list all, kino_arena *arena)
{
    const kino_weight **averages = find_averages(all, arena);
    kino_weight_list model = {0};
    for (size_t i = 0; i < all.count; i++) {
        kino_weight weight = all.items[i];
        if (setup->optimizer.average && averages[i])
            weight.values = averages[i]->values;
        const bool is_second_copy = setup->optimizer.average && kino_starts_with(weight.name, KINO_TEACHER);
        if (!is_second_copy && !kino_is_training_state(weight.name))
            KINO_PUSH(arena, &model, weight);
    }
    return model;
}

kino_weights *kino_predicting_weights(const kino_setup *setup, const kino_device *device, kino_weights *weights,
                                      kino_arena *arena)
{
    if (!setup->optimizer.average)
        return weights;
    kino_weights *averaged = kino_weights_new(arena, device, setup->run.seed);
    kino_weights_borrow(averaged, kino_model_weights(setup, kino_weights_lend(weights, arena), arena), "the average");
    return averaged;
}
