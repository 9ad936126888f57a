/* Hard negatives by the rule of Kordopatis-Zilos et al. (ndvr-dml), from one untrained vector for each video. A
 * distractor is a family of one. */
#include "models/vrag/triplets.h"

#include "base/blas.h"
#include "eval/metrics/similarity.h"

#include <math.h>
#include <string.h>

enum { ANCHORS_AT_ONCE = 128 };

void kino_standardize(float *vector, int width)
{
    double sum = 0;
    for (int i = 0; i < width; i++)
        sum += vector[i];
    for (int i = 0; i < width; i++)
        vector[i] -= (float)(sum / width);
    kino_unit_vectors(vector, 1, width);
}

/* Between unit vectors, nearer is a greater cosine. Samples by a reservoir. */
static int nearer_distractors(const kino_mining *mining, const int *family_size, const float *cosines, int positive,
                              kino_random random, int *negatives)
{
    uint32_t seen = 0;
    for (int video = 0; video < mining->videos; video++)
        if (family_size[mining->families[video]] == 1 && cosines[video] > cosines[positive]) {
            const uint32_t place = seen < (uint32_t)mining->most ? seen : kino_random_below(&random, seen + 1);
            if (place < (uint32_t)mining->most)
                negatives[place] = video;
            seen++;
        }
    return KINO_MIN((int)seen, mining->most);
}

static int nearest_unrelated(const kino_mining *mining, const int *family_size, float *cosines, int anchor,
                             int *negatives)
{
    const int family = mining->families[anchor], unrelated = mining->videos - family_size[family];
    for (int video = 0; video < mining->videos; video++)
        if (mining->families[video] == family)
            cosines[video] = -INFINITY;
    return unrelated ? kino_nearest_videos(cosines, mining->videos, KINO_MIN(mining->nearest, unrelated), negatives)
                     : 0;
}

static void mine_some(const kino_blas *blas, const kino_mining *mining, const int *family_size,
                      const kino_pool_entry *entries, int count, float *table)
{
    KINO_SCOPED_ARENA(scratch);
    const size_t width = mining->width, videos = mining->videos;
    float *anchors = kino_alloc(&scratch, count * width, sizeof(float));
    float *cosines = kino_alloc(&scratch, count * videos, sizeof(float));
    int *negatives = KINO_NEW(&scratch, int, mining->most);
    for (int i = 0; i < count; i++)
        memcpy(anchors + i * width, mining->vectors + entries[i].videos[0] * width, width * sizeof(float));
    kino_product(blas, count, mining->videos, mining->width, (kino_factor){anchors, mining->width, false},
                 (kino_factor){mining->vectors, mining->width, true}, cosines, mining->videos);
    for (int i = 0; i < count; i++, cosines += videos, table += mining->most) {
        const int anchor = entries[i].videos[0], positive = entries[i].videos[1];
        const kino_random random = kino_random_stream(mining->seed, "negatives", anchor * videos + positive);
        int found =
            anchor == positive ? 0 : nearer_distractors(mining, family_size, cosines, positive, random, negatives);
        if (!found)
            found = nearest_unrelated(mining, family_size, cosines, anchor, negatives);
        for (int n = 0; n < found; n++)
            table[n] = (float)(negatives[n] + 1);
    }
}

bool kino_mine_negatives(const kino_mining *mining, const kino_triplet_pool *pool, float *table, kino_error *err)
{
    const kino_blas *blas = kino_blas_load(err);
    if (!blas)
        return false;
    KINO_SCOPED_ARENA(scratch);
    const int count = (int)pool->count;
    int *family_size = KINO_NEW(&scratch, int, mining->videos);
    for (int video = 0; video < mining->videos; video++)
        family_size[mining->families[video]]++;
#pragma omp parallel for schedule(dynamic) num_threads(kino_threads())
    for (int first = 0; first < count; first += ANCHORS_AT_ONCE)
        mine_some(blas, mining, family_size, pool->items + first, KINO_MIN(ANCHORS_AT_ONCE, count - first),
                  table + (size_t)first * mining->most);
    return true;
}
