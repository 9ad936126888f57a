#include "support/settings.h"

#include "base/text.h"

#include <string.h>

static const kino_setup *load(const kino_task *task, const char *config, const char *overrides)
{
    const kino_strings words = kino_split_words(kino_format(arena, "data.root=. %s", overrides), " ", arena);
    const char *path = strchr(config, '/') ? kino_format(arena, "configs/%s.yaml", config)
                                           : kino_format(arena, "configs/%s/%s.yaml", task->name, config);
    const kino_setup *setup = kino_load_setup(path, words, (const kino_task *[]){task, NULL}, arena, &err);
    assert_ok(setup);
    return setup;
}

void check_settings(const kino_task *task, const char *config, const char *overrides, const char *expected,
                    const char *file, int line)
{
    const kino_setup *own = load(task, config, overrides);
    const kino_setup *pinned = load(task, config, kino_format(arena, "%s %s", overrides, expected));
    for (size_t i = 0; i < own->options.count; i++) {
        const char *got = kino_show_option(&own->options.items[i], arena);
        const char *wanted = kino_show_option(&pinned->options.items[i], arena);
        if (strcmp(got, wanted) != 0)
            fail_at(file, line, "%s: %s is %s, not %s", config, own->options.items[i].key, got, wanted);
    }
}
