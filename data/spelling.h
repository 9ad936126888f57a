/* Names that people type, such as those of classes, and that may differ only in how they were typed. */
#pragma once

#include "kino/annotations.h"

/* The name in lower case, with one space between its words, which underscores also part, and no final full stop. */
const char *kino_plain_spelling(const char *name, kino_arena *arena);

/* That no two classes, and no two of a user's groups, have one plain spelling. */
bool kino_check_spellings(const kino_annotations *annotations, kino_error *err);

/* The class of a manifest's action that has no label. */
#define KINO_UNNAMED_CLASS "action"
/* Where classes are to be told apart: that either all of a manifest's actions have a label, or none has. */
bool kino_check_classes_named(const kino_annotations *annotations, kino_error *err);
