/* The roster's draw, or in its place a list of the labelled videos. */
#include "data/actions/steps.h"

#include "data/formats/table.h"
#include "data/video_names.h"

static bool read_labelled(const kino_action_set *set, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    enum { VIDEO, LABELLED };
    const kino_column columns[] = {
        [VIDEO] = {.names = "video|video-name|video-id"},
        [LABELLED] = {.names = kino_format(&scratch, "labelled_%g", 100 * set->config.common.labelled_fraction)},
        {0},
    };
    kino_table table;
    if (!kino_table_read(kino_data_file(&set->config.common, set->config.labelled_list, &scratch), columns,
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
        const int row = kino_find_id(&listed, video->name);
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

bool kino_draw_roles(kino_action_set *set, kino_roster *roster, kino_error *err)
{
    const bool partly = set->config.common.labelled_fraction < 1, listed = partly && *set->config.labelled_list;
    if (partly && has_withheld_labels(set))
        return kino_fail(
            err, "data.labelled_fraction must be 1, since the subset training_unlabel already withholds labels");
    if (listed)
        roster->config.labelled_fraction = 1;
    if (!kino_roster_draw(roster, err))
        return false;
    for (size_t i = 0; i < set->videos.count; i++)
        set->videos.items[i].role = kino_roster_role(roster, set->videos.items[i].name, set->videos.items[i].role);
    return !listed || read_labelled(set, err);
}
