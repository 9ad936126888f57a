/* Sets of names as hash tables, and the nearest name to a misspelt one. */
#include "kino/base.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

uint64_t kino_hash(uint64_t so_far, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, so_far);
}

/* The slot that holds the name, or the free one where it belongs. */
static int *slot_of(const kino_names *names, const char *name)
{
    for (size_t at = kino_hash(0, name, strlen(name));; at++) {
        int *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot || strcmp(names->list.items[*slot - 1], name) == 0)
            return slot;
    }
}

int kino_names_find(const kino_names *names, const char *name) { return names->slots ? *slot_of(names, name) - 1 : -1; }

int kino_names_add(kino_arena *arena, kino_names *names, const char *name)
{
    if (2 * names->list.count >= names->slot_count) {
        names->slot_count = KINO_MAX(2 * names->slot_count, 16);
        names->slots = KINO_NEW(arena, int, names->slot_count);
        for (size_t i = 0; i < names->list.count; i++)
            *slot_of(names, names->list.items[i]) = (int)i + 1;
    }
    int *slot = slot_of(names, name);
    if (!*slot) {
        KINO_PUSH(arena, &names->list, kino_copy_text(arena, name, strlen(name)));
        *slot = (int)names->list.count;
    }
    return *slot - 1;
}

enum { LONGEST_COMPARED = 96 };

/* Levenshtein's distance, blind to letter case. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t m = strnlen(a, LONGEST_COMPARED), n = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};
    for (size_t j = 0; j <= n; j++)
        row[j] = j;
    for (size_t i = 1; i <= m; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= n; j++) {
            const size_t replace = diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            const size_t insert = KINO_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = KINO_MIN(replace, insert);
        }
    }
    return row[n];
}

static const char *last_part(const char *dotted)
{
    const char *dot = strrchr(dotted, '.');
    return dot ? dot + 1 : dotted;
}

const char *kino_nearest_name(const char *name, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t least = strlen(name) / 2 + 1;
    for (size_t i = 0; i < count; i++) {
        /* The right word under the wrong section counts as one slip. */
        const size_t whole = edit_distance(name, candidates[i]);
        const size_t misplaced = 1 + 2 * edit_distance(last_part(name), last_part(candidates[i]));
        if (KINO_MIN(whole, misplaced) < least) {
            least = KINO_MIN(whole, misplaced);
            nearest = candidates[i];
        }
    }
    return nearest;
}

static int by_bytes(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

void kino_sort_names(kino_strings *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, by_bytes);
}
