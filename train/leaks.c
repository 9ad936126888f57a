/* Finds copies across splits by their features. Videos are compared by their length and first step, which the stores
 * know already, and only those that agree in these are read whole. */
#include "train/leaks.h"

#include <stdlib.h>

/* Of the scored videos. A benchmark that was collected from the web has some that were uploaded twice. */
static const double OFFICIAL_SHARE = 0.01;

typedef struct {
    uint64_t key; /* of its head, and later of all its values */
    kino_watched_video video;
    size_t order;
} suspect;
typedef KINO_LIST(suspect) suspects;

static int by_key(const void *left, const void *right)
{
    const suspect *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int by_key_and_order(const void *left, const void *right)
{
    const suspect *a = left, *b = right;
    return a->key != b->key ? by_key(a, b) : (a->order > b->order) - (a->order < b->order);
}

static void sort(suspects *all)
{
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, by_key_and_order);
}

static bool is_scored(kino_watched_video video) { return video.role >= KINO_HELD_OUT; }

static bool are_apart(kino_watched_video a, kino_watched_video b)
{
    return a.in_turn || b.in_turn || (a.role != b.role && (is_scored(a) || is_scored(b)));
}

bool kino_next_video(kino_video_walk *walk, kino_watched_video *video)
{
    const kino_roster *roster = walk->dataset->roster;
    while (walk->next < roster->watched.count) {
        *video = roster->watched.items[walk->next++];
        if (video->role == walk->role)
            return true;
    }
    const kino_examples *examples = &walk->dataset->examples[walk->role];
    while (!roster->watched.count && walk->next < examples->count) {
        const kino_example *example = &examples->items[walk->next++];
        *video = (kino_watched_video){example->video->id, example->video->features, .role = walk->role};
        const bool is_new = walk->next == 1 || example->video != example[-1].video;
        if (is_new && video->features.count)
            return true;
    }
    return false;
}

/* The first `scored` of the suspects are sorted. A training video is added only if one of those has its head. */
static void add_suspects(const kino_dataset *dataset, kino_role role, size_t scored, suspects *all, kino_arena *arena)
{
    kino_video_walk walk = {dataset, .role = role};
    for (kino_watched_video video; kino_next_video(&walk, &video);) {
        const suspect own = {kino_rows_head(&video.features), video, .order = all->count};
        if (is_scored(video) || (scored && bsearch(&own, all->items, scored, sizeof own, by_key)))
            KINO_PUSH(arena, all, own);
    }
}

static size_t end_of_key(const suspects *all, size_t first)
{
    size_t end = first + 1;
    while (end < all->count && all->items[end].key == all->items[first].key)
        end++;
    return end;
}

/* Of the suspects from `first` to `end`, one that must not be a copy of the first; or NULL. */
static const suspect *rival_of(const suspects *all, size_t first, size_t end)
{
    for (size_t i = first + 1; i < end; i++)
        if (are_apart(all->items[first].video, all->items[i].video))
            return &all->items[i];
    return NULL;
}

/* Keeps those whose head is on two sides, each under the digest of all its values. */
static bool read_whole(const suspects *all, suspects *close, kino_arena *arena, kino_error *err)
{
    for (size_t first = 0, end; first < all->count; first = end) {
        end = end_of_key(all, first);
        const bool is_on_two_sides = rival_of(all, first, end);
        for (size_t i = first; is_on_two_sides && i < end; i++) {
            suspect own = all->items[i];
            if (!kino_rows_digest(&own.video.features, &own.key, err))
                return false;
            if (own.key)
                KINO_PUSH(arena, close, own);
        }
    }
    sort(close);
    return true;
}

static const char *described(kino_watched_video video, kino_arena *arena)
{
    static const char *const sides[] = {"training", "unlabelled", "held-out", "test"};
    return kino_format(arena, "the %s video %s", video.in_turn ? "cross-validated" : sides[video.role], video.id);
}

bool kino_may_have_copies(const kino_roster *roster, size_t copies)
{
    const size_t scored = roster->count[KINO_HELD_OUT] + roster->count[KINO_TEST];
    return (double)copies <= (roster->official ? OFFICIAL_SHARE * (double)scored : 0);
}

bool kino_check_leaks(const kino_dataset *dataset, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_roster *roster = dataset->roster;
    if (roster->allow_overlap)
        return true;
    suspects all = {0}, close = {0};
    add_suspects(dataset, KINO_TEST, 0, &all, &scratch);
    add_suspects(dataset, KINO_HELD_OUT, 0, &all, &scratch);
    sort(&all);
    const size_t sorted = all.count;
    add_suspects(dataset, KINO_LABELLED, sorted, &all, &scratch);
    if (!roster->allow_unlabelled_overlap)
        add_suspects(dataset, KINO_UNLABELLED, sorted, &all, &scratch);
    sort(&all);
    if (!read_whole(&all, &close, &scratch, err))
        return false;

    const suspect *earliest = NULL, *its_copy = NULL;
    for (size_t first = 0, end; first < close.count; first = end) {
        end = end_of_key(&close, first);
        const suspect *rival = rival_of(&close, first, end);
        roster->copies_across_splits += rival != NULL;
        if (rival && (!earliest || close.items[first].order < earliest->order)) {
            earliest = &close.items[first];
            its_copy = rival;
        }
    }
    const size_t found = roster->copies_across_splits;
    if (!earliest || roster->has_begun || kino_may_have_copies(roster, found))
        return true;
    return kino_fail(err, "%s has the same features as %s%s; remove one, or leave it out with data.skip",
                     described(earliest->video, &scratch), described(its_copy->video, &scratch),
                     found > 1 ? kino_format(&scratch, " (%zu videos have such copies)", found) : "");
}
