/* TensorBoard's event files, written only. They hold no times, so the same scalars give the same bytes. */
#pragma once

#include "kino/base.h"

#define KINO_EVENTS_PREFIX "events.out.tfevents."

typedef struct {
    const char *tag;
    long step;
    float value;
} kino_reading;
typedef KINO_LIST(kino_reading) kino_readings;

/* Makes these all the events that Kino has written to the folder. The file is named after the last step, since a
 * running TensorBoard notices a new file, but keeps reading one that has been replaced. */
bool kino_write_events(const char *folder, const kino_readings *readings, kino_error *err);
