/* A model's network, recorded again as its mean teacher. */
#include "kino/model.h"

kino_model_outputs kino_teacher_outputs(const kino_model_context *model,
                                        kino_model_outputs (*forward)(const kino_model_context *, kino_graph *),
                                        kino_model_outputs student, kino_graph *graph)
{
    kino_model_context clean = *model;
    if (model->batch.clean_prefix)
        clean.batch.prefix = model->batch.clean_prefix;
    const kino_mode mode = kino_set_mode(graph, KINO_INFERENCE);
    kino_set_scope(graph, KINO_TEACHER);
    kino_model_outputs teacher = forward(&clean, graph);
    kino_set_scope(graph, "");
    kino_set_mode(graph, mode);

    for (int i = 0; i < KINO_MAX_OUTPUTS && student.at[i]; i++) {
        const kino_shape own = kino_shape_of(teacher.at[i]), wanted = kino_shape_of(student.at[i]);
        teacher.at[i] = kino_detach(teacher.at[i]);
        if (own.offsets != wanted.offsets || own.count != wanted.count) /* equal lengths, from other inputs */
            teacher.at[i] = kino_items_like(teacher.at[i], 0, wanted);
    }
    return teacher;
}
