/* Each training video draws lots that depend only on the seed and its name. Within a class the lowest lots are taken,
 * so a smaller fraction is a part of every larger one, whatever the order of the files. A group draws as one video,
 * under the least of its names. */
#include "train/roster.h"

#include "base/files.h"
#include "data/video_names.h"
#include "kino/base.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool kino_roster_open(const kino_data_config *config, kino_arena *arena, kino_roster *roster, kino_error *err)
{
    *roster = (kino_roster){.config = *config, .arena = arena};
    if (!kino_is_folder(config->root))
        return kino_fail(err, "data.root: %s is not a folder", config->root);
    for (size_t i = 0; i < config->skip.count; i++) {
        const char *name = config->skip.items[i];
        if (!kino_has_any_extension(name, ".txt .csv"))
            kino_names_add(arena, &roster->skip, name);
        else if (!kino_data_read_list(config, name, arena, &roster->skip, err))
            return false;
    }
    return true;
}

bool kino_roster_skips(const kino_roster *roster, const char *video) { return kino_find_id(&roster->skip, video) >= 0; }

bool kino_roster_add(kino_roster *roster, const char *video, const char *label, kino_role listed, kino_error *err)
{
    const bool tested = listed == KINO_TEST;
    if (kino_roster_skips(roster, video)) {
        kino_names_add(roster->arena, tested ? &roster->skipped_test : &roster->skipped_training, video);
        return true;
    }
    const bool may_overlap = roster->allow_overlap || (roster->allow_unlabelled_overlap && listed == KINO_UNLABELLED);
    if (!may_overlap && kino_find_id(tested ? &roster->training : &roster->test, video) >= 0)
        return kino_fail(err, "%s is in both the training and the test data", video);
    const size_t number = (size_t)kino_names_add(roster->arena, tested ? &roster->test : &roster->training, video);
    roster->count[KINO_TEST] = roster->test.list.count;
    if (tested)
        return true;
    if (number == roster->entries.count)
        KINO_PUSH(roster->arena, &roster->entries,
                  (kino_roster_entry){label ? kino_format(roster->arena, "%s", label) : NULL, listed, .role = listed});
    const kino_role before = roster->entries.items[number].listed;
    if (before == listed)
        return true;
    return kino_fail(err, "%s is %s", video,
                     before == KINO_HELD_OUT || listed == KINO_HELD_OUT ? "in both the training and the held-out data"
                                                                        : "both labelled and unlabelled");
}

typedef struct {
    const char *video;
    uint32_t lot;
    kino_roster_entry *entry;
} ticket;
typedef KINO_LIST(ticket) tickets;

static int by_class_and_lot(const void *left, const void *right)
{
    const ticket *a = left, *b = right;
    const int labels = strcmp(a->entry->label, b->entry->label), lots = (a->lot > b->lot) - (a->lot < b->lot);
    if (labels)
        return labels;
    return lots ? lots : strcmp(a->video, b->video);
}

/* [entries] The video that draws for each: the first of its group by name, or else itself. */
static const size_t *find_leaders(const kino_roster *roster, kino_arena *arena)
{
    const char *const *names = roster->training.list.items;
    const kino_roster_entry *entries = roster->entries.items;
    kino_names groups = {0};
    size_t *least = KINO_NEW(arena, size_t, roster->entries.count);
    size_t *leaders = KINO_NEW(arena, size_t, roster->entries.count);
    for (size_t i = 0; i < roster->entries.count; i++) {
        const int known = (int)groups.list.count;
        const int group = entries[i].group ? kino_names_add(arena, &groups, entries[i].group) : -1;
        if (group == known || (group >= 0 && strcmp(names[i], names[least[group]]) < 0))
            least[group] = i;
    }
    for (size_t i = 0; i < roster->entries.count; i++)
        leaders[i] = entries[i].group ? least[kino_names_find(&groups, entries[i].group)] : i;
    return leaders;
}

/* For the training videos that have annotations: those of one class, or of all if that is NULL. */
static tickets draw_lots(const kino_roster *roster, const char *purpose, const char *class, kino_arena *arena)
{
    const size_t *leaders = find_leaders(roster, arena);
    tickets drawn = {0};
    for (size_t i = 0; i < roster->entries.count; i++) {
        kino_roster_entry *entry = &roster->entries.items[i];
        if (leaders[i] != i || !entry->label || entry->role == KINO_HELD_OUT ||
            (class && strcmp(entry->label, class) != 0))
            continue;
        const char *video = roster->training.list.items[i], *name = kino_without_video_prefix(video);
        kino_random random =
            kino_random_stream((uint64_t)roster->config.split_seed, purpose, kino_hash(0, name, strlen(name)));
        KINO_PUSH(arena, &drawn, (ticket){video, kino_random_bits(&random), entry});
    }
    if (drawn.count)
        qsort(drawn.items, drawn.count, sizeof *drawn.items, by_class_and_lot);
    return drawn;
}

static size_t class_end(const tickets *drawn, size_t first)
{
    size_t end = first + 1;
    while (end < drawn->count && strcmp(drawn->items[end].entry->label, drawn->items[first].entry->label) == 0)
        end++;
    return end;
}

/* Rounding carries over from class to class, so that a small share of small classes is not nothing. */
static bool hold_out(const kino_roster *roster, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const tickets drawn = draw_lots(roster, "held out", roster->held_out_class, &scratch);
    size_t held = 0;
    for (size_t first = 0, end; first < drawn.count; first = end) {
        end = class_end(&drawn, first);
        const size_t due = (size_t)round(roster->config.held_out * (double)end);
        for (size_t i = first; i + 1 < end && held < due; i++, held++)
            drawn.items[i].entry->role = KINO_HELD_OUT;
    }
    return held || kino_fail(err, "data.held_out: %g of %zu training videos is none, since every class keeps one",
                             roster->config.held_out, drawn.count);
}

static void draw_labelled(const kino_roster *roster)
{
    KINO_SCOPED_ARENA(scratch);
    const tickets drawn = draw_lots(roster, "labelled", NULL, &scratch);
    for (size_t first = 0, end; first < drawn.count; first = end) {
        end = class_end(&drawn, first);
        const size_t kept = (size_t)fmax(1, round(roster->config.labelled_fraction * (double)(end - first)));
        for (size_t i = first + kept; i < end; i++)
            drawn.items[i].entry->role = KINO_UNLABELLED;
    }
}

bool kino_roster_draw(kino_roster *roster, kino_error *err)
{
    for (size_t i = 0; i < roster->skip.list.count; i++) {
        const char *video = roster->skip.list.items[i];
        if (kino_find_id(&roster->skipped_training, video) < 0 && kino_find_id(&roster->skipped_test, video) < 0)
            return kino_fail(err, "data.skip: %s is not among the training or test videos", video);
    }
    if (roster->config.held_out > 0 && !hold_out(roster, err))
        return false;
    draw_labelled(roster);

    KINO_SCOPED_ARENA(scratch);
    const size_t *leaders = find_leaders(roster, &scratch);
    for (size_t i = 0; i < roster->entries.count; i++) {
        roster->entries.items[i].role = roster->entries.items[leaders[i]].role;
        roster->count[roster->entries.items[i].role]++;
    }
    return true;
}

kino_role kino_roster_role(const kino_roster *roster, const char *video, kino_role listed)
{
    const int number = kino_names_find(listed == KINO_TEST ? &roster->test : &roster->training, video);
    if (number < 0)
        return KINO_NO_ROLE;
    return listed == KINO_TEST ? KINO_TEST : roster->entries.items[number].role;
}

void kino_roster_hide_labels(kino_roster *roster, kino_video *video)
{
    roster->count[video->role]--;
    roster->count[KINO_UNLABELLED]++;
    video->role = roster->entries.items[kino_names_find(&roster->training, video->id)].role = KINO_UNLABELLED;
}

bool kino_assign_roles(kino_dataset *dataset, kino_annotations *annotations, kino_error *err)
{
    kino_roster *roster = dataset->roster;
    kino_video *const videos = annotations->videos.items;
    for (kino_video *video = videos; video < videos + annotations->videos.count; video++) {
        const kino_segments *segments = &video->labels.segments;
        const char *class = video->split == KINO_UNLABELLED ? NULL : "";
        if (segments->count && annotations->classes.list.count && segments->items[0].label >= 0)
            class = annotations->classes.list.items[segments->items[0].label];
        if (roster->whole_groups)
            class = video->group ? "in a group" : "on its own";
        if (video->split != KINO_NO_ROLE && !kino_roster_add(roster, video->id, class, video->split, err))
            return kino_fail_at(err, "%s", annotations->path ? annotations->path : "the annotations");
        const int entry = roster->whole_groups ? kino_names_find(&roster->training, video->id) : -1;
        if (entry >= 0)
            roster->entries.items[entry].group = video->group;
    }
    if (!kino_roster_draw(roster, err))
        return false;
    for (kino_video *video = videos; video < videos + annotations->videos.count; video++)
        if (video->split != KINO_NO_ROLE)
            video->role = kino_roster_role(roster, video->id, video->split);
    return true;
}
