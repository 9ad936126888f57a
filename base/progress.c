/* Draws the progress bar, and prints notes so that they do not run into it. */
#include "base/progress.h"

#include "base/guest.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_CELLS = 20 };

static _Atomic bool bar_on_screen, muted;

double kino_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

kino_progress_bar kino_progress_start(const char *label, long done, long total)
{
    const double now = kino_now();
    return (kino_progress_bar){.label = label, .first = done, .total = total, .started = now, .shown = now};
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

static void tell_host(kino_progress_bar *progress, double now, long done, const char *detail)
{
    if (muted || now - progress->shown < 0.1)
        return;
    progress->shown = now;
    bar_on_screen = true;
    kino_host()->progress(progress->label, done, progress->total, detail);
}

void kino_progress_show(kino_progress_bar *progress, long done, const char *detail)
{
    const double now = kino_now();
    if (kino_host()->progress) {
        tell_host(progress, now, done, detail);
        return;
    }
    const bool terminal = now - progress->shown >= 0.1 && isatty(STDERR_FILENO);
    if (muted || done <= progress->first || (!terminal && now - progress->shown < 30))
        return;
    progress->shown = now;

    const double pace = (now - progress->started) / (double)(done - progress->first);
    const long left = (long)(pace * (double)(progress->total - done) + 0.5);
    char bar[BAR_CELLS + 1] = "", line[256];
    for (long cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell * progress->total < done * BAR_CELLS ? '#' : '.';
    snprintf(line, sizeof line, "%s [%s] %ld/%ld  %ld:%02ld:%02ld left  %s", progress->label, bar, done,
             progress->total, left / 3600, left / 60 % 60, left % 60, detail);
    KINO_SCOPED_ARENA(arena);
    const char *shown = kino_printable(line, &arena);
    if (terminal)
        fprintf(stderr, "\r%.*s\033[K", terminal_columns() - 1, shown);
    else
        fprintf(stderr, "%s\n", shown);
    bar_on_screen = terminal;
}

void kino_progress_clear(void)
{
    if (bar_on_screen && kino_host()->progress)
        kino_host()->progress(NULL, 0, 0, "");
    else if (bar_on_screen)
        fputs("\r\033[K", stderr);
    bar_on_screen = false;
}

void kino_mute_progress(void) { muted = true; }

void kino_note(const char *format, ...)
{
    if (muted)
        return;
    kino_progress_clear();
    KINO_SCOPED_ARENA(arena);
    kino_text note;
    va_list args;
    va_start(args, format);
    vfprintf(kino_text_open(&note), format, args);
    va_end(args);
    const char *text = kino_printable_lines(kino_text_close(&note, &arena), &arena);
    if (kino_host()->note)
        kino_host()->note(text);
    else
        fprintf(stderr, "%s\n", text);
}
