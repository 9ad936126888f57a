/* As many related as unrelated pairs of videos, drawn anew for each epoch. */
#include "models/multi_embed/model.h"

#include "eval/benchmarks/retrieval/copies.h"

#include <assert.h>

/* Numbers the unrelated pairs without listing them. The videos stand in a line, family by family and those without a
 * copy last; each video with a copy pairs with all that stand behind its family. */
typedef struct {
    int *line, videos, paired;
    long *ends; /* [paired] the pairs of the videos up to and with this one */
} numbering;

static numbering number_unrelated(const kino_annotations *copies, kino_arena *arena)
{
    const int videos = (int)copies->videos.count, *families = kino_families(copies, arena);
    numbering all = {KINO_NEW(arena, int, videos), videos, .ends = KINO_NEW(arena, long, videos)};
    int *sizes = KINO_NEW(arena, int, videos), *next = KINO_NEW(arena, int, videos);
    for (int video = 0; video < videos; video++)
        sizes[families[video]]++;
    long total = 0;
    for (int family = 0; family < videos; family++) {
        next[family] = all.paired;
        for (int i = 0; sizes[family] > 1 && i < sizes[family]; i++)
            all.ends[all.paired++] = total += videos - next[family] - sizes[family];
    }
    for (int video = 0, single = all.paired; video < videos; video++)
        all.line[sizes[families[video]] > 1 ? next[families[video]]++ : single++] = video;
    return all;
}

static multi_pair unrelated_pair(const numbering *all, long number)
{
    int low = 0;
    for (int high = all->paired - 1; low < high;) {
        const int middle = (low + high) / 2;
        if (all->ends[middle] > number)
            high = middle;
        else
            low = middle + 1;
    }
    return (multi_pair){{all->line[low], all->line[all->videos - (all->ends[low] - number)]}, false};
}

static long draw_below(kino_random *random, long limit)
{
    assert(limit > 0);
    const uint64_t high = kino_random_bits(random);
    return (long)((high << 32 | kino_random_bits(random)) % (uint64_t)limit);
}

/* Without replacement by Floyd's algorithm, which takes one draw for each. */
static void add_unrelated(const numbering *all, long wanted, kino_random *random, kino_arena *arena, multi_pairs *pairs)
{
    const long total = all->ends[all->paired - 1];
    kino_names taken = {0};
    for (long top = total - wanted; top < total; top++) {
        long number = draw_below(random, total < wanted ? total : top + 1);
        if (total >= wanted && kino_names_find(&taken, kino_format(arena, "%ld", number)) >= 0)
            number = top;
        kino_names_add(arena, &taken, kino_format(arena, "%ld", number));
        KINO_PUSH(arena, pairs, unrelated_pair(all, number));
    }
}

multi_pairs kino_balance_pairs(const kino_annotations *copies, int k, kino_random random, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    const long related = (long)copies->queries.count;
    multi_pairs drawn = {0}, shuffled = {0};
    for (long i = 0; i < k * related; i++) {
        const kino_query *pair = &copies->queries.items[i < related ? i : draw_below(&random, related)];
        KINO_PUSH(&scratch, &drawn, (multi_pair){{pair->video, kino_partner(pair)->video}, true});
    }
    const numbering all = number_unrelated(copies, &scratch);
    add_unrelated(&all, k * related, &random, &scratch, &drawn);

    int *order = KINO_NEW(&scratch, int, drawn.count);
    kino_random_permutation(&random, order, (int)drawn.count);
    for (size_t i = 0; i < drawn.count; i++)
        KINO_PUSH(arena, &shuffled, drawn.items[order[i]]);
    return shuffled;
}
