/* Reports: self-contained HTML pages, made from the files of run folders and sweep folders alone.
 * Each plot of NAME.html is also saved as an SVG file in the folder NAME_plots. */
#pragma once

#include "kino/base.h"

/* Writes the folder's report.html, and those that it links to: of a run's folds, or of a sweep's runs.
 * Returns its path, or NULL. */
const char *kino_report_folder(const char *folder, kino_arena *arena, kino_error *err);

/* Writes the one page `path`: a run's or a sweep's report, or a comparison of several runs. */
bool kino_report_to(const char *path, kino_strings folders, kino_error *err);
