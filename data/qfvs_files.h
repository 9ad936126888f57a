/* The text files of QFVS's annotations. */
#pragma once

#include "kino/base.h"

#define KINO_ORACLE_ENDING "_oracle.txt"

enum { KINO_MOST_CONCEPTS = 64 };
/* Of each shot, a bit for each concept. */
typedef KINO_LIST(uint64_t) kino_shot_tags;

/* A line of concepts for each shot; an empty line is a shot without tags. `concepts` numbers the bits. */
bool kino_read_shot_tags(const char *path, kino_arena *arena, kino_names *concepts, kino_shot_tags *tags,
                         kino_error *err);

/* A shot on each line, counted from 1 in the file and from 0 in `shots`, of a video that has `count`. */
bool kino_read_oracle_shots(const char *path, size_t count, kino_arena *arena, kino_ints *shots, kino_error *err);

/* UniVTG renames three concepts, so that CLIP reads them as words. Takes either name. */
typedef enum { KINO_DICTIONARY_NAME, KINO_SPOKEN_NAME } kino_concept_naming;
const char *kino_concept_name(const char *concept, kino_concept_naming naming);
