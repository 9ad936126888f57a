/* Opens a built-in run by its name, such as builtin:summary. */
#include "app/predict/builtin/builtin.h"
#include "app/predict/builtin/tasks.h"
#include "base/progress.h"
#include "base/text.h"
#include "train/layout.h"

#include <string.h>

const kino_task *const kino_builtin_tasks[] = {&kino_copies_builtin, &kino_text_builtin, &kino_moments_builtin,
                                               &kino_summary_builtin, NULL};

bool kino_open_builtin(kino_setup *setup, kino_trained *run, kino_error *err)
{
    setup->recipes.model = kino_format(setup->arena, KINO_BUILTIN_PREFIX "%s", setup->task->name);
    *run = (kino_trained){setup, kino_open_machine(setup, err), .as_trained = setup, .recipes = &setup->recipes,
                          .untrained = true};
    return run->device;
}

bool kino_open_run_or_builtin(const char *name, kino_strings overrides, const kino_task *const *tasks,
                              kino_arena *arena, kino_trained *run, kino_error *err)
{
    if (!kino_starts_with(name, KINO_BUILTIN_PREFIX))
        return kino_open_run(name, overrides, tasks, arena, run, err);
    const char *known = "";
    for (const kino_task *const *task = kino_builtin_tasks; *task; task++) {
        if (strcmp(name + strlen(KINO_BUILTIN_PREFIX), (*task)->name) == 0) {
            kino_setup *setup = kino_default_setup(*task, overrides, arena, err);
            return setup && kino_open_builtin(setup, run, err);
        }
        known = kino_format(arena, "%s%s" KINO_BUILTIN_PREFIX "%s", known, *known ? ", " : "", (*task)->name);
    }
    return kino_fail_usage(err, "%s: is no built-in run; there are %s", name, known);
}

void kino_label_answers(const kino_trained *run, cJSON *report)
{
    if (run->generated)
        kino_warn("%s was trained on generated data, and knows nothing of real videos", run->recipes->model);
    if (run->untrained)
        kino_note(KINO_BUILTIN_PREFIX "%s is an untrained baseline: %s.", run->setup->task->name,
                  run->setup->task->summary);
    cJSON_AddBoolToObject(report, "generated_data", run->generated);
    cJSON_AddBoolToObject(report, "untrained_baseline", run->untrained);
}
