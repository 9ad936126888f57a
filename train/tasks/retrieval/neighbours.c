/* Searches the unlabelled videos for each of them, some at a time, and pairs those that find each other. */
#include "train/tasks/retrieval/neighbours.h"

#include "eval/benchmarks/retrieval/copies.h"
#include "eval/metrics/segments.h"
#include "eval/retrieve.h"

#include <math.h>

enum { QUERIES_AT_ONCE = 256 };

kino_strings kino_hidden_groups(const kino_annotations *copies)
{
    kino_strings groups = {0};
    for (size_t v = 0; v < copies->videos.count; v++)
        if (copies->videos.items[v].role == KINO_UNLABELLED)
            KINO_PUSH(copies->arena, &groups, copies->videos.items[v].group);
    return groups;
}

/* The unlabelled videos. */
typedef struct {
    kino_ints numbers; /* among the training videos */
    kino_strings ids;
    KINO_LIST(kino_embedding) embeddings;
    size_t first_query; /* of those in hand */
} database;

static bool embed_all(const kino_retriever *retriever, const kino_annotations *copies, kino_arena *arena, database *all,
                      kino_error *err)
{
    for (int v = 0; v < (int)copies->videos.count; v++) {
        const kino_video *video = &copies->videos.items[v];
        kino_embedding embedding;
        if (video->role != KINO_UNLABELLED)
            continue;
        if (!kino_embed_video(retriever, video->features.store, video->features.number, video->id, arena, &embedding,
                              err))
            return false;
        KINO_PUSH(arena, &all->numbers, v);
        KINO_PUSH(arena, &all->ids, video->id);
        KINO_PUSH(arena, &all->embeddings, embedding);
    }
    return true;
}

static bool look_up(void *self, bool is_query, int number, kino_arena *arena __attribute__((unused)),
                    kino_embedding *out, kino_error *err __attribute__((unused)))
{
    const database *all = self;
    *out = all->embeddings.items[number + (is_query ? all->first_query : 0)];
    return true;
}

/* nearest[i] gets the other video that is most like video i, and their score. */
static bool find_nearest(const kino_retriever *retriever, database *all, kino_segment *nearest, kino_error *err)
{
    const size_t videos = all->ids.count;
    for (size_t first = 0; first < videos; first += QUERIES_AT_ONCE) {
        KINO_SCOPED_ARENA(scratch);
        const size_t count = KINO_MIN(videos - first, (size_t)QUERIES_AT_ONCE);
        kino_score_table table = {{all->ids.items + first, count, count}, .videos = all->ids};
        all->first_query = first;
        if (!kino_retrieve(retriever, &(kino_embedding_source){all, .embed = look_up}, &table, &scratch, err))
            return false;
        for (size_t query = first; query < first + count; query++) {
            const float *scores = table.scores + (query - first) * videos;
            nearest[query] = (kino_segment){.score = -INFINITY, .video = (int)query};
            for (size_t video = 0; video < videos; video++)
                if (video != query && scores[video] > nearest[query].score)
                    nearest[query] = (kino_segment){.score = scores[video], .video = (int)video};
        }
    }
    return true;
}

static double count_hidden_pairs(kino_strings hidden)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names groups = {0};
    double *members = KINO_NEW(&scratch, double, hidden.count), pairs = 0;
    for (size_t v = 0; v < hidden.count; v++)
        if (hidden.items[v])
            pairs += members[kino_names_add(&scratch, &groups, hidden.items[v])]++;
    return pairs;
}

bool kino_pair_mutual_neighbours(const kino_retriever *retriever, const kino_pseudo_config *cfg, kino_strings hidden,
                                 kino_annotations *copies, kino_pseudo_summary *summary, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    database all = {0};
    kino_segment *nearest = KINO_NEW(&scratch, kino_segment, hidden.count);
    if (!embed_all(retriever, copies, &scratch, &all, err) || !find_nearest(retriever, &all, nearest, err))
        return false;
    kino_segments mutual = {0}; /* each points to the later video of its pair */
    for (int v = 0; v < (int)all.ids.count; v++)
        if (nearest[v].video > v && nearest[nearest[v].video].video == v)
            KINO_PUSH(&scratch, &mutual, nearest[v]);

    const int *order = kino_rank_segments(&mutual, KINO_EARLIER_FIRST, &scratch);
    const double places = round((cfg->share ? cfg->share : 0.5) * (double)mutual.count);
    double kept = 0, right = 0, judged = 0;
    for (size_t i = 0; i < mutual.count; i++, kept++) {
        const kino_segment pair = mutual.items[order[i]];
        if (cfg->filter == KINO_KEEP_BY_THRESHOLD ? pair.score < cfg->threshold : kept >= places)
            break;
        const int a = nearest[pair.video].video, b = pair.video;
        kino_partner(kino_add_pair(copies, all.numbers.items[a], all.numbers.items[b]))->score = 1; /* whole videos */
        judged += hidden.items[a] || hidden.items[b];
        right += hidden.items[a] && hidden.items[a] == hidden.items[b];
    }
    kino_group_copies(copies);

    const double hidden_pairs = count_hidden_pairs(hidden);
    *summary = (kino_pseudo_summary){kept, NAN, NAN};
    if (hidden_pairs)
        *summary = (kino_pseudo_summary){kept, right / fmax(judged, 1), right / hidden_pairs};
    return true;
}
