/* The list of benchmarks, and the search for one by its name. */
#include "eval/benchmarks/benchmarks.h"

#include <strings.h>

const kino_benchmark *const kino_benchmarks[] = {
    /* Summarization. */
    &kino_summe,
    &kino_tvsum,

    /* Grounding. */
    &kino_qvhighlights,
    &kino_charades,
    &kino_tacos,
    &kino_nlq,
    &kino_own_moments,
    &kino_tvsum_highlights,
    &kino_youtube_highlights,
    &kino_qfvs,

    /* Proposals. */
    &kino_activitynet_proposals,
    &kino_activitynet_detection,
    &kino_thumos_proposals,
    &kino_thumos_detection,

    /* Retrieval. */
    &kino_fivr,
    &kino_cc_web_video,
    &kino_evve,
    &kino_own_retrieval,

    NULL,
};

const kino_benchmark *kino_find_benchmark(const char *name, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    kino_strings names = {0};
    for (const kino_benchmark *const *row = kino_benchmarks; *row; row++) {
        if (strcasecmp(name, (*row)->name) == 0)
            return *row;
        KINO_PUSH(&arena, &names, (*row)->name);
    }
    const char *nearest = kino_nearest_name(name, names.items, names.count);
    kino_set_error(err, KINO_STATUS_USAGE, "%s: unknown benchmark; %s", name,
                   nearest ? kino_format(&arena, "did you mean %s?", nearest) : "see `kino score --help`");
    return NULL;
}
