/* Each training video draws lots that depend only on the seed and its name. Within a class the lowest lots are taken,
 * so a smaller fraction is a part of every larger one, whatever the order of the files. */
#include "data/actions/steps.h"

#include "kino/base/random.h"
#include "kino/data/table.h"
#include "kino/data/video_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *label; /* of the video's first action */
    uint32_t lot;
    kino_action_video *video;
} ticket;
typedef KINO_LIST(ticket) tickets;

static int by_class_and_lot(const void *left, const void *right)
{
    const ticket *a = left, *b = right;
    const int labels = strcmp(a->label, b->label), lots = (a->lot > b->lot) - (a->lot < b->lot);
    if (labels)
        return labels;
    return lots ? lots : strcmp(a->video->name, b->video->name);
}

/* For the training videos that have annotations. */
static tickets draw_lots(const kino_action_set *set, const char *purpose, kino_arena *arena)
{
    tickets drawn = {0};
    for (size_t i = 0; i < set->videos.count; i++) {
        kino_action_video *video = &set->videos.items[i];
        if (video->role != KINO_LABELLED && !(video->role == KINO_UNLABELLED && video->actions.count))
            continue;
        const char *name = kino_without_video_prefix(video->name);
        kino_random random =
            kino_random_stream((uint64_t)set->config.split_seed, purpose, kino_hash(0, name, strlen(name)));
        const char *label = video->actions.count ? video->actions.items[0].label : "";
        KINO_PUSH(arena, &drawn, (ticket){label, kino_random_bits(&random), video});
    }
    if (drawn.count)
        qsort(drawn.items, drawn.count, sizeof *drawn.items, by_class_and_lot);
    return drawn;
}

static size_t class_end(const tickets *drawn, size_t first)
{
    size_t end = first + 1;
    while (end < drawn->count && strcmp(drawn->items[end].label, drawn->items[first].label) == 0)
        end++;
    return end;
}

/* Rounding carries over from class to class, so that a small share of small classes is not nothing. */
static bool hold_out(const kino_action_set *set, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const tickets drawn = draw_lots(set, "held out", &scratch);
    size_t held = 0;
    for (size_t first = 0, end; first < drawn.count; first = end) {
        end = class_end(&drawn, first);
        const size_t due = (size_t)round(set->config.held_out * (double)end);
        for (size_t i = first; i + 1 < end && held < due; i++, held++)
            drawn.items[i].video->role = KINO_HELD_OUT;
    }
    return held || kino_fail(err, "data.held_out: %g of %zu training videos is none, since every class keeps one",
                             set->config.held_out, drawn.count);
}

static void draw_labelled(const kino_action_set *set)
{
    KINO_SCOPED_ARENA(scratch);
    const tickets drawn = draw_lots(set, "labelled", &scratch);
    for (size_t first = 0, end; first < drawn.count; first = end) {
        end = class_end(&drawn, first);
        const size_t kept = (size_t)fmax(1, round(set->config.labelled_fraction * (double)(end - first)));
        for (size_t i = first + kept; i < end; i++)
            drawn.items[i].video->role = KINO_UNLABELLED;
    }
}

static bool read_labelled(const kino_action_set *set, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    enum { VIDEO, LABELLED };
    const kino_column columns[] = {
        [VIDEO] = {.names = "video|video-name|video-id"},
        [LABELLED] = {.names = kino_format(&scratch, "labelled_%g", 100 * set->config.labelled_fraction)},
        {0},
    };
    kino_table table;
    if (!kino_table_read(kino_action_file(&set->config, set->config.labelled_list, &scratch), columns,
                         KINO_HEADER_REQUIRED, &scratch, &table, err))
        return false;
    kino_names listed = {0};
    for (size_t row = 0; row < table.rows; row++)
        if ((size_t)kino_names_add(&scratch, &listed, kino_table_text(&table, row, VIDEO)) != row)
            return kino_table_fail(&table, row, err, "%s is listed twice", kino_table_text(&table, row, VIDEO));
    for (size_t i = 0; i < set->videos.count; i++) {
        kino_action_video *video = &set->videos.items[i];
        if (video->role != KINO_LABELLED)
            continue;
        const int row = kino_find_video(&listed, video->name);
        int labelled;
        if (row < 0)
            return kino_fail(err, "%s: the training video %s is not listed", table.path, video->name);
        if (!kino_table_int(&table, (size_t)row, LABELLED, &labelled, err))
            return false;
        if (labelled != 0 && labelled != 1)
            return kino_table_fail(&table, (size_t)row, err, "%s must be 0 or 1", columns[LABELLED].names);
        video->role = labelled ? KINO_LABELLED : KINO_UNLABELLED;
    }
    return true;
}

static bool has_withheld_labels(const kino_action_set *set)
{
    for (size_t i = 0; i < set->videos.count; i++)
        if (set->videos.items[i].role == KINO_UNLABELLED && set->videos.items[i].actions.count)
            return true;
    return false;
}

bool kino_draw_roles(kino_action_set *set, kino_error *err)
{
    const kino_action_config *config = &set->config;
    const bool partly = config->labelled_fraction < 1;
    if (partly && has_withheld_labels(set))
        return kino_fail(
            err, "data.labelled_fraction must be 1, since the subset training_unlabel already withholds labels");
    if ((config->held_out > 0 && !hold_out(set, err)) || (partly && *config->labelled_list && !read_labelled(set, err)))
        return false;
    if (partly && !*config->labelled_list)
        draw_labelled(set);
    return true;
}
