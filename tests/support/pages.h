/* Runs the commands that a page of the manual shows, so that the page cannot fall behind. */
#pragma once

#include "support/support.h"

/* Runs all its ```sh blocks as one script in the scratch folder, where `configs` is the project's. Every command must
 * succeed. `swaps` is NULL, or pairs of a text that must be there and what takes its place, and then NULL. */
outcome run_page(const char *page, const char *const *swaps);
