/* The manual's links lead somewhere, and the README leads to every page. */
#include "support/pages.h"

#include <ctype.h>
#include <string.h>

/* Every heading as GitHub names it, each between two #. */
static const char *anchors_of(const char *page)
{
    kino_text anchors;
    FILE *out = kino_text_open(&anchors);
    char *rest = kino_format(arena, "%s", file_text(page));
    for (const char *line; (line = kino_next_line(&rest));) {
        if (line[0] != '#')
            continue;
        fputc('#', out);
        for (const char *at = line + strspn(line, "# "); *at; at++)
            if (isalnum((unsigned char)*at) || strchr(" -_", *at))
                fputc(*at == ' ' ? '-' : tolower((unsigned char)*at), out);
    }
    fputc('#', out);
    return kino_text_close(&anchors, arena);
}

static void check_link(const char *page, const char *link)
{
    const char *file = kino_copy_text(arena, link, strcspn(link, "#")), *anchor = strchr(link, '#');
    const char *target = *file ? kino_join_path(arena, kino_folder_of(arena, page), file) : page;
    if (!kino_exists(target) || (anchor && !strstr(anchors_of(target), kino_format(arena, "%s#", anchor))))
        fail_at(page, 0, "the link %s is broken", link);
}

TEST(no_link_is_broken)
{
    const kino_strings pages = manual_pages();
    for (size_t i = 0; i < pages.count; i++)
        for (const char *at = file_text(pages.items[i]); (at = strstr(at, "]("));) {
            at += strlen("](");
            const char *link = kino_copy_text(arena, at, strcspn(at, ")"));
            if (!strstr(link, "://"))
                check_link(pages.items[i], link);
        }
}

TEST(the_readme_links_to_every_page)
{
    const kino_strings pages = manual_pages();
    for (size_t i = 0; i < pages.count; i++)
        if (strcmp(pages.items[i], "README.md") != 0)
            assert_contains(file_text("README.md"), kino_format(arena, "](%s)", pages.items[i]));
}

RUN_TESTS(CASE(no_link_is_broken), CASE(the_readme_links_to_every_page))
