/* The tolerances of the check of kino/annotations.h, for those who compare lengths themselves. */
#pragma once

#include "kino/annotations.h"

/* The seconds by which two accounts of one video's length may differ. */
double kino_slack_of(const kino_video *video);

/* Whether so many steps are too few to be those of a video with so many labelled clips, one for each. */
bool kino_falls_short(int steps, int clips);
