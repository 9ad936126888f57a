#include "support/segments.h"

#include "support/support.h"

kino_segments *segments_of(const double (*rows)[5], size_t count)
{
    kino_segments *list = KINO_NEW(arena, kino_segments, 1);
    for (size_t i = 0; i < count; i++)
        KINO_PUSH(arena, list, (kino_segment){rows[i][0], rows[i][1], rows[i][2], (int)rows[i][3], (int)rows[i][4]});
    return list;
}
