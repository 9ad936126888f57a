#include "data/copies.h"

typedef struct {
    char text[32];
} pair_key;

static pair_key key_of(int a, int b)
{
    pair_key key;
    snprintf(key.text, sizeof key.text, "%d %d", KINO_MIN(a, b), KINO_MAX(a, b));
    return key;
}

const kino_copy_pair *kino_find_pair(const kino_copies *copies, int a, int b)
{
    const int pair = kino_names_find(&copies->pair_keys, key_of(a, b).text);
    return pair < 0 ? NULL : &copies->pairs.items[pair];
}

kino_copy_pair *kino_add_pair(kino_copies *copies, int a, int b, kino_arena *arena)
{
    const size_t pair = (size_t)kino_names_add(arena, &copies->pair_keys, key_of(a, b).text);
    if (pair == copies->pairs.count)
        KINO_PUSH(arena, &copies->pairs, (kino_copy_pair){.videos = {a, b}});
    return &copies->pairs.items[pair];
}

static void keep_listed(const kino_listed_negatives *entry, const int *renumbered, kino_arena *arena, kino_copies *kept)
{
    kino_listed_negatives some = {.videos = {renumbered[entry->videos[0]], renumbered[entry->videos[1]]}};
    for (size_t i = 0; i < entry->negatives.count; i++)
        if (renumbered[entry->negatives.items[i]] >= 0)
            KINO_PUSH(arena, &some.negatives, renumbered[entry->negatives.items[i]]);
    if (some.videos[0] >= 0 && some.videos[1] >= 0 && some.negatives.count)
        KINO_PUSH(arena, &kept->listed, some);
}

kino_copies kino_some_copies(const kino_copies *copies, const bool *keep, const bool *labelled, kino_arena *arena)
{
    KINO_SCOPED_ARENA(scratch);
    kino_copies kept = {0};
    int *renumbered = KINO_NEW(&scratch, int, copies->videos.list.count);
    for (size_t v = 0; v < copies->videos.list.count; v++)
        renumbered[v] = keep[v] ? kino_names_add(arena, &kept.videos, copies->videos.list.items[v]) : -1;
    for (size_t i = 0; i < copies->pairs.count; i++) {
        const kino_copy_pair *pair = &copies->pairs.items[i];
        const int a = pair->videos[0], b = pair->videos[1];
        if (keep[a] && keep[b] && labelled[a] && labelled[b])
            *kino_add_pair(&kept, renumbered[a], renumbered[b], arena) =
                (kino_copy_pair){{renumbered[a], renumbered[b]}, pair->overlap, pair->segments};
    }
    for (size_t i = 0; i < copies->listed.count; i++) {
        const int a = copies->listed.items[i].videos[0], b = copies->listed.items[i].videos[1];
        if (a == b || (labelled[a] && labelled[b]))
            keep_listed(&copies->listed.items[i], renumbered, arena, &kept);
    }
    return kept;
}

static int first_of_family(int *earlier, int video)
{
    while (earlier[video] != video) {
        earlier[video] = earlier[earlier[video]];
        video = earlier[video];
    }
    return video;
}

int *kino_families(const kino_copies *copies, kino_arena *arena)
{
    const int videos = (int)copies->videos.list.count;
    int *earlier = KINO_NEW(arena, int, videos);
    for (int v = 0; v < videos; v++)
        earlier[v] = v;
    for (size_t i = 0; i < copies->pairs.count; i++) {
        const int a = first_of_family(earlier, copies->pairs.items[i].videos[0]);
        const int b = first_of_family(earlier, copies->pairs.items[i].videos[1]);
        earlier[KINO_MAX(a, b)] = KINO_MIN(a, b);
    }
    for (int v = 0; v < videos; v++)
        earlier[v] = earlier[earlier[v]];
    return earlier;
}

uint64_t kino_copies_fingerprint(const kino_copies *copies)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < copies->pairs.count; i++) {
        const kino_copy_pair *pair = &copies->pairs.items[i];
        hash = kino_hash(kino_hash(hash, pair->videos, sizeof pair->videos), &pair->overlap, sizeof pair->overlap);
        hash = kino_hash(hash, pair->segments.items, pair->segments.count * sizeof *pair->segments.items);
    }
    for (size_t i = 0; i < copies->listed.count; i++) {
        const kino_listed_negatives *entry = &copies->listed.items[i];
        hash = kino_hash(hash, entry->videos, sizeof entry->videos);
        hash = kino_hash(hash, entry->negatives.items, entry->negatives.count * sizeof(int));
    }
    return hash;
}
