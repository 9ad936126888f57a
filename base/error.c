/* Sets the message of a kino_error, and puts places before it. */
#include "kino/base.h"

#include <stdarg.h>
#include <stdio.h>

void kino_set_error(kino_error *err, int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;
}

void kino_prefix_error(kino_error *err, const char *format, ...)
{
    const kino_error cause = *err;
    char place[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(place, sizeof place, format, args);
    va_end(args);
    kino_set_error(err, cause.status, "%s: %s", place, cause.message);
}
