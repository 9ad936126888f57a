/* Opens the data of the proposals task from options as a user types them. */
#pragma once

#include "support/support.h"

#include "base/text.h"
#include "models/boundary_map/boundary_map.h"
#include "train/dataset.h"
#include "train/items.h"
#include "train/tasks/actions/actions.h"

#include <string.h>

/* `options` is "key=value key=value ...", where a later one wins, and a key without a section is under "data.". */
static inline kino_setup *open_set_at(const char *root, const char *options, int length, bool training)
{
    const char *usual = kino_format(arena, "model.length=%d model.durations=%d model.groups=1", length, length);
    const kino_strings words = kino_split_words(kino_format(arena, "%s %s", usual, options), " ", arena);
    kino_strings overrides = {0};
    KINO_PUSH(arena, &overrides, kino_format(arena, "data.root=%s", root));
    for (size_t i = 0; i < words.count; i++) {
        const bool has_section = strcspn(words.items[i], ".") < strcspn(words.items[i], "=");
        KINO_PUSH(arena, &overrides, kino_format(arena, "%s%s", has_section ? "" : "data.", words.items[i]));
    }
    kino_setup *setup = kino_default_setup(&kino_proposals_task, overrides, arena, &err);
    assert_ok(setup);
    const bool wanted[KINO_ROLE_COUNT] = {[KINO_LABELLED] = training, [KINO_TEST] = true};
    return kino_open_dataset(setup, wanted, arena, &err) ? setup : NULL;
}

static inline const kino_annotations *annotations_of(const kino_setup *set)
{
    return &((const kino_action_task *)set->self)->annotations;
}

static inline const kino_video *video_called(const kino_setup *set, const char *id)
{
    const kino_video *video = kino_find_video(annotations_of(set), id);
    if (!video)
        fail_at(__FILE__, __LINE__, "no video %s", id);
    return video;
}

/* The items of a video's examples, with their labels if they are to train. */
static inline kino_item_list items_of(const kino_setup *set, const char *id)
{
    const kino_video *video = video_called(set, id);
    const kino_examples *examples = &set->dataset.examples[video->role];
    kino_item_list items = {0};
    for (size_t i = 0; i < examples->count; i++)
        if (examples->items[i].video == video)
            kino_add_items(set, &examples->items[i], video->role == KINO_LABELLED, arena, &items);
    if (!items.items)
        fail_at(__FILE__, __LINE__, "%s has no examples", id);
    return items;
}

/* Fills an item's targets, which arrive zeroed, as its model does. */
static inline void label_item(const kino_setup *set, const kino_item *item, float *start, float *end, float *iou)
{
    const kino_map_model *cfg = set->context.self;
    const kino_action_window *window = item->detail;
    for (size_t i = 0; i < window->actions.count; i++)
        cfg->network->label(cfg, item, window->actions.items[i], (float *[]){start, end, iou});
}

/* An action in units of its window, before the model cuts it off there. */
static inline void expect_action(const kino_item *item, size_t i, double start, double end, double tolerance)
{
    const kino_segments *actions = &((const kino_action_window *)item->detail)->actions;
    assert_true(i < actions->count && actions->count == item->labels->segments.count);
    assert_near(actions->items[i].start, start, tolerance);
    assert_near(actions->items[i].end, end, tolerance);
}

/* The time that a prediction at this position of the item is given. */
static inline double seconds_at(const kino_setup *set, const kino_item *item, double position)
{
    kino_segment found = {.end = kino_seconds_at(&item->timeline, position)};
    return kino_best_actions(set->self, item->video, &(kino_segments){&found, 1, 1}, 1, arena).items->end;
}

/* A test video's classes from data.class_scores, the best first. */
static inline const kino_segments *classes_of(const kino_setup *set, const char *id)
{
    return &kino_find_video(&((const kino_action_task *)set->self)->class_scores, id)->labels.segments;
}

static inline const char *best_class_of(const kino_setup *set, const char *id)
{
    return ((const kino_action_task *)set->self)->class_scores.classes.list.items[classes_of(set, id)->items->label];
}

static inline void expect_roles(const kino_setup *set, size_t labelled, size_t unlabelled, size_t held_out, size_t test)
{
    size_t count[KINO_ROLE_COUNT] = {0};
    const kino_annotations *all = annotations_of(set);
    for (size_t v = 0; v < all->videos.count; v++)
        if (all->videos.items[v].role != KINO_NO_ROLE)
            count[all->videos.items[v].role]++;
    assert_int_equal(count[KINO_LABELLED], labelled);
    assert_int_equal(count[KINO_UNLABELLED], unlabelled);
    assert_int_equal(count[KINO_HELD_OUT], held_out);
    assert_int_equal(count[KINO_TEST], test);
}
