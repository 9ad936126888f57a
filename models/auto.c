/* Settles the options that were given as `auto`. */
#include "models/auto.h"

#include <stdarg.h>
#include <string.h>

static kino_auto_option *unsettled(const kino_model_context *model, const char *key)
{
    for (size_t i = 0; model->automatic && i < model->automatic->list.count; i++) {
        kino_auto_option *automatic = model->automatic->list.items[i];
        if (strcmp(automatic->key, key) == 0 && !automatic->reason)
            return automatic;
    }
    return NULL;
}

bool kino_is_auto(const kino_model_context *model, const char *key) { return unsettled(model, key); }

static void settle(const kino_model_context *model, const char *key, const char *value, const char *reason,
                   va_list arguments)
{
    kino_auto_option *automatic = unsettled(model, key);
    if (!automatic)
        return;
    kino_text text;
    vfprintf(kino_text_open(&text), reason, arguments);
    automatic->reason = kino_text_close(&text, model->arena);
    kino_error err;
    if (kino_option_set(automatic->option, value, automatic->config, model->arena, &err))
        return;
    automatic->misfit = kino_format(model->arena, "%s", err.message);
    if (automatic->option->preset)
        kino_option_set(automatic->option, automatic->option->preset, automatic->config, model->arena, &err);
}

void kino_settle(const kino_model_context *model, const char *key, double value, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    settle(model, key, kino_format(model->arena, "%.15g", value), reason, arguments);
    va_end(arguments);
}

void kino_settle_text(const kino_model_context *model, const char *key, const char *value, const char *reason, ...)
{
    va_list arguments;
    va_start(arguments, reason);
    settle(model, key, value, reason, arguments);
    va_end(arguments);
}
