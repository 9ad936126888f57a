/* The pages of the manual whose commands need an installed Kino. */
#include "support/installed.h"
#include "support/pages.h"

TEST(the_installed_command_trains_from_any_folder)
{
    assert_contains(run_installed(STAGED, page_script("docs/install.md")).out, "AR@50");
}

/* The page's `cc` is the compiler of this build, with its sanitizers. */
TEST(the_librarys_example_builds_and_trains)
{
    const char *script = kino_format(arena, "cp -R '%s/share/doc/kino/examples' .\ncc() { command %s \"$@\"; }\n%s",
                                     STAGED, COMPILER, page_script("docs/library.md"));
    assert_contains(run_installed(STAGED, script).out, "tau");
}

RUN_TESTS(CASE(the_installed_command_trains_from_any_folder), CASE(the_librarys_example_builds_and_trains))
