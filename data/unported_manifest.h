/* For the readers that are not yet on kino_read_manifest. It goes with the last of them. */
#pragma once

#include "data/formats/records.h"
#include "data/formats/table_cells.h"
#include "train/roster.h"

#define KINO_SPLIT_COLUMN       \
    {                           \
        .names = "split|subset" \
    }

static inline bool kino_manifest_split(const kino_table *table, size_t row, int column, kino_role *listed,
                                       kino_error *err)
{
    static const struct {
        const char *name;
        kino_role role;
    } splits[] = {
        {"train", KINO_LABELLED},       {"training", KINO_LABELLED}, {"unlabelled", KINO_UNLABELLED},
        {"unlabeled", KINO_UNLABELLED}, {"val", KINO_HELD_OUT},      {"valid", KINO_HELD_OUT},
        {"validation", KINO_HELD_OUT},  {"held-out", KINO_HELD_OUT}, {"test", KINO_TEST},
        {"testing", KINO_TEST},
    };
    const char *text = kino_table_text(table, row, column);
    for (size_t i = 0; i < KINO_COUNT(splits); i++)
        if (kino_is_called(text, splits[i].name)) {
            *listed = splits[i].role;
            return true;
        }
    return kino_table_fail(table, row, err, "the split '%.60s' is not train, unlabelled, val or test", text);
}
