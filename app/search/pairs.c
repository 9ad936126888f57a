/* `kino search --pairs`: every video of an index is a query, a block at a time, so no table of all scores is held. */
#include "app/search/index_folder.h"
#include "app/search/locate.h"
#include "base/interrupt.h"
#include "base/progress.h"

#include <stdlib.h>

enum { QUERIES_IN_A_BLOCK = 64, MOST_PAIRS = 1000000 };

static bool add_block(const kino_index *index, size_t first, double threshold, kino_similar_pairs *out, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t videos = index->videos.count, count = KINO_MIN(videos - first, (size_t)QUERIES_IN_A_BLOCK);
    kino_score_table table = {0};
    if (!kino_score_index(index, (kino_indexed_videos){index->videos.items + first, .count = count}, &scratch, &table,
                          err))
        return false;
    for (size_t q = 0; q < count; q++)
        for (size_t v = 0; v < videos; v++)
            if (v != first + q && kino_reaches_threshold(table.scores[q * videos + v], threshold))
                KINO_PUSH(index->arena, &out->pairs,
                          (kino_video_pair){(int)(first + q), table.scores[q * videos + v], .hit.video = (int)v});
    return out->pairs.count <= 2 * (size_t)MOST_PAIRS ||
           kino_fail(err, "%s: over %d pairs score at least %g; raise --threshold", index->folder, MOST_PAIRS,
                     threshold);
}

static int best_first(const void *left, const void *right)
{
    const kino_video_pair *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->query != b->query ? a->query - b->query : a->hit.video - b->hit.video;
}

/* Of a pair's two directions, the better comes first and stays. */
static void keep_each_once(kino_similar_pairs *found)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names met = {0};
    kino_video_pair *pairs = found->pairs.items;
    if (found->pairs.count)
        qsort(pairs, found->pairs.count, sizeof *pairs, best_first);
    size_t kept = 0;
    for (size_t i = 0; i < found->pairs.count; i++) {
        const int a = pairs[i].query, b = pairs[i].hit.video;
        const char *key = kino_format(&scratch, "%d %d", KINO_MIN(a, b), KINO_MAX(a, b));
        if ((size_t)kino_names_add(&scratch, &met, key) == kept)
            pairs[kept++] = pairs[i];
    }
    found->pairs.count = kept;
}

bool kino_find_similar_pairs(const char *folder, const kino_trained *run, double threshold, kino_arena *arena,
                             kino_similar_pairs *out, kino_error *err)
{
    kino_index index = {folder, run, .arena = arena};
    if (!kino_start_index(&index, err) || !kino_load_index(&index, err))
        return false;
    const kino_indexed_video *videos = index.videos.items;
    *out = (kino_similar_pairs){0};
    for (size_t v = 0; v < index.videos.count; v++)
        KINO_PUSH(arena, &out->videos, videos[v].name);

    kino_progress_bar progress = kino_progress_start("pairs", 0, (long)index.videos.count);
    for (size_t first = 0; first < index.videos.count; first += QUERIES_IN_A_BLOCK) {
        kino_progress_show(&progress, (long)first, "");
        if (!kino_not_interrupted(err) || !add_block(&index, first, threshold, out, err))
            return false;
    }
    kino_progress_clear();
    keep_each_once(out);
    for (kino_video_pair *pair = out->pairs.items; pair < out->pairs.items + out->pairs.count; pair++)
        if (!kino_locate_hit(&index.retriever, &videos[pair->query], &videos[pair->hit.video], &pair->hit, err))
            return false;
    return true;
}
