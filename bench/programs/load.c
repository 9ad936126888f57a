/* Reads, checks and caches every video of a file or a folder of features, as a run does, and prints the seconds. */
#include "base/progress.h"
#include "data/features/features.h"

int main(int argc, char **argv)
{
    if (argc != 2) {
        kino_note("usage: load FEATURES");
        return KINO_STATUS_USAGE;
    }
    KINO_SCOPED_ARENA(arena);
    const char *path = argv[1];
    const kino_feature_config config = {"", {&path, 1, 1}, .cache_bytes = SIZE_MAX};
    kino_strings videos;
    kino_error err;
    const double started = kino_now();
    if (!kino_features_list(&config, &arena, &videos, &err) || !kino_features_open(&config, videos, &arena, &err)) {
        kino_note("load: %s", err.message);
        return err.status;
    }
    printf("%.6f\n", kino_now() - started);
    return 0;
}
