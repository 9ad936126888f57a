/* The Hugging Face Hub, as huggingface_hub uses it. settings.c reads the name and the environment, download.c speaks
 * to the server, cache.c keeps the files, and find.c chooses among a folder, the cache and the server. */
#pragma once /* private to data/hub */

#include "kino/base.h"

enum { KINO_SHA1_DIGITS = 40, KINO_SHA256_DIGITS = 64 };

typedef struct {
    kino_arena *arena;
    const char *name, *revision; /* "owner/model"; a branch, a tag or a commit */
    const char *folder, *locks;  /* the model's own, in the cache */
    const char *endpoint;        /* without a final slash */
    const char *token;           /* or NULL */
    bool offline, without_links;
    bool only_looking;                     /* gives the path that a file would have, and does not fetch it */
    long header_timeout, download_timeout; /* in seconds */
} kino_hub_model;

/* What the server says of a file. */
typedef struct {
    const char *name;
    const char *commit; /* NULL if a server that lacks the file does not say */
    const char *hash;   /* NULL if it lacks the file */
    long size;          /* 0 if it does not say */
} kino_hub_file;

/* False if `source` is not of the form owner/model[@revision]. Nothing that passes can lead out of a folder. */
bool kino_hub_model_named(const char *source, kino_arena *arena, kino_hub_model *model);
/* Whether it is a SHA-1 or a SHA-256 in lower-case hex, as commits and files are named. */
bool kino_is_hub_hash(const char *text);

/* The messages of these two give the cause alone. */
bool kino_hub_ask(const kino_hub_model *model, const char *name, kino_hub_file *file, kino_error *err);
/* Completes the file at `path`, which may hold its beginning, and checks it. One that fails the check is removed. */
bool kino_hub_download(const kino_hub_model *model, const kino_hub_file *file, const char *path, kino_error *err);

/* The commit that the revision was when it was last fetched, or NULL. */
const char *kino_hub_cached_commit(const kino_hub_model *model);
/* The folder of a commit's files, whether it exists or not. */
const char *kino_hub_snapshot(const kino_hub_model *model, const char *commit);
/* Puts the file into its commit's snapshot. */
bool kino_hub_fetch(const kino_hub_model *model, const kino_hub_file *file, kino_error *err);
/* The empty file that says that a commit lacks a file of this name. */
const char *kino_hub_absence_mark(const kino_hub_model *model, const char *commit, const char *name);
/* If the cache can be written. */
void kino_hub_remember_commit(const kino_hub_model *model, const char *commit);
