/* A step run op by op, to name the first that gives a NaN. */
#include "train/debug.h"

#include "autograd/plan.h"
#include "train/checkpoint.h"

#include <math.h>

typedef struct {
    kino_plan *plan;
    kino_arena *arena;
    kino_safetensors dump;
    kino_error *err;
} inspection;

static bool inspect(const kino_event *event, void *context)
{
    inspection *look = context;
    if (event->integers)
        return true;
    int rows;
    const float *values = kino_read(look->plan, event->tensor, &rows);
    const int width = kino_width(event->tensor);
    size_t at = 0;
    while (at < (size_t)rows * width && isfinite(values[at]))
        at++;
    const bool finite = at == (size_t)rows * width;

    const char *name = finite ? kino_name_of(event->tensor) : "culprit";
    if (name && rows) {
        name = kino_format(look->arena, "%02zu %s", look->dump.arrays.count, name); /* passes repeat names */
        const float *copy = kino_copy(look->arena, values, (size_t)rows * width, sizeof *values);
        kino_add_weight(&look->dump, (kino_weight){name, {rows, width}, copy}, look->arena);
    }
    return finite ||
           kino_fail(look->err, "the first %g came from the op `%s` %s %s, at row %zu, column %zu of %s",
                     isnan(values[at]) ? NAN : values[at], event->op, event->backward ? "in the gradient of" : "at",
                     event->place, at / width, at % width, kino_describe(event->tensor));
}

bool kino_run_checked(kino_plan *plan, const kino_batch *batch, int step, const char *dump_path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    inspection look = {plan, &scratch, .err = err};
    if (kino_run_watched(plan, batch, step, inspect, &look))
        return true;
    const char *finding = kino_format(&scratch, "%s", err->message);
    return kino_safetensors_write(dump_path, &look.dump, err) && kino_fail(err, "%s; see %s", finding, dump_path);
}
