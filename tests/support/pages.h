/* Runs the commands that a page of the manual shows, so that the page cannot fall behind.
 *
 * Commands stand in ```sh blocks. A comment on the line before a block says what else becomes of it:
 *
 *     <!-- not run: REASON -->     its commands cannot run in a test
 *     <!-- saved as: PATH -->      it is a file that later commands read
 */
#pragma once

#include "support/support.h"

typedef struct {
    const char *language, *text;
    const char *not_run, *saved_as; /* or NULL */
} page_block;
typedef KINO_LIST(page_block) page_blocks;

/* The README, and all under docs/. */
kino_strings manual_pages(void);

page_blocks blocks_of(const char *page);
bool is_run(const page_block *block);

/* Saves the page's files in the scratch folder, and returns its commands, one on each line. */
const char *page_script(const char *page);

/* Runs it in the scratch folder, where no model is fetched. Every command must succeed. */
outcome run_script(const char *page, const char *script);

/* Both. `swaps` is NULL, or pairs of a text that must be there and what takes its place, and then NULL. */
outcome run_page(const char *page, const char *const *swaps);
