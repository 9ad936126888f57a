#include "train/tasks/roles.h"

const char *kino_describe_roles(const kino_request *request, const size_t videos[KINO_ROLE_COUNT], const char *trains)
{
    const char *scored =
        kino_format(request->arena, "%zu held out, %zu test", videos[KINO_HELD_OUT], videos[KINO_TEST]);
    if (!request->training)
        return kino_format(request->arena, "videos: %s", scored);
    return kino_format(request->arena, "videos: %zu labelled, %zu unlabelled, %s\n%s", videos[KINO_LABELLED],
                       videos[KINO_UNLABELLED], scored, trains);
}
