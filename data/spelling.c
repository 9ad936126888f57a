/* A class or a group that is typed in two ways would silently become two, and lower the figures of both. */
#include "data/spelling.h"

#include <ctype.h>
#include <string.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

/* In Unicode's form for matching, which has no letter case, one way to write an accent, and only plain spaces. */
static const char *folded(const char *name, kino_arena *arena)
{
    enum { MOST_GROWTH = 18, MOST_BYTES = 3 }; /* of a unit of UTF-16: in that form, and then in UTF-8 */
    KINO_SCOPED_ARENA(scratch);
    const int32_t units = (int32_t)strlen(name) + 1, longest = MOST_GROWTH * units;
    UChar *before = KINO_NEW(&scratch, UChar, units), *after = KINO_NEW(&scratch, UChar, longest);
    char *text = KINO_NEW(&scratch, char, (size_t)MOST_BYTES *longest);
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF8(before, units, NULL, name, -1, &status);
    unorm2_normalize(unorm2_getNFKCCasefoldInstance(&status), before, -1, after, longest, &status);
    u_strToUTF8(text, MOST_BYTES * longest, NULL, after, -1, &status);
    return kino_format(arena, "%s", U_SUCCESS(status) ? text : name);
}

const char *kino_plain_spelling(const char *name, kino_arena *arena)
{
    enum { LONGEST_NAME = 1024 }; /* a longer text is nothing that people type twice */
    static const char gaps[] = " \t\r\n_";
    if (strlen(name) <= LONGEST_NAME)
        name = folded(name, arena);
    char *plain = KINO_NEW(arena, char, strlen(name) + 1), *end = plain;
    for (name += strspn(name, gaps); *name && strcmp(name, ".") != 0;) {
        const size_t gap = strspn(name, gaps);
        if (!gap)
            *end++ = (char)tolower((unsigned char)*name);
        else if (name[gap])
            *end++ = ' ';
        name += KINO_MAX(gap, 1);
    }
    return plain;
}

static const char *path_of(const kino_annotations *annotations)
{
    return annotations->path ? annotations->path : "the annotations";
}

static bool check_names(const kino_annotations *annotations, const char *what, const kino_names *names, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names plain = {0};
    for (size_t i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        const size_t first = (size_t)kino_names_add(&scratch, &plain, kino_plain_spelling(name, &scratch));
        if (first < i)
            return kino_fail(err,
                             "%s: the %s \"%.60s\" and \"%.60s\" differ only in how they are typed; spell them alike, "
                             "or name them apart",
                             path_of(annotations), what, names->list.items[first], name);
    }
    return true;
}

bool kino_check_spellings(const kino_annotations *annotations, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_names groups = {0};
    for (size_t v = 0; !annotations->official && v < annotations->videos.count; v++)
        if (annotations->videos.items[v].group)
            kino_names_add(&scratch, &groups, annotations->videos.items[v].group);
    return check_names(annotations, "classes", &annotations->classes, err) &&
           check_names(annotations, "groups", &groups, err);
}

bool kino_check_classes_named(const kino_annotations *annotations, kino_error *err)
{
    const int unnamed = kino_names_find(&annotations->classes, KINO_UNNAMED_CLASS);
    if (annotations->official || unnamed < 0 || annotations->classes.list.count == 1)
        return true;
    for (size_t v = 0; v < annotations->videos.count; v++) {
        const kino_video *video = &annotations->videos.items[v];
        for (size_t i = 0; i < video->labels.segments.count; i++)
            if (video->labels.segments.items[i].label == unnamed)
                return kino_fail(err,
                                 "%s: %s: the action at %g s has no label, or only \"" KINO_UNNAMED_CLASS
                                 "\", but others name their class",
                                 path_of(annotations), video->id, video->labels.segments.items[i].start);
    }
    return true;
}
