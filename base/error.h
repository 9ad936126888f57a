/* Errors are values: a function that can fail returns false (or NULL) and leaves a message for the user. */
#pragma once

#include <stdbool.h>

#define KINO_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { KINO_STATUS_FAILED = 1, KINO_STATUS_USAGE = 2, KINO_STATUS_SIGNAL = 128 };

typedef struct {
    int status; /* the exit status that the failure deserves */
    char message[2048];
} kino_error;

void kino_set_error(kino_error *err, int status, const char *format, ...) KINO_PRINTF(3);
void kino_prefix_error(kino_error *err, const char *format, ...) KINO_PRINTF(2);

/* Each is false, so that `return kino_fail(err, "%s: line %d: cause", ...)` ends a function. */
#define kino_fail(err, ...) (kino_set_error(err, KINO_STATUS_FAILED, __VA_ARGS__), false)
#define kino_fail_usage(err, ...) (kino_set_error(err, KINO_STATUS_USAGE, __VA_ARGS__), false)
/* Puts "place: " before the message of a failure that has already happened. */
#define kino_fail_at(err, ...) (kino_prefix_error(err, __VA_ARGS__), false)
