#include "support/pages.h"

#include "base/text.h"

#include <string.h>

kino_strings manual_pages(void)
{
    const kino_strings pages = kino_split_words(run("find README.md docs -name '*.md'").out, "\n", arena);
    assert_true(pages.count > 1);
    return pages;
}

static const char *marked(const char *line, const char *mark)
{
    const char *opening = kino_format(arena, "<!-- %s: ", mark), *end = strstr(line, " -->");
    const size_t length = strlen(opening);
    return end && strncmp(line, opening, length) == 0 ? kino_copy_text(arena, line + length, end - line - length)
                                                      : NULL;
}

static bool is_fence(const char *line) { return strncmp(line + strspn(line, " "), "```", 3) == 0; }

page_blocks blocks_of(const char *page)
{
    page_blocks blocks = {0};
    char *rest = kino_format(arena, "%s", file_text(page));
    for (const char *before = "", *line; (line = kino_next_line(&rest)); before = line) {
        if (!is_fence(line))
            continue;
        page_block block = {line + strspn(line, " `"), "", marked(before, "not run"), marked(before, "saved as")};
        while ((line = kino_next_line(&rest)) && !is_fence(line))
            block.text = kino_format(arena, "%s%s\n", block.text, line);
        if (!line)
            fail_at(page, 0, "a block has no end");
        KINO_PUSH(arena, &blocks, block);
    }
    return blocks;
}

bool is_run(const page_block *block)
{
    return strcmp(block->language, "sh") == 0 && !block->not_run && !block->saved_as;
}

static const char *swapped(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? kino_format(arena, "%.*s%s%s", (int)(at - text), text, new, swapped(at + strlen(old), old, new)) : text;
}

const char *page_script(const char *page)
{
    const page_blocks blocks = blocks_of(page);
    const char *script = "";
    for (const page_block *block = blocks.items; block < blocks.items + blocks.count; block++)
        if (block->saved_as)
            scratch_file(block->saved_as, block->text);
        else if (is_run(block))
            script = kino_format(arena, "%s%s", script, swapped(block->text, "\\\n", ""));
    assert_contains(script, "kino");
    return script;
}

outcome run_script(const char *page, const char *script)
{
    const outcome done = run("cd '%s' && HF_HUB_OFFLINE=1 HF_HOME=\"$PWD/hub\" sh -ex '%s'", scratch_path(""),
                             scratch_file("page.sh", script));
    if (done.status != 0)
        fail_at(page, 0, "a command failed with status %d:\n%s", done.status,
                done.err + strlen(done.err) - KINO_MIN(strlen(done.err), 900));
    return done;
}

outcome run_page(const char *page, const char *const *swaps)
{
    const char *script = page_script(page);
    for (; swaps && *swaps; swaps += 2) {
        assert_contains(script, swaps[0]);
        script = swapped(script, swaps[0], swaps[1]);
    }
    return run_script(page, script);
}
