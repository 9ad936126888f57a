/* Names that look alike have one plain spelling, so that a class cannot silently become two. */
#include "support/support.h"

#include "data/spelling.h"

TEST(case_spaces_and_the_form_of_accents_do_not_count)
{
    const char *const typed[] = {"Crêpe flip", " CRÊPE_flip.", "cre\u0302pe\u00a0flip", "crêpe\r\nflip\u200b"};
    for (size_t i = 0; i < KINO_COUNT(typed); i++)
        assert_string_equal(kino_plain_spelling(typed[i], arena), "crêpe flip");
    assert_string_equal(kino_plain_spelling("Crepe\xff", arena), "crepe\xff");
}

RUN_TESTS(CASE(case_spaces_and_the_form_of_accents_do_not_count))
