#include "train/variant_setup.h"

#include <assert.h>
#include <stdalign.h>
#include <string.h>

kino_task kino_derive_task_with(const kino_task *base, kino_variant variant)
{
    assert(variant.name && !base->variant.name);
    kino_task task = *base;
    task.name = variant.name;
    task.summary = variant.summary ? variant.summary : base->summary;
    task.variant = variant;
    if (variant.model)
        task.exchange = NULL; /* the authors' code has no such model */
    return task;
}

static size_t options_offset(const kino_task *task)
{
    return (task->size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

const kino_section *kino_sections_of(const kino_task *task, kino_arena *arena)
{
    KINO_LIST(kino_section) all = {0};
    for (const kino_section *section = task->sections; section->options; section++)
        if (!task->variant.model || section->options != task->slot.options)
            KINO_PUSH(arena, &all, *section);
    KINO_PUSH(arena, &all, (kino_section){"model", task->variant.options, options_offset(task)});
    KINO_PUSH(arena, &all, (kino_section){0});
    return all.items;
}

/* Each option of the variant must have a key of its own, and lie inside its struct. */
static bool check_variant(const kino_task *task, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_variant *variant = &task->variant;
    if (variant->model && !task->slot.offset)
        return kino_fail(err, "the task that it derives from has no network to replace");
    for (const kino_option *own = variant->options; own && own->name; own++) {
        if (own->offset >= variant->size)
            return kino_fail(err, "model.%s lies outside its `size`", own->name);
        for (const kino_section *section = kino_sections_of(task, &scratch); section->options; section++)
            for (const kino_option *other = section->options; other->name; other++)
                if (other != own && strcmp(section->prefix, "model") == 0 && strcmp(other->name, own->name) == 0)
                    return kino_fail(err, "model.%s is an option already; give yours another name", own->name);
    }
    return true;
}

void *kino_new_self(const kino_task *task, kino_arena *arena, kino_error *err)
{
    if (!check_variant(task, err)) {
        kino_prefix_error(err, "the task %s", task->name);
        return NULL;
    }
    char *self = kino_alloc(arena, 1, options_offset(task) + task->variant.size);
    if (task->variant.model)
        *(kino_module *)(self + task->slot.offset) =
            (kino_module){task->name, task->variant.model, self + options_offset(task)};
    return self;
}

kino_objective kino_record_objective(const kino_setup *setup, kino_graph *graph)
{
    const kino_task *task = setup->task;
    kino_objective objective = task->objective(setup->self, graph);
    if (objective.loss && task->variant.loss)
        objective.loss = task->variant.loss((char *)setup->self + options_offset(task), objective.loss);
    return objective;
}
