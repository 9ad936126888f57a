#include "data/qfvs_files.h"

#include "base/files.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool kino_read_shot_tags(const char *path, kino_arena *arena, kino_names *concepts, kino_shot_tags *tags,
                         kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_text(path, &scratch, &file, err))
        return false;
    for (char *line; (line = kino_next_line(&file.data));) {
        uint64_t bits = 0;
        const kino_strings words = kino_split_words(line, ",; \t", &scratch);
        for (size_t i = 0; i < words.count; i++) {
            const int concept = kino_names_add(arena, concepts, words.items[i]);
            if (concept >= KINO_MOST_CONCEPTS)
                return kino_fail(err, "%s: line %zu: over %d concepts", path, tags->count + 1, KINO_MOST_CONCEPTS);
            bits |= (uint64_t)1 << concept;
        }
        KINO_PUSH(arena, tags, bits);
    }
    return true;
}

bool kino_read_oracle_shots(const char *path, size_t count, kino_arena *arena, kino_ints *shots, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_text(path, &scratch, &file, err))
        return false;
    for (int number = 1; *file.data; number++) {
        char *line = kino_next_line(&file.data), *rest;
        const long shot = strtol(line, &rest, 10);
        if (!line[strspn(line, " \t")])
            continue;
        if (rest[strspn(rest, " \t")] || shot < 1 || shot > (long)count)
            return kino_fail(err, "%s: line %d: expected a shot from 1 to %zu", path, number, count);
        KINO_PUSH(arena, shots, (int)shot - 1);
    }
    return (shots->count && shots->count <= count) ||
           kino_fail(err, "%s: lists %zu shots of %zu", path, shots->count, count);
}

const char *kino_concept_name(const char *concept, kino_concept_naming naming)
{
    static const char *const names[][2] = {
        {"Cupglass", "Glass"}, {"Musicalinstrument", "Instrument"}, {"Petsanimal", "Animal"}};
    for (size_t i = 0; i < KINO_COUNT(names); i++)
        if (strcasecmp(concept, names[i][!naming]) == 0)
            return names[i][naming];
    return concept;
}
