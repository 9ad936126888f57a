/* What goes to standard error while a command works: a progress bar, notes and warnings. */
#pragma once

#include "kino/base.h"

/* Seconds on a clock that never goes back. */
double kino_now(void);

typedef struct {
    const char *label;
    long first, total;
    double started, shown;
} kino_progress_bar;

/* A job of `total` units, of which `done` were done before: they do not count towards its pace. */
kino_progress_bar kino_progress_start(const char *label, long done, long total);
/* A terminal gets a bar with the time left, redrawn in place; a log gets a line every half minute. */
void kino_progress_show(kino_progress_bar *progress, long done, const char *detail);
/* Takes the bar off the screen. */
void kino_progress_clear(void);

/* No more bars, notes or warnings from this process, for which another speaks. */
void kino_mute_progress(void);

void kino_note(const char *format, ...) KINO_PRINTF(1);
#define kino_warn(...) kino_note("kino: warning: " __VA_ARGS__)
