/* Opens an action set from options as a user types them. */
#pragma once

#include "support/support.h"

#include "base/text.h"
#include "data/actions.h"

#include <string.h>

static inline bool set_option(const kino_option *option, const char *key, const char *value, void *config)
{
    while (option->name && strcmp(option->name, key) != 0)
        option++;
    return option->name && kino_option_set(option, value, config, arena, &err);
}

/* `options` is "key=value key=value ...", where a later one wins. */
static inline kino_action_set *open_set_at(const char *root, const char *options, int length, kino_action_use use)
{
    kino_action_config config = {0};
    kino_options_preset(kino_action_options, false, &config, arena);
    kino_options_preset(kino_data_options, false, &config.common, arena);
    config.common.root = root;
    const kino_strings settings = kino_split_words(options, " ", arena);
    for (size_t i = 0; i < settings.count; i++) {
        const kino_strings sides = kino_split_text(settings.items[i], "=", arena);
        const char *key = sides.items[0], *value = sides.items[1];
        assert_ok(set_option(kino_action_options, key, value, &config) ||
                  set_option(kino_data_options, key, value, &config.common));
    }
    return kino_actions_open(&config, length, use, arena, &err);
}

static inline const kino_action_video *video_called(const kino_action_set *set, const char *name)
{
    for (size_t i = 0; i < set->videos.count; i++)
        if (strcmp(set->videos.items[i].name, name) == 0)
            return &set->videos.items[i];
    fail_at(__FILE__, __LINE__, "no video %s", name);
}

static inline void expect_roles(const kino_action_set *set, size_t labelled, size_t unlabelled, size_t held_out,
                                size_t test)
{
    assert_int_equal(set->video_count[KINO_LABELLED], labelled);
    assert_int_equal(set->video_count[KINO_UNLABELLED], unlabelled);
    assert_int_equal(set->video_count[KINO_HELD_OUT], held_out);
    assert_int_equal(set->video_count[KINO_TEST], test);
}
