#include "kino/tasks/retrieval.h"
#include "kino/train/interrupt.h"

bool kino_may_go_on(kino_progress *progress, long done, kino_error *err)
{
    kino_progress_show(progress, done, "");
    const int signal = kino_interruption();
    if (signal)
        kino_set_error(err, KINO_STATUS_SIGNAL + signal, "stopped while %s; the same command resumes", progress->label);
    return !signal;
}
