/* The optimisers' updates, and gradient accumulation, on every instruction set that this machine runs. */
#include "support/support.h"
#include "support/updates.h"

TEST(updates_match_their_definitions)
{
    for (kino_isa isa = KINO_BASELINE; isa <= kino_widest_isa(); isa++)
        check_updates(kino_cpu(isa));
}

RUN_TESTS(CASE(updates_match_their_definitions))
