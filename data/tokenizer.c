/* CLIP's tokenizer: cleans a text, splits it into words, and merges their bytes into tokens. Unlike OpenAI's, it
 * undoes only HTML's six commonest entities, and leaves wrongly decoded text as it is. */
#include "data/tokenizer.h"

#include "base/files.h"
#include "kino/base.h"

#include <assert.h>
#include <string.h>
#include <unicode/ucasemap.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Ids are the bytes, the bytes at the end of a word, the merges by rank, the start and the end. */
enum { BYTES = 256, FIRST_MERGE = 2 * BYTES, MOST_MERGES = 48894 };
enum { LONGEST_TEXT = 1 << 20, LONGEST_PIECE = 4096 };

static const char start_mark[] = "<|startoftext|>", end_mark[] = "<|endoftext|>", end_of_word[] = "</w>";
static const char piece_pattern[] =
    "<\\|startoftext\\|>|<\\|endoftext\\|>|'s|'t|'re|'ve|'m|'ll|'d|\\p{L}+|\\p{N}|[^\\s\\p{L}\\p{N}]+";

/* Ligatures and full-width forms are spelt out, but not the rest of NFKC: ½ is a token. */
static const UChar odd_letters[] = u"[\uFB00-\uFB06\uFF01-\uFFEE]";

/* In this order, before lower case. */
static const struct {
    const char *pattern, *replacement;
} repairs[] = {
    {"&(amp;){1,2}", "&"},
    {"&lt;", "<"},
    {"&gt;", ">"},
    {"&nbsp;", " "},
    {"&quot;|&#0*34;|[“”„‟]", "\""},
    {"&apos;|&#0*39;|&#x27;|[‘’‚‛ʼ]", "'"},
    {"[\\x01-\\x08\\x0b\\x0e-\\x1f\\x7f\\x{206a}-\\x{206f}\\x{feff}\\x{fff9}-\\x{fffc}]", ""},
};

struct kino_tokenizer {
    kino_names merges; /* "left right", by rank */
    struct {
        int id;
        char text[3]; /* as the merges spell it */
    } bytes[BYTES];
    const pcre2_code *piece, *repairs[KINO_COUNT(repairs)];
};

static void free_pattern(void *pattern) { pcre2_code_free(pattern); }
static void free_match(void *match) { pcre2_match_data_free(match); }

static const pcre2_code *compile(const char *source, kino_arena *arena)
{
    int cause;
    PCRE2_SIZE place;
    pcre2_code *pattern =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP, &cause, &place, NULL);
    assert(pattern);
    kino_defer(arena, free_pattern, pattern);
    return pattern;
}

/* A byte that prints is spelt as the code point of its number, and comes first. The others are U+0100 onwards. */
static void number_bytes(kino_tokenizer *tokenizer)
{
    enum { PRINTING = 188 };
    for (int byte = 0, printing = 0, other = 0; byte < BYTES; byte++) {
        const bool prints = (byte >= 33 && byte <= 126) || (byte >= 161 && byte != 173);
        const UChar letter = prints ? byte : BYTES + other;
        u_strToUTF8(tokenizer->bytes[byte].text, sizeof tokenizer->bytes->text, NULL, &letter, 1, &(UErrorCode){0});
        tokenizer->bytes[byte].id = prints ? printing++ : PRINTING + other++;
    }
}

const kino_tokenizer *kino_tokenizer_open(const char *path, kino_arena *arena, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_bytes file;
    if (!kino_read_text(path, &scratch, &file, err))
        return NULL;
    kino_tokenizer *tokenizer = KINO_NEW(arena, kino_tokenizer, 1);
    kino_next_line(&file.data); /* the version */
    const char *line;
    for (int rank = 0; rank < MOST_MERGES && (line = kino_next_line(&file.data)) && *line; rank++) {
        const char *space = strchr(line, ' ');
        if (!space || space == line || !space[1] || strchr(space + 1, ' ') ||
            kino_names_add(arena, &tokenizer->merges, line) != rank) {
            kino_set_error(err, KINO_STATUS_FAILED, "%s: line %d: is no new merge of two tokens", path, rank + 2);
            return NULL;
        }
    }
    if (!tokenizer->merges.list.count) {
        kino_set_error(err, KINO_STATUS_FAILED, "%s: holds no merges", path);
        return NULL;
    }
    number_bytes(tokenizer);
    tokenizer->piece = compile(piece_pattern, arena);
    for (size_t i = 0; i < KINO_COUNT(repairs); i++)
        tokenizer->repairs[i] = compile(repairs[i].pattern, arena);
    return tokenizer;
}

/* No step more than triples a text. As is ICU's way, nothing is done once `status` is a failure. */
static int32_t room_for(const char *text) { return 3 * (int32_t)strlen(text) + 1; }

static const char *normalized(const UNormalizer2 *form, const char *text, kino_arena *arena, UErrorCode *status)
{
    const int32_t room = room_for(text);
    UChar *before = KINO_NEW(arena, UChar, room), *after = KINO_NEW(arena, UChar, room);
    u_strFromUTF8(before, room, NULL, text, -1, status);
    unorm2_normalize(form, before, -1, after, room, status);
    char *result = KINO_NEW(arena, char, room);
    u_strToUTF8(result, room, NULL, after, -1, status);
    return result;
}

static const char *in_plain_letters(const char *text, kino_arena *arena, UErrorCode *status)
{
    USet *odd = uset_openPattern(odd_letters, -1, status);
    UNormalizer2 *form = unorm2_openFiltered(unorm2_getNFKDInstance(status), odd, status);
    text = normalized(form, text, arena, status);
    unorm2_close(form);
    uset_close(odd);
    return text;
}

static const char *in_lower_case(const char *text, kino_arena *arena, UErrorCode *status)
{
    char *lower = KINO_NEW(arena, char, room_for(text));
    UCaseMap *rules = ucasemap_open("", 0, status);
    if (rules)
        ucasemap_utf8ToLower(rules, lower, room_for(text), text, -1, status);
    ucasemap_close(rules);
    return lower;
}

static const char *repaired(const kino_tokenizer *tokenizer, const char *text, kino_arena *arena)
{
    for (size_t i = 0; i < KINO_COUNT(repairs); i++) {
        PCRE2_SIZE room = 2 * strlen(text) + 1;
        char *next = KINO_NEW(arena, char, room);
        if (pcre2_substitute(tokenizer->repairs[i], (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, PCRE2_SUBSTITUTE_GLOBAL,
                             NULL, NULL, (PCRE2_SPTR)repairs[i].replacement, PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)next,
                             &room) > 0)
            text = next;
    }
    return text;
}

/* NULL if the text is no UTF-8. */
static const char *cleaned(const kino_tokenizer *tokenizer, const char *text, kino_arena *arena)
{
    UErrorCode status = U_ZERO_ERROR;
    text = repaired(tokenizer, in_plain_letters(text, arena, &status), arena);
    text = in_lower_case(normalized(unorm2_getNFCInstance(&status), text, arena, &status), arena, &status);
    return U_SUCCESS(status) ? text : NULL;
}

typedef struct {
    const char *text;
    int id;
    int rank; /* of its merge with the next token, or -1 */
} token;

static void rank_pair(const kino_tokenizer *tokenizer, token *left, kino_arena *arena)
{
    left->rank = kino_names_find(&tokenizer->merges, kino_format(arena, "%s %s", left[0].text, left[1].text));
}

/* Joins the leftmost pair of the lowest rank, if there is one. */
static bool merge(const kino_tokenizer *tokenizer, token *tokens, size_t count, kino_arena *arena)
{
    token *best = NULL, *last = tokens + count - 1;
    for (token *left = tokens; left < last; left++)
        if (left->rank >= 0 && (!best || left->rank < best->rank))
            best = left;
    if (!best)
        return false;
    *best = (token){kino_format(arena, "%s%s", best[0].text, best[1].text), .id = FIRST_MERGE + best->rank};
    memmove(best + 1, best + 2, (last - best - 1) * sizeof *best);
    if (best > tokens)
        rank_pair(tokenizer, best - 1, arena);
    if (best + 1 < last)
        rank_pair(tokenizer, best, arena);
    return true;
}

static int start_id(const kino_tokenizer *tokenizer) { return FIRST_MERGE + (int)tokenizer->merges.list.count; }

static void add_piece(const kino_tokenizer *tokenizer, const char *piece, kino_arena *arena, kino_ints *ids)
{
    if (strcmp(piece, start_mark) == 0 || strcmp(piece, end_mark) == 0) {
        KINO_PUSH(arena, ids, start_id(tokenizer) + (strcmp(piece, end_mark) == 0));
        return;
    }
    KINO_SCOPED_ARENA(scratch);
    size_t count = strlen(piece);
    token *tokens = KINO_NEW(&scratch, token, count);
    for (size_t i = count; i-- > 0;) {
        const bool ends = i + 1 == count;
        tokens[i].text =
            kino_format(&scratch, "%s%s", tokenizer->bytes[(uint8_t)piece[i]].text, ends ? end_of_word : "");
        tokens[i].id = tokenizer->bytes[(uint8_t)piece[i]].id + (ends ? BYTES : 0);
        if (!ends)
            rank_pair(tokenizer, &tokens[i], &scratch);
    }
    while (merge(tokenizer, tokens, count, &scratch))
        count--;
    for (size_t i = 0; i < count; i++)
        KINO_PUSH(arena, ids, tokens[i].id);
}

bool kino_tokenize(const kino_tokenizer *tokenizer, const char *text, int most, kino_arena *arena, kino_ints *ids,
                   kino_error *err)
{
    assert(most >= 2);
    KINO_SCOPED_ARENA(scratch);
    if (strlen(text) > LONGEST_TEXT)
        return kino_fail(err, "the text is longer than the limit of %d bytes", LONGEST_TEXT);
    text = cleaned(tokenizer, text, &scratch);
    if (!text)
        return kino_fail(err, "the text is not UTF-8");
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    kino_defer(&scratch, free_match, match);

    *ids = (kino_ints){0};
    KINO_PUSH(arena, ids, start_id(tokenizer));
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match), length = strlen(text);
    for (size_t at = 0; ids->count < (size_t)most - 1; at = span[1]) {
        if (pcre2_match(tokenizer->piece, (PCRE2_SPTR)text, length, at, PCRE2_NO_UTF_CHECK, match, NULL) <= 0)
            break;
        if (span[1] - span[0] > LONGEST_PIECE)
            return kino_fail(err, "the text has a word longer than the limit of %d bytes", LONGEST_PIECE);
        add_piece(tokenizer, kino_copy_text(&scratch, text + span[0], span[1] - span[0]), arena, ids);
    }
    ids->count = KINO_MIN(ids->count, (size_t)most - 1);
    KINO_PUSH(arena, ids, start_id(tokenizer) + 1);
    return true;
}
