/* Short runs of the shipped demo configs, on generated data that each test program writes once. */
#pragma once

#include "support/report.h"

typedef struct {
    const char *config;
    const char *family, *folder; /* as demo-data calls it, and where it puts it */
    const char *overrides;
} demo;

const char *demo_root(demo which);
/* Trains in a folder of the scratch folder. */
outcome train_demo(demo which, const char *folder, const char *overrides);
/* One metric of such a run, which must succeed. */
double demo_figure(demo which, const char *folder, const char *overrides, const char *metric);
/* That the run, stopped after each of `steps` (such as "3 9") and resumed, equals the one in the folder "whole". */
void assert_demo_resumes(demo which, const char *overrides, const char *steps);
