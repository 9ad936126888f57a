/* Pairs of copies, the families that they make, and the part of them that trains. */
#include "eval/benchmarks/retrieval/copies.h"

#include "eval/benchmarks/retrieval/files.h"

/* A video is paired with so many earlier ones of its group, so that the pairs grow no faster than the videos. */
enum { PARTNERS = 32 };

kino_annotations kino_no_copies(kino_arena *arena)
{
    return (kino_annotations){arena, .official = true, .detail = KINO_NEW(arena, kino_copies_detail, 1)};
}

static const char *key_of(int a, int b, kino_arena *arena)
{
    return kino_format(arena, "%d %d", KINO_MIN(a, b), KINO_MAX(a, b));
}

const kino_query *kino_find_pair(const kino_annotations *copies, int a, int b)
{
    KINO_SCOPED_ARENA(scratch);
    const int pair = kino_names_find(&kino_copies_detail_of(copies)->pair_keys, key_of(a, b, &scratch));
    return pair < 0 ? NULL : &copies->queries.items[pair];
}

kino_query *kino_add_pair(kino_annotations *copies, int a, int b)
{
    KINO_SCOPED_ARENA(scratch);
    const int pair = kino_names_add(copies->arena, &kino_copies_detail_of(copies)->pair_keys, key_of(a, b, &scratch));
    if ((size_t)pair == copies->queries.count) {
        KINO_PUSH(copies->arena, &copies->queries, (kino_query){.video = a, .annotated = true});
        kino_add_relation(copies, &copies->queries.items[pair].labels, b, KINO_RELEVANT);
    }
    return &copies->queries.items[pair];
}

void kino_pair_groups(const kino_annotations *manifest, kino_annotations *copies)
{
    KINO_SCOPED_ARENA(scratch);
    copies->path = manifest->path;
    copies->official = false;
    copies->ids = manifest->ids;
    copies->videos = manifest->videos;
    kino_names groups = {0};
    kino_ints *members = KINO_NEW(&scratch, kino_ints, copies->videos.count);
    for (int v = 0; v < (int)copies->videos.count; v++) {
        kino_video *video = &copies->videos.items[v];
        if (video->split == KINO_TEST)
            video->split = KINO_NO_ROLE;
        if (video->split == KINO_NO_ROLE || !video->group)
            continue;
        kino_ints *earlier = &members[kino_names_add(&scratch, &groups, video->group)];
        for (size_t i = earlier->count - KINO_MIN(earlier->count, PARTNERS); i < earlier->count; i++)
            kino_partner(kino_add_pair(copies, earlier->items[i], v))->score = 1;
        KINO_PUSH(&scratch, earlier, v);
    }
}

void kino_describe_copies(kino_annotations *copies)
{
    KINO_RESERVE(copies->arena, &copies->videos, copies->ids.list.count);
    for (size_t v = 0; v < copies->ids.list.count; v++)
        kino_add_video(copies, copies->ids.list.items[v])->split = KINO_LABELLED;
}

static int first_of_family(int *earlier, int video)
{
    while (earlier[video] != video) {
        earlier[video] = earlier[earlier[video]];
        video = earlier[video];
    }
    return video;
}

int *kino_families(const kino_annotations *copies, kino_arena *arena)
{
    const kino_video *videos = copies->videos.items;
    const int count = (int)copies->videos.count;
    int *earlier = KINO_NEW(arena, int, count);
    for (int v = 0; v < count; v++)
        earlier[v] = v;
    for (const kino_query *pair = copies->queries.items; pair < copies->queries.items + copies->queries.count; pair++) {
        const int a = first_of_family(earlier, pair->video), b = first_of_family(earlier, kino_partner(pair)->video);
        if (videos[a].split != KINO_NO_ROLE && videos[b].split != KINO_NO_ROLE)
            earlier[KINO_MAX(a, b)] = KINO_MIN(a, b);
    }
    for (int v = 0; v < count; v++)
        earlier[v] = earlier[earlier[v]];
    return earlier;
}

void kino_group_copies(kino_annotations *copies)
{
    KINO_SCOPED_ARENA(scratch);
    kino_video *videos = copies->videos.items;
    const int *families = kino_families(copies, &scratch);
    for (int v = 0; v < (int)copies->videos.count; v++) {
        videos[v].group = NULL;
        if (families[v] != v)
            videos[v].group = videos[families[v]].group = videos[families[v]].id;
    }
    for (kino_video *video = videos; video < videos + copies->videos.count; video++) {
        video->annotated = video->group;
        if (!video->annotated && video->split == KINO_LABELLED)
            video->split = KINO_UNLABELLED;
    }
}

bool kino_has_two_families(const kino_annotations *copies)
{
    const kino_video *videos = copies->videos.items;
    for (size_t v = 1; v < copies->videos.count; v++)
        if (!videos[v].group || videos[v].group != videos->group)
            return true;
    return false;
}

/* Numbers a pair or a list of negatives anew, without the videos that are gone. False if it can no longer train. */
static bool renumber(const kino_annotations *copies, const int *numbers, kino_query *query)
{
    const int own = numbers[query->video], other = numbers[kino_partner(query)->video];
    if (own < 0 || other < 0 || (own != other && copies->videos.items[own].role != KINO_LABELLED))
        return false;
    kino_segments *segments = &query->labels.segments;
    size_t kept = 0;
    for (size_t i = 0; i < segments->count; i++) {
        segments->items[i].video = numbers[segments->items[i].video];
        if (segments->items[i].video >= 0)
            segments->items[kept++] = segments->items[i];
    }
    segments->count = kept;
    query->video = own;
    return true;
}

void kino_keep_training_copies(kino_annotations *copies)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_annotations all = *copies;
    const kino_queries listed = kino_copies_detail_of(&all)->listed;
    *copies = kino_no_copies(all.arena);
    copies->videos.items = all.videos.items; /* the videos move up in place, since they may be very many */
    copies->videos.capacity = all.videos.count;
    int *numbers = KINO_NEW(&scratch, int, all.videos.count);
    for (size_t v = 0; v < all.videos.count; v++) {
        const kino_video video = all.videos.items[v];
        numbers[v] = video.role == KINO_LABELLED || video.role == KINO_UNLABELLED ? (int)copies->videos.count : -1;
        if (numbers[v] >= 0)
            *kino_add_video(copies, video.id) = video;
    }
    for (kino_query *pair = all.queries.items; pair < all.queries.items + all.queries.count; pair++)
        if (renumber(copies, numbers, pair))
            *kino_add_pair(copies, pair->video, kino_partner(pair)->video) = *pair;
    for (kino_query *entry = listed.items; entry < listed.items + listed.count; entry++)
        if (renumber(copies, numbers, entry) && entry->labels.segments.count > 1)
            KINO_PUSH(copies->arena, &kino_copies_detail_of(copies)->listed, *entry);
    kino_group_copies(copies);
}

kino_ints kino_listed_negatives(const kino_query *entry, kino_arena *arena)
{
    kino_ints negatives = {0};
    for (size_t i = 1; i < entry->labels.segments.count; i++)
        KINO_PUSH(arena, &negatives, entry->labels.segments.items[i].video);
    return negatives;
}

/* Stored runs resume only as long as these bytes, and their pieces, stay the same. */
uint64_t kino_copies_fingerprint(const kino_annotations *copies)
{
    KINO_SCOPED_ARENA(scratch);
    uint64_t hash = 0;
    for (const kino_query *pair = copies->queries.items; pair < copies->queries.items + copies->queries.count; pair++) {
        const kino_segment *partner = kino_partner(pair), *parts = partner + 1;
        const size_t count = pair->labels.segments.count - 1;
        double *times = KINO_NEW(&scratch, double, 2 * count); /* for each two parts, both starts and both ends */
        for (size_t i = 0; i < count; i++) {
            times[i / 2 * 4 + i % 2] = parts[i].start;
            times[i / 2 * 4 + i % 2 + 2] = parts[i].end;
        }
        hash = kino_hash(hash, (int[]){pair->video, partner->video}, sizeof(int[2]));
        hash = kino_hash(hash, &partner->score, sizeof partner->score);
        hash = kino_hash(hash, times, 2 * count * sizeof *times);
    }
    const kino_queries *listed = &kino_copies_detail_of(copies)->listed;
    for (const kino_query *entry = listed->items; entry < listed->items + listed->count; entry++) {
        const kino_ints negatives = kino_listed_negatives(entry, &scratch);
        hash = kino_hash(hash, (int[]){entry->video, kino_partner(entry)->video}, sizeof(int[2]));
        hash = kino_hash(hash, negatives.items, negatives.count * sizeof(int));
    }
    return hash;
}
