#include "support/pages.h"

#include <string.h>

static const char *commands_of(const char *page)
{
    static const char opening[] = "\n```sh\n";
    const char *script = "";
    for (const char *at = file_text(page); (at = strstr(at, opening));) {
        at += strlen(opening);
        const char *end = strstr(at, "\n```");
        if (!end)
            fail_at(page, 0, "a block of commands has no end");
        script = kino_format(arena, "%s%.*s\n", script, (int)(end - at), at);
        at = end;
    }
    return script;
}

static const char *swapped(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? kino_format(arena, "%.*s%s%s", (int)(at - text), text, new, swapped(at + strlen(old), old, new)) : text;
}

outcome run_page(const char *page, const char *const *swaps)
{
    const char *script = commands_of(page);
    assert_contains(script, "kino ");
    for (; swaps && *swaps; swaps += 2) {
        assert_contains(script, swaps[0]);
        script = swapped(script, swaps[0], swaps[1]);
    }
    const outcome done =
        run("ln -sfn \"$PWD/configs\" '%s' && cd '%s' && HF_HUB_OFFLINE=1 HF_HOME=\"$PWD/hub\" sh -ex '%s'",
            scratch_path("configs"), scratch_path(""), scratch_file("page.sh", script));
    if (done.status != 0)
        fail_at(page, 0, "a command failed with status %d:\n%s", done.status,
                done.err + strlen(done.err) - KINO_MIN(strlen(done.err), 600));
    return done;
}
