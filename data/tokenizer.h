/* CLIP's tokenizer: byte-pair encoding of cleaned, lower-case text. */
#pragma once

#include "kino/base.h"

enum { KINO_CLIP_CONTEXT = 77 }; /* the most ids that CLIP's text tower takes */

typedef struct kino_tokenizer kino_tokenizer;

/* From the list of merges (merges.txt, gzipped or not). The arena owns it. Threads may share it. */
const kino_tokenizer *kino_tokenizer_open(const char *path, kino_arena *arena, kino_error *err);

/* The ids of a UTF-8 text, between the start and the end token, which follow the last merge (49406 and 49407). A long
 * text is cut so that there are `most` ids with those two: KINO_CLIP_CONTEXT, or 32 for the queries of grounding. */
bool kino_tokenize(const kino_tokenizer *tokenizer, const char *text, int most, kino_arena *arena, kino_ints *ids,
                   kino_error *err);
